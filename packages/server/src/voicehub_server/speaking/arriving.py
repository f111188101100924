"""Text that a protocol receives in pieces, on its way to a speech."""

import asyncio
from typing import Self

from voicehub import FLUSH
from voicehub_server.errors import GatewayError
from voicehub_server.models.admission import check_length


class ArrivingText:
    """A `Speech.text` that is added to while it is spoken.

    Args:
        limit: The gateway's `max_text_chars`. It is checked on arrival, since text that waits its
            turn is held in memory.
    """

    def __init__(self, limit: int) -> None:
        self._limit = limit
        #: What the model has not read yet. None marks the end.
        self._unread: asyncio.Queue[str | None] = asyncio.Queue()
        self._received: list[str] = []
        self._flushed = True
        #: How many characters have been added.
        self.length = 0

    @property
    def received(self) -> str:
        """All of the text so far."""
        self._received = ["".join(self._received)]
        return self._received[0]

    def add(self, text: object) -> None:
        """Add text. An empty one only restarts the wait of `idle_seconds`.

        Raises:
            GatewayError: 400 for what is not a string, or makes the text too long.
        """
        if not isinstance(text, str):
            raise GatewayError(400, "The text must be a string.", "text")
        check_length(self.length + len(text), self._limit)
        if text:
            self._received.append(text)
            self.length, self._flushed = self.length + len(text), False
        if text or self._unread.empty():
            self._unread.put_nowait(text)

    def flush(self) -> None:
        """Have the text so far spoken at once."""
        if not self._flushed:  # repeats would fill the queue, past the text's limit
            self._flushed = True
            self._unread.put_nowait(FLUSH)

    def end(self) -> None:
        """Say that no more will come."""
        self._unread.put_nowait(None)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> str:
        if (text := await self._unread.get()) is None:
            self.end()  # for a reader that asks again
            raise StopAsyncIteration
        return text
