"""Keeps each form that gives phonemes in one event, however the text arrives."""

import re
from collections.abc import Callable

import regex

from voicehub_text.markup.cursor import Cursor
from voicehub_text.phonemes import NOTATION, given_in, only_shown
from voicehub_text.stage import Reader
from voicehub_text.traced import Event, Traced

_NOTATION = regex.compile(NOTATION)
# A flush speaks an open bracket's words, but not what is likely to be phonemes.
_BEGUN = re.compile(r"\]\(|\A\[\[")


class WholeNotations:
    """Gives what `reader` does, but holds back text that may be the start of a form."""

    def __init__(self, reader: Reader) -> None:
        self._reader, self._held = reader, list[Traced]()

    def feed(self, text: str) -> list[Event]:
        """What can be said of the text so far."""
        return self._whole(self._reader.feed(text), lambda start: True)

    def flush(self) -> list[Event]:
        """What is held, unless that is a part of a form."""
        return self._whole(self._reader.flush(), lambda start: bool(_BEGUN.search(start)))

    def finish(self) -> list[Event]:
        """The rest."""
        return self._whole(self._reader.finish(), lambda start: False)

    def _whole(self, events: list[Event], waits: Callable[[str], bool]) -> list[Event]:
        whole: list[Event] = []
        for event in events:
            if isinstance(event, Traced):
                self._held.append(event)
            else:
                whole += Traced.join(self._held), event
                self._held = []
        text = self._held[0] if len(self._held) == 1 else Traced.join(self._held)
        found = [*_NOTATION.finditer(text.text, partial=True)] if "[" in text.text else []
        cut = next((f.start() for f in found if f.partial and waits(f[0])), len(text.text))
        self._held = [text[cut:]] if cut < len(text.text) else []
        return [*whole, text[:cut] if self._held else text]


def notation(cursor: Cursor, read_word: Callable[[Cursor], object]) -> bool:
    """In Markdown, keep a form from being read as a link. Its word may have marks."""
    if not (found := cursor.peek(_NOTATION)) or not any(given_in(found[0])):
        return False
    end = found.end()
    if found["word"]:
        cursor.keep(1)
        read_word(cursor.part(*found.span("word")))
        cursor.drop(len(found["word"]))
    cursor.keep(end - cursor.index)
    return True


def keep_code(cursor: Cursor, code: str) -> None:
    """Say the code that is next as it is written, even if it looks like a form."""
    for index, part in enumerate(only_shown(code)):
        if index:
            cursor.replace(0, " ")
        cursor.keep(len(part))


def has_begun(cursor: Cursor) -> bool:
    """Whether the cursor holds a part of a form, which a flush must not have said."""
    found = cursor.left and _NOTATION.match(cursor.text, cursor.index, partial=True)
    return bool(found and found.partial and _BEGUN.search(found[0]))
