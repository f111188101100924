"""Markdown as a chat model writes it, line by line: headings, lists, quotes, tables and fences."""

from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache

import regex

from voicehub_text.markup import commonmark, tables, values
from voicehub_text.markup.context import LINE_PAUSE, Context, said_in
from voicehub_text.markup.cursor import Cursor
from voicehub_text.markup.inline import Inline
from voicehub_text.markup.notations import has_begun
from voicehub_text.traced import Break, Event

HEADING_PAUSE = 0.5
# A line with no stop ends with a pause if it is shorter than the first, or than the second when
# the next line does not open in lower case. Longer ones are taken for prose that an editor wrapped.
_SHORT, _FAIRLY_SHORT = 32, 50

_LINE_END = regex.compile(r"\r(?!\n)|[\x85\u2028\u2029]")
_BLANK = regex.compile(r"[ \t\r]{0,200}+\n")
# A rule, a heading's underline, a bullet or a quote with no text, or a table's row of dashes.
_ONLY_MARKS = regex.compile(r"(?!\ *:[-|]\r?\n)[-=*_~#>|:\ \t\r]{1,1000}+\n")
# An item that is only an image, or signs that could be taken for marks. Or a line that is one sign.
_ONLY_A_SIGN = regex.compile(
    r"(?: {0,20}+[-+*] |(?P<number>\d{1,3}+[.)] ))(?P<sign>[^\w\s\p{So}\ufe0f`]{1,4}+"
    r"|!\[[^\]\n]{1,200}+\]\([^()\s]{1,2000}+\))[ \t\r]{0,8}+\n"
    r"|(?P<sign>[\p{Sc}%&@+−×÷±<≠≤≥∞])[ \t\r]{0,8}+\n"
)
_WORDLESS = regex.compile(r"[^\p{L}\p{N}\n]{1,200}+\n")
_MARKS = regex.compile(r"(?s)([-+*#>\d.)\ \t]{0,100}+)(.)")
_MAY_OPEN_A_BLOCK = regex.compile(r"[ \t]*(?:>|(?:[-+*]|#+|\d+[.)])[ \t])")
_MORE_THAN = regex.compile(r"[ \t]*>[\d=$£€]")
# Under a label, as "Dose:" and then "> 5 mg".
_LIMIT = regex.compile(r"> \p{Sc}?\d[\d.,]{0,30}+ ?[^\s.!?]{0,20}+[ \t\r]{0,8}+\n")
# The "- 5" of a sum that is set out in a column.
_TERM_OF_A_SUM = regex.compile(r"( {0,20}+[-+*]) {1,20}+\p{Sc}?\d[\d.,]{0,30}+[ \t\r]{0,8}+\n")
_FIGURE = regex.compile(r"[−+× ]*\p{Sc}?\d[\d.,]*(?<!\.)\s*")
# The "- 5" of a line that is alone may be a minus, so the next line must show that it is a list.
_AMOUNT = regex.compile(r"\*{0,3}(?:\p{Sc}|\.?\d)")
_LIST = regex.compile(r"[^\n]{1,500}+\n(?:[ \t\r>]{0,8}+\n)?(?:[ \t>]{0,20}+[-+*] |  )")
_BULLET = regex.compile(r"[•◦▪‣][ \t]")
_ALERT_OR_NOTE = regex.compile(r"\[!(\w{1,12}+)\]|\[\^\w{1,20}+\]:")
_DEFINITION = regex.compile(r"\[([^\[\]\n]{1,100}+)\]:[ \t]{0,8}+<?https?://")
# Backticks, a language and its settings. Tildes are a rule, unless they name a language.
_FENCE = regex.compile(
    r"(?:(?P<marks>`{3,20}+)(?:[^\s`][^`\n]{0,200}+|[ \t]{0,8}+[^\s`]{0,100}+)"
    r"|(?P<marks>~{3,20}+) ?(?:bash|c|cpp|css|go|html|java|javascript|js|json|py|python|ruby|rust"
    r"|sh|shell|sql|ts|typescript|xml|yaml))"
    r"(?: [^\s`={]{0,30}+[={][^`\n]{0,200}+)?[ \t\r]{0,100}+\n"
)
_STOP = regex.compile(r"[\p{Terminal_Punctuation}…—][\p{Pe}\p{Pf}\"']*\Z")

FENCE_SKIPPED = "A fenced block of code was not spoken."


@dataclass
class _Line:
    """What has been said of a line, and what kind it is."""

    #: Seconds of the pause that its kind ends with; 0 for prose.
    pause: float = 0
    #: Whether a line with no marks goes on with it, as in a list item that was wrapped.
    wraps: bool = True
    length: int = 0
    tail: str = ""

    def add(self, said: str) -> None:
        """Count what has just been said."""
        said = said if self.length else said.lstrip()
        self.length += len(said)
        self.tail = (self.tail + said)[-_FAIRLY_SHORT:]

    def pause_before(self, first: str) -> float:
        """The pause between this line and one that has no marks and opens with `first`."""
        if not self.wraps:
            return self.pause
        if self.tail.rstrip().endswith((" -", " –")) and first.isdigit():  # a minus, wrapped
            return 0
        is_short = 0 < self.length < (_SHORT if first.islower() else _FAIRLY_SHORT)
        return LINE_PAUSE if is_short and not _STOP.search(self.tail.rstrip()) else 0


class MarkdownReader:
    """Holds text back only while it may be a mark's, and never to see how a paragraph ends.

    `language` is the voice's, and `own_tags` are the model's, though they look like HTML.
    """

    def __init__(
        self, own_tags: Collection[str], language: str | None, warn: Callable[[str], object]
    ) -> None:
        self._cursor, self._context = Cursor([]), Context(language, warn)
        self._inline = Inline(own_tags, self._context)
        self._step: Callable[[], None] = self._line_start
        self._line = _Line()
        #: Text that the cursor is yet to be given, and a CR that an LF may still follow.
        self._unread: deque[str] = deque()
        self._cr = ""
        #: The marks that opened the fence that is open, and the text that has followed them.
        self._fence, self._fenced = "", list[str]()
        self._table, self._in_list = tables.Table(), False

    def feed(self, text: str) -> list[Event]:
        """What can be said of the text so far."""
        text = self._cr + text
        self._cr = "\r" if text.endswith("\r") else ""
        return self._read(_LINE_END.sub("\n", text.removesuffix("\r")), ended=False)

    def flush(self) -> list[Event]:
        """Read what is held as if nothing followed. A fence, `<think>` or tag stays open."""
        html = self._inline.html
        is_open = self._fence or html.reasoning_from is not None or html.ssml.waits(self._cursor)
        return [] if is_open or has_begun(self._cursor) else self._read_held()

    def finish(self) -> list[Event]:
        """The rest."""
        events = self._read_held()
        while self._fence:
            self._leave_fence(is_closed=False)
            events += self._read_held()
        self._inline.html.end(self._cursor)
        return events + self._cursor.events

    def _read_held(self) -> list[Event]:
        text, self._cr = "\n" if self._cr else "", ""
        return self._read(text, ended=True)

    def _read(self, text: str, *, ended: bool) -> list[Event]:
        self._unread.append(text)
        events = []
        while self._unread:
            self._cursor.extend(self._unread.popleft(), ended=ended and not self._unread)
            events += self._cursor.run(self._advance)
        return events

    def _advance(self) -> None:
        known = len(self._cursor.events)
        self._step()
        self._line.add(said_in(self._cursor.events[known:]))

    def _begin(self, line: _Line, pause: float, place: str = "") -> None:
        """Start a line, after a pause of this length, if any."""
        if pause:
            position = self._cursor.position
            self._cursor.events.append(Break(position, position, pause, heading=place == "heading"))
            self._inline.open.clear()
        self._line, self._context.place, self._context.is_wordless = line, place, False

    def _line_start(self) -> None:
        cursor, last = self._cursor, self._line
        if cursor.peek(_BLANK):
            self._begin(_Line(), last.pause or last.pause_before("\n"))
            self._inline.open.clear()
            self._table, self._step = tables.Table(), self._text
        elif found := cursor.peek(_ONLY_A_SIGN):
            self._begin(_Line(LINE_PAUSE, wraps=False), max(last.pause, LINE_PAUSE))
            (cursor.keep if found["number"] else cursor.drop)(found.start("sign") - cursor.index)
            self._inline.read_value(cursor.part(*found.span("sign")), "item")
            cursor.drop(len(found["sign"]))
            self._step, self._in_list = self._text, True
        elif (found := cursor.peek(_ONLY_MARKS)) and not self._is_a_row(found[0]):
            if "|" in found[0] and "-" in found[0]:
                self._table = tables.Table(found[0])
            self._begin(_Line(), max(last.pause, LINE_PAUSE))
            cursor.drop(len(found[0]))
        else:
            self._opening()

    def _is_a_row(self, marks: str) -> bool:
        """Whether a line of marks is a row such as `| - | - |`, and not the dashes under a head."""
        if "|" not in marks or not marks.strip("> \t\r\n|"):
            return False
        return not tables.DASHES.fullmatch(marks) or (self._table.columns > 0 and "--" not in marks)

    def _opening(self) -> None:
        """Consume the marks of quotes, items and headings."""
        cursor, last = self._cursor, self._line
        found = cursor.peek(_MARKS)
        assert found
        term = not last.pause and _FIGURE.fullmatch(last.tail) and cursor.peek(_TERM_OF_A_SUM)
        opening = commonmark.Opening()
        is_limit = last.tail.rstrip().endswith(":") and cursor.peek(_LIMIT)
        if _MAY_OPEN_A_BLOCK.match(found[1]) and not (term or is_limit):
            opening = commonmark.opening(found[1])
        if len(opening.number) > 4 and not last.pause:  # a year that ends a wrapped sentence
            opening = commonmark.Opening()
        marks = found[1][: opening.length]
        if marks.endswith(">") and _MORE_THAN.match(found[0], len(marks) - 1):  # ">5" is no quote
            marks = marks[:-1]
        is_first = marks.endswith("- ") and not (self._in_list or opening.number)
        is_lone = is_first and _AMOUNT.match(found[0], len(marks)) and not cursor.peek(_LIST)
        goes_on = found[0][0] in " \t" or (last.pause > 0 and not opening.heading)
        self._in_list = opening.item or (self._in_list and goes_on)
        if opening.heading:
            self._begin(_Line(HEADING_PAUSE, wraps=False), HEADING_PAUSE, "heading")
        elif opening.item:
            self._begin(_Line(LINE_PAUSE), max(last.pause, LINE_PAUSE), "item")
        else:
            pause = last.pause_before((found[1].lstrip("> \t") + found[2])[0])
            self._begin(_Line(0 if pause else last.pause), pause)
        if opening.number:
            number = marks.index(opening.number)
            cursor.drop(number)
            cursor.keep(len(opening.number) + 1)
            marks = marks[number + len(opening.number) + 1 :]
        if is_lone:
            cursor.replace(len(marks), f"{values.dash(self._context.language)} ")
        else:
            cursor.drop(len(marks))
        if term:
            cursor.replace(len(term[1]), {"-": "−", "+": "+", "*": "×"}[term[1][-1]])
        self._step = self._content_start

    def _content_start(self) -> None:
        cursor = self._cursor
        if cursor.text[cursor.index] in " \t":
            cursor.keep(1)
            return
        if found := cursor.peek(_FENCE):
            self._open_fence(found)
            return
        is_wordless = bool(cursor.peek(_WORDLESS))
        if cells := self._table.cells_here(cursor):
            self._begin(_Line(LINE_PAUSE, wraps=False), LINE_PAUSE)
            tables.read_row(cursor, cells, self._inline)
        elif found := cursor.peek(_BULLET):
            self._begin(_Line(LINE_PAUSE), LINE_PAUSE, "item")
            cursor.drop(len(found[0]))
        elif found := cursor.peek(_DEFINITION):
            self._begin(_Line(LINE_PAUSE, wraps=False), LINE_PAUSE)
            cursor.drop(1)
            cursor.keep(len(found[1]))
            cursor.replace(len("]:"), ": " if found[0][len(found[1]) + 3] in "<h" else ":")
        elif found := cursor.peek(_ALERT_OR_NOTE):
            cursor.replace(len(found[0]), f"{found[1].title()}:" if found[1] else "")
        self._context.is_wordless, self._step = is_wordless, self._text

    def _text(self) -> None:
        cursor, html = self._cursor, self._inline.html
        was_reasoning = html.reasoning_from is not None
        if was_reasoning or html.ssml.is_open or cursor.text[cursor.index] != "\n":
            self._inline.step(cursor)
            if was_reasoning and html.reasoning_from is None and not self._line.length:
                self._step = self._line_start  # the answer may open with a heading, on this line
            return
        cursor.keep(1)
        self._context.remember("\n")
        if not self._line.wraps:  # nothing on the next line can change that this one has ended
            self._begin(_Line(), self._line.pause)
        self._step = self._line_start

    def _open_fence(self, found: regex.Match[str]) -> None:
        self._begin(_Line(), LINE_PAUSE)
        self._cursor.drop(len(found["marks"]))
        # If it closes a block that was spoken, it must not hide the prose before the next block.
        is_closing = self._inline.in_spoken_code and found[0].strip() == found["marks"]
        self._inline.in_spoken_code, self._step = False, self._text
        if not is_closing:
            self._fence, self._step = found["marks"], self._in_fence

    def _in_fence(self) -> None:
        """Only the next fence shows whether this one holds code, so its text is saved till then."""
        cursor, next_fence = self._cursor, _next_fence(self._fence)
        self._fenced.append(cursor.take(cursor.distance(next_fence)).text)
        if found := cursor.peek(next_fence):
            is_closed = not found["rest"].strip()
            cursor.drop(len(found[0]) if is_closed else 0)
            self._leave_fence(is_closed=is_closed)

    def _leave_fence(self, *, is_closed: bool) -> None:
        if is_closed:
            self._context.warn(FENCE_SKIPPED)
        else:
            rest = self._cursor.rewind(sum(map(len, self._fenced)))
            self._unread.extendleft(reversed([*self._fenced, rest]))
        self._fence, self._fenced = "", []
        self._step = self._line_start if is_closed else self._text


@cache
def _next_fence(marks: str) -> regex.Pattern[str]:
    """What closes a fence of these marks, even at the end of a line of code, or opens another."""
    run = rf"{marks[0]}{{{len(marks)},100}}+"
    own_line = rf"(?<=\n)[ \t>]{{0,100}}+{run}(?P<rest>[^`\n]{{0,400}}+)\n"
    return regex.compile(rf"{own_line}|(?<=[^\s`~]){run}(?P<rest>\r?)\n")
