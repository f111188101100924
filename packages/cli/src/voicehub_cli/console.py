"""Results go to stdout, and everything else to stderr."""

import json
import sys
import time
import warnings
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from voicehub import UnknownModelError, VoiceHubWarning, WrongWordsError

_QUIET_SECONDS = 1
_PLACES_IN_A_MESSAGE = 40
_WRONG_WORDS_CURE = (
    "If the checker misheard, add --no-check. If a word is always wrong, respell it in a lexicon. "
    "If you set a seed or max_new_tokens, no other take was made."
)
#: The warnings that the running command has shown, in order. Only the keys are used.
shown_warnings: dict[str, None] = {}


def _plain(text: str) -> str:
    """Replace control characters, so that an engine's text cannot send terminal escapes."""
    return "".join(char if char.isprintable() else " " for char in text)


def show(line: str = "") -> None:
    """Print one line of a result on stdout."""
    encoding = sys.stdout.encoding or "utf-8"
    print(_plain(line).encode(encoding, "backslashreplace").decode(encoding))


def tell(line: str) -> None:
    """Print one line of progress, warning or error on stderr."""
    print(_plain(line), file=sys.stderr)


@contextmanager
def showing_warnings() -> Iterator[None]:
    """Show each distinct warning once on stderr, and keep it in `shown_warnings`."""

    def show_once(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in shown_warnings:
            shown_warnings[str(message)] = None
            tell(f"warning: {message}")

    shown_warnings.clear()
    # "always" overrides PYTHONWARNINGS: ours are a part of the command's result.
    with warnings.catch_warnings(action="always", category=VoiceHubWarning):
        warnings.showwarning = show_once
        yield


def explain(error: Exception) -> list[str]:
    """The lines to print for an error: its message, and each further mistake in its notes."""
    if isinstance(error, OSError) and error.filename:
        return [f"{error.strerror}: {error.filename}"]
    if isinstance(error, UnknownModelError):
        return [f"{error} `voicehub models --all` names the extra of each family."]
    if isinstance(error, WrongWordsError):
        return [str(error), _WRONG_WORDS_CURE]
    if len(places := getattr(error, "places", ())) > _PLACES_IN_A_MESSAGE:
        return [str(error), "All of the places:", *map(str, places)]
    return [str(error), *getattr(error, "__notes__", ())]


def show_json(value: Any) -> None:
    """Print a result on stdout as JSON."""
    print(json.dumps(value, indent=2))


def show_table(rows: Sequence[Sequence[str]], *, right: Container[int] = ()) -> None:
    """Print rows on stdout in columns. Those whose numbers are in `right` align on that side."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.rjust(width) if column in right else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        show("  ".join(cells).rstrip())


@contextmanager
def progress(total: int | None) -> Iterator[Callable[[int], None]]:
    """Yield a callback for the count of characters spoken. A bar appears after one second."""
    start, bar = time.monotonic(), None

    def update(done: int) -> None:
        nonlocal bar
        if bar is None and done != total and time.monotonic() - start > _QUIET_SECONDS:
            from tqdm import tqdm

            seconds = 0.1 if sys.stderr.isatty() else 10
            bar = tqdm(
                total=total, initial=done, desc="Speaking", unit=" chars", mininterval=seconds
            )
        if bar is not None:
            bar.update(done - bar.n)

    try:
        yield update
    finally:
        if bar is not None:
            bar.close()
