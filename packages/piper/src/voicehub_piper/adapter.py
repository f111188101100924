"""Speaks a sentence at a time, with the last few voices kept in memory."""

import os
import threading
from collections import OrderedDict
from collections.abc import Container, Generator

from voicehub import InvalidInputError, VoiceHubError
from voicehub.plugin import Audio, Job, Options, PhonemeAdapter, Target, Word, WordTimer
from voicehub_piper.reader import usual_alphabet
from voicehub_piper.voice import Voice
from voicehub_piper.voices import voices_of

_RESIDENT_VOICES = 4


def _name(options: Options) -> str | None:
    name = options.get("voice")
    return None if name == "default" else name


class Piper(PhonemeAdapter):
    concurrency = min(os.cpu_count() or 1, 4)

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._voices = voices_of(target.checkpoint)
        self._loaded: OrderedDict[str | None, Voice] = OrderedDict()
        self._lock = threading.Lock()

    def load(self, options: Options) -> None:
        self.sample_rate = self._voice(options).config.sample_rate

    def _voice(self, options: Options) -> Voice:
        name = _name(options)
        with self._lock:
            if name not in self._loaded:
                model, config = self._voices.find(name)
                try:
                    self._loaded[name] = Voice(model, config, self._voices.language(name))
                except (OSError, ImportError, VoiceHubError):
                    raise
                except Exception as error:  # onnxruntime's errors share no narrower base
                    raise InvalidInputError(f"{model} is not a Piper voice: {error}") from error
            self._loaded.move_to_end(name)
            if len(self._loaded) > _RESIDENT_VOICES:
                self._loaded.popitem(last=False)
            return self._loaded[name]

    def voice_language(self, options: Options) -> str | None:
        return self._voices.language(_name(options))

    def alphabet(self, options: Options) -> Container[str] | None:
        if voice := self._loaded.get(_name(options)):
            return voice.reader.alphabet
        language = self.voice_language(options)
        return usual_alphabet(language) if language else None

    def confirm(self, options: Options) -> None:
        speakers = self._voice(options).config.num_speakers
        if options.get("speaker_id", 0) >= speakers:
            self.refuse(f"has speaker_id 0 to {speakers - 1} in this voice.")

    def start(self, job: Job) -> Generator[Audio | Word, None, None]:
        voice, position = self._voice(job.options), 0
        rate = voice.config.sample_rate
        timer = WordTimer(job.text, voice.reader.phonemize) if job.word_timings else None
        for phonemes in voice.reader.phonemize(job.text):
            edges, windows = voice.speak(phonemes, job.options, job.end)
            if timer:
                yield from timer.advance([(position + edge) / rate for edge in edges])
            for samples in windows:
                position += len(samples)
                yield Audio(samples, rate)

    def list_voices(self) -> list[str]:
        return self._voices.names()
