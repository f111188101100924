"""Redirects what one thread prints.

IndexTTS2 prints progress and parts of the text. That would corrupt audio on stdout, and
put callers' words in a server's log. `contextlib.redirect_stdout` would affect every thread.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TextIO

_thread = threading.local()


class _Divertible:
    def __init__(self, stream: TextIO) -> None:
        self.stream = stream

    def write(self, text: str) -> int:
        stream: TextIO | None = getattr(_thread, "stream", self.stream)
        return len(text) if stream is None else stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


@contextmanager
def printing_to(stream: TextIO | None) -> Iterator[None]:
    """Send this thread's stdout and stderr to `stream`, or nowhere."""
    # The wrappers are never removed: two threads could restore the streams in the wrong order.
    for name in ("stdout", "stderr"):
        if not isinstance(current := getattr(sys, name), _Divertible | None):
            setattr(sys, name, _Divertible(current))
    _thread.stream = stream.stream if isinstance(stream, _Divertible) else stream
    try:
        yield
    finally:
        del _thread.stream
