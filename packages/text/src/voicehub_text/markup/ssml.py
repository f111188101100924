"""A subset of SSML. expat checks that it is well formed, one tag at a time."""

from contextlib import suppress
from typing import NoReturn
from xml.parsers import expat

import regex

from voicehub import InvalidInputError
from voicehub_text.markup.cursor import Cursor, Undecided
from voicehub_text.rules import break_seconds
from voicehub_text.traced import Break, Event, Traced

MAX_DEPTH = 20
#: The most characters of one tag, comment or CDATA section, and of a `sub` or `say-as`.
MAX_TAG = 1000
PARAGRAPH_PAUSE = 0.6

_ATTRIBUTES = {
    "speak": {"version", "xml:lang", "xml:base", "xmlns", "xsi:schemaLocation"},
    "p": {"xml:lang"},
    "s": {"xml:lang"},
    "break": {"time", "strength"},
    "sub": {"alias"},
    "say-as": {"interpret-as", "format", "detail"},
}
_REQUIRED = {"sub": "alias", "say-as": "interpret-as"}
_NUMBERS = {"cardinal", "number"}
_ONE_BY_ONE = {"characters", "digits", "spell-out", "telephone", "verbatim"}
_MARKUP_START = regex.compile(r"[<&]")
_JOINED = regex.compile(r"[\p{Latin}\d]{2}")  # a say-as of 12, and then "km"
_DECLARATION = regex.compile(r"<![A-Za-z]")
_MARKUP = regex.compile(
    rf"""(?sx) &\#?\w{{1,32}}+;
    | <!--.{{0,{MAX_TAG}}}?--> | <\?.{{0,{MAX_TAG}}}?\?> | <!\[CDATA\[(.{{0,{MAX_TAG}}}?)\]\]>
    | <(?![!?])(?:[^<>"']|"[^<"]{{0,{MAX_TAG}}}+"|'[^<']{{0,{MAX_TAG}}}+'){{1,{MAX_TAG}}}+>"""
)


class SsmlReader:
    """`language` is the one that `say-as` is read in, unless the text has an `xml:lang`."""

    def __init__(self, language: str | None) -> None:
        self._cursor = Cursor([])
        #: The open elements, each with its attributes and where it starts.
        self._open: list[tuple[str, dict[str, str], int]] = []
        self._language = language
        #: What has been read of an open `sub` or `say-as`.
        self._content: list[Traced] | None = None
        self._tag = ""
        #: The last character that was said, and whether a `say-as` gave it.
        self._last, self._last_is_form = "", False
        self._xml = expat.ParserCreate()
        if hasattr(self._xml, "SetReparseDeferralEnabled"):  # or expat sits on a whole tag
            self._xml.SetReparseDeferralEnabled(False)
        self._xml.Parse("<ssml>")  # so that <speak> may be left out
        self._xml.StartElementHandler, self._xml.EndElementHandler = self._start, self._end
        self._xml.CharacterDataHandler = self._entity

    def feed(self, text: str) -> list[Event]:
        """What can be said of the text so far."""
        return self._read(text, ended=False)

    def flush(self) -> list[Event]:
        """Only half a tag, or an open `sub` or `say-as`, is ever held, and that cannot be said."""
        return []

    def finish(self) -> list[Event]:
        """The rest."""
        events = self._read("", ended=True)
        if self._open:
            self._refuse(f"<{self._open[-1][0]}> is not closed.")
        return events

    def _read(self, text: str, *, ended: bool) -> list[Event]:
        cursor = self._cursor
        cursor.extend(text, ended=ended)
        with suppress(Undecided):
            while cursor.left:
                if plain := cursor.distance(_MARKUP_START):
                    self._say(Traced.copy(cursor.text[cursor.index :][:plain], cursor.position))
                    cursor.drop(plain)
                else:
                    self._markup()
        events, cursor.events = cursor.events, []
        return events

    def _markup(self) -> None:
        cursor = self._cursor
        if cursor.peek(_DECLARATION):
            self._refuse("a DOCTYPE, and so an entity of your own, is refused.")
        if not (found := cursor.peek(_MARKUP)) or len(found[0]) > MAX_TAG:
            self._refuse(f"write & as &amp; and < as &lt;. A tag is up to {MAX_TAG} characters.")
        self._tag = found[0]
        if found[1]:
            self._say(Traced.copy(found[1], cursor.position + len("<![CDATA[")))
        elif not self._tag.startswith(("<!", "<?")):
            try:
                self._xml.Parse(self._tag)
            except expat.ExpatError as error:
                self._refuse(f"{expat.ErrorString(error.code)}: {self._tag[:40]!r}.")
        cursor.drop(len(self._tag))

    def _refuse(self, problem: str) -> NoReturn:
        raise InvalidInputError(f"SSML, at character {self._cursor.position}: {problem}") from None

    def _say(self, text: Traced, *, is_form: bool = False) -> None:
        if self._content is None:
            if (is_form or self._last_is_form) and _JOINED.match(self._last + text.text[:1]):
                self._cursor.events.append(Traced.instead(" ", text.starts[0], text.starts[0]))
            self._last, self._last_is_form = text.text[-1:], is_form
            self._cursor.events.append(text)
        elif text.ends[-1] - self._open[-1][2] > MAX_TAG:
            raise InvalidInputError(f"SSML: a <{self._open[-1][0]}> is up to {MAX_TAG} characters.")
        else:
            self._content.append(text)

    def _entity(self, text: str) -> None:
        start = self._cursor.position
        self._say(Traced.instead(text, start, start + len(self._tag)))

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if name not in _ATTRIBUTES:
            self._refuse(f"<{name[:40]}> is not supported. These are: {', '.join(_ATTRIBUTES)}.")
        for attribute in attributes:
            if attribute not in _ATTRIBUTES[name] and not attribute.startswith("xmlns:"):
                self._refuse(f"<{name}> does not take {attribute[:40]}.")
        if name in _REQUIRED and _REQUIRED[name] not in attributes:
            self._refuse(f"<{name}> needs {_REQUIRED[name]}.")
        if self._content is not None:
            self._refuse(f"<{self._open[-1][0]}> holds only text.")
        if len(self._open) == MAX_DEPTH:
            self._refuse(f"it is nested more than {MAX_DEPTH} deep.")
        start = self._cursor.position
        self._open.append((name, attributes, start))
        if name in _REQUIRED:
            self._content = []
        elif name == "break":
            try:
                seconds = break_seconds(self._tag)
            except InvalidInputError as error:
                self._refuse(str(error))
            self._cursor.events.append(Break(start, start + len(self._tag), seconds, explicit=True))
        else:
            self._edge(name, start)

    def _end(self, name: str) -> None:
        if not self._open:
            self._refuse(f"no <{name}> is open.")
        languages = [self._language, *(given.get("xml:lang") for _, given, _ in self._open)]
        _, attributes, start = self._open.pop()
        end = self._cursor.position + len(self._tag)
        if self._content is None:
            self._edge(name, end)
            return
        content, self._content = Traced.join(self._content), None
        words = attributes.get("alias")
        if words is None:
            words = self._say_as(
                content.text, attributes, next(filter(None, languages[::-1]), None)
            )
        if content.text:
            start, end = content.starts[0], content.ends[-1]
        said = content if words is None else Traced.instead(words, start, end, fixed=True)
        self._say(said, is_form=name == "say-as")

    def _edge(self, name: str, position: int) -> None:
        if name in ("p", "s"):
            self._cursor.events.append(Break(position, position, PARAGRAPH_PAUSE * (name == "p")))

    def _say_as(self, text: str, attributes: dict[str, str], language: str | None) -> str | None:
        from voicehub_text.forms import say_as

        kind = attributes["interpret-as"]
        words = say_as(text.strip(), kind, attributes.get("format"), language) if language else None
        if words is not None or (kind in _NUMBERS and text.strip().isdecimal()):
            return words  # a whole number is one in any language
        if kind not in _ONE_BY_ONE or not all(char.isalnum() or char.isspace() for char in text):
            reason = f"in {language[:20]}" if language else "without a language or an xml:lang"
            self._refuse(f"{text[:40]!r} cannot be read as {kind[:20]!r} {reason}. Write it out.")
        return " ".join("".join(text.split()))
