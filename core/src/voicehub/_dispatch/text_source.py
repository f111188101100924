"""The pieces of a call's text, each as soon as it is known."""

import threading
from collections.abc import AsyncGenerator, AsyncIterable, Generator, Iterable, Iterator
from contextlib import aclosing, nullcontext
from functools import partial

from voicehub._dispatch.call import CheckedCall
from voicehub._dispatch.threads import Worker, in_thread
from voicehub._media.text.pieces import FLUSH, Piece
from voicehub.errors import InvalidInputError


class _Cutter:
    """Checks arriving text and cuts it eagerly; or gathers it, if it must not be split."""

    def __init__(self, call: CheckedCall) -> None:
        self._call, self._splitter = call, call.stage or call.new_splitter()
        self._gathered: list[str] = []

    def feed(self, text: object) -> list[Piece]:
        if not isinstance(text, str):
            raise InvalidInputError(f"The text's items must be strings, not {type(text).__name__}.")
        if text is FLUSH and not self._call.piece_chars:
            self._call.backend.adapter.warn("cannot split this text, so a flush does nothing.")
        if self._splitter:
            return self._splitter.flush() if text is FLUSH else self._splitter.feed(text)
        self._gathered.append(text)
        return []

    def finish(self) -> list[Piece]:
        return self._splitter.finish() if self._splitter else [Piece(0, "".join(self._gathered))]


async def pieces_of(call: CheckedCall) -> AsyncGenerator[Piece, None]:
    text = call.text
    if isinstance(text, str):
        for piece in call.pieces() if call.cuts_quickly else await in_thread(call.pieces):
            yield piece
        return
    cutter = _Cutter(call)
    # A generator is closed with the stream, so that the LLM behind it stops too.
    if isinstance(text, AsyncIterable):
        async with aclosing(text) if isinstance(text, AsyncGenerator) else nullcontext():
            async for part in text:
                for piece in cutter.feed(part):
                    yield piece
    else:
        stopped, worker = threading.Event(), Worker(exit_wait=0)
        batches = _batches(text, cutter, stopped)
        try:
            while batch := await worker.run(partial(next, batches, [])):
                for piece in batch:
                    yield piece
        finally:
            stopped.set()
            if isinstance(text, Generator):
                worker.submit(text.close)
            worker.close()
    for piece in cutter.finish():
        yield piece


def _batches(
    text: Iterable[str], cutter: _Cutter, stopped: threading.Event
) -> Iterator[list[Piece]]:
    for part in text:
        if stopped.is_set():
            return
        if pieces := cutter.feed(part):
            yield pieces
