"""What only follows from how a text was typed or wrapped, and is not to be heard."""

import re
import unicodedata
from collections.abc import Iterator

from voicehub.plugin import sentences
from voicehub_text.forms.groups import CURRENCY
from voicehub_text.traced import Edit

# In plain text too, a reader does not say the marks of *stress*.
_STRESS = re.compile(r"(?<![\w*])([*_]{1,2})(?=[^\W_])[^*_]{0,200}[^\s*_](\1)(?![\w*])")
_WRAP = r"[ \t]{0,8}\r?\n[ \t]{0,8}"
# A line that was wrapped, or a wide gap, between a figure and its word: "$5" and "million".
_GAP = re.compile(rf"(?<=\d)(?:{_WRAP}| {{2,8}})(?=[a-z])")
_HYPHENATED = re.compile(
    rf"(?<=[^\W\d_]{{2}})(?P<hyphen>[-‐\xad])(?P<wrap>{_WRAP})(?P<next>[^\W\d_]++)"
)
#: A hyphen after one of these belongs to the word.
_COMPOUNDS = re.compile(
    r"(?i)\b(?:self|well|half|ill|all|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|\w+-\w+)\Z"
)
#: Before one of these, it stands for the rest of a word: "pre- and post-war".
_CONJUNCTIONS = ("and", "or", "und", "oder", "bzw", "och", "eller", "og", "ou")
_GLUED = re.compile(r"(?<=[\w)%])[.!?](?=[^\W\d_a-z])")
# A shop raises the cents of a price. In $10¹², they are a power.
_CENTS = re.compile(
    rf"(?<![\d.,])(?P<first>{CURRENCY} ?)?(?!10¹)\d{{1,9}}(?:,\d{{3}}){{0,3}}"
    rf"(?P<cents>\.?(?P<digits>[⁰¹²³⁴-⁹]{{2}}))(?![⁰¹²³⁴-⁹])(?(first)|(?= ?{CURRENCY}))"
)
_NEAR = 60


def changes(text: str, language: str) -> Iterator[Edit]:
    """In no order."""
    for found in _STRESS.finditer(text):
        yield from ((*found.span(mark), "") for mark in (1, 2))
    yield from ((*found.span(), " ") for found in _GAP.finditer(text))
    for found in () if text.isascii() else _CENTS.finditer(text):
        yield *found.span("cents"), "." + unicodedata.normalize("NFKC", found["digits"])
    for found in _HYPHENATED.finditer(text) if "\n" in text else ():
        if found["next"] not in _CONJUNCTIONS:
            yield found.start("wrap" if _is_compound(found) else "hyphen"), found.end("wrap"), ""
    for found in _GLUED.finditer(text):
        if _ends_a_sentence(found, language):
            yield *found.span(), found[0] + " "


def _is_compound(found: re.Match[str]) -> bool:
    first = found.string[max(0, found.start() - _NEAR) : found.start()]
    is_alike = first[-1].isupper() == found["next"][0].isupper()
    return found["hyphen"] != "\xad" and (not is_alike or bool(_COMPOUNDS.search(first)))


def _ends_a_sentence(stop: re.Match[str], language: str) -> bool:
    """As arriving text is cut: at "up.Your", but not in "os.Path"."""
    start = max(0, stop.start() - _NEAR)
    near = stop.string[start : stop.end() + _NEAR]
    if not re.match(r"\w+(?:[ ,'’.!?]|\Z)", near[stop.end() - start :]):
        return False
    # A last word is followed by no space, for which the splitter would wait.
    near = near[: stop.end() - start] + re.split(r"[.!?]", near[stop.end() - start :])[0] + " "
    return any(start + piece.start == stop.end() for piece in sentences(near, 1000, language))
