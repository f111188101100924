"""SSML's tags, which mean the same in every format. One that cannot be honoured is refused.

No XML parser reads them: outside `<speak>` they stand in prose, with its `&` and its curly quotes.
"""

from collections.abc import Collection
from html import unescape
from typing import NamedTuple, NoReturn

import regex

from voicehub import InvalidInputError
from voicehub.internal import SPEECH_TAG
from voicehub_text.forms import say_as
from voicehub_text.markup.cursor import Cursor
from voicehub_text.phonemes import MAX_PHONEMES, MAX_WORD, given_in
from voicehub_text.tags import ATTRIBUTE, MAX_TAG, XML_TAG, parse_duration, tag_attributes
from voicehub_text.traced import Break, Seam, Traced

MAX_DEPTH = 20
PARAGRAPH_PAUSE = 0.6

#: The elements that are honoured, and their attributes.
_ATTRIBUTES = {
    "speak": {"version", "xml:lang", "xml:base", "xmlns", "xsi:schemalocation"},
    "p": {"xml:lang"},
    "s": {"xml:lang"},
    "break": {"time", "strength"},
    "sub": {"alias"},
    "say-as": {"interpret-as", "format", "detail"},
    "phoneme": {"alphabet", "ph"},
}
#: Those for whose text something else is said, and the attribute that each needs.
_REWORDED = {"sub": "alias", "say-as": "interpret-as", "phoneme": "ph"}
_STRENGTHS = {"none": 0, "x-weak": 0.1, "weak": 0.25, "medium": 0.5, "strong": 1, "x-strong": 2}
_NUMBERS = {"cardinal", "number"}
_ONE_BY_ONE = {"characters", "digits", "spell-out", "telephone", "verbatim"}
_TOO_LONG = f"A tag is up to {MAX_TAG} characters."
_AS_TEXT = "To have a tag read as text, set text_format to plain, or outside SSML use backticks."

# Whether a tag with no attributes is prose depends on the character after it.
_OPENING = regex.compile(SPEECH_TAG.pattern + r"(?s:(?<![a-z]>)|.)")
_SPECIAL = regex.compile(r"[<&]")
_TAG = regex.compile(XML_TAG)
_ENTITY = regex.compile(r"&\#?\w{1,32}+;")
_DOCTYPE = regex.compile(r"<![A-Za-z]")
_ASIDE = regex.compile(
    rf"(?s)<!--.{{0,{MAX_TAG}}}?-->|<\?.{{0,{MAX_TAG}}}?\?>|<!\[CDATA\[(.{{0,{MAX_TAG}}}?)\]\]>"
)


class _Element(NamedTuple):
    name: str
    attributes: dict[str, str]
    start: int


class Ssml:
    """Reads each element from its first tag to its last.

    Args:
        language: The one that `say-as` is read in, unless the text has an `xml:lang`.
        own_tags: The model's, though they look like SSML.
        is_document: Whether all of the text is SSML, with or without a `<speak>`.
    """

    def __init__(
        self, language: str | None, own_tags: Collection[str], *, is_document: bool = False
    ) -> None:
        self._language, self._own_tags, self._is_document = language, own_tags, is_document
        self._open: list[_Element] = []
        #: What has been read of an open element that is reworded.
        self._content: list[Traced] | None = None

    @property
    def is_open(self) -> bool:
        """Whether the next text is for `step`."""
        return self._is_document or bool(self._open)

    def waits(self, cursor: Cursor) -> bool:
        """Whether the cursor may hold a part of a tag, which a flush must not have said."""
        at_a_tag = cursor.left and _OPENING.match(cursor.text, cursor.index, partial=True)
        return self.is_open or bool(at_a_tag)

    def read_tag(self, cursor: Cursor) -> bool:
        """Consume the tag that stands here in other text, if it is SSML's."""
        if not cursor.peek(_OPENING) or ((tag := cursor.peek(_TAG)) and tag[0] in self._own_tags):
            return False
        self._markup(cursor, problem=f"close this tag's quotes, and end it with >. {_TOO_LONG}")
        return True

    def step(self, cursor: Cursor) -> None:
        """Consume some of an open element."""
        if plain := cursor.distance(_SPECIAL):
            self._say(cursor, cursor.take(plain))
        elif self._is_document or self._open[0].name == "speak":
            self._markup(cursor, problem=f"write & as &amp; and < as &lt;. {_TOO_LONG}")
        else:
            self._markup(cursor, problem=None)

    def end(self, cursor: Cursor) -> None:
        """Refuse an element that is still open at the end of the text."""
        if self._open:
            _refuse(self._open[-1].start, f"<{self._open[-1].name}> is not closed.")

    def _markup(self, cursor: Cursor, *, problem: str | None) -> None:
        """A `<` or `&` that opens no markup is refused for this `problem`, or else is text."""
        start = cursor.position
        if cursor.peek(_DOCTYPE):
            _refuse(start, "a DOCTYPE, and so an entity of your own, is refused.")
        if found := cursor.peek(_ENTITY):
            if (character := unescape(found[0])) in ("", "\ufffd") or character[1:].endswith(";"):
                _refuse(start, f"undefined entity: {found[0]!r}.")
            self._say(cursor, Traced.instead(character, start, start + len(found[0])))
        elif found := cursor.peek(_ASIDE):
            if found[1]:
                self._say(cursor, Traced.copy(found[1], start + len("<![CDATA[")))
        elif (found := cursor.peek(_TAG)) and len(found[0]) <= MAX_TAG:
            self._tag(cursor, found)
        elif problem:
            _refuse(start, problem)
        else:
            self._say(cursor, cursor.take(1))
            return
        cursor.drop(len(found[0]))

    def _say(self, cursor: Cursor, text: Traced) -> None:
        if self._content is None:
            cursor.events.append(text)
        elif text.ends[-1] - (element := self._open[-1]).start > MAX_TAG:
            _refuse(element.start, f"a <{element.name}> is closed, and up to {MAX_TAG} characters.")
        else:
            self._content.append(text)

    def _tag(self, cursor: Cursor, tag: regex.Match[str]) -> None:
        name, start = tag["name"].lower(), cursor.position
        end = start + len(tag[0])
        if self._content is not None and not tag["closes"]:
            _refuse(start, f"<{self._open[-1].name}> holds only text.")
        if name not in _ATTRIBUTES:
            _refuse(start, f"<{name}> is not supported. These are: {', '.join(_ATTRIBUTES)}.")
        attributes = {} if tag["closes"] else _attributes(name, tag, start)
        if name == "break":  # it holds nothing, so it need not be closed
            if not tag["closes"]:
                cursor.events.append(Break(start, end, _seconds(attributes, start), explicit=True))
            return
        if not tag["closes"]:
            self._start(cursor, _Element(name, attributes, start))
        if tag["closes"] or tag[0].endswith("/>"):
            self._close(cursor, name, end)

    def _start(self, cursor: Cursor, element: _Element) -> None:
        if len(self._open) == MAX_DEPTH:
            _refuse(element.start, f"it is nested more than {MAX_DEPTH} deep.")
        self._open.append(element)
        self._content = [] if element.name in _REWORDED else None
        _edge(cursor, element.name, element.start)

    def _close(self, cursor: Cursor, name: str, end: int) -> None:
        if not self._open:
            _refuse(cursor.position, f"no <{name}> is open.")
        if name != (element := self._open[-1]).name:
            _refuse(cursor.position, f"mismatched tag: </{name}> does not close <{element.name}>.")
        _edge(cursor, name, end)
        if self._content is not None:
            content, self._content = Traced.join(self._content), None
            span = (content.starts[0], content.ends[-1]) if content.text else (element.start, end)
            if name == "phoneme":
                said = _pronounced(element, content, span)
            elif (words := self._words(element, content.text)) is None:
                said = content
            else:
                said = Traced.instead(words, *span, fixed=True)
            cursor.events += [Seam(), said, Seam()] if name == "say-as" else [said]
        self._open.pop()

    def _words(self, element: _Element, text: str) -> str | None:
        """What is said for a `sub` or a `say-as`; None if that is its own text."""
        if element.name == "sub":
            return element.attributes["alias"]
        kind, order = element.attributes["interpret-as"].lower(), element.attributes.get("format")
        languages = (each.attributes.get("xml:lang") for each in reversed(self._open))
        language = next(filter(None, languages), self._language)
        words = say_as(text, kind, order, language)
        if words is not None or (kind in _NUMBERS and text.strip().isdecimal()):
            return words  # a whole number is one in any language
        if kind not in _ONE_BY_ONE or not all(char.isalnum() or char.isspace() for char in text):
            reason = f"in {language[:20]}" if language else "without a language or an xml:lang"
            problem = f"{text[:40]!r} cannot be read as {kind[:20]!r} {reason}. Write it out."
            _refuse(element.start, problem)
        return " ".join("".join(text.split()))


def _pronounced(element: _Element, content: Traced, span: tuple[int, int]) -> Traced:
    """A `phoneme`, as the form that any text may have."""
    if (alphabet := element.attributes.get("alphabet", "ipa")).lower() != "ipa":
        _refuse(element.start, f"the alphabet {alphabet[:40]!r} is not supported. Write it in ipa.")
    start, end = span
    rest = f"](/ {element.attributes['ph'].strip().strip('/[]')} /)"
    form = Traced.join([Traced.instead("[", start, start), content, Traced.instead(rest, end, end)])
    if [given[:2] for given in given_in(form.text)] != [(0, len(form.text))]:
        sizes = f"1 to {MAX_PHONEMES} signs, for up to {MAX_WORD} characters"
        _refuse(element.start, f"a <phoneme> has {sizes}, and no square bracket or slash.")
    return form if content.text else Traced.instead(form.text, start, end)


def _attributes(name: str, tag: regex.Match[str], start: int) -> dict[str, str]:
    attributes, (rest, count) = tag_attributes(tag[0]), ATTRIBUTE.subn("", tag["attributes"])
    if count != len(attributes) or rest.strip("/ \t\r\n"):
        _refuse(start, f'write <{name}> with each attribute once, as name="value".')
    for attribute in attributes:
        if attribute not in _ATTRIBUTES[name] and not attribute.startswith("xmlns:"):
            known = " or ".join(sorted(_ATTRIBUTES[name]))
            _refuse(start, f"<{name}> does not take {attribute[:40]}, but {known}.")
    if name in _REWORDED and _REWORDED[name] not in attributes:
        _refuse(start, f"<{name}> needs {_REWORDED[name]}.")
    return {
        attribute: _ENTITY.sub(lambda entity: unescape(entity[0]), value)
        for attribute, value in attributes.items()
    }


def _seconds(attributes: dict[str, str], start: int) -> float:
    if (strength := attributes.get("strength", "medium").lower()) not in _STRENGTHS:
        _refuse(start, f"a strength is one of {', '.join(_STRENGTHS)}.")
    try:
        return parse_duration(attributes["time"]) if "time" in attributes else _STRENGTHS[strength]
    except InvalidInputError as error:
        _refuse(start, str(error))


def _edge(cursor: Cursor, name: str, position: int) -> None:
    if name in ("p", "s"):
        cursor.events.append(Break(position, position, PARAGRAPH_PAUSE if name == "p" else 0))


def _refuse(position: int, problem: str) -> NoReturn:
    raise InvalidInputError(f"Speech tags, at character {position}: {problem} {_AS_TEXT}") from None
