"""Hyphens and dashes, which espeak drops even where they are a minus."""

import unicodedata

from voicehub_text.forms.groups import AMOUNT, CURRENCY, LETTER, OPERAND, VULGAR
from voicehub_text.forms.literal.vocabulary import vocabulary
from voicehub_text.forms.rules import Match, Reading, Style, after, before, rule

#: Before a hyphen, these make it a minus although they end in a letter or a stop.
_BEFORE_A_MINUS = r"(?i:UTC|GMT)|\de|\.\."


@rule(r"\+/[-−]")
def plus_or_minus(found: Match, style: Style) -> Reading:
    """`+/-`."""
    return vocabulary(style)("plus,or,minus")


@rule(rf"[-–](?={AMOUNT})")
def minus(found: Match, style: Style) -> Reading:
    """`-4`, `UTC-5`: a hyphen that joins nothing."""
    previous = found.string[found.start() - 1 : found.start()] or " "
    kind = unicodedata.category(previous)
    ends_a_term = kind[0] in "LMN" or kind in ("Pe", "Pf") or previous in "%°.′″-"
    ends_a_term = ends_a_term or bool(before(found, rf"\d ?{CURRENCY}|\w[\"']"))
    if ends_a_term and not before(found, _BEFORE_A_MINUS):
        return None
    is_plain = found[0] == "-" and before(found, r"[^\W\d] ") and after(found, r"\d")
    return found[0] if is_plain and vocabulary(style).keeps("-1") else vocabulary(style)("minus")


@rule(
    r"(?<![\w-])(?:[A-C]{1,3}|[DEFO0]|Rh ?D?|HIV|[EP]R|HER2|Cl|OH)(?P<sign>[-–])(?![\w–-])", "sign"
)
def grade(found: Match, style: Style) -> Reading:
    """The minus of `O-` or `BBB-`, but not the hyphen of "A- and B-list"."""
    if after(found, r"(?:, \w+-)*,? \w+ \w+-\w"):
        return None
    return {"sign": vocabulary(style)("minus")}


@rule(
    r"(?<=[^\s–—-])(?P<left>\s?)(?P<sign>[-–—])"
    r"(?!(?<=[^\W\d]{2}.)[^\W\d]{2})(?P<right>\s?)(?![–—-])",  # not between words
    "sign",
)
def dash(found: Match, style: Style) -> Reading:
    """Between figures or letters it may be a minus, a range or a code's hyphen, and so is named."""
    words, sign = vocabulary(style), found["sign"]
    is_spaced = bool(found["left"] and found["right"])
    if "\n" in found["left"]:  # an item of a list
        return None
    if sign != "—" and _is_a_difference(found, is_spaced):
        return {"sign": words("minus")}
    if not after(found, rf"-?{AMOUNT}"):
        is_last = before(found, r"\d") and found[0].strip() == "-" and not found["left"]
        return {"sign": words("dash")} if is_last and after(found, r"$|[.;)]") else None
    if not before(
        found, rf"[\d%°{VULGAR}]|\d\s?(?:{CURRENCY}|°[CF]|[\"”″'’′])|\b\d+[A-Za-z]{{1,2}}"
    ):
        # "Oslo - 5 °C" and "it was —5 degrees" may be below zero.
        is_degrees = found["left"] and after(found, r"[\d.,]+\s?(?:[°℃℉]|deg|[Gg]ra[du]|град|stop)")
        return {"sign": words("dash")} if is_degrees else None
    if sign == "—" and style.language == "en":  # there it is only a pause
        return None
    if found[0] == "-" and words.keeps("1-5") and before(found, r"\d") and after(found, r"\d"):
        return None
    low, high = before(found, r"(?<![\d.,])(\d+)\D{0,3}"), after(found, r"\D?(\d+)")
    is_range = sign != "-" and not is_spaced and low and high and int(low[1]) < int(high[1])
    return {"sign": words("to" if is_range else "dash")}


@rule(rf"(?<=[ \xa0(=])[-–](?=[ \t\r]{{0,8}}\n[ \t]{{0,8}}{AMOUNT})")
def wrapped(found: Match, style: Style) -> Reading:
    """A line's end may have parted a minus from its figure."""
    return vocabulary(style)("dash")


def _is_a_difference(found: Match, is_spaced: bool) -> bool:
    if not (before(found, OPERAND) and after(found, r"\(?(?:\d|[a-z](?![\w'’]))")):
        return False
    if after(found, r"[\d\s.,+*/×÷()xyzn-]+="):
        return True
    if before(found, r"\dx") and after(found, r"[\d.]+x"):  # "10x-20x"
        return False
    if before(found, r"\)") and after(found, r"\("):
        return not is_spaced and bool(after(found, r"\([\w.]+ ?[-+*/]"))
    unknown = r"(?<![^\W\d])(?<!['’])[xyzn][²³]?"
    has_unknown = before(found, unknown) or after(found, r"[xyzn](?![\w'’])(?<!y)")
    return bool(has_unknown or (is_spaced and before(found, LETTER) and after(found, "[a-z]")))


@rule(r"(?<=[=(*/×÷^+])\s?(?P<sign>-)(?=[a-z](?![\w'’]))", "sign")
def negative_letter(found: Match, style: Style) -> Reading:
    """`y = -x`."""
    return {"sign": vocabulary(style)("minus")}
