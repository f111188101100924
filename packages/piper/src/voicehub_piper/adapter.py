"""Speaks a sentence at a time, with the voices that were used last kept in memory."""

import json
import re
import threading
from collections import OrderedDict
from collections.abc import Container, Generator
from copy import copy
from functools import lru_cache
from typing import Any, ClassVar

from voicehub import InvalidInputError, VoiceHubError
from voicehub.options import integer, language_code
from voicehub.plugin import Audio, Job, Options, Report, Target, Word
from voicehub_phonemes import OnnxAdapter, Pronouncer, word_timer
from voicehub_piper.downloads import is_on_a_loop
from voicehub_piper.reader import Reader, usual_alphabet
from voicehub_piper.voice import LoadedVoice
from voicehub_piper.voices import voices_of

_RESIDENT_MB, _RESIDENT_READERS = 1000, 16


def _name(options: Options) -> str | None:
    name = options.get("voice")
    return None if name == "default" else name


def _code(language: str) -> str:
    return language_code(language) or re.split("[-_]", language.lower())[0]


class Piper(OnnxAdapter):
    takes_settings: ClassVar[Options] = {
        **OnnxAdapter.takes_settings,
        "resident_mb": integer("The megabytes of voices that stay loaded.", minimum=0),
    }

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._voices = voices_of(target.checkpoint, self.revision)
        self._loaded: OrderedDict[str | None, LoadedVoice] = OrderedDict()
        self._lock, self._loading = threading.Lock(), threading.Lock()
        self._reader = lru_cache(_RESIDENT_READERS)(self._read_settings)

    def check(self, options: dict[str, Any]) -> None:
        name = _name(options)
        if name and not self._voices.is_voice(name) and name in self._voices.speakers(None):
            options["speaker_name"] = options.pop("voice")  # `speaker` is a spelling of `voice`
        asked = options.get("language", "Auto")
        if asked != "Auto" and (own := self.voice_language(options)) and _code(asked) != _code(own):
            self.refuse(f"speaks {own} in this voice, not {asked}. Choose another voice.")

    def load(self, options: Options) -> None:
        # Every call waits for this, so a voice that one of them names is left to `confirm`.
        if not _name(options):
            self.sample_rate = self._voice(options).config.sample_rate

    def _voice(self, options: Options) -> LoadedVoice:
        name = _name(options)
        if voice := self._resident(name):
            return voice
        model, settings = self._voices.find(name)  # it may download, so no lock is held
        try:
            reader = Reader(json.loads(settings.read_bytes()), self._voices.language(name))
            with self._loading:
                return self._resident(name) or self._keep(
                    name, LoadedVoice(model, reader, self.device, self.precision)
                )
        except (OSError, ImportError, VoiceHubError):
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InvalidInputError(f"{model} is not a Piper voice: {error}") from error

    def pronouncer(self, options: Options) -> Pronouncer:
        voice = self._loaded.get(name := _name(options))
        return (voice.reader if voice else self._reader(name)).pronouncer

    def _read_settings(self, name: str | None) -> Reader:
        settings = self._voices.settings(name)
        try:
            return Reader(json.loads(settings.read_bytes()), self._voices.language(name))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            if isinstance(error, VoiceHubError):
                raise
            raise InvalidInputError(f"{settings} is not a Piper voice's: {error}") from error

    def check_text(self, text: str, options: Options) -> None:
        if not self._waits_for_voice(options):
            super().check_text(text, options)

    def _waits_for_voice(self, options: Options) -> bool:
        """An event loop must not wait for a download, so its text is checked after the load."""
        name = _name(options)
        return name not in self._loaded and is_on_a_loop() and not self._voices.has_settings(name)

    def _resident(self, name: str | None) -> LoadedVoice | None:
        with self._lock:
            if name in self._loaded:
                self._loaded.move_to_end(name)
            return self._loaded.get(name)

    def _keep(self, name: str | None, voice: LoadedVoice) -> LoadedVoice:
        with self._lock:
            self._loaded[name] = voice
            most = self.model_settings.get("resident_mb", _RESIDENT_MB) * 1e6
            while len(self._loaded) > 1 and sum(v.size for v in self._loaded.values()) > most:
                self._loaded.popitem(last=False)
        return voice

    def voice_language(self, options: Options) -> str | None:
        return self._voices.language(_name(options))

    def alphabet(self, options: Options) -> Container[str] | None:
        if voice := self._loaded.get(_name(options)):
            return voice.reader.alphabet
        language = self.voice_language(options)
        usual = usual_alphabet(language) if language else None
        # The loaded voice's is then another object, so that the text is checked again.
        return copy(usual) if self._waits_for_voice(options) else usual

    def confirm(self, options: Options) -> None:
        config = self._voice(options).config
        self.sample_rate = self.sample_rate or config.sample_rate
        self._with_speaker_id(options, config)

    def _with_speaker_id(self, options: Options, config: Any) -> Options:
        """A name is tried before a number, since some voices name their speakers in figures."""
        if name := options.get("speaker_name"):
            ids = config.speaker_id_map
            number = ids.get(name, int(name) if name.isdecimal() else config.num_speakers)
            if number >= config.num_speakers:
                known = ", ".join(list(ids)[:20]) + (", …" if len(ids) > 20 else "") or "only one"
                self.refuse(f"has no speaker {name!r} in this voice. It has: {known}.")
            if options.get("speaker_id", number) != number:
                self.refuse("would ignore speaker_id beside speaker_name. Give one of them.")
            return {**options, "speaker_id": number}
        if options.get("speaker_id", 0) >= config.num_speakers:
            self.refuse(f"has speaker_id 0 to {config.num_speakers - 1} in this voice.")
        return options

    def start(self, job: Job) -> Generator[Audio | Word | Report, None, None]:
        voice, position = self._voice(job.options), 0
        options, rate = self._with_speaker_id(job.options, voice.config), voice.config.sample_rate
        timer = word_timer(job.text, voice.reader.phonemize) if job.word_timings else None
        yield self.report(voice.path, voice.precision)
        for phonemes in voice.reader.phonemize(job.text):
            edges, windows = voice.speak(phonemes, options, job.end)
            if timer:
                yield from timer.advance([(position + edge) / rate for edge in edges])
            for samples in windows:
                position += len(samples)
                yield Audio(samples, rate)

    def list_voices(self) -> list[str]:
        return self._voices.offered()

    def is_on_disk(self, options: Options) -> bool:
        return self._voices.is_on_disk(_name(options))

    def list_speakers(self, options: Options) -> list[str]:
        return self._voices.speakers(_name(options))
