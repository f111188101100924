"""How a server controls a call: its request id, where it resumes, and when it may send."""

from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, AbstractContextManager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass

from voicehub._media.text.pieces import Piece


@dataclass(frozen=True, kw_only=True)
class Supervisor:
    """What `supervisor=` takes: a server's control of a call that it makes for a client."""

    #: Sent to the engine as `X-Request-Id`.
    request_id: str | None = None
    #: The end of a chunk's span, up to which another call has spoken this text. That part is read
    #: for its markup, and not spoken again.
    start: int = 0
    #: Entered while the call prepares (with None), and while each piece is made.
    working: Callable[[Piece | None], AbstractAsyncContextManager[object]] = nullcontext
    #: Entered while a finished take is judged, which is no work of the engine's.
    judging: Callable[[], AbstractContextManager[object]] = nullcontext
    #: False retries at once or not at all, for a server that has another model to turn to.
    patient: bool = True
    #: Makes `astream` work as `agenerate` does: a piece is handed over only once it is good.
    whole: bool = False

    @staticmethod
    def current() -> "Supervisor":
        """That of the call in progress. With no server, it has no `request_id`."""
        return supervising.get()


NO_SUPERVISOR = Supervisor()
#: That of the call in progress, for its requests to read.
supervising: ContextVar[Supervisor] = ContextVar("supervisor", default=NO_SUPERVISOR)


def unspoken(piece: Piece, start: int) -> tuple[str, Piece]:
    """What is said for the piece's text before `start`, and a piece of the rest.

    A reading that lies across `start`, as a phone number's may, goes whole to the rest.
    """
    said = piece.spoken
    sources = enumerate(piece.source(i, i + 1) for i in range(len(said)))
    cut = next((i for i, (first, last) in sources if first >= start or last > start), len(said))
    if piece.span[1] <= start or cut == len(said) > 0:
        return said, Piece(start, "")
    parts = [Piece(0, said[:cut]), Piece(cut, said[cut:])]
    return said[:cut], piece.divided(parts)[1] if cut else piece
