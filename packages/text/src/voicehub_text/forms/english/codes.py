"""Numbers that name something and count nothing: telephones, versions, houses, orders."""

import re

from voicehub_text.forms.english import words
from voicehub_text.forms.english.abbreviations import STREET
from voicehub_text.forms.english.units import UNIT
from voicehub_text.forms.english.words import COUNTED, END, START
from voicehub_text.forms.rules import LITERAL, Match, Reading, Style, after, before, rule

_CALL = r"(?i:\b(call|dial|text|phone|telephone|tel|fax|mobile)\b)[^\d.!?]{0,16}\.? ?"
_LABELLED = (
    r"(?i:\b(room|suite|route|highway|port|flight \w\w|boeing|[rg]tx"
    r"|(error|status|http)( code| number)?:?)) #?"
)
_ADDRESS = rf"(?:[NSEW]\.? )?(?:(?:[A-Z][a-z]+|\d+[a-z]{{2}}) ){{1,2}}{STREET}"
_NAMED = (
    r"(?i:\b(code|pin|zip|otp|id|order|account|invoice|ticket|serial|tracking|confirmation"
    r"|ending (in|with)|ext\.?|extension|flight|isbn)( (number|no\.))?( is)?):? #?"
)
_BY_CHAPTER = r"figure|fig\.?|table|exhibit|listing|equation|eq\.|example|exercise|illustration"
NUMBERED = (
    r"section|chapter|rule|form|model|part|item|room|suite|unit|apt\.?|gate|case|ticket|problem"
    r"|question|article|lot|code|id|flight|route|no\.|number|version|build|policy|chart|diagram"
)


def in_groups(written: str) -> str:
    """Digit by digit, with a pause between the groups."""
    groups = [words.digits(group) for group in re.findall(r"\d+", written)]
    return ("plus " if written.startswith("+") else "") + ", ".join(groups)


_INTERNATIONAL = (
    r"(?<![\w+])\+(?:\d{10,15}"
    r"|\d{1,3}(?:[ .-]?\(\d{1,4}\)[ -]?\d{1,4}|[ .-]\d{1,5})(?:[ .-]\d{2,8}){1,4})"
)
_AMERICAN = (
    r"(?<!\d-)(?:1[ .-]?)?(?:\(\d{3}\)[ -]?\d{3}[ .-]|\d{3}(?:([ .-])\d{3}\1|/\d{3}-))\d{4}(?!-\d)"
)
_BRITISH = r"(?<!\d )0[1-9]\d{1,3} \d{3,6}(?: \d{3,4})?"


@rule(rf"(?:{_INTERNATIONAL}|{START}(?:{_AMERICAN}|{_BRITISH})){END}")
def telephone(found: Match, style: Style) -> Reading:
    """`(555) 123-4567`, `+44 20 7946 0958`."""
    return in_groups(found[0]) if len(re.findall(r"\d", found[0])) >= 8 else None


@rule(rf"{START}(?<!\d-)(?:\d{{3}}-\d{{4}}|911|999|112|988){END}(?!-\d)")
def local_telephone(found: Match, style: Style) -> Reading:
    """`555-0142`, and emergency numbers. Round ends, as in `500-1000`, make a range."""
    if "-" not in found[0]:
        return words.digits(found[0]) if before(found, r"(?i:\b(call|dial)\w*) ") else None
    first, last = found[0].split("-")
    if first == "555" or last[0] == "0" or before(found, _CALL):
        return in_groups(found[0])
    is_amount = after(found, rf" {UNIT}") or (last.endswith("0") and after(found, COUNTED))
    if is_amount or (first.endswith("0") and last.endswith("0")):
        return None
    return in_groups(found[0]) if int(last) > 2100 else LITERAL  # it may be years


@rule(rf"(?<![\w.])[vV](?P<number>\d{{1,4}}(?:\.\d{{1,4}}){{0,3}}){END}")
def version(found: Match, style: Style) -> Reading:
    """`v2.10`. A capital with no point, as in `V8`, is a name."""
    if found[0][0] == "V" and "." not in found[0]:
        return None
    said = _points(found["number"], style)
    return said if before(found, "(?i:version) ") else f"version {said}"


@rule(
    rf"{START}\d{{1,4}}(?:\.\d{{1,5}}){{1,5}}(?P<port>:\d{{2,5}})?(?P<any>\.x\b)?(?![\w%]|[.,]\d)"
)
def dotted(found: Match, style: Style) -> Reading:
    """`3.11.2`, `192.168.0.1:80`; and `3.11` where it is a version or a section."""
    number = found[0].partition(":")[0].removesuffix(".x")
    parts = number.split(".")
    if len(parts) == 4 and all(len(part) <= 3 for part in parts):
        port = f" port {words.digits(found['port'])}" if found["port"] else ""
        return " dot ".join(map(words.digits, parts)) + port + (" dot x" if found["any"] else "")
    if found["port"] or all(len(part) == 3 for part in parts[1:]):  # 1.000.000 is a million
        return None
    cue = r"(?i:\b(version|release|section|figure|table|python|ubuntu|ios|macos|node)) "
    if len(parts) == 2 and not found["any"] and not before(found, cue):
        return None
    return _points(number, style) + (" point x" if found["any"] else "")


@rule(rf"{START}(?<!\d-)\d++(?:-\d++){{2,9}}{END}|{START}\d{{5}}-\d{{4}}{END}")
def hyphenated(found: Match, style: Style) -> Reading:
    """`978-0-306-40615-7`, `95051-1234`."""
    parts = found[0].split("-")
    if max(map(len, parts)) <= 2:
        return ", ".join(words.cardinal(part, style) for part in parts)
    return in_groups(found[0])


@rule(rf"{START}(?<!\d-)(?P<first>\d{{1,3}})[-–](?P<second>\d{{1,3}}){END}(?![-%])")
def numbered(found: Match, style: Style) -> Reading:
    """`Figure 7-26` is one figure. `Section 7-26` may be one or several, so its dash is said."""
    first, second = (words.cardinal(number, style) for number in found.groups())
    if before(found, rf"(?i:\b(?:{_BY_CHAPTER})) ?"):
        return f"{first}, {second}"
    is_doubtful = "-" in found[0] and before(found, rf"(?i:\b(?:{NUMBERED})):? ?#?")
    return f"{first} dash {second}" if is_doubtful and not after(found, COUNTED) else None


@rule(rf"{START}[1-9]\d{{2,3}}{END}")
def label(found: Match, style: Style) -> Reading:
    """`221 Baker Street` and `room 404` are read in pairs: "two twenty-one", "four oh four"."""
    if not (before(found, _LABELLED) or after(found, rf" {_ADDRESS}|\(k\)| (?i:error|status)\b")):
        return None
    if len(found[0]) == 4 or found[0].endswith("00"):
        return words.year(found[0], style)
    return f"{words.digits(found[0][0])} {words.year(found[0][1:], style)}"


@rule(rf"{START}\d{{3}}{END}")
def extension(found: Match, style: Style) -> Reading:
    """`ext. 204` is dialled digit by digit, as a longer one is."""
    is_dialled = before(found, r"(?i:\b(ext\.?|extension)( number)?:?) ?")
    return words.digits(found[0]) if is_dialled and not after(found, COUNTED) else None


@rule(rf"{START}\d{{4,}}+{END}")
def identifier(found: Match, style: Style) -> Reading:
    """A number that is called a code, follows a state, or is one group of a card's."""
    if found[0].endswith("0") and found[0][0] != "0" and after(found, COUNTED):
        return None  # "Order 5000 units"
    cue = rf"{_NAMED}|#|\b[A-Z]{{2,}}-"
    is_zip = len(found[0]) == 5 and before(found, r", [A-Z]{2},? ")
    around = found.string[max(0, found.start() - 15) : found.end() + 15]
    is_card = re.search(r"\d{4}( \d{4}){3}", around)
    return words.digits(found[0]) if is_zip or is_card or before(found, cue) else None


def _points(number: str, style: Style) -> str:
    return " point ".join(words.cardinal(part, style) for part in number.split("."))
