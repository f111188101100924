"""Digits, and the marks between them."""

import re
import unicodedata

from voicehub_text.forms.groups import FIGURE, VULGAR, grouped
from voicehub_text.forms.literal import misread
from voicehub_text.forms.literal.vocabulary import CURRENCIES, vocabulary
from voicehub_text.forms.rules import Match, Reading, Style, after, any_of, before, rule

#: Beyond these, espeak loses digits in some languages.
_MOST_DIGITS, _MOST_IN_ENGLISH, _MOST_DECIMALS = 14, 24, 4
_MARKS = {".": "point", ",": "comma", "'": "prime", "’": "prime", "_": "dash"}


@rule(
    r"(?<![\d.,/:-])(?:\d\d?([-/.])\d\d?\1\d{4}|\d{4}([-/.])\d\d?\2\d\d?"
    r"|(?P<time>[0-2]?\d(?::[0-5]\d){1,2}))(?![.,/:-]?\d)"
)
def date_or_time(found: Match, style: Style) -> Reading:
    """`13/04/2025` and `9:30` are their numbers, in the order in which they are written."""
    mark = found[1] or found[2]
    if found["time"] or vocabulary(style).keeps(mark) or vocabulary(style).keeps(f"1{mark}5"):
        return found[0]
    return found[0].replace(mark, ", ")


@rule(r"(?<![\d.,:])[1-9]\d?(?P<zeros>0++)(?P<gap> )(?=(?P<next>[1-9]\d?)(?![\d:]))", "gap")
def neighbours(found: Match, style: Style) -> Reading:
    """`20 5` must not be heard as twenty-five."""
    fits = len(found["next"]) <= len(found["zeros"])
    return {"gap": ","} if fits and style.language not in ("en", "zh", "ja") else None


@rule(r"(?<=\b[A-Z]\d)['’](?=\d\d\b)")
def short_year(found: Match, style: Style) -> Reading:
    """The apostrophe of `Q3'24` only parts two numbers."""
    return ","


@rule(rf"(?<![^\s\0(])({any_of(CURRENCIES)}) ?({FIGURE})(?![.,]?[^\s\0.,;:!?)।])")
def price(found: Match, style: Style) -> Reading:
    """`₹500`. The currency's name follows the figure, unless "million" or the like does."""
    words, amount = vocabulary(style), figure.pattern.match(found.string, found.start(2))
    following = after(found, r"\s(\S+)")
    if words.keeps(found[1]) or not amount or (following and words.may_be_a_scale(following[1])):
        return None
    has_decimals = re.search(r"[.,]\d\d?\Z", found[2])
    count = 1.5 if has_decimals else int(re.sub(r"\D", "", found[2])[-9:])
    return f"{figure.read(amount, style) or amount[0]} {words.currency(found[1], count)}"


@rule(FIGURE)
def figure(found: Match, style: Style) -> Reading:
    """`1,5`, `10 000`, `1.2.3`. Thousands lose their marks, and other marks are named."""
    if found[0].isdigit():
        return _digits(found[0]) if style.language != "en" else None
    words = vocabulary(style)
    may_be_grouped = re.search(r"\D\d{3}", found[0])  # only then is CLDR worth loading
    if may_be_grouped and (parts := grouped(found, words.group_mark)):
        return _thousands(parts, style)
    first, *rest = re.split(r"(\D)", found[0])
    pairs = list(zip(rest[::2], rest[1::2], strict=True))
    is_raised_comma = re.fullmatch(r"\d+['’]\d\d?", found[0]) and not after(found, "[\"”″'’′]")
    if is_raised_comma and style.language in ("es", "ca", "gl"):
        return f"{_digits(first)} {words('comma')} {rest[1]}"
    is_decimal = len(pairs) == 1 or {mark for mark, _ in pairs} == {"."}
    is_short = len(first) <= _most_digits(style)
    if is_decimal and is_short and all(_keeps_decimals(*pair, style) for pair in pairs):
        return found[0]
    said = _digits(first)
    for mark, digits in pairs:
        said += mark if mark.isspace() else f" {words(_MARKS[mark])} "
        said += _digits(digits, 2 if len(pairs) == 1 and not mark.isspace() else _MOST_DIGITS)
    return said


def _thousands(parts: Match, style: Style) -> str:
    words, point, decimals = vocabulary(style), parts["point"], parts["decimals"]
    whole, mark = re.sub(r"\D", "", parts["whole"]), (parts["mark"] or ",").replace(" ", "_")
    is_kept = words.keeps(f"1{mark}500") and len(whole) <= _most_digits(style)
    if is_kept and (not point or _keeps_decimals(point, decimals, style)):
        return parts[0]
    return _digits(whole) + (f" {words(_MARKS[point])} {_digits(decimals, 2)}" if point else "")


def _most_digits(style: Style) -> int:
    usual = _MOST_IN_ENGLISH if style.language == "en" else _MOST_DIGITS
    return misread.MOST_DIGITS.get(style.language, usual)


def _keeps_decimals(mark: str, digits: str, style: Style) -> bool:
    words = vocabulary(style)
    if len(digits) == 3 and words.keeps(f"1{mark}500"):  # espeak would take them for thousands
        return False
    # Its Russian calls any decimals tenths.
    most = 1 if (style.language, mark) == ("ru", ",") else _MOST_DECIMALS
    return words.keeps(f"1{mark}5") and len(digits) <= most


def _digits(digits: str, most: int = _MOST_DIGITS) -> str:
    return " ".join(digits) if len(digits) > most else digits


@rule(rf"[{VULGAR}]")
def fraction(found: Match, style: Style) -> Reading:
    """`2½`."""
    words = vocabulary(style)
    if words.keeps(found[0]):
        return None
    top, bottom = unicodedata.normalize("NFKC", found[0]).split("⁄")
    said = f"{top} {words('divided by')} {bottom}"
    return f"{words('plus')} {said}" if before(found, r"\d\s?") else said


@rule("[Ⅰ-ⅿ①-⒛⓪-⓿❶-➓㉑-㉟㊱-㊿]")
def numeral(found: Match, style: Style) -> Reading:
    """`①`, `Ⅳ`."""
    return f" {unicodedata.numeric(found[0]):.0f} "
