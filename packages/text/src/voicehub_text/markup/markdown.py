"""Markdown as a chat model writes it, line by line: headings, lists, quotes, tables and fences."""

from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

import regex

from voicehub_text.markup import commonmark
from voicehub_text.markup.cursor import Cursor, Undecided
from voicehub_text.markup.inline import LINE_PAUSE, Inline
from voicehub_text.traced import Break, Event, Traced

HEADING_PAUSE = 0.5
# A line with no stop ends with a pause if it is shorter than the first, or than the second when
# the next line does not open in lower case. Longer ones are taken for prose that an editor wrapped.
_SHORT, _FAIRLY_SHORT = 32, 50

_BLANK = regex.compile(r"[ \t\r]{0,200}+\n")
# A rule, a heading's underline, a bullet or a quote with no text, or a table's row of dashes.
_ONLY_MARKS = regex.compile(r"(?!\ *:[-|]\r?\n)[-=*_#>|:\ \t\r]{1,1000}+\n")
_MARKS = regex.compile(r"(?s)([-+*#>\d.)\ \t]{0,100}+)(.)")
_MAY_OPEN_A_BLOCK = regex.compile(r"[ \t]*(?:>|(?:[-+*]|#+|\d+[.)])[ \t])")
_MORE_THAN = regex.compile(r"[ \t]*>[\d=$£€]")
_BULLET = regex.compile(r"[•◦▪‣][ \t]")
_BOX = regex.compile(r"\[[ xX]\][ \t]")
_ALERT_OR_NOTE = regex.compile(r"\[!(\w{1,12}+)\]|\[\^\w{1,20}+\]:")
# A link's address, and perhaps its title. With anything else on the line, it is prose.
_DEFINITION = regex.compile(
    r"\[[^\]\n]{1,100}+\]:[ \t]{0,8}+<?(?:https?://|www\.|\.{0,2}/\w|#\p{L})\S{0,2000}+"
    r"""(?:[ \t]{1,8}+(?:"[^"\n]{0,200}+"|'[^'\n]{0,200}+'|\([^)\n]{0,200}+\)))?[ \t\r]{0,8}+\n"""
)
_FENCE = regex.compile(r"(`{3,20}+)[^`\n]{0,200}+\n|(~{3,20}+)[^~\n]{0,200}+\n")
_FENCE_END = regex.compile(r"[ \t>]{0,100}+(`{3,100}+|~{3,100}+)[ \t\r]{0,100}+\n")
_ROW = regex.compile(r"\|[^\n]{1,4000}+(?<=\|[ \t\r]{0,8})\n")
_LINE = regex.compile(r"[^\n]{1,4000}+\n")
_CELL = regex.compile(r"(?:<\|[^|<>\s]{1,40}\|>|`[^`]{1,200}`|\\.|[^|\n])+")
_NEWLINE = regex.compile(r"\n")
_STOP = regex.compile(r"[\p{Terminal_Punctuation}…—][\p{Pe}\p{Pf}\"']*\Z")

FENCE_SKIPPED = "A fenced block of code was not spoken."
CELL_SKIPPED = "A table's cell holds only emoji or a picture, and was not spoken."


@dataclass
class _Line:
    """What has been said of a line, and what kind it is."""

    #: Seconds of the pause that its kind ends with; 0 for prose.
    pause: float = 0
    #: Whether a line with no marks goes on with it, as in a list item that was wrapped.
    wraps: bool = True
    length: int = 0
    tail: str = ""

    def pause_before(self, first: str) -> float:
        """The pause between this line and one that has no marks and opens with `first`."""
        if not self.wraps:
            return self.pause
        is_short = 0 < self.length < (_SHORT if first.islower() else _FAIRLY_SHORT)
        return LINE_PAUSE if is_short and not _STOP.search(self.tail.rstrip()) else 0


class MarkdownReader:
    """Holds text back only while it may be the start of a mark, and never for a whole paragraph."""

    def __init__(self, own_tags: Collection[str], warn: Callable[[str], object]) -> None:
        self._cursor, self._inline, self._warn = Cursor([]), Inline(own_tags, warn), warn
        self._step: Callable[[], None] = self._line_start
        self._line = _Line()
        self._fence = ""
        self._in_table = False

    def feed(self, text: str) -> list[Event]:
        """What can be said of the text so far."""
        return self._read(text, ended=False)

    def flush(self) -> list[Event]:
        """Read what is held as if nothing followed. An open fence or `<think>` stays open."""
        return self._read("", ended=True)

    def finish(self) -> list[Event]:
        """The rest."""
        events = self.flush()
        if closer := self._inline.hidden_until:
            self._warn(f"The end of the text was not spoken: no {closer} closes it.")
        return events

    def _read(self, text: str, *, ended: bool) -> list[Event]:
        cursor = self._cursor
        cursor.extend(text, ended=ended)
        with suppress(Undecided):
            while cursor.left:
                known = len(cursor.events)
                self._hidden() if self._inline.hidden_until else self._step()
                for event in cursor.events[known:]:
                    if isinstance(event, Traced) and (self._line.length or event.text.strip()):
                        said = event.text if self._line.length else event.text.lstrip()
                        self._line.length += len(said)
                        self._line.tail = (self._line.tail + said)[-_FAIRLY_SHORT:]
        events, cursor.events = cursor.events, []
        return events

    def _begin(self, line: _Line, pause: float, *, heading: bool = False) -> None:
        """Start a line, after a pause of this length, if any."""
        if pause:
            position = self._cursor.position
            self._cursor.events.append(Break(position, position, pause, heading=heading))
            self._inline.open.clear()
        self._line, self._inline.in_heading = line, heading

    def _line_start(self) -> None:
        cursor, last = self._cursor, self._line
        if cursor.peek(_BLANK):
            self._begin(_Line(), last.pause or last.pause_before("\n"))
            self._inline.open.clear()
            self._in_table, self._step = False, self._text
            return
        if found := cursor.peek(_ONLY_MARKS):
            self._in_table |= "|" in found[0] and "-" in found[0]
            self._begin(_Line(), max(last.pause, LINE_PAUSE))
            cursor.drop(len(found[0]))
            return
        found = cursor.peek(_MARKS)
        assert found
        opening = commonmark.Opening()
        if _MAY_OPEN_A_BLOCK.match(found[1]) and not _MORE_THAN.match(found[0]):
            opening = commonmark.opening(found[1])
        if len(opening.number) > 4 and not last.pause:  # a year that ends a wrapped sentence
            opening = commonmark.Opening()
        if opening.heading:
            self._begin(_Line(HEADING_PAUSE, wraps=False), HEADING_PAUSE, heading=True)
        elif opening.item:
            self._begin(_Line(LINE_PAUSE), max(last.pause, LINE_PAUSE))
        else:
            pause = last.pause_before((found[1].lstrip("> \t") + found[2])[0])
            self._begin(_Line(0 if pause else last.pause), pause)
        marks = found[1][: opening.length]
        if opening.number:
            number = marks.index(opening.number)
            cursor.drop(number)
            cursor.keep(len(opening.number) + 1)
            marks = marks[number + len(opening.number) + 1 :]
        cursor.drop(len(marks))
        self._step = self._content_start

    def _content_start(self) -> None:
        cursor = self._cursor
        if cursor.text[cursor.index] in " \t":
            cursor.keep(1)
            return
        if found := cursor.peek(_FENCE):
            self._warn(FENCE_SKIPPED)
            self._begin(_Line(), LINE_PAUSE)
            self._fence, self._step = found[1] or found[2], self._skip_line
            return
        if cursor.peek(_DEFINITION):
            self._step = self._skip_line
            return
        found = cursor.peek(_LINE if self._in_table else _ROW)
        if found and "|" in found[0] and not found[0].startswith("<|"):
            self._row(found)
        elif found := cursor.peek(_BULLET):
            self._begin(_Line(LINE_PAUSE), LINE_PAUSE)
            cursor.drop(len(found[0]))
        elif self._line.pause and (found := cursor.peek(_BOX)):  # in a list's item
            cursor.drop(len(found[0]))
        elif found := cursor.peek(_ALERT_OR_NOTE):
            cursor.replace(len(found[0]), f"{found[1].title()}:" if found[1] else "")
        self._step = self._text

    def _row(self, row: regex.Match[str]) -> None:
        """A table's cells are said with commas between them."""
        cursor = self._cursor
        self._begin(_Line(LINE_PAUSE, wraps=False), LINE_PAUSE)
        cells = [cell for cell in _CELL.finditer(row.string, *row.span()) if cell[0].strip()]
        for index, cell in enumerate(cells):
            start = cell.end() - len(cell[0].lstrip())
            cursor.replace(start - cursor.index, ", " if index else "")
            known = len(cursor.events)
            self._inline.read_all(cursor.part(start, start + len(cell[0].strip())))
            said = (event.text for event in cursor.events[known:] if isinstance(event, Traced))
            if not "".join(said).strip() and not cell[0].lstrip().startswith(("<", "&")):
                self._warn(CELL_SKIPPED)  # ✅ and ❌ may be all that the table says
            cursor.drop(len(cell[0].strip()))
        cursor.drop(row.end() - 1 - cursor.index)

    def _text(self) -> None:
        cursor = self._cursor
        if cursor.text[cursor.index] != "\n":
            self._inline.step(cursor)
            return
        cursor.keep(1)
        if not self._line.wraps:  # nothing on the next line can change that this one has ended
            self._begin(_Line(), self._line.pause)
        self._step = self._line_start

    def _skip_line(self) -> None:
        self._cursor.drop(self._cursor.distance(_NEWLINE))
        if self._cursor.left:
            self._cursor.drop(1)
            self._step = self._in_fence if self._fence else self._line_start

    def _in_fence(self) -> None:
        if (found := self._cursor.peek(_FENCE_END)) and found[1].startswith(self._fence):
            self._fence = ""
        self._step = self._skip_line

    def _hidden(self) -> None:
        cursor = self._cursor
        closer = _closer(self._inline.hidden_until)
        cursor.drop(cursor.distance(closer))
        if found := cursor.peek(closer):
            cursor.drop(len(found[0]))
            self._inline.hidden_until = None
            if not self._line.length:  # the answer may open with a heading, on the same line
                self._step = self._line_start


@cache
def _closer(text: str) -> regex.Pattern[str]:
    return regex.compile(regex.escape(text), regex.IGNORECASE)
