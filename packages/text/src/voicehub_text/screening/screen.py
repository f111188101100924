"""Keeps from one call's voice what it cannot say, and reports where that was written."""

from collections.abc import Container, Mapping
from dataclasses import replace
from typing import Any

from voicehub.plugin import Adapter, PhonemeAdapter, Piece
from voicehub_text.piece import SpokenPiece
from voicehub_text.screening.alphabets import EspeakAlphabet
from voicehub_text.screening.faults import Fault, Kind, faults, phrases
from voicehub_text.screening.survey import Survey, shared
from voicehub_text.screening.unreadable import Unreadable
from voicehub_text.source import Source
from voicehub_text.traced import Gap, Traced

_CHOOSE = "Choose another voice, or respell it in the lexicon"
_REASONS = {
    Kind.FOREIGN: f"cannot read this alphabet, and only a few words are transliterated. {_CHOOSE}",
    Kind.SCRIPT: f"cannot read this script. {_CHOOSE}",
    Kind.SIGN: "cannot read this sign. Write it in words",
}
# Some scripts have no spaces, so a run of letters counts as a word for each this many.
_LONGEST_WORD = 20


class Screen:
    """Judges the call's text by itself, unless it is planned as a part of `as_one_text`."""

    def __init__(self, adapter: Adapter, settings: Mapping[str, Any]) -> None:
        self._alphabet: Container[str] | None = settings.get("alphabet")
        self._unreadable, language = settings.get("unreadable"), settings["language"]
        if self._alphabet is None and language and isinstance(adapter, PhonemeAdapter):
            self._alphabet = EspeakAlphabet(language)
        #: If it is `DIRECTION`, the voice would not say a parenthesis that opens a piece.
        self.turn_tag = adapter.turn_tag
        self._voice = f"this voice for {language}" if language else "this voice"
        #: The stage adds the text to it.
        self.source = Source()
        self._whole = shared.get()
        self._survey = self._whole or Survey()
        if self._whole and not self._whole.place:
            self._alphabet, self._survey = None, Survey()
        #: Where the words begin that were transliterated in the pieces not yet settled.
        self._foreign: set[int] = set()

    def add(self, gap: Gap) -> None:
        """Report text for which a format's reader has no words."""
        self._survey.add([self._place(gap.start, gap.end, gap.reason)])

    def of(self, said: Traced) -> Traced:
        """The text, with what the voice cannot read transliterated or left out."""
        if self._alphabet is None:
            return said
        self._survey.words += len(said.text.split())
        found = faults(said.text, self._alphabet)
        for phrase in phrases(said.text, found):
            self._report(phrase, said)
        return said.edited((fault.start, fault.end, self._words_for(fault)) for fault in found)

    def _report(self, phrase: list[Fault], said: Traced) -> None:
        if (kind := phrase[0].kind) is Kind.FOLDED:
            return
        start, end = said.starts[phrase[0].start], said.ends[phrase[-1].end - 1]
        place = self._place(start, end, f"{self._voice} {_REASONS[kind]}")
        self._survey.add([place], transliterated=kind is Kind.FOREIGN)
        if kind is Kind.FOREIGN:
            words = said.text[phrase[0].start : phrase[-1].end].split()
            unspaced = sum(len(word) // _LONGEST_WORD for word in words)
            self._survey.transliterated += len(words) + unspaced
            self._survey.words += unspaced
            self._foreign.update(said.starts[fault.start] for fault in phrase)

    def _words_for(self, fault: Fault) -> str:
        is_said = fault.kind is Kind.FOLDED or self._survey.transliterates
        return (fault.said if is_said else "") or " "

    def settle(self, pieces: list[Piece], *, complete: bool) -> list[Piece]:
        """Raise for what has been found, or else give the pieces that may be spoken."""
        if self._whole:
            return pieces
        self._survey.settle(self._unreadable, complete=complete)
        foreign, self._foreign = self._foreign, set()
        if not foreign or self._survey.transliterates:
            return pieces
        return [_without(piece, foreign) for piece in pieces]

    def _place(self, start: int, end: int, reason: str) -> Unreadable:
        place = self._survey.place or self.source.place(start)
        return Unreadable(place, self.source.read(start, end), reason)


def _without(piece: Piece, starts: set[int]) -> Piece:
    """The piece, less what it says for the written words that begin at `starts`."""
    if not isinstance(piece, SpokenPiece):
        return piece
    pairs = zip(piece.said, piece.starts, strict=True)
    return replace(piece, said="".join(" " if at in starts else one for one, at in pairs))
