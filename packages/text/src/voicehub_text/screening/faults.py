"""Finds the characters that a voice would drop or spell out, and what to say in their place."""

import re
import unicodedata
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from itertools import groupby

from voicehub_text.screening.alphabets import EspeakAlphabet

# Besides letters and digits, these stand for words: signs, and what Unicode does not define.
_SIGN_KINDS = ("Sc", "Sm", "So", "Co", "Cn")
_SIGNS = "%&@‰‱′″‴٪"
# These are as often brackets, rules and accents. The letters of a flag are read only in pairs.
_NO_SIGN = re.compile("[<>|~\U0001f1e6-\U0001f1ff]")
# Boxes, bullets and flowers only lay a text out.
_ORNAMENT = re.compile("[\u2500-\u259f¦▸▹►◆◇◈◉◦☙❖❡❦❧➢➣➤\uf0a7\uf0b7\ufffc]")
# Where <, > and ^ are mathematics: "x < 5", "a > b", "<5 mg", "2^8".
_OPERATOR = re.compile(
    r"[<>](?:(?<=\w .)(?==? ?-?\d)|(?<=\b[a-z] .)(?==? [a-z]\b)"
    r"|(?<![^\s(\d].)(?==?-?\d[^<>]{0,9}(?:\s|$)))|\^(?<=[\w)].)(?=-?\d)"
)
_GREEK_LETTERS = re.compile(r"(?:[Α-Ωα-ω]{1,2}(?:\W+|$))+")
_APOSTROPHE = re.compile(r"(?<=[^\W\d])′(?=[^\W\d])")


class Kind(Enum):
    """What is to be done about a stretch of text."""

    #: It is put in a form that means the same.
    FOLDED = "folded"
    #: It is transliterated, if there is little like it.
    FOREIGN = "foreign"
    SCRIPT = "script"
    SIGN = "sign"


@dataclass(frozen=True, slots=True)
class Fault:
    """A word, or part of one, that the voice cannot read as it is."""

    start: int
    end: int
    kind: Kind
    #: What the voice can say for it.
    said: str


def faults(text: str, alphabet: Container[str]) -> list[Fault]:
    """Those of a text, in order."""
    missing = [c for c in set(text) if _has_a_reading(c) and c not in alphabet]
    found = list(_words(text, {c: _remedy(c, alphabet) for c in missing})) if missing else []
    if isinstance(alphabet, EspeakAlphabet):
        found = _without_greek_symbols(text, found)
    if "<" in text or ">" in text or "^" in text:
        signs = (sign for sign in _OPERATOR.finditer(text) if sign[0] not in alphabet)
        found += (Fault(*sign.span(), Kind.SIGN, "") for sign in signs)
        found.sort(key=lambda fault: fault.start)
    return found


@lru_cache(4096)
def _has_a_reading(character: str) -> bool:
    is_sign = character in _SIGNS or unicodedata.category(character) in _SIGN_KINDS
    return character.isalnum() or (is_sign and not _NO_SIGN.match(character))


def _remedy(character: str, alphabet: Container[str]) -> tuple[Kind, str]:
    def reads(text: str) -> bool:
        return all(one in alphabet for one in text if one.isalnum())

    if _ORNAMENT.match(character):
        return Kind.FOLDED, " "
    if character.isdecimal() and reads(digit := str(int(character))):
        return Kind.FOLDED, digit
    if not character.isalpha():
        return Kind.SIGN, ""
    plain = unicodedata.normalize("NFKC", character)
    bare = "".join(filter(str.isalpha, unicodedata.normalize("NFD", plain)))
    # A raised letter is a power or a sound, which its plain form would not say.
    is_raised = unicodedata.category(character) == "Lm" and plain != character
    for form in () if is_raised else (plain, bare):
        if reads(form):
            return Kind.FOLDED, form
    if is_raised:
        return Kind.SIGN, ""
    latin = _transliterated(character)
    if unicodedata.name(character, "").startswith("MODIFIER") and not latin:
        return Kind.FOLDED, "'"
    return (
        (Kind.FOREIGN, latin) if _is_alphabetic(character) and reads(latin) else (Kind.SCRIPT, "")
    )


def _transliterated(text: str) -> str:
    from anyascii import anyascii

    latin = re.sub("[^A-Za-z]", "", anyascii(text))
    return latin if text.istitle() else latin.lower()


def _is_alphabetic(letter: str) -> bool:
    """A character that stands for a word, as a Chinese one does, has no one sound to give it."""
    import regex

    return not regex.match(r"[\p{Han}\p{Ideographic}\p{Egyptian_Hieroglyphs}\p{Cuneiform}]", letter)


def _words(text: str, remedies: dict[str, tuple[Kind, str]]) -> Iterator[Fault]:
    """One fault for each run of such letters, with their accents, and for each run of signs."""
    import regex

    for run in regex.finditer(r"(?:\p{L}\p{M}*)+|\P{L}\p{M}*", text):
        if remedies.keys().isdisjoint(run[0]):
            continue
        start, letters = run.start(), regex.findall(r".\p{M}*", run[0])
        for is_missing, group in groupby(letters, lambda letter: letter[0] in remedies):
            written = list(group)
            end = start + sum(map(len, written))
            if is_missing and not _APOSTROPHE.match(text, start):
                yield Fault(start, end, *_joined(written, remedies))
            start = end


def _joined(letters: list[str], remedies: dict[str, tuple[Kind, str]]) -> tuple[Kind, str]:
    kinds = {remedies[letter[0]][0] for letter in letters}
    worst = next(kind for kind in reversed(Kind) if kind in kinds)
    if worst in (Kind.SCRIPT, Kind.SIGN):
        return worst, ""
    said = "".join(remedies[letter[0]][1] + _vowel(letter) for letter in letters)
    return (worst, said) if said else (Kind.SCRIPT, "")


def _vowel(letter: str) -> str:
    """That of a letter's marks. In the scripts of India, a consonant with no mark has an "a"."""
    is_bare = letter.isalpha() and "\u0900" <= letter < "\u0e00"
    if is_bare and not re.search("[aeiou]", _transliterated(letter)):
        return "a"
    return _transliterated(letter[1:])


def _without_greek_symbols(text: str, found: list[Fault]) -> list[Fault]:
    """espeak rightly names a Greek letter or two, as in π and αβ, unless they are in a phrase."""
    return [
        fault
        for phrase in phrases(text, found)
        if not _GREEK_LETTERS.fullmatch(text, phrase[0].start, phrase[-1].end)
        for fault in phrase
    ]


def phrases(text: str, found: list[Fault]) -> list[list[Fault]]:
    """The faults, in groups of one kind that no readable word or line's end parts."""
    groups: list[list[Fault]] = []
    for fault in found:
        last = groups[-1][-1] if groups else None
        if (
            last
            and last.kind is fault.kind
            and not re.search(r"[\w\n]", text[last.end : fault.start])
        ):
            groups[-1].append(fault)
        else:
            groups.append([fault])
    return groups
