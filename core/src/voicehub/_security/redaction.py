"""A server's words: finding the reason in an error, and making it fit to show."""

import json
import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

from voicehub._hints import shorten
from voicehub.errors import LLMBackendRequestError

REDACTED = "<redacted>"


def redact(text: str, secrets: Iterable[str]) -> str:
    """Hide each secret, also where it is echoed without its scheme, escaped or URL-quoted."""
    forms = set()
    for secret in secrets:
        for part in (secret, secret.rpartition(" ")[2]):
            escaped = json.dumps(part)[1:-1]
            forms |= {part, escaped, escaped.replace("/", r"\/"), quote(part), quote(part, safe="")}
    # Within words, a very short value would only garble the message.
    patterns = [
        re.escape(form) if len(form) >= 6 else rf"(?<!\w){re.escape(form)}(?!\w)"
        for form in sorted(forms - {""}, key=len, reverse=True)
    ]
    return re.sub("|".join([REDACTED, *patterns]), REDACTED, text)


def scrub(error: LLMBackendRequestError, secrets: list[str]) -> LLMBackendRequestError:
    """Leave `error` with one short line that has no secret and no control character."""
    message = re.sub(r"base64,[\w+/=]{64,}", "base64,...", redact(str(error), secrets))
    message = "".join(char if char.isprintable() else " " for char in message[:4000])
    error.args = (shorten(" ".join(message.split()), 700),)
    if secrets:  # the errors that it was raised from may hold them too
        error.__cause__ = error.__context__ = None
    return error


def reason_in(body: bytes) -> str:
    """The server's own reason in an error body: JSON, HTML or plain text."""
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
