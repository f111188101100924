"""Wording that several error messages share."""

from collections.abc import Container, Iterable
from difflib import get_close_matches
from traceback import walk_tb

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
