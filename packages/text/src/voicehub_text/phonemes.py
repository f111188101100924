"""Phonemes that a text gives for a word: `[word](/phonemes/)`, or Piper's `[[ phonemes ]]`.

Spoken text has only the first form, whose word is empty if none was written. Links and wiki links
look the same, so phonemes are known by their signs.
"""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

MAX_WORD, MAX_PHONEMES = 200, 500
#: Whatever has the shape of either form. `given` says whether it is one.
NOTATION = (
    rf"\[(?P<word>[^\[\]]{{0,{MAX_WORD}}}+)\]\(/(?P<phonemes>[^/\[\]]{{1,{MAX_PHONEMES + 2}}}+)/\)"
    rf"|\[\[(?P<bare>[^/\[\]|#]{{1,{MAX_PHONEMES}}}+)\]\]"
)

_NOTATION = re.compile(NOTATION)
# Some languages are spelt with these letters of the IPA, so they prove less than its other signs.
_VOWELS, _LETTERS = "əɛɔ", "æðŋθøœçβχ"
# Kokoro's Chinese has arrows for its tones, and so may a title.
_TONES = "→↗↓↘"
_SURE_SIGN = re.compile(f"(?![{_VOWELS}])[\u0250-\u02b7ˈˌːᵊᵻ˥-˩ꭧ\u0361\u035c]")
_LIKELY_SIGN = re.compile(rf"[{_VOWELS}{_LETTERS}]|c\u0327|'\w\w|[aeiou]:|[a-z][{_TONES}]")
_ONLY_SOUNDS = re.compile(rf"[A-Za-z{_VOWELS}{_LETTERS}{_TONES}\u0300-\u036f\s.,:'()]+")
# It has no stress mark, and a word with a capital that is none of misaki's letters for sounds.
_TITLE = re.compile(r"(?=.*\b[B-HJ-NPRUVXZ][a-z]{2})[^ˈˌ]*")
# The Latin letters that are nearest to a sign. Any other is left to a transliterator.
_NEAREST = {"ʃ": "sh", "ʒ": "zh", "ʧ": "ch", "ʤ": "j", "θ": "th", "ð": "th", "ŋ": "ng", "j": "y"}
_NEAREST |= dict(zip("æɑɐəᵊɒɔɛɜɪᵻʊʌɹɾʁɡ", "aaaaeooeeiiuurrrg", strict=True))
_NEAREST |= {"ɚ": "er", "ɝ": "er", "tʃ": "ch", "dʒ": "j", "iː": "ee", "uː": "oo"}


class Given(NamedTuple):
    """Where a form lies in its text, and what it holds."""

    start: int
    end: int
    #: Empty if none is written.
    word: str
    phonemes: str


def given(found: re.Match[str]) -> Given | None:
    """What a match of `NOTATION` gives; None if it is a link."""
    word, written = found["word"], found["phonemes"] or found["bare"]
    phonemes = " ".join(written.split())
    if word is None and _TITLE.fullmatch(phonemes):
        return None
    if phonemes and (_SURE_SIGN.search(phonemes) or _is_likely(word, phonemes, written)):
        return Given(*found.span(), word or "", phonemes)
    return None


def _is_likely(word: str | None, phonemes: str, written: str) -> bool:
    is_padded = written[0] == written[-1] == " "
    has_signs = bool(_LIKELY_SIGN.search(phonemes) and _ONLY_SOUNDS.fullmatch(phonemes))
    if word is not None:  # no address has spaces at its ends
        return is_padded or (has_signs and _may_say(phonemes, word))
    may_be_a_title = phonemes.isascii() or phonemes.istitle() or len(phonemes) == 1
    return has_signs and not may_be_a_title and (is_padded or bool(set(_VOWELS) & set(phonemes)))


def _may_say(phonemes: str, word: str) -> bool:
    """Whether they may be the word's sounds, as /kæt/ for "cat" but not /søk/ for "Find"."""
    from difflib import SequenceMatcher

    letters = re.sub("[^a-z]", "", word.lower())
    if phonemes.lower() == word.lower():
        return False
    if not letters or set(_VOWELS + _TONES) & set(phonemes):
        return True
    is_alike = SequenceMatcher(None, letters, spelling_of(phonemes).lower()).ratio() >= 0.5
    return is_alike and len(phonemes.split()) == len(word.split())


def has_ipa(text: str) -> bool:
    """Whether it has a sign of the IPA's that English is not spelt with."""
    return bool(_SURE_SIGN.search(text) or set(_VOWELS + _LETTERS) & set(text))


def given_in(text: str) -> Iterator[Given]:
    """Each form in a text, in order."""
    return filter(None, map(given, _NOTATION.finditer(text) if "[" in text else ()))


def inline(word: str, phonemes: str) -> str:
    """The form that spoken text has. Phonemes that would pass for an address get spaces."""
    word, phonemes = " ".join(re.sub(r"[][]", " ", word).split()), " ".join(phonemes.split())
    form = f"[{word}](/{phonemes}/)"
    return form if any(given_in(form)) else f"[{word}](/ {phonemes} /)"


def replaced(text: str, instead: Callable[[Given], str]) -> str:
    """The text, with what `instead` gives for each form."""
    if "[" not in text:
        return text
    return _NOTATION.sub(lambda found: instead(form) if (form := given(found)) else found[0], text)


def only_shown(code: str) -> list[str]:
    """Code in parts. With spaces between them, no later step takes any of it for a form."""
    cuts = [code.index("]", form.start) + 1 for form in given_in(code)]
    return [code[start:end] for start, end in pairwise([0, *cuts, len(code)])]


def without_phonemes(text: str) -> str:
    """With the written word for each form, or else its phonemes."""
    return replaced(text, lambda form: form.word or form.phonemes)


def spelling_of(phonemes: str) -> str:
    """Roughly what a listener who does not know the word would write."""
    sounds = re.sub(r"[ˈˌ'.()\u0361]", "", phonemes)
    return re.sub(
        "tʃ|dʒ|[iu]ː|.", lambda sound: _NEAREST.get(sound[0], sound[0].strip("ː")), sounds
    )
