"""Text in which only SSML's tags are marks."""

from collections.abc import Collection

import regex

from voicehub_text.markup.cursor import Cursor
from voicehub_text.markup.notations import keep_code
from voicehub_text.markup.ssml import Ssml
from voicehub_text.tags import CODE
from voicehub_text.traced import Event

_SPECIAL, _CODE = regex.compile("[<`]"), regex.compile(CODE)


class TaggedReader:
    """If it `is_ssml`, all of the text is read as if it stood in a `<speak>`."""

    def __init__(self, own_tags: Collection[str], language: str | None, *, is_ssml: bool) -> None:
        self._cursor, self._ssml = Cursor([]), Ssml(language, own_tags, is_document=is_ssml)

    def feed(self, text: str, *, ended: bool = False) -> list[Event]:
        """What can be said of the text so far."""
        self._cursor.extend(text, ended=ended)
        return self._cursor.run(self._step)

    def flush(self) -> list[Event]:
        """What is held, unless that is a part of a tag."""
        return [] if self._ssml.waits(self._cursor) else self.feed("", ended=True)

    def finish(self) -> list[Event]:
        """The rest."""
        events = self.feed("", ended=True)
        self._ssml.end(self._cursor)
        return events

    def _step(self) -> None:
        cursor = self._cursor
        if self._ssml.is_open:
            self._ssml.step(cursor)
        elif plain := cursor.distance(_SPECIAL):
            cursor.keep(plain)
        elif not self._ssml.read_tag(cursor):
            code = cursor.peek(_CODE)
            keep_code(cursor, code[0] if code else cursor.text[cursor.index])
