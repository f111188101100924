"""MathML's structure in words. Spoken brackets show how far "over", a root or a power reaches."""

import re
import unicodedata
from collections.abc import Iterable
from enum import Enum, auto
from typing import NamedTuple
from xml.etree.ElementTree import Element

from voicehub_text.forms.names import OPERATORS, RELATIONS, SIGNS
from voicehub_text.maths import words
from voicehub_text.maths.tokens import TOKENS, name_of, row_of, text_of, token
from voicehub_text.maths.words import FormulaError

#: How deep a formula may be nested.
MAX_DEPTH = 40
MAX_ELEMENTS = 5000

# An alttext that says nothing, or that is the formula's source in TeX.
_NO_READING = re.compile(
    r"(?is)alt(?:ernat(?:iv)?e)? ?text.*|no alt.*|math(?:ml)?|equation|formula|image|.*[\\^_{=].*"
)
_HAS_A_WORD = re.compile(r"[^\W\d]{2}")
# After a number, spoken forms would take these for units.
_LIKE_UNITS = set("LVWghlms")
_SCRIPTS = {"msub": "_", "munder": "_", "msup": "^", "mover": "^"}
_SCRIPTS |= {"msubsup": "_^", "munderover": "_^"}
_OPENERS, _CLOSERS, _BARS = set("([{⟨⌊⌈"), set(")]}⟩⌋⌉"), set("|‖")
_NUMBERS = re.findall(r"\w+", "zero one two three four five six seven eight nine")
_PARTS = re.findall(r"\w+", "half third quarter fifth sixth seventh eighth ninth")


class _Kind(Enum):
    #: A number, a letter, or whatever is in brackets.
    ATOM = auto()
    #: Factors, or a power, after which nothing could be taken for more of it.
    TERM = auto()
    #: Such as "the square root of 2", which the next factor would seem to belong to.
    OPEN = auto()
    SUM = auto()
    OPERATOR = auto()
    FUNCTION = auto()
    TEXT = auto()


class _Part(NamedTuple):
    said: str
    kind: _Kind = _Kind.ATOM
    #: As it is written, if it is a token, a function, or a fraction of two numbers.
    sign: str = ""
    #: For one in round brackets, the words without them, if those can stand after "f of".
    bare: str = ""


def read_mathml(math: Element, language: str | None) -> str:
    """The words for a `math` element: its `alttext` if that is prose, and else its reading.

    Raises:
        FormulaError: It is too large, or holds something that has no words in this language.
    """
    alttext = math.get("alttext", "").strip()
    if _HAS_A_WORD.search(alttext) and not _NO_READING.fullmatch(alttext):
        return alttext
    level, count = [math], 0
    for _ in range(MAX_DEPTH):
        level = [child for element in level for child in element]
        count += len(level)
    if level or count > MAX_ELEMENTS:
        raise FormulaError(f"has over {MAX_ELEMENTS} elements or {MAX_DEPTH} levels")
    said = _Reader(language).row([math]).said
    if alttext and not said:
        return read_mathml(token("mi", alttext), language)
    said = re.sub(r" (?=[,;]|\.(?!\d))", "", " ".join(said.split()))
    return re.sub(r",+(?=[,;])|^, ", "", said)


def _needs_times(last: _Part, part: _Part) -> bool:
    """Without it, two factors would be heard as one number, or 2m as a length."""
    if part.said[:1].isdecimal():
        return True
    if last.sign[-1:].isdecimal():
        return part.sign == "()" or part.sign in _LIKE_UNITS
    return last.sign == part.sign == "()"


class _Reader:
    def __init__(self, language: str | None) -> None:
        self._say = words.Words(language)

    def row(self, elements: Iterable[Element]) -> _Part:
        """Brackets are only tokens in a row, and a power of (a + b) is written on the last."""
        levels: list[list[_Part]] = [[]]  # each but the first starts with its opener
        for element in row_of(elements):
            base = element[0] if name_of(element) in _SCRIPTS and len(element) else element
            sign, level = text_of(base), levels[-1]
            ends_bars = len(levels) > 1 and sign in _BARS and level[0].sign == sign
            if (ends_bars and level[1:] and level[-1].kind != _Kind.OPERATOR) or sign in _CLOSERS:
                part = self._closed(levels, sign)
                levels[-1].append(part if base is element else self._scripted(element, part))
            elif base is element and sign in _OPENERS | _BARS and len(levels) < MAX_DEPTH:
                levels.append([_Part("", _Kind.OPERATOR, sign)])
            else:
                level.append(self._element(element))
        while len(levels) > 1:
            self._unclosed(levels)
        return self._joined(levels[0])

    def _unclosed(self, levels: list[list[_Part]]) -> None:
        opener, *inside = levels.pop()
        around = levels[-1][0].sign if len(levels) > 1 and opener.sign == "|" else ""
        said = {"(": "given", "{": "such that"}.get(around, SIGNS[opener.sign])
        levels[-1] += [_Part(self._say(said), _Kind.OPERATOR), *inside]

    def _closed(self, levels: list[list[_Part]], closer: str) -> _Part:
        while len(levels) > 1 and closer not in _BARS and levels[-1][0].sign in _BARS:
            self._unclosed(levels)
        if len(levels) == 1:
            return self._token(closer)
        opener, *parts = levels.pop()
        inside, pair = self._joined(parts), opener.sign + closer
        if pair in words.ENCLOSURES:
            name = "the determinant" if inside.sign == "mtable" else words.ENCLOSURES[pair]
            return _Part(f"{self._say(name)} {self._say('of')} {self._term(inside)}", _Kind.OPEN)
        start, end = (self._say(SIGNS[sign]) for sign in pair)
        is_simple = pair == "()" and inside.kind in (_Kind.ATOM, _Kind.TERM)
        bare = inside.said if is_simple else ""
        return _Part(f"{start} {inside.said} {end}", sign=pair, bare=bare)

    def _joined(self, parts: list[_Part]) -> _Part:
        if len(parts) == 1:
            return parts[0]
        said, last, factors = [], _Part("", _Kind.TEXT), (_Kind.ATOM, _Kind.TERM, _Kind.OPEN)
        for part in parts:
            is_factor = part.kind in (*factors, _Kind.FUNCTION)
            is_applied = last.sign in tuple("fghFGP") and part.sign == "()"
            if is_applied or (last.kind == _Kind.FUNCTION and is_factor):
                said.append(self._say("of"))
                part = _Part(part.bare, _Kind.OPEN) if part.bare else part
            elif last.sign.isdecimal() and re.fullmatch(r"\d+/\d+", part.sign):
                said.append(self._say("and"))
            elif re.fullmatch(r"\d+\.\d*", last.sign) and re.fullmatch(r"\d+¯", part.sign):
                digits = part.sign[:-1]
                part = _Part(self._say("{} with {} repeating", said.pop() + digits, digits))
            elif last.kind == _Kind.OPEN and is_factor:
                said.append("," if part.sign == "d" else f", {self._say('times')}")
            elif last.kind in factors and is_factor and _needs_times(last, part):
                said.append(self._say("times"))
            said.append(part.said)
            last = part
        unsigned = parts[1:] if parts and parts[0].kind == _Kind.OPERATOR else parts
        is_term = all(part.kind in (_Kind.ATOM, _Kind.TERM, _Kind.TEXT) for part in unsigned)
        return _Part(" ".join(said), _Kind.TERM if is_term else _Kind.SUM)

    def _term(self, part: _Part) -> str:
        """In brackets, if its end could not be heard."""
        return self._bracketed(part) if part.kind in (_Kind.SUM, _Kind.OPEN) else part.said

    def _bracketed(self, part: _Part) -> str:
        return f"{self._say('open bracket')} {part.said} {self._say('close bracket')}"

    def _token(self, text: str) -> _Part:
        if text in words.FUNCTIONS:
            is_kept = text.isalpha() and not self._say.are_english
            said = text if is_kept else self._say(words.FUNCTIONS[text])
            return _Part(said, _Kind.FUNCTION, text)
        if text in OPERATORS:
            return _Part(self._say(OPERATORS[text]), _Kind.OPERATOR, text)
        if text in (",", ";", "."):
            return _Part(text, _Kind.OPERATOR, text)
        said = "".join(map(self._character, text)).strip()
        follows = text in tuple("!%°²³′")  # it is no factor of its own
        return _Part(said, _Kind.TEXT if follows else _Kind.ATOM, text)

    def _character(self, char: str) -> str:
        if name := OPERATORS.get(char) or SIGNS.get(char):
            return f" {self._say(name)} "
        if char.isalnum() or char in ".,;" or unicodedata.category(char) in ("Sc", "Zs", "Mn"):
            return self._say.letter(char)
        raise FormulaError(f"has {char!r}")

    def _element(self, element: Element) -> _Part:
        name, text = name_of(element), text_of(element)
        if name in ("mtext", "ms") and any(map(str.isalnum, text)):
            return _Part(text, _Kind.TEXT)
        if name in TOKENS:
            is_unit = element.get("mathvariant") == "normal" and text in _LIKE_UNITS
            return _Part(text) if is_unit else self._token(text)
        if name in _SCRIPTS and len(element):
            return self._scripted(element, self.row(element[:1]))
        if name == "msqrt":
            inside = self._term(self.row(element))
            return _Part(f"{self._say('the square root of')} {inside}", _Kind.OPEN)
        if name == "mroot" and len(element) == 2:
            inside, degree = (self._term(self.row([child])) for child in element)
            root = {"2": "the square root", "3": "the cube root", "n": "the nth root"}
            said = self._say(root.get(degree, "the root of degree {}"), degree)
            return _Part(f"{said} of {inside}", _Kind.OPEN)
        if name == "mfrac" and len(element) == 2:
            return self._fraction(element)
        if name == "mtable":
            return _Part(" ; ".join(map(self._table_row, element)), _Kind.SUM, name)
        if name == "menclose" and "strike" in element.get("notation", ""):
            return _Part(self._say("{} crossed out", self._term(self.row(element))), _Kind.TERM)
        raise FormulaError(f"has such a <{name[:30]}>")

    def _table_row(self, cells: Element) -> str:
        """Columns that only line up the steps of a calculation are not heard."""
        said = ""
        for cell in filter(None, (row_of([cell]) for cell in cells)):
            is_parted = said and text_of(cell[0]) not in RELATIONS
            said += f"{',' if is_parted else ''} {self.row(cell).said}"
        return said

    def _fraction(self, element: Element) -> _Part:
        above, below = (self.row([child]) for child in element)
        if re.fullmatch(r"0+(?:\.0*)?[a-z]*", element.get("linethickness", "")):
            return _Part(self._say("{} choose {}", *map(self._term, (above, below))), _Kind.OPEN)
        sign = f"{above.sign}/{below.sign}"
        if self._say.are_english and re.fullmatch("[1-9]/[2-9]", sign):
            part = _PARTS[int(below.sign) - 2]
            part = part if above.sign == "1" else "halves" if part == "half" else f"{part}s"
            return _Part(f"{_NUMBERS[int(above.sign)]} {part}", _Kind.TERM, sign)
        said = f"{self._term(above)} {self._say('over')} {self._term(below)}"
        return _Part(said, _Kind.OPEN, sign)

    def _scripted(self, element: Element, base: _Part) -> _Part:
        """With what is written under and over it, or lowered and raised after it."""
        name = name_of(element)
        if len(element) != len(_SCRIPTS[name]) + 1:
            raise FormulaError(f"has such a <{name}>")
        scripts = {
            key: row_of([part]) for key, part in zip(_SCRIPTS[name], element[1:], strict=True)
        }
        low, high = scripts.get("_", []), scripts.get("^", [])
        if base.kind == _Kind.FUNCTION and low:
            return base._replace(said=self._with_limits(base, low, high))
        if low and high and (base.sign == "[]" or base.said.endswith("vertical bar")):
            inside, limits = base.said.removesuffix("vertical bar"), map(self.row, (low, high))
            said = self._say("{}, from {} to {}", inside, *(limit.said for limit in limits))
            return _Part(said, _Kind.OPEN)
        if "⏟" in map(text_of, low) or "⏞" in map(text_of, high):  # a brace, which a label follows
            return base
        if name in ("munder", "mover", "munderover") or base.kind == _Kind.OPERATOR:
            labels = [
                self._accent(row) or f", {self.row(row).said} ," for row in (low, high) if row
            ]
            sign = f"{base.sign}¯" if labels == ["bar"] else ""
            return base._replace(said=" ".join([self._term(base), *labels]), sign=sign, bare="")
        is_whole = base.kind in (_Kind.ATOM, _Kind.FUNCTION, _Kind.TEXT) or not base.said
        said, kind = base.said if is_whole else self._bracketed(base), _Kind.TERM
        if low:
            index = self.row(low)
            said = f"{said} {self._say('sub')} {self._term(index)}"
            kind = kind if index.kind == _Kind.ATOM else _Kind.OPEN
        if accent := self._accent(high):
            is_named = base.sign in tuple("fghFG")
            return _Part(f"{said} {accent}", kind, base.sign if is_named else "")
        if high:
            power = self._term(self.row(high))
            if not said:
                said = self._say("superscript {}", power)
            elif power in ("2", "3"):
                said += " " + self._say("squared" if power == "2" else "cubed")
            else:
                said, kind = self._say("{} to the power of {}", said, power), _Kind.OPEN
        kind = _Kind.FUNCTION if base.kind == _Kind.FUNCTION else kind
        return _Part(said, kind, "()" if base.sign == "()" else "")

    def _accent(self, row: list[Element]) -> str:
        name = words.ACCENTS.get("".join(text_of(element) or "x" for element in row))
        return self._say(name) if name else ""

    def _with_limits(self, base: _Part, low: list[Element], high: list[Element]) -> str:
        start, end = self.row(low).said, self.row(high).said
        if base.sign == "log":
            said = self._say("log base {}", start)
            return self._say("{} to the power of {}", said, end) if end else said
        if end:
            return self._say("{} from {} to {}", base.said, start, end)
        if base.sign == "lim":
            return self._say("the limit as {}", start.replace("goes to", "approaches"))
        return self._say("{} over {}", base.said, start)
