"""The run report: JSON that holds no secret."""

import json
import math
import os
import re
import zlib
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain, count
from pathlib import Path
from typing import Any

from voicehub import InvalidInputError, plugin
from voicehub.internal import Inputs
from voicehub_cli.requests.request import Request

VERSION = 1
_SECRET = re.compile(r"api[-_]?key|secret|password|authorization|(^|[-_])token$", re.IGNORECASE)


def opening(request: Request) -> dict[str, Any]:
    """The report as it stands before the run: the request, and no result."""
    model, config = request.voice.model, request.voice.model.llm_backend_config
    named = {"voice": request.voice_name} if request.voice_name else {}
    return {
        "version": VERSION,
        "ok": False,
        "request": {
            "text": request.text,
            "model_type": model.model_type,
            "checkpoint": model.checkpoint,
            **(config.to_dict() if config else {"backend": "native", "device": model.device}),
            "options": _plain(named | request.options),
            "stream": request.stream,
        },
        "recorded_only": _plain(request.recorded),
        "outputs": [],
        "metadata": {},
        "timings": {},
        "warnings": [],
        "error": None,
    }


def beside(output: Path) -> Path:
    """Where the report of this audio file goes."""
    return output.with_suffix(".report.json")


def may_replace(path: Path) -> bool:
    """Whether nothing but an earlier report is there."""
    return not os.path.lexists(path) or bool(_read(path))


def free_name(usual: Path, inputs: Inputs, overwrite: bool) -> Path:
    """The first of NAME.wav, NAME-2.wav and so on that is not there, or is an earlier run's."""

    def is_free(audio: Path) -> bool:
        try:
            inputs.refuse(audio)
            inputs.refuse(beside(audio))
        except InvalidInputError:
            return False
        is_ours = not os.path.lexists(audio) or is_own(audio)
        return overwrite or (is_ours and may_replace(beside(audio)))

    others = (usual.with_stem(f"{usual.stem}-{number}") for number in count(2))
    return next(filter(is_free, chain([usual], others)))


def _read(path: Path) -> dict[str, Any]:
    with suppress(OSError, ValueError, RecursionError):
        found = json.loads(path.read_bytes())
        if isinstance(found, dict) and found.keys() >= {"version", "ok", "request", "outputs"}:
            return found
    return {}


def checksum(audio: Path) -> dict[str, int]:
    """The report's entry by which a later run knows this file."""
    return {"crc32": zlib.crc32(audio.read_bytes())}


def is_own(audio: Path) -> bool:
    """Whether the report beside it is of this very file: by its checksum, or else by its length."""
    report = _read(beside(audio))
    with suppress(OSError, LookupError, TypeError):
        if "crc32" in report:
            return checksum(audio).items() <= report.items()
        rate, seconds = report["outputs"][0]["sample_rate"], report["metadata"]["audio_seconds"]
        size: int = len(plugin.wav_header(rate, 0)) + 2 * round(seconds * rate)
        return audio.stat().st_size == size
    return False


def failure(error: Exception) -> dict[str, Any]:
    """An error as the report's `error` entry."""
    facts = {name: getattr(error, name, None) for name in ("status_code", "span", "retries")}
    known = {name: _plain(fact) for name, fact in facts.items() if fact is not None}
    return {"type": type(error).__name__, "message": str(error), **known}


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {k: "<redacted>" if _SECRET.search(k) else _plain(v) for k, v in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if (
        value is None
        or isinstance(value, int)
        or (isinstance(value, float) and math.isfinite(value))
    ):
        return value
    text = str(value)
    if re.match(r"\w+://", text):  # drop a URL's credentials and signed query
        return re.sub(r"(?<=://)[^/]*@|[?#].*", "", text)
    return f"{text[:32]}..." if text.startswith("data:") else text
