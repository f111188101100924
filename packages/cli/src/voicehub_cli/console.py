"""Results go to stdout, and everything else to stderr."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

_QUIET_SECONDS = 1


def _plain(text: str) -> str:
    """An engine's names and messages must not be able to drive the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)


def show(line: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(_plain(line).encode(encoding, "backslashreplace").decode(encoding))


def tell(line: str) -> None:
    print(_plain(line), file=sys.stderr)


def explain(error: Exception) -> list[str]:
    """An expected error as one line, and a line for each further mistake in its notes."""
    if isinstance(error, OSError) and error.filename:
        return [f"{error.strerror}: {error.filename}"]
    return [str(error), *getattr(error, "__notes__", ())]


def show_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def show_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        show("  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def progress(total: int | None) -> Iterator[Callable[[int], None]]:
    """Report how many characters have been spoken, once the work has proved to be long."""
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
