"""What identifies a voice's sound. Stored takes are filed under it, so it must not change."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import voicehub
from voicehub.internal import CONTROLS
from voicehub.plugin import Clip

_NOT_THE_SOUND = (*CONTROLS, "stream_format", "resident_mb")
_WEIGHTS = (".onnx", ".safetensors", ".bin", ".pt", ".pth", ".gguf")


def sound_key(model: voicehub.TTSModel, options: Mapping[str, Any]) -> str:
    """The key of a model with a plan's options. It has no endpoint, so that an engine may move."""
    config = model.llm_backend_config
    served = [config.model, _plain(config.extra_body)] if config else []
    sources = weights_of(model)
    # The default precision is left out, as it is from takes that were stored before the setting.
    settings = dict(item for item in model.settings.items() if item != ("precision", "exact"))
    sound = {
        name: value for name, value in {**options, **settings}.items() if name not in _NOT_THE_SOUND
    }
    return digest([[model.model_type, model.llm_backend.value, *served, *sources], _plain(sound)])


def weights_of(model: voicehub.TTSModel) -> list[Any]:
    """What identifies its checkpoint and its codec, as they are on disk now."""
    return [_stamp(source) for source in (model.checkpoint, *filter(None, [model.codec]))]


def digest(value: Any) -> str:
    """32 hex digits for JSON data."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:32]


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
