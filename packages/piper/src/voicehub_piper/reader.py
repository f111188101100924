"""From text to a voice's phonemes, by whichever phonemiser it was trained with."""

from __future__ import annotations

import re
import threading
import unicodedata
from collections.abc import Container
from functools import lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from voicehub import InvalidInputError, LLMBackendRequestError, OptionalDependencyError
from voicehub_phonemes import Pronouncer, for_espeak
from voicehub_text import Alphabet, EspeakAlphabet

#: For each type of phoneme that needs more than piper-tts: its extra, and that one's modules.
_EXTRAS = {
    "japanese": ("ja", ("pyopenjtalk",)),
    "thai": ("th", ("tltk",)),
    "pinyin": ("zh", ("g2pw", "transformers", "sentence_stream")),
}
# espeak's names for languages, where they are not the first part of a voice's code.
_ESPEAK = {"en_US": "en-us", "es_MX": "es-419", "no_NO": "nb", "pt_BR": "pt-br", "zh_CN": "cmn"}
# These have voices with other phonemisers, which read more than espeak does.
_NOT_ONLY_ESPEAK = ("he", "ja", "th")
# Its espeak writes no ties, and no raised ə.
_AS_PIPER = str.maketrans("ᵊ", "ə", "\u0361")


class Reader:
    def __init__(self, settings: dict[str, Any], language: str | None) -> None:
        from piper import PiperConfig, PiperVoice

        self._kind = settings.get("phoneme_type", "espeak")
        _check_installed(self._kind)
        self.config = PiperConfig.from_dict(settings)
        self._piper, self._lock = PiperVoice(None, self.config), threading.Lock()
        if self._kind == "pinyin":
            self._piper.download_dir = _pinyin_folder()
        self._scripts = EspeakAlphabet(language or self.config.espeak_voice)
        #: The characters that the voice reads.
        self.alphabet: Container[str] = (
            _espeak_alphabet(language or self.config.espeak_voice, self.config.espeak_voice)
            if self._kind == "espeak"
            else Alphabet(self._reads)
        )
        ids, is_espeak = self.config.phoneme_id_map, self._kind == "espeak"
        # What espeak is set to decides the accent, whatever the voice's name says.
        accent = self.config.espeak_voice if is_espeak else language or "und"
        self.pronouncer = Pronouncer(self._lines, accent, ids, self._spell, is_espeak=is_espeak)
        # Some voices have one id for a diphthong. piper-tts 1.3 knows of none.
        clusters = map("".join, getattr(self.config, "vowel_clusters", None) or ())
        longest_first = sorted(clusters, key=len, reverse=True)
        self._phoneme = re.compile("|".join([*map(re.escape, longest_first), "."]))
        if not is_espeak:
            self.phonemize("1")  # loads the phonemiser, so that it fails now if it does

    def phonemize(self, text: str) -> list[list[str]]:
        """The phonemes of each sentence of a spoken text."""
        if self._kind != "espeak" and "](/" not in text:  # a phoneme may have several letters
            return self._sentences(text)
        lines = self.pronouncer.phonemes(text).split("\n")
        return [self._phoneme.findall(line) for line in lines if line]

    def _lines(self, text: str) -> str:
        return "\n".join(map("".join, self._sentences(text)))

    def _spell(self, sounds: str) -> str:
        if self._kind in ("pinyin", "text"):
            raise InvalidInputError(
                f"This Piper voice reads {self._kind}, and cannot take phonemes such as "
                f"/{sounds}/. Respell the word."
            )
        return sounds.translate(_AS_PIPER)

    def _sentences(self, text: str) -> list[list[str]]:
        if self._kind == "espeak":
            text = for_espeak(text)
        elif self._kind == "text":  # the letters are the phonemes, often with no capitals
            text = "".join(one if self._has_ids(one) else one.lower() for one in text)
        with self._lock:  # piper-tts guards only espeak
            return list(filter(None, self._piper.phonemize(text)))

    def ids(self, phonemes: list[str]) -> list[int]:
        """What the graph is given for these phonemes."""
        return list(self._piper.phonemes_to_ids(phonemes))

    def _has_ids(self, letter: str) -> bool:
        return unicodedata.normalize("NFD", letter)[0] in self.config.phoneme_id_map

    def _reads(self, character: str) -> bool:
        if self._kind == "text":
            return self._has_ids(character) or self._has_ids(character.lower())
        if unicodedata.category(character) in ("Lo", "Lm"):  # many are read only in a word
            return character in self._scripts
        return any(map(str.isalpha, "".join(map("".join, self._sentences(character)))))


def usual_alphabet(language: str) -> Container[str]:
    """That of a voice which has not been loaded, going by its language."""
    code = language.partition("_")[0]
    name = None if code in _NOT_ONLY_ESPEAK else _ESPEAK.get(language, code)
    return _espeak_alphabet(language, name)


@lru_cache(256)
def _espeak_alphabet(language: str, name: str | None) -> Container[str]:
    return EspeakAlphabet(language, partial(_espeak, name) if name else None)


def _espeak(name: str, text: str) -> str:
    from piper import PhonemeType, PiperConfig, PiperVoice

    voice = PiperVoice(None, PiperConfig(0, 1, 0, name, {}, PhonemeType.ESPEAK), use_tashkeel=False)
    try:
        return "".join(map("".join, voice.phonemize(f"{text} ")))
    except RuntimeError:  # espeak has no such language, so only the loaded voice can tell
        return "a"


def _check_installed(kind: str) -> None:
    from piper import PhonemeType

    extra, modules = _EXTRAS.get(kind, ("", ()))
    is_known = kind in {known.value for known in PhonemeType}
    if not is_known or not all(map(find_spec, modules)):
        package = f"piper-tts[{extra}]" if extra else "piper-tts"
        raise OptionalDependencyError(
            f"This Piper voice has {kind} phonemes, and nothing that is installed makes them. "
            f'Run: pip install --upgrade "{package}"'
        )


def _pinyin_folder() -> Path:
    """Where piper-tts is to keep its model for pinyin. It would use the working directory."""
    from huggingface_hub import cached_assets_path, constants

    folder = cached_assets_path("voicehub", "piper")
    if constants.HF_HUB_OFFLINE and not (folder / "g2pW" / "g2pw.onnx").exists():
        raise LLMBackendRequestError(
            f"This Piper voice must download a model for pinyin into {folder}, "
            "and HF_HUB_OFFLINE is set."
        )
    return folder
