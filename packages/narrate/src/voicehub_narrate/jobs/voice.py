"""Who speaks a piece, and the key under which its take is stored."""

from __future__ import annotations

import hashlib
import json
import math
import os
import random
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError, NothingToSayError, OptionalDependencyError, VoiceHubError
from voicehub.internal import missing_speech
from voicehub.options import CONTROLS
from voicehub.plugin import Audio, Clip
from voicehub_text.internal import Survey, as_one_text

if TYPE_CHECKING:
    from voicehub import Plan, TTSModel, TTSOutput, plugin

NAME_LENGTH = 10
# Options that do not change the sound, and so are left out of a take's key.
_CONTROLS = (*CONTROLS, "stream_format")
# A take's text has been through the text stage already, and is stored under what came out.
_AS_IT_IS: dict[str, Any] = {"text_format": "plain", "spoken_forms": False, "lexicon": {}}
# At this speed, `missing_speech` asks only that a take has some sound.
_ANY_PACE = 1e6
_WEIGHTS = (".onnx", ".safetensors", ".bin", ".pt", ".pth", ".gguf")


@dataclass(frozen=True)
class Voice:
    """A model, and the options to call it with."""

    model: TTSModel
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def language(self) -> str | None:
        """The code of the language that it speaks, if that is known."""
        with suppress(VoiceHubError):  # it is refused later, if it has anything to say
            return Speaker(self, "Hello.").language_code
        return None

    @property
    def unreadable(self) -> str | None:
        """What is done about text that cannot be said: the option of that name."""
        return self.options.get("unreadable") or self.model.options.get("unreadable")


@dataclass(frozen=True, slots=True)
class Piece:
    """One request's text, with who speaks it."""

    key: str
    text: str
    speaker: Speaker
    #: The text before any respelling or spoken form.
    written: str

    @property
    def name(self) -> str:
        """The start of its key, which users give to --redo and --accept."""
        return self.key[:NAME_LENGTH]


class Speaker:
    """A voice whose options the model has validated, with `text` as an example to speak."""

    def __init__(self, voice: Voice, text: str) -> None:
        self.model, self._given = voice.model, dict(voice.options)
        self.inputs = self.model.inputs(self._given)
        accepted = self.model.support.schema["properties"]
        #: A speed that the model has no option for. It is applied to the stored takes.
        self.tempo = 1.0
        if "speed" not in accepted and (speed := self._given.pop("speed", None)) is not None:
            if isinstance(speed, bool) or not (
                isinstance(speed, int | float) and 0.25 <= speed <= 4
            ):
                raise InvalidInputError(f"speed must be a number from 0.25 to 4, not {speed!r}.")
            self.tempo = speed
        # The example is not worded yet, so what is unreadable in it does not count.
        plan = as_one_text(lambda _: self.plan(text), None)
        # The plan is not kept: a table may have a clip of its own in every row.
        self.piece_chars, self.concurrency = plan.piece_chars, plan.concurrency
        self.invents_voice, self.turn_tag = plan.invents_voice, plan.turn_tag
        self.takes_seed, self.language_code = plan.takes_seed, plan.language
        #: True if takes must have word timings, and False if they must not.
        self.word_timings: bool | None = plan.options.get("word_timings")
        #: Otherwise, whether to try for them. In this process that costs next to nothing.
        self.times_words = plan.times_words and self.model.llm_backend == "native"
        self.language: str | None = plan.options.get("language", plan.language)
        self.seed: int | None = plan.options.get("seed")
        #: False if the caller asked for no retries.
        self.retries = plan.options.get("max_retries") != 0
        self.min_audio_seconds: float | None = plan.options.get("min_audio_seconds")
        #: The speed that the model itself speaks at.
        self.speed: float = plan.options.get("speed", 1)
        sound = {name: value for name, value in plan.options.items() if name not in _CONTROLS}
        self.key = _digest([_identity(self.model), _plain(sound)])

    @property
    def options(self) -> dict[str, Any]:
        """A copy of the options to call the model with, for a piece's text."""
        return self._given | _AS_IT_IS

    def plan(self, text: str) -> Plan:
        """Validate `text` for this voice, without contacting the engine."""
        return self.model.plan(text, generation_config=self.options)

    def parts(self, text: str, **options: Any) -> tuple[plugin.Piece, ...]:
        """What is said for a written text in this voice, and its pauses."""
        return self.model.plan(text, generation_config=self._given, **options).pieces

    def confirm(self, text: str) -> None:
        """The checks that need the engine, such as whether it has this voice. Nothing is spoken."""
        self.plan(text).confirm()

    async def speak(self, text: str, options: Mapping[str, Any]) -> TTSOutput:
        """One take, with its words if they are wanted and can be had."""
        if self.word_timings or (self.word_timings is None and self.times_words):
            try:
                return await self.model.agenerate(
                    text, generation_config=options, word_timings=True
                )
            except OptionalDependencyError:
                if self.word_timings:
                    raise
                self.times_words = False
        return await self.model.agenerate(text, generation_config=options)

    def other_pace(self) -> float | None:
        """A speed of the model's that is a few per cent off this voice's, if it has the option."""
        if not (rules := self.model.support.schema["properties"].get("speed")):
            return None
        step = random.uniform(0.02, 0.04)
        paces = (self.speed * (1 + step), self.speed * (1 - step))
        low, high = rules.get("minimum", 0), rules.get("maximum", math.inf)
        return random.choice([pace for pace in paces if low <= pace <= high] or [self.speed])

    def is_missing_speech(self, audio: Audio, text: str, speed: float) -> bool:
        """Whether a take is silent or too short, by this voice's `min_audio_seconds`."""
        if (least := self.min_audio_seconds) is None:
            return bool(missing_speech(audio, text, speed))
        too_short = len(audio.samples) < least * audio.sample_rate
        return too_short or bool(least and missing_speech(audio, text, _ANY_PACE))

    def piece(self, text: str, written: str | None = None) -> Piece:
        """The piece for `text`, keyed by this voice and the text."""
        return Piece(_digest([self.key, text]), text, self, written or text)


def screen(pieces: Iterable[Piece], unreadable: str | None) -> None:
    """List all that loaded models cannot say of these pieces. Some know only once loaded."""

    def plan_each(survey: Survey) -> None:
        for piece in pieces:
            with survey.at(f"piece {piece.name}"), suppress(NothingToSayError):
                piece.speaker.plan(piece.text)

    pieces = [piece for piece in pieces if piece.speaker.model.llm_backend == "native"]
    as_one_text(plan_each, unreadable)


def _identity(model: TTSModel) -> list[Any]:
    """What identifies a model in a key. The endpoint does not, so that an engine may move."""
    config = model.llm_backend_config
    served = [config.model, _plain(config.extra_body)] if config else []
    return [model.model_type, model.llm_backend.value, *served, *map(_stamp, _sources(model))]


def _sources(model: TTSModel) -> list[str]:
    return [model.checkpoint, *filter(None, [model.codec])]


def _stamp(source: str) -> Any:
    """A hub name as it is; for local weights, their files' names, sizes and times."""
    if not source or not os.access(source, os.F_OK):
        return source
    path = Path(source).resolve()
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    weights = [(file.name, file.stat()) for file in files if file.suffix in _WEIGHTS]
    return [path.name, *((name, stat.st_size, int(stat.st_mtime)) for name, stat in weights)]


def _plain(value: Any) -> Any:
    if isinstance(value, Clip):
        return _clip_digest(value.url)
    if isinstance(value, Mapping):
        return {name: _plain(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


@lru_cache(maxsize=4)
def _clip_digest(url: str) -> str:
    return hashlib.sha256(url.encode()).hexdigest()


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]
