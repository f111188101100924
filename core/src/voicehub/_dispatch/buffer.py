"""One piece's audio, on its way from the engine to the listener."""

import asyncio
from collections import deque
from typing import Any

from voicehub._dispatch.retry import clock_stopped
from voicehub._media.audio.pcm import seconds
from voicehub._media.text.pieces import Piece
from voicehub._types import Audio

# The most that one piece of a stream runs ahead of its listener.
_AHEAD_SECONDS = 60


class PieceBuffer:
    """A queue from which a failed take's audio can be withdrawn, until the listener has it."""

    def __init__(self, *, streams: bool) -> None:
        self.streams = streams
        self.error: BaseException | None = None
        #: What its last take adds to the metadata.
        self.details: dict[str, Any] = {}
        self._items: deque[tuple[Piece, Audio]] = deque()
        self._seconds = 0.0
        self._changed = asyncio.Event()
        self._playing = self._ended = False
        #: How many items the take in progress has put.
        self._uncommitted = 0

    async def get(self) -> tuple[Piece, Audio] | None:
        """The next audio with the piece that it speaks; None at the end."""
        self._playing = True
        while not self._items and not self._ended:
            await self._change()
        if not self._items:
            return None
        piece, audio = self._items.popleft()
        self._seconds -= seconds(audio)
        self._changed.set()
        return piece, audio

    async def put(self, piece: Piece, audio: Audio, timeout: asyncio.Timeout | None = None) -> None:
        """With a request's `timeout`, wait while a stream is too far ahead of its listener."""
        self._items.append((piece, audio))
        self._seconds += seconds(audio)
        self._uncommitted += 1
        self._changed.set()
        if timeout and self.streams and self._seconds > _AHEAD_SECONDS:
            with clock_stopped(timeout):
                while self._seconds > _AHEAD_SECONDS:
                    await self._change()

    def commit(self) -> None:
        """Keep the take in progress: it can no longer be withdrawn."""
        self._uncommitted = 0

    def withdraw(self, *, audio_is_wrong: bool = False) -> bool:
        """Remove the take in progress. False if it is too late for some of it.

        A take that is playing is left to play out, unless its audio is wrong.
        """
        while self._uncommitted and self._items and (audio_is_wrong or not self._playing):
            self._seconds -= seconds(self._items.pop()[1])
            self._uncommitted -= 1
        return not self._uncommitted

    def end(self, error: BaseException | None = None) -> None:
        if not self._ended:
            self._ended, self.error = True, error
            self._changed.set()

    async def _change(self) -> None:
        self._changed.clear()
        await self._changed.wait()
