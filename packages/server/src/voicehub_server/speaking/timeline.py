"""Where a speech's words and pieces lie in the audio that the caller gets."""

from collections.abc import Iterable
from dataclasses import replace

from voicehub import AudioChunk, Word


class Timeline:
    """Follows the model's chunks. The gateway changes the tempo afterwards, by `speed`."""

    def __init__(self, speed: float) -> None:
        self._speed = speed
        self._words: list[Word] = []
        self._pieces: list[Word] = []
        #: The first chunk of the piece that is being spoken.
        self._begun: AudioChunk | None = None
        self._begun_at = self._now = 0.0
        #: Where the last piece that has any audio ends in the text.
        self.begun_to = 0

    def add(self, chunks: Iterable[AudioChunk]) -> None:
        """Note the next chunks."""
        for chunk in chunks:
            if self._begun is None or chunk.span != self._begun.span:
                self._end_piece()
                self._begun, self._begun_at, self.begun_to = chunk, self._now, chunk.span[1]
            self._now += len(chunk.audio) / chunk.sample_rate / self._speed
            self.add_words(chunk.words)

    def add_words(self, words: Iterable[Word]) -> None:
        """Note words, as the model timed them."""
        for word in words:
            self._words.append(
                replace(word, start=word.start / self._speed, end=word.end / self._speed)
            )

    @property
    def has_words(self) -> bool:
        """Whether any words wait to be taken."""
        return bool(self._words)

    def take(self, *, last: bool) -> tuple[tuple[Word, ...], tuple[Word, ...]]:
        """The words and the complete pieces that have not been taken yet."""
        if last:
            self._end_piece()
        taken = tuple(self._words), tuple(self._pieces)
        self._words, self._pieces = [], []
        return taken

    def _end_piece(self) -> None:
        if first := self._begun:
            self._pieces.append(Word(first.text, first.span, self._begun_at, self._now))
        self._begun = None
