"""The run report: JSON that holds no secret."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from typing import Any

from voicehub_cli.requests.request import Request

VERSION = 1
_SECRET = re.compile(r"api[-_]?key|secret|password|authorization|(^|[-_])token$", re.IGNORECASE)


def opening(request: Request) -> dict[str, Any]:
    """The report as it stands before the run: the request, and no result."""
    model, config = request.model, request.model.llm_backend_config
    return {
        "version": VERSION,
        "ok": False,
        "request": {
            "text": request.text,
            "model_type": model.model_type,
            "checkpoint": model.checkpoint,
            **(config.to_dict() if config else {"backend": "native", "device": model.device}),
            "options": _plain(request.options),
            "stream": request.stream,
        },
        "recorded_only": _plain(request.recorded),
        "outputs": [],
        "metadata": {},
        "timings": {},
        "warnings": [],
        "error": None,
    }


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
