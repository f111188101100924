"""Wording that several error messages share."""

from collections.abc import Iterable


def nearest(name: object, known: Iterable[str]) -> str:
    """A sentence that suggests the closest known name, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(str(name)[:100].lower(), list(known), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def listing(names: Iterable[str], most: int = 40) -> str:
    names = list(names)
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest if names else "none"


def shorten(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
