"""The stage: from written text, whole or arriving, to pieces that know what is said for them.

A reader takes the markup out, the core's splitter finds the sentences in what is left, and each
is then worded. Pieces cover the written text in order, and their spoken text fits the limit.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from math import inf
from typing import Protocol

from voicehub import InvalidInputError, LLMBackendCompatibilityError
from voicehub.plugin import Cutter, Piece
from voicehub_text.direction import DIRECTION, as_prose, direction_end
from voicehub_text.excerpt import Excerpt
from voicehub_text.piece import PhonemeVoice, SpokenPiece
from voicehub_text.screening.screen import Screen
from voicehub_text.traced import Break, Event, Gap, Seam, Traced
from voicehub_text.wording import Wording

#: The most seconds that the `<break>` tags of one call may add up to.
MAX_TOTAL_PAUSE = 600
# Text is read this much at a time, so that no step's cost grows with the text's length.
_BLOCK = 2048
# How often in a row a piece may wait for the next, to be worded with it.
_MAX_WAITS = 4
_JOINED = re.compile(r"[0-9A-Za-zÀ-ÖØ-öø-ɏ]{2}")
_NOTHING = Traced.copy("", 0)


class Reader(Protocol):
    """Takes one format's markup out of arriving text."""

    def feed(self, text: str, /) -> list[Event]: ...
    def flush(self) -> list[Event]: ...
    def finish(self) -> list[Event]: ...


class Stage:
    """Cuts one call's text.

    Args:
        split: Cuts a whole spoken text into pieces that fit; None if it must not be cut.
        splitter: Finds each sentence's end as text arrives; None to wait for all of the text.
        excerpt: The whole text, if it is a part of a book or a table.
        voice: The call's, if it takes phonemes.
    """

    def __init__(
        self,
        reader: Reader,
        wording: Wording,
        screen: Screen,
        split: Callable[[str], list[Piece]] | None,
        splitter: Cutter | None,
        excerpt: Excerpt | None,
        voice: PhonemeVoice | None,
    ) -> None:
        self._pronunciations, self._voice = wording.pronunciations, voice
        self._reader, self._wording, self._split, self._splitter = reader, wording, split, splitter
        self._screen, self._written = screen, screen.source
        #: Text without its markup that is in no piece yet, and how much of it the splitter has cut.
        self._pending: list[Traced] = []
        self._cut = self._waits = 0
        self._pieces: list[Piece] = []
        self._heading = excerpt is not None and excerpt.heading
        self._spoke = self._after_break = self._at_seam = False
        #: The last character that the reader gave.
        self._last = ""
        #: The pause that the layout puts before the next speech.
        self._owed = 0.0
        self._pause_left = MAX_TOTAL_PAUSE if excerpt is None else inf
        #: The call's opening text, while it is not known whether that is a direction.
        self._opening = _NOTHING if screen.turn_tag is DIRECTION else None

    def feed(self, text: str) -> list[Piece]:
        """The pieces that this text completes."""
        self._written.add(text)
        for start in range(0, len(text), _BLOCK):
            self._read(self._reader.feed(text[start : start + _BLOCK]))
        return self._give() if self._splitter else []

    def flush(self) -> list[Piece]:
        """All that is held, as pieces. More text may follow."""
        if not self._splitter:
            return []
        self._read(self._reader.flush())
        self._end_piece(self._written.length)
        return self._give()

    def finish(self) -> list[Piece]:
        """The last pieces."""
        self._read(self._reader.finish())
        self._end_piece(self._written.length)
        opening, self._opening = self._opening, None
        if opening:  # nothing followed it, so it is no direction
            self._say(opening, self._written.length)
        start, rest = self._written.take(self._written.length)
        if self._pieces and not self._splitter:
            self._pieces[-1] = replace(self._pieces[-1], text=self._pieces[-1].text + rest)
        elif rest:  # the piece before it may be playing already
            self._pieces.append(SpokenPiece(start, rest))
        return self._give(complete=True)

    def _give(self, *, complete: bool = False) -> list[Piece]:
        pieces, self._pieces = self._pieces, []
        return self._screen.settle(pieces, complete=complete)

    def _read(self, events: list[Event]) -> None:
        texts: list[Traced] = []
        for event in events:
            if isinstance(event, Traced):
                texts += self._parted(self._pronunciations.covered(event))
            elif isinstance(event, Seam):
                self._at_seam = True
            elif isinstance(event, Gap):
                self._screen.add(event)
            elif event.explicit or self._split:
                self._add(texts)
                self._break(event)
                texts = []
            else:
                texts.append(Traced.instead(" ", event.start, event.end))
        self._add(texts)

    def _parted(self, text: Traced) -> list[Traced]:
        """The text, after a space if it would join the words on the other side of a seam."""
        if not text.text:
            return []
        is_joined = self._at_seam and _JOINED.match(self._last + text.text[0])
        self._last, self._at_seam = text.text[-1], False
        return [Traced.instead(" ", text.starts[0], text.starts[0]), text] if is_joined else [text]

    def _add(self, texts: list[Traced]) -> None:
        if not texts:
            return
        self._pending.append(added := Traced.join(texts) if len(texts) > 1 else texts[0])
        if self._splitter:
            self._say_each(self._splitter.feed(added.text))

    def _say_each(self, sentences: list[Piece]) -> None:
        for sentence in sentences:
            self._cut += len(sentence.text)
            if self._waits < _MAX_WAITS and self._wording.needs_more(sentence.text):
                self._waits += 1
                continue
            pending = Traced.join(self._pending)
            done, rest = pending[: self._cut], pending[self._cut :]
            self._pending, end = [rest], done.ends[-1]
            # Marks that close a sentence, such as **, stay with it. But the splitter cuts after
            # a space or a Chinese stop whether or not the next character has come.
            if rest.text[:1].isspace() and " " < done.text[-1] < "\u3000":
                end = max(end, rest.starts[0])
            self._say(done, end)

    def _end_piece(self, end: int) -> None:
        if self._splitter:
            self._say_each(self._splitter.flush()[:-1])
        pending, self._pending = Traced.join(self._pending), []
        self._say(pending, end)

    def _break(self, event: Break) -> None:
        self._end_piece(event.start)
        if not event.explicit:
            self._heading = event.heading
            self._owed = max(self._owed, event.seconds)
            return
        self._pause_left -= event.seconds
        if self._pause_left < 0:
            raise InvalidInputError(f"The text's pauses add up to more than {MAX_TOTAL_PAUSE} s.")
        self._after_break = True
        if event.seconds:
            self._pieces.append(SpokenPiece(*self._written.take(event.end), pause=event.seconds))

    def _say(self, text: Traced, end: int) -> None:
        """Make pieces of this text, and of what is written up to `end`."""
        self._cut = self._waits = 0
        said = self._worded(text) if self._opening is None else self._opened(self._opening, text)
        parts = self._split(said.text) if self._split else [Piece(0, said.text)]
        said, parts = self._pronunciations.uncovered(said, parts)
        if not said.text.strip():
            return  # what was written for it joins the next piece
        if self._spoke and not self._split:
            raise LLMBackendCompatibilityError(
                "With these options the text cannot be split, so no <break> can stand inside it."
            )
        start, written = self._written.take(end)
        if any(map(str.isalnum, said.text)):
            if self._spoke and self._owed and not self._after_break:
                self._pieces.append(SpokenPiece(start, "", pause=self._owed))
            self._spoke, self._after_break, self._owed = True, False, 0
        piece = SpokenPiece(
            start, written, 0, said.text, said.starts, said.ends, self._screen.turn_tag, self._voice
        )
        self._pieces += piece.divided(parts) if self._split else [piece]

    def _worded(self, text: Traced) -> Traced:
        if not text.text.strip():
            return text
        if (prose := as_prose(self._screen.turn_tag, text.text)) is not text.text:
            text = replace(text, text=prose)
        return self._screen.of(self._wording.of(text, heading=self._heading))

    def _opened(self, held: Traced, text: Traced) -> Traced:
        """What is said for the call's opening text; nothing until its direction is known."""
        if held.text[-1:].strip() and text.text[:1].strip():  # a line's end was between them
            held = Traced.join([held, Traced.instead(" ", held.ends[-1], held.ends[-1])])
        text = Traced.join([held, text])
        text = text[len(text.text) - len(text.text.lstrip()) :]
        if (end := direction_end(text.text)) is None:
            self._opening = text
            return _NOTHING
        self._opening = None
        return Traced.join([text[:end], self._worded(text[end:])])
