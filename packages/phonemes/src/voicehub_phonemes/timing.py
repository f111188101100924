"""Word timings for a text that gives phonemes."""

import re
from collections.abc import Callable, Iterable

from voicehub.plugin import WordTimer
from voicehub_text.internal import given_in

# Each form is written over with a character of its own from here on, which no voice reads.
_PRIVATE = 0x100000
_COVERED = re.compile("([\U00100000-\U0010fffd])\\1*")


def word_timer(text: str, phonemize: Callable[[str], Iterable[Iterable[str]]]) -> WordTimer:
    """A `WordTimer` for which each `[word](/phonemes/)` is one word, whatever it holds."""
    characters, forms = list(text), dict[str, str]()
    for index, (start, end, *_) in enumerate(given_in(text)):
        forms[cover := chr(_PRIVATE + index)] = text[start:end]
        characters[start:end] = cover * (end - start)

    def uncovered(part: str) -> Iterable[Iterable[str]]:
        return phonemize(_COVERED.sub(lambda run: forms.get(run[1], run[0]), part))

    return WordTimer("".join(characters), uncovered)
