"""Markdown within a line: emphasis, code and entities, and which rule reads everything else."""

from collections import Counter
from collections.abc import Callable, Collection

import regex

from voicehub_text.markup import commonmark, links, values
from voicehub_text.markup.context import Context, said_in
from voicehub_text.markup.cursor import Cursor
from voicehub_text.markup.html import Html, raised, struck
from voicehub_text.markup.notations import keep_code, notation
from voicehub_text.pictures import PART_OF_A_PICTURE
from voicehub_text.traced import Traced

_SPECIAL = regex.compile(rf"[\n*_~^`\[!<&\\#$]|https?://|{PART_OF_A_PICTURE}")
_RUN = regex.compile(r"(?s)(\*{1,8}+|_{1,8}+|~{1,8}+)(.)")
_CLOSED_SOON = {
    mark: regex.compile(rf"[{mark}]++[^\n{mark}]{{0,80}}+(?<!\s)[{mark}]") for mark in "*_~"
}
# The next run of the same length in the paragraph closes it, as none does in "*args, **kwargs".
_CLOSED = {
    run: regex.compile(
        rf"[{mark}]++(?:[^\n{mark}]|\n(?![ \t\r]{{0,8}}\n)|[{mark}]{{{3 - len(run)}}}(?![{mark}]))"
        rf"{{1,500}}+(?:(?<![\s(,=])[{mark}]|(?<=,)[{mark}]{{1,3}}+\W|[{mark}]{{2}}\s)"
    )
    for mark in "*_"
    for run in (mark, mark * 2)
}
# The ** of "un**believ**able" and "is**very good** now", but not of "x**2" or "a**b + c**d".
_BOLD_AFTER_A_LETTER = regex.compile(
    r"(?<=\p{L})\*\*(?:\p{L}{2,40}+\*\*|\p{L}[^*\n]{0,80}+(?<!\s)\*\*[\s.,:;!?])"
)
_CODE = regex.compile(r"(`{1,8}+)((?:[^`\n]|(?!\1[^`])`{1,8}+){1,200}+)\1[^`]")
_TICKS = regex.compile(r"(?s)(`{1,8}+).")
_STRAY_FENCE = regex.compile(r"(?<=\n)```|```[^\s`]{0,30}+\r?\n")
# An embedded image is far longer than any address.
_EMBEDDED_IMAGE = regex.compile(rf"!{links.LABEL}\(data:\w{{1,20}}+/[\w.+-]{{1,40}}+;base64,")
_IMAGE_DATA = regex.compile(r"[\w+/=]{1,2000}+\)?|\)")
_ONLY_AN_IMAGE = regex.compile(rf"\[?!{links.LABEL}\([^()\s]*+\)(?:\]\([^()\s]*+\))?\s*")
_ENTITY = regex.compile(r"&#?\w{1,32}+;")
_ESCAPE = regex.compile(r"\\(?:[!-/:-@\[-`{-~]|\r?\n)")
_HEADING_END = regex.compile(r"(?<=\s)#{1,8}+[ \t\r]{0,8}+\n")


class Inline:
    """Reads one construct at a time. `own_tags` are the model's, though they look like HTML."""

    def __init__(self, own_tags: Collection[str], context: Context) -> None:
        self._context, self.html = context, Html(own_tags, context)
        #: How many of each mark of emphasis are open in this paragraph.
        self.open: Counter[str] = Counter()
        #: Whether backticks that were no proper fence have opened a block.
        self.in_spoken_code = False
        self._in_image_data = self._says_images = False
        self._rules: dict[str, Callable[[Cursor], bool]] = {
            **dict.fromkeys("*_", self._emphasis),
            "~": lambda cursor: struck(cursor, context) or self._emphasis(cursor),
            "[": lambda cursor: values.box(cursor, context) or self._link(cursor),
            "!": self._link,
            "`": self._code,
            "^": lambda cursor: raised(cursor, context),
            "<": self.html.read,
            "&": _entity,
            "\\": lambda cursor: self._formula(cursor) or _escape(cursor),
            "$": self._formula,
            "#": self._heading_end,
            "h": links.address,
        }

    def step(self, cursor: Cursor) -> None:
        """Consume some text, but no line's end that is outside every construct."""
        known, recent = len(cursor.events), self._context.recent
        if self.html.reasoning_from is not None:
            self.html.skip_reasoning(cursor)
        elif self.html.ssml.is_open:
            self.html.ssml.step(cursor)
        elif self._in_image_data:
            data = found[0] if (found := _IMAGE_DATA.match(cursor.text, cursor.index)) else ""
            self._in_image_data = bool(data) and data[-1] != ")"
            cursor.drop(len(data))
        elif plain := cursor.distance(_SPECIAL):
            cursor.keep(plain)
        else:
            rule = self._rules.get(cursor.text[cursor.index])
            if not (rule(cursor) if rule else values.pictures(cursor, self._context)):
                cursor.keep(1)
        self._context.recent = recent  # a label's steps have added to it
        self._context.remember(said_in(cursor.events[known:]))

    def read_all(self, part: Cursor) -> None:
        """Consume a link's label, or any other part beyond which nothing reaches."""
        while part.left:
            self.step(part)
        self._in_image_data = False
        self.html.end(part)

    def read_value(self, part: Cursor, place: str) -> None:
        """Consume all of a cell or an item, and see that it gets a word."""
        context, start, known = self._context, part.position, len(part.events)
        written = part.text[part.index :]
        context.place, context.is_wordless = place, not any(map(str.isalnum, written))
        context.remember("\n")
        self._says_images = bool(_ONLY_AN_IMAGE.fullmatch(written))
        self.read_all(part)
        self._says_images, events = False, part.events[known:]
        if all(isinstance(event, Traced) for event in events):
            said = said_in(events)
            if not any(map(str.isalnum, said)):
                signs = said or (written if context.is_wordless else "")
                words = values.named(signs, context.language)
                part.events[known:] = [Traced.instead(words, start, part.position)]

    def _formula(self, cursor: Cursor) -> bool:
        from voicehub_text.markup.formulas import formula

        return formula(cursor, self._context)

    def _link(self, cursor: Cursor) -> bool:
        if notation(cursor, self.read_all):
            return True
        if found := cursor.peek(_EMBEDDED_IMAGE):
            self._in_image_data = True
            cursor.replace(len(found[0]), found["label"])
            return True
        is_value = self._says_images or bool(self._context.before.strip())
        return links.link(cursor, self.read_all, is_value=is_value)

    def _emphasis(self, cursor: Cursor) -> bool:
        found = cursor.peek(_RUN)
        assert found
        before, (run, after) = cursor.text[cursor.index - 1], found.groups()
        mark, is_open = run[0], self.open[run[0]] > 0
        is_double = len(run) > 1 and mark != "_"
        if run.startswith("~~~") and not (before.isdigit() or after.isdigit()):  # a flourish
            cursor.replace(len(run), " ")
            return True
        if (
            run == "~"
            or (before.isdigit() and after.isdigit())
            or (before.isspace() and after.isspace() and not (is_open and is_double))
            or (mark == "_" and before.isalnum() and after.isalnum())
            or (mark == "*" and self._is_operator(cursor, before, run, after))
        ):
            cursor.keep(len(run))
            return True
        opens, closes = commonmark.flanking(before, run, after)
        may_be_a_name = opens and not closes and after.islower() and run in _CLOSED
        if may_be_a_name and not is_open and not cursor.peek(_CLOSED[run]):
            cursor.keep(len(run))
            return True
        if is_open and (closes or not opens or not before.isspace()):
            self.open[mark] = max(self.open[mark] - len(run), 0)
        elif (opens or is_double) and (
            # Before a capital the closing mark may be sentences away, and speech cannot wait.
            (
                not before.isalnum()
                and len(run) <= 3  # more are a mask, as in ****1234
                and (is_double or after.isalpha() or after in "\"'“‘[`$")
            )
            or cursor.peek(_CLOSED_SOON[mark])
        ):
            self.open[mark] += len(run)
        elif not (closes and (before in ".!?:" or (is_double and not after.isalnum()))):
            cursor.keep(len(run))  # else it closes what an earlier request opened
            return True
        cursor.drop(len(run))
        return True

    def _is_operator(self, cursor: Cursor, before: str, run: str, after: str) -> bool:
        """CommonMark finds emphasis in `2*x*y` and `x**2 + y**2`, and the formula would be lost."""
        if not (links.OPERAND.match(before) and (after in "(-" or after.isalnum())) or len(run) > 2:
            return False
        if run == "**":
            return self.open["*"] < 2 and not cursor.peek(_BOLD_AFTER_A_LETTER)
        return self.open["*"] % 2 == 0 or after.isdigit()

    def _code(self, cursor: Cursor) -> bool:
        """Code is said as it is written, without its backticks."""
        if found := cursor.peek(_CODE):
            cursor.drop(len(found[1]))
            keep_code(cursor, found[2])
            cursor.drop(len(found[1]))
        elif found := cursor.peek(_TICKS):
            self.in_spoken_code ^= bool(cursor.peek(_STRAY_FENCE))
            cursor.keep(len(found[1]))
        return True

    def _heading_end(self, cursor: Cursor) -> bool:
        if found := self._context.place == "heading" and cursor.peek(_HEADING_END):
            cursor.drop(len(found[0]) - 1)
        return bool(found)


def _entity(cursor: Cursor) -> bool:
    found = cursor.peek(_ENTITY)
    length, tokens = commonmark.inline("entity", found[0]) if found else (0, [])
    if length:
        cursor.replace(length, tokens[0].content)
    return bool(length)


def _escape(cursor: Cursor) -> bool:
    if not (found := cursor.peek(_ESCAPE)) or cursor.left == 1:
        return False
    cursor.drop(1)
    cursor.keep(0 if found[0][-1] == "\n" else 1)
    return True
