"""The contract with a text stage, which decides what is said for what the caller wrote."""

from collections.abc import Callable
from typing import Protocol

from voicehub._contract.adapter import Adapter
from voicehub._media.text.pieces import Piece
from voicehub._plugins.hooks import first_result_spec
from voicehub._types import Options


class Cutter(Protocol):
    """Cuts one call's text into pieces that cover it in order, however it arrives."""

    def feed(self, text: str, /) -> list[Piece]:
        """The pieces that this text completes."""

    def flush(self) -> list[Piece]:
        """All that is held, as pieces. More text may follow."""

    def finish(self) -> list[Piece]:
        """The last pieces."""


@first_result_spec
def voicehub_text_stage(
    settings: Options,
    adapter: Adapter,
    split: Callable[[str], list[Piece]],
    splitter: Cutter | None,
) -> Cutter | None:
    """The cutter for one call, whose pieces have their spoken text or are pauses.

    `settings` has the text options that are set, `language`, `alphabet`, `piece_chars`, `voice`
    (the adapter's options) and `text`: None if it is to arrive, and `splitter` then finds its
    sentences. `split` cuts to size.
    """
