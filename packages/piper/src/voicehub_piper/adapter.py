"""Speaks with piper-tts, a sentence at a time."""

from __future__ import annotations

import re
import threading
import unicodedata
from collections import OrderedDict
from collections.abc import Generator
from typing import TYPE_CHECKING

from voicehub import InvalidInputError
from voicehub.plugin import Adapter, Audio, Job, Options, Target
from voicehub_piper.voices import voices_of

if TYPE_CHECKING:
    from piper import PiperVoice

_RESIDENT_VOICES = 4
# Languages that are not written in Latin or Greek letters.
_OTHER_SCRIPTS = re.findall(
    r"\w+", "ar bg bn cmn fa he hi hy ja ka kk ko ml mr ne ru sr ta te th uk ur zh"
)


class Piper(Adapter):
    concurrency = 1  # one sentence already uses every core
    computes = True

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        if target.device not in ("auto", "cpu"):
            self.refuse(f"runs on the CPU, not on {target.device}.")
        self._voices = voices_of(target.checkpoint)
        self._loaded: OrderedDict[str | None, PiperVoice] = OrderedDict()
        self._lock = threading.Lock()

    def load(self, options: Options) -> None:
        self.sample_rate = self._voice(options).config.sample_rate

    def _voice(self, options: Options) -> PiperVoice:
        from piper import PiperVoice

        name = options.get("voice")
        name = None if name == "default" else name
        with self._lock:
            if name not in self._loaded:
                model, config = self._voices.find(name)
                try:
                    self._loaded[name] = PiperVoice.load(model, config)
                except OSError:
                    raise
                except Exception as error:  # onnxruntime's errors share no narrower base
                    raise InvalidInputError(f"{model} is not a Piper voice: {error}") from error
            self._loaded.move_to_end(name)
            if len(self._loaded) > _RESIDENT_VOICES:
                self._loaded.popitem(last=False)
            return self._loaded[name]

    def confirm(self, options: Options) -> None:
        speakers = self._voice(options).config.num_speakers
        if options.get("speaker_id", 0) >= speakers:
            self.refuse(f"has speaker_id 0 to {speakers - 1} in this voice.")

    def start(self, job: Job) -> Generator[Audio, None, None]:
        from piper import SynthesisConfig

        options = job.options
        voice = self._voice(options)
        self._check_script(job.text, voice.config.espeak_voice)
        settings = SynthesisConfig(
            speaker_id=options.get("speaker_id"),
            length_scale=voice.config.length_scale / options.get("speed", 1),
            noise_scale=options.get("noise_scale"),
            noise_w_scale=options.get("noise_w_scale"),
        )
        # piper-tts would take [[a wiki link]] for phonemes, and stop reading at a NUL.
        text = re.sub(r"\[(?=\[)|[\0-\x08\x0e-\x1f]", " ", job.text)
        for chunk in voice.synthesize(text, settings):
            yield Audio(chunk.audio_float_array, chunk.sample_rate)

    def _check_script(self, text: str, language: str) -> None:
        """A voice spells out or drops the letters of a script that is not its own."""
        if language.partition("-")[0] in _OTHER_SCRIPTS or text.isascii():
            return
        letters = [letter for letter in text if letter.isalpha()]
        # Greek letters have names.
        foreign = [c for c in letters if ord(c) >= 0x400 and "LATIN" not in unicodedata.name(c, "")]
        if foreign:
            say = self.refuse if 2 * len(foreign) > len(letters) else self.warn
            say(f"cannot read {foreign[0]!r} with a voice for {language}. Choose another voice.")

    def list_voices(self) -> list[str]:
        return self._voices.names()
