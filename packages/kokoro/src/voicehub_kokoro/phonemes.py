"""From text to utterances in Kokoro's alphabet, each short enough for the model."""

import re
import unicodedata
from collections.abc import Container, Iterator
from functools import cache, partial

from voicehub.plugin import sentences
from voicehub_phonemes import for_espeak
from voicehub_text import EspeakAlphabet

#: The model has 512 positions, and a mark takes each end.
MOST_PHONEMES = 510

# Kokoro was trained with one symbol for each diphthong and affricate, where espeak writes two.
_JOINED = {"aɪ": "I", "aʊ": "W", "eɪ": "A", "oʊ": "O", "əʊ": "Q", "ɔɪ": "Y", "dʒ": "ʤ", "tʃ": "ʧ"}
_OTHER = _JOINED | {"c\u0327": "ç", "dz": "ʣ", "ts": "ʦ", "ɬ": "l"}
# Its English has a smaller set of sounds, too.
_ENGLISH = _JOINED | {"ʔn\u0329": "tᵊn", "n\u0329": "ᵊn", "ʔ": "t", "ɾ": "T", "ɐ": "ə", "ɚ": "əɹ"}
_ENGLISH |= {"ɚɹ": "əɹ", "r": "ɹ", "x": "k", "c\u0327": "k", "ɬ": "l", "ʲ": "", "\u0303": ""}
_AMERICAN = _ENGLISH | {"ɜːɹ": "ɜɹ", "ɜː": "ɜɹ", "ɪə": "iə", "ː": "", "o": "ɔ", "e": "A"}
_BRITISH = _ENGLISH | {"eə": "ɛː", "iə": "ɪə", "o": "ɔ"}
#: For each language, espeak's name for it and the changes to its symbols.
LANGUAGES = {
    "en_US": ("en-us", _AMERICAN),
    "en_GB": ("en", _BRITISH),
    "pt_BR": ("pt-br", _OTHER),
    **{code: (code, _OTHER) for code in ("es", "fr", "hi", "it")},
}
# espeak drops these pauses, which Kokoro has symbols for. Only between spaces is a hyphen one.
_PAUSE = re.compile(r"(—+|--+|(?<=\D )[-–](?= \D)|…+|\.{3,})")


def _espeak(language: str, text: str) -> str:
    from piper import PhonemeType, PiperConfig, PiperVoice

    # espeak has one state for the whole process, and PiperVoice holds the lock on it.
    voice = PiperVoice(None, PiperConfig(0, 1, 0, LANGUAGES[language][0], {}, PhonemeType.ESPEAK))
    return " ".join(map("".join, voice.phonemize(for_espeak(text))))


@cache
def alphabet_of(language: str) -> Container[str]:
    """The characters that a voice for this language reads."""
    return EspeakAlphabet(language, partial(_espeak, language))


class Reader:
    """`symbols` are the phonemes that the model has."""

    def __init__(self, language: str, symbols: Container[str]) -> None:
        self._changes = LANGUAGES[language][1]
        self._changed = re.compile("|".join(sorted(self._changes, key=len, reverse=True)))
        self._language, self._symbols = language, symbols

    def utterances(self, text: str) -> list[str]:
        """The phonemes of each sentence, in several parts if they are too many."""
        spoken = (self._sentence(piece.text) for piece in sentences(text, 4096, self._language))
        return [part for one in spoken for part in cut(one) if any(map(str.isalpha, part))]

    def _sentence(self, text: str) -> str:
        phonemes = ""
        for index, part in enumerate(_PAUSE.split(text)):
            if index % 2:
                phonemes = phonemes.rstrip() + ("… " if part[0] in ".…" else " — ")
            else:
                phonemes += _espeak(self._language, part)
        phonemes = self._changed.sub(lambda found: self._changes[found[0]], phonemes)
        return " ".join("".join(map(self._symbol, phonemes)).split())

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
        ends = [found.end() for found in re.compile("[,;:.!?—…](?= )").finditer(fits, start)]
        ends = ends or [found.start() for found in re.compile(" ").finditer(fits, start)]
        _, end = min((abs(end - even), end) for end in ends or [even])
        yield phonemes[:end]
        phonemes = phonemes[end:].lstrip()
    yield phonemes
