"""Pieces cover a text exactly and in order, and do not depend on how the text arrived."""

from voicehub._text.boundaries import Strength, boundaries, last_character_end, outside_tag
from voicehub._text.measure import is_speakable, reach, weight
from voicehub._text.pieces import Piece

_LOOKAHEAD = 16
# Shorter first clauses ("Well,") sound clipped when spoken alone.
_FIRST_CLAUSE = 16


class Splitter:
    """Cuts text as it arrives into pieces that weigh `limit` at most.

    It packs as many sentences as fit, but never across a paragraph. An `eager` one does not
    wait for that: it gives the first clause, and then each sentence, as soon as it has ended.
    """

    def __init__(
        self, limit: int, *, eager: bool = False, least_first: int = 0, first_clause: bool = True
    ) -> None:
        self._limit, self._eager, self._least_first = limit, eager, least_first
        self._pending = ""
        self._start = 0
        self._first = first_clause

    def feed(self, text: str) -> list[Piece]:
        self._pending += text
        return self._drain(ended=False)

    def finish(self) -> list[Piece]:
        return self._drain(ended=True)

    def _drain(self, *, ended: bool) -> list[Piece]:
        pieces, done, size = [], 0, self._limit + _LOOKAHEAD
        while window := self._pending[done : done + size]:
            fits = reach(window, self._limit)
            # A decision never looks further than this, so more text cannot change it.
            window = window[: fits + _LOOKAHEAD]
            cut = self._cut(window, fits, final=ended or len(window) == fits + _LOOKAHEAD)
            if cut is None:
                break
            pieces.append(Piece(self._start + done, window[:cut]))
            self._first &= not is_speakable(window[:cut])
            done += cut
        self._pending, self._start = self._pending[done:], self._start + done
        return pieces

    def _cut(self, window: str, fits: int, *, final: bool) -> int | None:
        last: dict[Strength, int] = {}
        for end, strength in boundaries(window, eager=self._eager):
            if end > fits:
                break
            if strength is Strength.UNDECIDED:
                if final:
                    continue
                return None
            if strength is Strength.PARAGRAPH and not window[:end].isspace():
                return end
            if strength > Strength.WORD and not is_speakable(window[:end]):
                continue
            last[strength] = end
            if self._wants_early(window[:end], strength):
                return end
        if not final:
            return None
        if len(window) == fits:
            return fits
        for strength, end in sorted(last.items(), reverse=True):
            if strength is Strength.SENTENCE or end > fits // 4:
                return end
        return last.get(Strength.WORD) or outside_tag(window, last_character_end(window, fits))

    def _wants_early(self, text: str, strength: Strength) -> bool:
        if not self._eager or strength < Strength.CLAUSE:
            return False
        if not self._first:
            return strength == Strength.SENTENCE
        least = _FIRST_CLAUSE if strength == Strength.CLAUSE else 0
        return weight(text) >= max(least, self._least_first)
