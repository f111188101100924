"""Where a speech's words and pieces lie in the audio that the caller gets."""

from collections.abc import Iterable

from voicehub import AudioChunk, Word


class Timeline:
    """Follows the model's chunks."""

    def __init__(self) -> None:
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
            self._now += len(chunk.audio) / chunk.sample_rate
            self._words += chunk.words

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
