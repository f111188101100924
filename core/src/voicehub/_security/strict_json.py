"""An engine's JSON. A repeated key, which would hide a value, and NaN or infinity are errors."""

import json
import math
from typing import Any

from voicehub.errors import LLMBackendRequestError


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError
    return members


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError
    return number


_DECODER = json.JSONDecoder(object_pairs_hook=_unique, parse_float=_finite, parse_constant=_finite)


def loads(data: str | bytes) -> Any:
    return _DECODER.decode(data if isinstance(data, str) else data.decode().removeprefix("\ufeff"))


def json_object(data: str | bytes) -> dict[str, Any]:
    try:
        if isinstance(value := loads(data), dict):
            return value
    except (ValueError, RecursionError):
        pass
    raise LLMBackendRequestError("The engine's message is ambiguous, or not a JSON object.")
