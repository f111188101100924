"""A server in front of an engine, which records requests and can spoil replies."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, cycle

from voicehub_testing.replies import Reply
from voicehub_testing.server import Request, Server

Answer = Callable[[Request], Reply | None]


class Wire(Server):
    """Relays `answer`'s replies, and spoils the one with the speech once `spoil` is set."""

    def __init__(self, answer: Answer) -> None:
        self._engine = answer
        self.requests: list[Request] = []
        #: Given the reply that holds the speech, and its bytes, gives the reply to send instead.
        self.spoil: Callable[[Reply, bytes], Reply] | None = None
        #: The requests whose replies were spoilt.
        self.spoilt: list[Request] = []
        self._largest = 0
        super().__init__(self._relay)

    def _relay(self, request: Request) -> Reply | None:
        self.requests.append(request)
        if (reply := self._engine(request)) is None:
            return None
        parts = [reply.body] if isinstance(reply.body, bytes) else list(reply.body)
        body = b"".join(part for part in parts if isinstance(part, bytes))
        self._largest = max(self._largest, len(body))
        # Whatever the protocol, the speech is in the largest reply of an earlier, sound call.
        if self.spoil and len(body) > 0.9 * self._largest:
            self.spoilt.append(request)
            return self.spoil(reply, body)
        return replace(reply, body=body if isinstance(reply.body, bytes) else [body])

    def sent(self) -> list[object]:
        """The requests since the last call, without their random multipart boundaries."""
        requests, self.requests = self.requests, []
        return [(r.path, *_without_boundary(r)) for r in requests if r.method != "GET"]


def _without_boundary(request: Request) -> tuple[object, ...]:
    headers, body = dict(request.headers), request.body
    if boundary := re.search(r"boundary=(.+)", headers.pop("content-type", "")):
        body = body.replace(boundary[1].encode(), b"")
    return sorted(headers.items()), body


def in_odd_pieces(reply: Reply, body: bytes) -> Reply:
    """The same bytes, sent in parts of awkward sizes."""

    def parts() -> Iterator[bytes | float]:
        start, sizes = 0, chain([1] * 48, cycle([3, 7, 2, 509, 1, 4093]))
        for number, size in enumerate(sizes):
            if start >= len(body):
                return
            yield body[start : (start := start + size)]
            yield 0.002 if number < 80 else 0  # so that they are not read as one

    return replace(reply, body=parts())


def half(*ending: float, breaks: bool = False) -> Callable[[Reply, bytes], Reply]:
    """The first half of the bytes, ending at a blank line if they are events."""

    def spoil(reply: Reply, body: bytes) -> Reply:
        part = body[: len(body) // 8 * 4]
        if "event-stream" in str(reply.headers):
            part = b"".join(part.rpartition(b"\n\n")[:2])
        return replace(reply, body=[part, *ending], breaks=breaks)

    return spoil
