"""Who speaks a piece, and the key under which its take is stored."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError
from voicehub.options import CONTROLS
from voicehub.plugin import Clip

if TYPE_CHECKING:
    from voicehub import Plan, TTSModel

NAME_LENGTH = 10
# They decide how a piece is asked for, and not how it sounds.
_CONTROLS = (*CONTROLS, "stream_format")
_WEIGHTS = (".onnx", ".safetensors", ".bin", ".pt", ".pth", ".gguf")


@dataclass(frozen=True)
class Voice:
    """A model, and the options to call it with."""

    model: TTSModel
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Piece:
    """One request's text, with who speaks it."""

    key: str
    text: str
    speaker: Speaker
    #: The text before any respelling.
    written: str

    @property
    def name(self) -> str:
        return self.key[:NAME_LENGTH]


class Speaker:
    """A voice whose options have passed the model's checks. `text` is any that it will speak."""

    def __init__(self, voice: Voice, text: str) -> None:
        self.model, self._given = voice.model, dict(voice.options)
        self._accepted = self.model.support.schema["properties"]
        #: A speed that the model has no option for. It is applied to the stored takes.
        self.tempo = 1.0
        if "speed" not in self._accepted and (speed := self._given.pop("speed", None)) is not None:
            if isinstance(speed, bool) or not (
                isinstance(speed, int | float) and 0.25 <= speed <= 4
            ):
                raise InvalidInputError(f"speed must be a number from 0.25 to 4, not {speed!r}.")
            self.tempo = speed
        plan = self.plan(text)
        # The plan is not kept: a table may have a clip of its own in every row.
        self.piece_chars, self.concurrency = plan.piece_chars, plan.concurrency
        self.invents_voice, self.turn_tag = plan.invents_voice, plan.turn_tag
        self.language: str | None = plan.options.get("language")
        self.seed: int | None = plan.options.get("seed")
        self.has_own_speed = plan.options.get("speed", 1) != 1
        sound = {name: value for name, value in plan.options.items() if name not in _CONTROLS}
        self.key = _digest([_identity(self.model), _plain(sound)])

    @property
    def options(self) -> dict[str, Any]:
        return dict(self._given)

    @property
    def takes_seed(self) -> bool:
        config = self.model.llm_backend_config
        return "seed" in self._accepted and not (config and "seed" in config.extra_body)

    def plan(self, text: str) -> Plan:
        return self.model.plan(text, generation_config=self._given)

    def confirm(self, text: str) -> None:
        """The checks that need the engine, such as whether it has this voice. Nothing is spoken."""
        self.plan(text).confirm()

    def in_turn(self, text: str, turn: str) -> tuple[str, str]:
        """`text` with the tag of the turn that it starts in, and that of the turn it ends in."""
        if self.turn_tag is None:
            return text, turn
        text = text if self.turn_tag.match(text) else turn + text
        return text, [turn, *(found[0] for found in self.turn_tag.finditer(text))][-1]

    def piece(self, text: str, written: str | None = None) -> Piece:
        return Piece(_digest([self.key, text]), text, self, written or text)


def _identity(model: TTSModel) -> list[Any]:
    """Not the endpoint: a job may go on when its engine has moved."""
    config = model.llm_backend_config
    served = [config.model, _plain(config.extra_body)] if config else []
    return [model.model_type, model.llm_backend.value, *served, *map(_stamp, _sources(model))]


def _sources(model: TTSModel) -> list[str]:
    return [model.checkpoint, *filter(None, [model.codec])]


def _stamp(source: str) -> Any:
    """A name on the hub; or, for local weights, what changes when they are trained again."""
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
