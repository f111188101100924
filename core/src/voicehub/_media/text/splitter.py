"""Pieces cover a text exactly and in order, and do not depend on how the text arrived."""

from voicehub._media.text.boundaries import Strength, boundaries, last_character_end, outside_tag
from voicehub._media.text.languages import language_code
from voicehub._media.text.measure import is_speakable, reach, weight
from voicehub._media.text.pieces import Piece

_LOOKAHEAD = 16
# Shorter first clauses ("Well,") sound clipped when spoken alone.
_FIRST_CLAUSE = 16
_PHRASES = 80  # Thai ones are gathered to about the length of a sentence


class Splitter:
    """Cuts text as it arrives into pieces that weigh `limit` at most.

    It packs as many sentences as fit, but never across a paragraph. An `eager` one does not
    wait for that: it gives the first clause, and then each sentence, as soon as it has ended.
    The first piece weighs `least_first` or more; with None, only whole sentences are given.
    """

    def __init__(
        self, limit: int, language: str = "", *, eager: bool = False, least_first: int | None = 0
    ) -> None:
        self._limit, self._eager, self._least_first = limit, eager, least_first
        self._language = language_code(language) or language.lower() or "auto"
        self._pending, self._start, self._first, self._quoted = "", 0, True, False

    def feed(self, text: str) -> list[Piece]:
        self._pending += text
        return self._drain(ended=False)

    def finish(self) -> list[Piece]:
        return self._drain(ended=True)

    flush = finish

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
            self._quoted |= "« " in window[:cut]
            done += cut
        self._pending, self._start = self._pending[done:], self._start + done
        return pieces

    def _cut(self, window: str, fits: int, *, final: bool) -> int | None:
        last: dict[Strength, int] = {}
        for end, strength in boundaries(window, self._language, self._eager, self._quoted):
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
        if not self._eager or strength < Strength.PHRASE:
            return False
        if self._first and self._least_first is not None:
            least = 0 if strength == Strength.SENTENCE else _FIRST_CLAUSE
            return weight(text) >= max(least, self._least_first)
        phrases = strength == Strength.PHRASE and self._least_first is not None
        return strength == Strength.SENTENCE or (phrases and len(text) >= _PHRASES)
