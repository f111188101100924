"""Reading an engine's JSON, and finding its own reason in whatever it sent."""

import json
import re
from typing import Any

from voicehub.errors import LLMBackendRequestError


def reason_in(body: bytes) -> str:
    text = body.decode("utf-8", "replace")
    try:
        return reason_of(json.loads(text)) or text
    except (ValueError, RecursionError):
        return re.sub(r"<[^<>]*>", " ", text) if text.lstrip().startswith("<") else text


def reason_of(value: Any) -> str:
    """The message in an OpenAI or FastAPI error envelope."""
    if isinstance(value, list):
        return "; ".join(filter(None, map(reason_of, value)))
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    for key in ("error", "detail", "message", "msg"):
        if reason := reason_of(value.get(key)):
            place = value.get("loc")
            return f"{place[-1]}: {reason}" if isinstance(place, list) and place else reason
    return ""


def json_object(data: str | bytes) -> dict[str, Any]:
    try:
        if isinstance(value := json.loads(data), dict):
            return value
    except (ValueError, RecursionError):
        pass
    raise LLMBackendRequestError("The engine sent a message that is not a JSON object.")
