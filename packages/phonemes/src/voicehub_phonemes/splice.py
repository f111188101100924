"""Puts given phonemes among a phonemiser's own, and leaves the words around them as they were.

espeak reads "the", "to" and a linking r by the next word, and stresses a word by its place in the
clause. So the sentence is not cut at a given word. A made-up word that begins and ends as it does
stands in for it, and is then found among the phonemes by its run of p's.
"""

import re
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from voicehub_phonemes.ipa import VOWELS

_BODY = "papapapap"
_BODY_SOUNDS = r"p(?:[^\sp]{1,6}+p){4}"
_LETTER = "[^\\Wˈˌːʰʲ]"
_SOUND = f"[ˈˌ]?{_LETTER}[ː\u0300-\u036f^\u200d]*+"
# How a stand-in begins, for each first sound. The word before may take its voice or its place.
_HEADS = {
    sound: head
    for head, sounds in {
        **{"a": VOWELS, "ba": "bβ", "da": "dðʒ", "fa": "f", "ga": "ɡɣ", "ka": "kxχ", "la": "lʎ"},
        **{"ma": "m", "na": "nɲ", "ra": "rɹɾʁ", "sa": "sʃ", "va": "vz", "": "p"},
    }.items()
    for sound in sounds
}
# How it ends. English links these last sounds to a vowel that follows.
_ENGLISH_TAILS = {"er": "ɚɜ", "a": "əɐɑɔ", "ee": "i"}
_ELIDED = re.compile(r"\w['’]")
# espeak says "middle-aged" as one word, so a stand-in's space is taken out again. "b-but" keeps it.
_COMPOUND = re.compile(r"(?i)\b(?!([aeiou]|[^\Waeiou]++)[-‐‑]\1)[^\W\d]++[-‐‑](?=[^\W\d])")


class Word(NamedTuple):
    """A span of the text, and what is said for it."""

    start: int
    end: int
    #: As espeak would write it.
    sounds: str
    #: In the voice's alphabet.
    own: str


class Splicer:
    """`phonemize` gives a text's phonemes in the voice's alphabet."""

    def __init__(self, phonemize: Callable[[str], str], *, is_english: bool) -> None:
        self._phonemize, self._is_english = phonemize, is_english
        self._pattern = lru_cache(None)(self._find_pattern)

    def spliced(self, text: str, words: Sequence[Word]) -> str:
        """The phonemes of `text`, with those of these words, which are in order."""
        parts, stand_ins, done = list[str](), list[str](), 0
        for word in words:
            stand_ins.append(stand_in := self._stand_in(word.sounds))
            is_lower = text[word.start : word.end][:1].islower()  # a sentence opens with a capital
            parts += _parted(text, done, word.start), stand_in if is_lower else stand_in.title()
            done = word.end
        phonemes = self._phonemize("".join(parts) + _parted(text, done, len(text)))
        bodies = list(re.finditer(_BODY_SOUNDS, phonemes))
        if len(bodies) != len(words):  # the text has such a word itself, or the language no p
            return self.joined(text, words)
        hyphens = {found.end() - 1 for found in _COMPOUND.finditer(text)}
        parts, done = [], 0
        for word, stand_in, body in zip(words, stand_ins, bodies, strict=True):
            found = self._pattern(stand_in).search(phonemes, max(done, body.start() - 20)) or body
            before = phonemes[done : found.start()]
            parts += before.removesuffix(" ") if word.start - 1 in hyphens else before, word.own
            done = found.end() + (word.end in hyphens and phonemes.startswith(" ", found.end()))
        return "".join(parts) + phonemes[done:]

    def joined(self, text: str, words: Sequence[Word]) -> str:
        """As `spliced`, for any phonemiser: each stretch between the words is read alone."""
        parts, done = list[str](), 0
        for word in words:
            parts += self._stretch(text[done : word.start]), word.own
            done = word.end
        phonemes = " ".join(filter(None, [*parts, self._stretch(text[done:])]))
        return re.sub(" (?=[,.;:!?])", "", phonemes)

    def _stretch(self, text: str) -> str:
        """A phonemiser would drop or name the marks that open it."""
        marks = re.match(r"\s*+([,.;:!?]*)", text)
        assert marks
        rest = text[marks.end() :].strip()
        return f"{marks[1]} {self._phonemize(rest) if rest else ''}".strip()

    def _stand_in(self, sounds: str) -> str:
        letters = re.findall(_LETTER, sounds) or ["p"]
        tails = _ENGLISH_TAILS if self._is_english else {"a": VOWELS}
        tail = next((tail for tail, last in tails.items() if letters[-1] in last), "")
        return _HEADS.get(letters[0], "ta") + _BODY + tail

    def _find_pattern(self, stand_in: str) -> re.Pattern[str]:
        """Its own sounds and no more, since a neighbour or a linking sound may touch them."""
        head, *_, tail = [*re.split(_BODY_SOUNDS, self._phonemize(stand_in), maxsplit=1), ""][:2]
        before, after = (len(re.findall(_LETTER, part)) for part in (head, tail))
        return re.compile(
            f"(?:{_SOUND}){{0,{before}}}[ˈˌ]?{_BODY_SOUNDS}ʰ?(?:{_SOUND}){{0,{after}}}"
        )


def _parted(text: str, start: int, end: int) -> str:
    """This stretch between given words, so that only an elided word, such as l', touches one."""
    stretch = text[start:end]
    if start:
        stretch = re.sub(r"\A(?:[-‐‑](?![-\s])|(?=\w)|\Z)", " ", stretch)
    if end < len(text) and not _ELIDED.fullmatch(stretch[-2:]):
        stretch = re.sub(r"(?:(?<![-\s])[-‐‑]|(?<=\w))\Z", " ", stretch)
    return stretch
