"""Wording that several error messages share."""

import json
import re
from collections.abc import Container, Iterable
from difflib import get_close_matches
from traceback import walk_tb
from typing import Any

ANY_MODEL = " If an engine serves it on /v1/audio/speech, use model_type='openai' (an extra)."


def nearest(name: object, known: Iterable[str]) -> str:
    """A sentence that suggests the closest known name, or nothing."""
    close = get_close_matches(str(name)[:100].lower(), list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def suggest(name: object, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest known one, or else all of them."""
    known = list(known)
    return nearest(name, known) or f" Known: {listing(known)}."


def listing(names: Iterable[str], most: int = 40) -> str:
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest if names else "none"


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def place_of(error: BaseException, packages: Container[str]) -> str:
    """The last line of these packages that `error` passed through; else where it was raised."""
    lines = [
        (frame.f_globals.get("__name__", ""), frame.f_code.co_name, line)
        for frame, line in walk_tb(error.__traceback__)
    ]
    own = [found for found in lines if found[0].partition(".")[0] in packages]
    return "{1} ({0}, line {2})".format(*(own or lines)[-1])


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
