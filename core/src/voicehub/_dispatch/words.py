"""A take's words: from spans of the text that was sent, to spans of what the caller wrote."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from voicehub._dispatch.call import TERMINAL_CODE
from voicehub._media.audio.pcm import seconds
from voicehub._media.text.pieces import Piece
from voicehub._types import Audio, Word

_MARKS = "\"'“”‘’«»„()[]{},;:!?…—–¿¡。、，！？「」*_"


@dataclass(frozen=True)
class TimedAudio(Audio):
    """Audio that carries words, so that they are held and withdrawn with it."""

    #: Timed from the start of this audio.
    words: tuple[Word, ...] = ()


def shifted(words: tuple[Word, ...], by: float) -> tuple[Word, ...]:
    return tuple(replace(word, start=word.start + by, end=word.end + by) for word in words)


def _places(text: str, *unspoken: re.Pattern[str] | None) -> list[int]:
    """Where the characters lie that are neither spaces nor matched."""
    for pattern in filter(None, unspoken):
        text = pattern.sub(lambda found: " " * len(found[0]), text)
    return [index for index, character in enumerate(text) if not character.isspace()]


class TakeWords:
    def __init__(self, piece: Piece, sent: str, turn_tag: re.Pattern[str] | None) -> None:
        self._piece, self._sent = piece, sent
        spoken = _places(piece.spoken, TERMINAL_CODE, turn_tag)
        #: For a character of what was sent, its place in the piece's spoken text.
        self._place = dict(zip(_places(sent, turn_tag), spoken, strict=False))
        self._next = dict(pairwise(spoken))
        self.words: list[Word] = []
        #: Whether more may be said for the last written word, as for "$12.50" after "twelve".
        self._open = False
        self._delivered = 0.0
        #: Whether any word has been added.
        self.timed = False

    def add(self, word: Word) -> None:
        self.timed, piece = True, self._piece
        own = [i for i in range(*word.span) if i in self._place and self._sent[i] not in _MARKS]
        if not (last := next((self._place[i] + 1 for i in own[::-1] if self._sent[i] != "."), 0)):
            return
        start, end = piece.source(self._place[own[0]], last)
        if start < piece.start:  # its reading began in the piece before, which gave it
            return
        if self.words and start < self.words[-1].span[1]:
            word = replace(self.words.pop(), end=word.end)
            start = word.span[0]
        written = piece.text[start - piece.start : end - piece.start]
        self.words.append(Word(written, (start, end), word.start, word.end))
        after = self._next.get(last - 1)
        self._open = after is not None and piece.source(after, after + 1)[0] < end

    def attach(self, audio: Audio, *, last: bool) -> TimedAudio:
        """The take's next audio, with the words that are complete."""
        count = len(self.words) - (self._open and not last)
        words, self.words = tuple(self.words[:count]), self.words[count:]
        timed = TimedAudio(audio.samples, audio.sample_rate, shifted(words, -self._delivered))
        self._delivered += seconds(audio)
        return timed
