"""Markdown within a line: emphasis, code, links, tags, entities and emoji."""

from collections import Counter
from collections.abc import Callable, Collection

import regex

from voicehub import InvalidInputError
from voicehub_text.markup import commonmark
from voicehub_text.markup.cursor import Cursor
from voicehub_text.rules import break_seconds, without_unspoken
from voicehub_text.traced import Break

LINE_PAUSE = 0.3

_PICTURE = (
    r"[\p{Extended_Pictographic}\p{Emoji_Presentation}\xad\u200b\u2060\ufe0f\u20e3"
    r"\U000e0020-\U000e007f]"
)
_SPECIAL = regex.compile(rf"[\n*_~`\[!<&\\#]|https?://|{_PICTURE}")
_PICTURES = regex.compile(rf"(?s)({_PICTURE}(?:{_PICTURE}|\u200d){{0,64}}+).")
# Chat models often leave out the selector that makes these emoji.
_BARE_EMOJI = regex.compile(r"[☀☁☑☺⚙⚠✂✈✉✏✔❄❤➡⬅⬆⬇▶](?!\ufe0f)")
_RUN = regex.compile(r"(?s)(\*{1,8}+|_{1,8}+|~{1,8}+)(.)")
_CLOSED_SOON = {
    mark: regex.compile(rf"[{mark}]++[^\n{mark}]{{0,80}}+(?<!\s)[{mark}]") for mark in "*_~"
}
# What a formula's * follows. Not the letters of Chinese, where all emphasis touches its neighbours.
_OPERAND = regex.compile(r"[\p{Latin}\p{Greek}\d)\]]")
# The ** of "un**believ**able" and "is**very good** now", but not of "x**2" or "a**b + c**d".
_BOLD_AFTER_A_LETTER = regex.compile(
    r"(?<=\p{L})\*\*(?:\p{L}{2,40}+\*\*|\p{L}[^*\n]{0,80}+(?<!\s)\*\*[\s.,:;!?])"
)
_CODE = regex.compile(r"(`{1,8}+)((?:[^`\n]|(?!\1[^`])`{1,8}+){1,200}+)\1[^`]")
_TICKS = regex.compile(r"(?s)(`{1,8}+).")
_LABEL = r"\[(?P<label>(?:[^\[\]\n]|\[[^\[\]\n]{0,200}+\]){0,200}+)\]"
_LINK = regex.compile(rf"!?{_LABEL}\((?P<address>(?:[^()\n]|\([^()\n]{{0,200}}+\)){{0,2000}}+)\)")
_REFERENCE = regex.compile(rf"(?<![\w\]])(?=\[\D){_LABEL}\[[\w -]{{0,40}}+\]")
# No links: "[sic](1999)", "[Smith][2020]", "[A][B]". Nor are "a[0][1]" and "[1][2]", above.
_NO_LINK = regex.compile(r"\[.*\](?:\([\d ,-]+\)|\[\d{4}\])|\[.\]\[\D\]")
_EMBEDDED_IMAGE = regex.compile(rf"!{_LABEL}\(data:")  # far longer than any address
_NOTE = regex.compile(r"(?<=\S)\[\^\w{1,20}+\]")
# "[laugh](softly)" and "[S1](sighs)" are a model's tags, and no link.
_TAG_AND_ASIDE = regex.compile(r"\[(?:[a-z_]+|[A-Z]+\d+)\]\((?!url\)|link\))[\p{L} ]+\)")
_TWO_TAGS = regex.compile(r"\[(?:[a-z_ ]+|[A-Z]+\d+)\]\[(?:[a-z_ ]+|[A-Z]+\d+)\]")
_ADDRESS = regex.compile(
    r"(?s)(https?://(?:[^\s<>`*\"—…\[\p{Han}\u3000-\u30ff\uff00-\uffef]|(?<!\))\[){1,2000}+)."
)
_HOST = regex.compile(r"\w+://(?:[^/@]*@)?(?:www\.)?([^/?#]*)")
_AUTOLINK = regex.compile(r"<(?:https?://|mailto:|[\w.+-]{1,64}+@)[^\s<>]{1,2000}+>")
_BREAK = regex.compile(r"(?i)<break(?:\s[^<>]{0,200}+|/)?>")
_HIDDEN = regex.compile(r"(?i)<(think|thinking)>|<!--")
_TAG = regex.compile(
    r"""(?i)</?(?P<name>[a-z][a-z0-9]{0,10}+)"""
    r"""(?:\ [\w-]{1,30}+=(?:"[^"\n]{0,500}+"|'[^'\n]{0,500}+'|[\w%]{1,30}+)){0,10}+\ ?/?>"""
)
# A tag that stands as a word does, in "the <a> tag", is a word unless its line closes it.
_TAG_AS_A_WORD = regex.compile(r"(?i)(?<=\ )<(?!br|hr|li|t[dhr]>)\w{1,11}+>[\ ,.;:?!)]")
_CLOSED_TAG = regex.compile(r"(?i)<(\w{1,11}+)>[^\n]{0,200}?</\1>")
_RAISED_SUFFIX = regex.compile(r"(?i)<sup>(?:st|nd|rd|th|tm|[®™])</sup>")
# What is said for the HTML that turns up in Markdown. A tag of any other name may be the model's.
_ELEMENTS = {
    **dict.fromkeys(
        regex.findall(
            r"\w+",
            "a abbr b big break center cite code del em font i img ins kbd mark s small span "
            "speak strike strong tt u",
        ),
        "",
    ),
    **dict.fromkeys(
        regex.findall(
            r"\w+", "blockquote br details div h1 h2 h3 h4 h5 h6 hr li ol p summary table tr ul"
        ),
        "\n",
    ),
    **dict.fromkeys(("sub", "tbody", "td", "th", "thead", "think", "thinking"), " "),
    "sup": "^",  # or 10<sup>3</sup> would be 103
}
_TAG_WARNINGS = {
    "speak": "SSML was read as Markdown, so its tags may be spoken. Set text_format to ssml.",
    **dict.fromkeys(
        ("think", "thinking"), "Reasoning may have been spoken: no tag opens it, and one closes it."
    ),
}
_ENTITY = regex.compile(r"&#?\w{1,32}+;")
_ESCAPE = regex.compile(r"\\(?:[!-/:-@\[-`{-~]|\r?\n)")
_HEADING_END = regex.compile(r"(?<=\s)#{1,8}+[ \t\r]{0,8}+\n")


class Inline:
    """Reads one construct at a time. `own_tags` are the model's, though they look like HTML."""

    def __init__(self, own_tags: Collection[str], warn: Callable[[str], object]) -> None:
        self._own_tags, self._warn = own_tags, warn
        #: How many of each mark of emphasis are open in this paragraph.
        self.open: Counter[str] = Counter()
        self.in_heading = False
        #: What ends the reasoning, comment or embedded image that has just begun.
        self.hidden_until: str | None = None
        self._rules: dict[str, Callable[[Cursor], bool]] = {
            **dict.fromkeys("*_~", self._emphasis),
            **dict.fromkeys("[!", self._link),
            "`": _code,
            "<": self._tag,
            "&": _entity,
            "\\": _escape,
            "#": self._heading_end,
            "h": _address,
        }

    def step(self, cursor: Cursor) -> None:
        """Consume some text, but no line's end."""
        if plain := cursor.distance(_SPECIAL):
            cursor.keep(plain)
        elif not self._rules.get(cursor.text[cursor.index], _pictures)(cursor):
            cursor.keep(1)

    def read_all(self, part: Cursor) -> None:
        """Consume a link's label or a table's cell."""
        while part.left and not self.hidden_until:
            self.step(part)

    def _emphasis(self, cursor: Cursor) -> bool:
        found = cursor.peek(_RUN)
        assert found
        before, (run, after) = cursor.text[cursor.index - 1], found.groups()
        mark, is_open = run[0], self.open[run[0]] > 0
        is_double = len(run) > 1 and mark != "_"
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
        if is_open and (closes or not opens or not before.isspace()):
            self.open[mark] = max(self.open[mark] - len(run), 0)
        elif (opens or is_double) and (
            # The closing mark may be sentences away, and speech cannot wait for it.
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
        if not (_OPERAND.match(before) and (after in "(-" or after.isalnum())) or len(run) > 2:
            return False
        if run == "**":
            return self.open["*"] < 2 and not cursor.peek(_BOLD_AFTER_A_LETTER)
        return self.open["*"] % 2 == 0 or after.isdigit()

    def _link(self, cursor: Cursor) -> bool:
        before = cursor.text[cursor.index - 1]
        if before == "\x1b":  # a terminal's colour
            return False
        if found := cursor.peek(_NOTE) or cursor.peek(_EMBEDDED_IMAGE):
            self.hidden_until = ")" if found[0][0] == "!" else None
            cursor.drop(len(found[0]))
            return True
        if found := cursor.peek(_LINK):
            rule = "image" if found[0][0] == "!" else "link"
            if _OPERAND.match(before) and rule == "image":  # "Done![Open it](/a)" has a link
                cursor.replace(1, "! ")
                return True
            if _OPERAND.match(before) and found["address"].isalnum():  # a call: "f[0](x)"
                return False
            # The label is read below. Left in, one that holds a picture would be parsed twice.
            bare = f"{'!' * (rule == 'image')}[x]({found['address']})"
            if _TAG_AND_ASIDE.fullmatch(found[0]) or commonmark.inline(rule, bare)[0] != len(bare):
                return False
        elif not (found := cursor.peek(_REFERENCE)) or _TWO_TAGS.fullmatch(found[0]):
            return False
        if _NO_LINK.fullmatch(found[0]):
            return False
        if found[0][0] != "!":
            self.read_all(cursor.part(*found.span("label")))
        cursor.drop(len(found[0]))
        return True

    def _tag(self, cursor: Cursor) -> bool:
        start = cursor.position
        if found := cursor.peek(_BREAK):
            try:
                seconds = break_seconds(found[0])
            except InvalidInputError as error:
                raise InvalidInputError(f"At {found[0][:40]!r}: {error}") from None
            cursor.events.append(Break(start, start + len(found[0]), seconds, explicit=True))
        elif found := cursor.peek(_HIDDEN):
            self.hidden_until = f"</{found[1].lower()}>" if found[1] else "-->"
        elif (found := cursor.peek(_AUTOLINK)) and commonmark.inline("autolink", found[0])[0]:
            cursor.replace(len(found[0]), _host(found[0][1:-1].removeprefix("mailto:")))
            return True
        else:
            return self._element(cursor)
        cursor.drop(len(found[0]))
        return True

    def _element(self, cursor: Cursor) -> bool:
        found = cursor.peek(_TAG)
        if not found or found[0] in self._own_tags or found["name"].lower() not in _ELEMENTS:
            return False
        if cursor.peek(_TAG_AS_A_WORD) and not cursor.peek(_CLOSED_TAG):
            return False
        if suffix := cursor.peek(_RAISED_SUFFIX):  # 1<sup>st</sup>
            cursor.replace(len(suffix[0]), suffix[0][5:-6].replace("TM", " TM"))
            return True
        said = _ELEMENTS[name := found["name"].lower()]
        if name in _TAG_WARNINGS and found[0][1] == "/":
            self._warn(_TAG_WARNINGS[name])
        if said == "\n":
            cursor.events.append(Break(cursor.position, cursor.position, LINE_PAUSE))
        cursor.replace(len(found[0]), " " if said and found[0][1] == "/" else said)
        return True

    def _heading_end(self, cursor: Cursor) -> bool:
        if found := self.in_heading and cursor.peek(_HEADING_END):
            cursor.drop(len(found[0]) - 1)
        return bool(found)


def _code(cursor: Cursor) -> bool:
    """Code is said as it is written, without its backticks."""
    if found := cursor.peek(_CODE):
        cursor.drop(len(found[1]))
        cursor.keep(len(found[2]))
        cursor.drop(len(found[1]))
    elif found := cursor.peek(_TICKS):
        cursor.keep(len(found[1]))
    return True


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
    cursor.keep(int(found[0][-1] != "\n"))
    return True


def _address(cursor: Cursor) -> bool:
    """Of a bare address, a reader says only the site."""
    if not (found := cursor.peek(_ADDRESS)):
        return False
    address = found[1].rstrip(".,;:!?'’”_~]")
    if address.count(")") > address.count("("):
        address = address.rstrip(").,;:!?")
    cursor.replace(len(address), _host(address))
    return True


def _host(address: str) -> str:
    return found[1] if (found := _HOST.match(address)) else address


def _pictures(cursor: Cursor) -> bool:
    if not (found := cursor.peek(_PICTURES)):
        return False
    # Only whether the neighbours are letters matters, and stand-ins cannot be dropped with them.
    around = cursor.text[cursor.index - 1], found[0][-1]
    before, after = ("a" if char.isalnum() else " " for char in around)
    said = without_unspoken(before + _BARE_EMOJI.sub("\\g<0>\ufe0f", found[1]) + after)[0][1:-1]
    if said == found[1]:
        cursor.keep(len(said))
    else:
        cursor.replace(len(found[1]), said)
    return True
