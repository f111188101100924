"""The HTML that turns up in Markdown, and whatever else hides the words that it encloses.

Only reasoning may hide text before its end is seen. Anything else that is not closed is text.
"""

from collections.abc import Collection

import regex

from voicehub_text.forms.groups import NO_BASE
from voicehub_text.languages import word_for
from voicehub_text.markup import links
from voicehub_text.markup.context import LINE_PAUSE, Context
from voicehub_text.markup.cursor import Cursor
from voicehub_text.markup.ssml import Ssml
from voicehub_text.traced import Break, Gap

_REASONING = regex.compile(r"(?i)<think(?:ing)?(?: [\w-]{1,30}+=[^<>\n]{0,200}+| ?)>")
_REASONING_END = regex.compile(r"(?i)</think(?:ing)? ?>")
# The end of a line that is not blank, and that no item, heading, quote or row follows.
_WRAP = r"\n[ \t]{0,8}+\p{L}"
_IN_A_PARAGRAPH = r"\n(?<!\n[ \t\r]{0,8}\n)"
# A comment that opens a line may hold paragraphs. A second opener shows that the first was text.
_COMMENT = regex.compile(
    r"(?<=\n)<!--(?:[^<]|<(?!!--)){0,2000}?-->"
    rf"|<!--(?:[^<\n]|<(?!!--)|{_IN_A_PARAGRAPH}){{0,300}}?-->"
)
_STRUCK = regex.compile(
    rf"(?s)(?<!~)~~(?![\s~])(?P<words>(?:[^~\n]|~(?!~)|{_WRAP}){{1,500}}+)(?<!\s)~~(?P<next>[^~])"
)
_STRUCK_TAG = regex.compile(
    r"(?is)<(?P<name>del|s|strike)(?: [^<>\n]{0,200}+)?>"
    rf"(?:[^<\n]|<(?!/?(?P=name)[ >])|{_IN_A_PARAGRAPH}){{0,1000}}+</(?P=name)>(?P<next>.)"
)
_JOINED = regex.compile(r"[\p{Latin}\d]")
_TAG = regex.compile(
    r"""(?i)</?(?P<name>[a-z][a-z0-9]{0,10}+)"""
    r"""(?:\ [\w:-]{1,30}+=(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|[\w%]{1,30}+)){0,10}+\ ?/?>"""
)
# In "the <a> tag" and "List<S>", a tag is a word unless its line closes it.
_TAG_AS_A_WORD = regex.compile(
    r"(?i:(?<=\ )<(?!br|hr|li|t[dhr]>)\w{1,11}+>[\ ,.;:?!)])|(?<=\w)<(?!BR)[A-Z]\w{0,10}+>"
)
_CLOSED_TAG = regex.compile(r"(?i)<(\w{1,11}+)>[^\n]{0,200}?</\1>")
_RAISED_SUFFIX = regex.compile(r"(?i)<sup>(?:st|nd|rd|th|tm|[®™])</sup>")
_RAISED_SUM = regex.compile(r"(?i)<sup>(\w{1,20}+ ?[-+−*/] ?\w[^<>\n]{0,40}+)</sup>")
# With pandoc's 10^6^.
_RAISED_FIGURE = regex.compile(r"(?i)(?|<sup>(\d{1,3})</sup>()|\^(-?\d{1,3})\^([^\w(]))")
_NO_BASE = regex.compile(rf"(?:{NO_BASE}|\p{{L}}[.,;:!?”])\Z")
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_ALT = regex.compile(r"""(?i)<img\b.*? alt=(?|"([^"]*)"|'([^']*)')""")
_EMPTY_CELL = regex.compile(r"(?i)<t[dh](?: [^<>\n]{0,200}+)?>(?:\s|&nbsp;){0,20}+</t[dh]>")
_NEXT_CELL = regex.compile(r"(?i)(</t[dh]>\s{0,100}+)<t[dh][ >]")
_INLINE = "a abbr b big center cite code del em font i img ins kbd mark s small span strike strong"
_BLOCK = "blockquote br details div h1 h2 h3 h4 h5 h6 hr li ol p summary table tr ul"
# What is said for each element's tags. A tag of any other name may be the model's.
_ELEMENTS = {
    **dict.fromkeys([*_INLINE.split(), "tt", "u"], ""),
    **dict.fromkeys(_BLOCK.split(), "\n"),
    **dict.fromkeys(("sub", "tbody", "td", "th", "thead", "think", "thinking"), " "),
    "sup": "^",  # or 10<sup>3</sup> would be 103
}

REASONING_SPOKEN = "Reasoning may have been spoken: no tag opens it, and one closes it."
_NOT_CLOSED = "no </think> closes the reasoning, so an answer cannot be told from it. Close it"


class Html:
    """`own_tags` are the model's, though they look like HTML."""

    def __init__(self, own_tags: Collection[str], context: Context) -> None:
        self._own_tags, self._context = own_tags, context
        self.ssml = Ssml(context.voice_language, own_tags)
        #: Where the reasoning that is open began.
        self.reasoning_from: int | None = None
        # A language model's <s> opens its whole answer.
        self._s_is_a_sentence = False

    def read(self, cursor: Cursor) -> bool:
        """Consume what starts with this "<", unless it is text."""
        if self.ssml.read_tag(cursor):
            return True
        if found := cursor.peek(_REASONING):
            self.reasoning_from = cursor.position
        elif not (found := cursor.peek(_COMMENT)):
            return links.autolink(cursor) or self._element(cursor)
        cursor.drop(len(found[0]))
        return True

    def skip_reasoning(self, cursor: Cursor) -> None:
        """Consume open reasoning, up to its end."""
        cursor.drop(cursor.distance(_REASONING_END))
        if found := cursor.peek(_REASONING_END):
            self.reasoning_from = None
            _leave_out(cursor, len(found[0]), "", self._context)

    def end(self, cursor: Cursor) -> None:
        """Report reasoning that is still open at the end of the text, and refuse such SSML."""
        self.ssml.end(cursor)
        if self.reasoning_from is not None:
            cursor.events.append(Gap(self.reasoning_from, cursor.position, _NOT_CLOSED))
            self.reasoning_from = None

    def _element(self, cursor: Cursor) -> bool:
        if not (found := cursor.peek(_TAG)) or found[0] in self._own_tags:
            return False
        name, is_closing = found["name"].lower(), found[0][1] == "/"
        if name not in _ELEMENTS:
            return False
        if self._struck(cursor) or self._cell(cursor) or raised(cursor, self._context):
            return True
        if cursor.peek(_TAG_AS_A_WORD) and not cursor.peek(_CLOSED_TAG):
            return False
        if suffix := cursor.peek(_RAISED_SUFFIX):  # 1<sup>st</sup>
            cursor.replace(len(suffix[0]), suffix[0][5:-6].replace("TM", " TM"))
            return True
        if power := cursor.peek(_RAISED_SUM):
            cursor.replace(len(power[0]), f"^({power[1]})")
            return True
        said = " " if name == "s" and self._s_is_a_sentence else _ELEMENTS[name]
        if alt := _ALT.match(found[0]):
            said = alt[1]
        if name.startswith("think") and is_closing:
            self._context.warn(REASONING_SPOKEN)
        if said == "\n":
            cursor.events.append(Break(cursor.position, cursor.position, LINE_PAUSE))
        cursor.replace(len(found[0]), " " if said and is_closing else said)
        return True

    def _struck(self, cursor: Cursor) -> bool:
        if not (found := cursor.peek(_STRUCK_TAG)):
            return False
        if found["name"] == "s":
            self._s_is_a_sentence |= cursor.position == 0 and found["next"] in "\r\n<"
            if self._s_is_a_sentence:
                return False
        _leave_out(cursor, len(found[0]) - 1, found["next"], self._context)
        return True

    def _cell(self, cursor: Cursor) -> bool:
        if found := cursor.peek(_NEXT_CELL):
            cursor.replace(len(found[1]), ",")
        elif found := cursor.peek(_EMPTY_CELL):
            blank = word_for("blank", self._context.language)
            cursor.replace(len(found[0]) - len("</td>"), f" {blank}")
        return bool(found)


def raised(cursor: Cursor, context: Context) -> bool:
    """Say a raised number as a power, unless it may be a note's mark or the cents of a price."""
    if found := cursor.peek(_RAISED_FIGURE):
        said = found[1].translate(_RAISED) if _NO_BASE.search(context.before) else f"^{found[1]}"
        cursor.replace(found.start(2) - found.start(), said)
    return bool(found)


def struck(cursor: Cursor, context: Context) -> bool:
    """Leave out the words between two pairs of tildes, unless the tildes may be a flourish."""
    if not (found := cursor.peek(_STRUCK)):
        return False
    before, words, after = cursor.text[cursor.index - 1], found["words"], found["next"]
    if before.isalnum() and (before.isdigit() or not any(map(str.isdigit, words))):
        return False  # "3~~5 or 6~~8", "好的~~走吧~~"
    if _JOINED.match(after) and not words[-1].isalnum():  # the second pair opens a word too
        return False
    _leave_out(cursor, len(found[0]) - 1, after, context)
    return True


def _leave_out(cursor: Cursor, count: int, after: str, context: Context) -> None:
    """What stood on either side is parted by one space."""
    before = context.before[-1:]
    if _JOINED.match(before) and after not in tuple(" \r\n.,;:!?"):
        cursor.replace(count, " ")
    else:
        cursor.drop(count + 1 if before == after == " " else count)
