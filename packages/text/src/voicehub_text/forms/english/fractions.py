"""Fractions, and other pairs of numbers around a slash."""

import re
import unicodedata
from math import gcd

from voicehub_text.forms.english import words
from voicehub_text.forms.english.dates import DAY_CUE
from voicehub_text.forms.english.words import END, MINUS, START
from voicehub_text.forms.names import table
from voicehub_text.forms.rules import LITERAL, Match, Reading, Style, after, before, rule

_SIGN = "[¼-¾⅐-⅞]"
#: `1/2`, `2 1/2`, `2-1/2`, `½` or `2½`.
FRACTION = (
    rf"(?=[-–−\d¼-¾⅐-⅞])(?:{MINUS}|{START})"
    rf"(?:(?:\d{{1,3}}[ -])?[1-9]\d{{0,2}}[/⁄][1-9]\d{{0,3}}(?!\d)|(?:\d{{1,9}} ?)?{_SIGN})"
)
_IDIOMS = table("24/7=twenty-four seven; 9/11=nine eleven; 50/50=fifty-fifty; 20/20=twenty-twenty")


def say(written: str, style: Style) -> str | None:
    """A match of `FRACTION`; None unless it is proper, with a denominator that is no likely day."""
    spelled = re.sub(_SIGN, lambda sign: " " + unicodedata.normalize("NFKC", sign[0]), written)
    *whole, top, bottom = re.findall(r"\d+", spelled)
    is_reduced = gcd(int(top), int(bottom)) == 1  # `40/60` is a split
    is_usual = int(bottom) <= 10 or (is_reduced and (bottom in ("12", "16") or int(bottom) > 31))
    if int(top) >= int(bottom) or not (is_usual or top == "1" or whole):
        return None
    said = parts(int(top), int(bottom), style)
    if whole:
        said = re.sub("^one (?=half|third|quarter)", "a ", said)
        said = f"{words.cardinal(whole[0], style)} and {said}"
    return f"minus {said}" if written[0] in "-–−" else said


def parts(top: int, bottom: int, style: Style) -> str:
    """`3, 4` as "three quarters"."""
    part = {2: "half", 4: "quarter"}.get(bottom) or words.ordinal(bottom, style)
    part = re.sub(r"^one (?=\w+$)", "", part)
    if top != 1:
        part = "halves" if bottom == 2 else words.plural(part)
    return f"{words.cardinal(str(top), style)} {part}"


@rule(rf"(?P<fraction>{FRACTION})(?i:ths?|rds?)?{END}")
def fraction(found: Match, style: Style) -> Reading:
    """`3/4`, but not where it may be a date, a ratio or a mark out of ten."""
    if re.fullmatch(r"\d+/\d+", found[0]) and not after(found, r" of\b"):
        if after(found, r" (?:split|ratio|time signature)\b"):
            return LITERAL
        is_score = before(found, r"(?i:\b(scored?|rated|rating)):? ") or after(found, " stars")
        is_mark = found[0].endswith(("/10", "/100")) or is_score
        if is_mark or before(found, DAY_CUE) or re.search(r"/(19|20)\d\d$", found[0]):
            return None
    return say(found["fraction"], style)


@rule(rf"{START}(?P<top>\d{{1,3}}(?:\.\d)?)/(?P<bottom>\d{{1,3}}){END}")
def pair(found: Match, style: Style) -> Reading:
    """`24/7`, `8/10`. Any other pair keeps its slash."""
    if found[0] in _IDIOMS:
        return _IDIOMS[found[0]]
    is_mark = found["bottom"] in ("5", "10", "100") and float(found["top"]) <= int(found["bottom"])
    if not is_mark or before(found, DAY_CUE) or found[0][0] == "0":
        return None
    return f"{words.cardinal(found['top'], style)} out of {words.cardinal(found['bottom'], style)}"


@rule(_SIGN)
def sign(found: Match, style: Style) -> Reading:
    """`½` where it touches a word."""
    said = say(found[0], style)
    return f"and {said}" if before(found, r"\d") else said
