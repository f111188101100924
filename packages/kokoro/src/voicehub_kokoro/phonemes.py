"""From text to utterances in Kokoro's alphabet, each short enough for the model."""

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import cache

from voicehub.plugin import WordTimer, sentences
from voicehub_kokoro import espeak
from voicehub_kokoro.chinese import Chinese
from voicehub_kokoro.espeak import Espeak
from voicehub_kokoro.japanese import Japanese
from voicehub_phonemes import Pronouncer, word_timer

#: The model has 512 positions, and a mark takes each end.
MOST_PHONEMES = 510

_UNSPACED: dict[str, type[Chinese | Japanese]] = {"ja": Japanese, "zh": Chinese}
LANGUAGES = (*espeak.LANGUAGES, *_UNSPACED)
# The timer knows that a comma is no part of a word.
_AS_COMMAS = str.maketrans(dict.fromkeys('"“”()', ","))


@cache
def phonemizer(language: str) -> Espeak | Chinese | Japanese:
    """It has the `alphabet` that it reads, can `phonemize` a sentence, and `spell` a word's IPA."""
    return _UNSPACED[language](Espeak("en_US")) if language in _UNSPACED else Espeak(language)


class Reader:
    """`symbols` are the phonemes that the model has."""

    def __init__(self, language: str, symbols: Container[str]) -> None:
        self._language, self._symbols = language, symbols
        self._phonemizer = phonemizer(language)
        self.pronouncer = Pronouncer(
            self.phonemize,
            language,
            symbols,
            self._phonemizer.spell,
            is_espeak=language not in _UNSPACED,
        )

    def utterances(self, text: str) -> list[str]:
        """The phonemes of each sentence, in several parts if they are too many."""
        spoken = (" ".join(line.split()) for line in self.pronouncer.phonemes(text).split("\n"))
        return [part for one in spoken for part in cut(one) if any(map(str.isalpha, part))]

    def timer(self, text: str) -> WordTimer:
        return word_timer(
            text, lambda part: (u.translate(_AS_COMMAS) for u in self.utterances(part))
        )

    def phonemize(self, text: str) -> str:
        """A line for each sentence, as the phonemiser alone reads it."""
        pieces = sentences(text, 4096, self._language)
        lines = (self._phonemizer.phonemize(piece.text) for piece in pieces)
        return "\n".join(" ".join("".join(map(self._symbol, line)).split()) for line in lines)

    def _symbol(self, sound: str) -> str:
        """A sound that the model lacks becomes the plain letter that is nearest. Accents go."""
        if sound in self._symbols:
            return sound
        if unicodedata.category(sound) not in ("Ll", "Lo"):
            return ""
        from anyascii import anyascii

        letters = anyascii(sound).lower().replace("g", "ɡ")
        return "".join(letter for letter in letters if letter.isalpha() and letter in self._symbols)


def cut(phonemes: str) -> Iterator[str]:
    """Parts of about equal length that fit the model, ending at a pause, or else with a word."""
    while len(phonemes) > MOST_PHONEMES:
        even = len(phonemes) // -(-len(phonemes) // MOST_PHONEMES)
        start, fits = even // 2, phonemes[: MOST_PHONEMES + 1]
        ends = [found.end() for found in re.compile('[,;:.!?—…]["”)]*(?= )').finditer(fits, start)]
        ends = ends or [found.start() for found in re.compile(" ").finditer(fits, start)]
        _, end = min((abs(end - even), end) for end in ends or [even])
        yield phonemes[:end]
        phonemes = phonemes[end:].lstrip()
    yield phonemes
