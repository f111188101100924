"""Fitting a piece to the model, in place of the makers' splitter.

Theirs puts a space into `1,000` and `example.com`, and leaves a long clause too long.
"""

import re
from collections.abc import Callable, Iterable

#: Past this many tokens of text, the makers warn that the model skips words.
MOST_TOKENS = 50
#: Where to cut, from the best place to the worst.
_CUTS = [re.compile(cut) for cut in (r"[.!?…]['\"”’»)]* ", r"[,;:–—] ", r" ", r".(?=.)")]


def parts(text: str, fits: Callable[[str], bool]) -> list[str]:
    """The text, halved at its best boundaries until each part fits."""
    if fits(text := text.strip()) or len(text) < 2:
        return [text]
    places = next(filter(None, ([found.end() for found in cut.finditer(text)] for cut in _CUTS)))
    middle = min(places, key=lambda place: abs(2 * place - len(text)))
    return parts(text[:middle], fits) + parts(text[middle:], fits)


def figures_apart(text: str, replaced: Iterable[str]) -> str:
    """The makers delete some marks and make commas of others, which would turn 3–5 into 3,5."""
    marks = set(replaced)
    return re.sub(
        r"(?<=\d)[^\w\s]+(?=\d)", lambda run: run[0] + " " * bool(marks & set(run[0])), text
    )
