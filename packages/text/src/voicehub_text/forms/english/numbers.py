"""Cardinals, ordinals and ranges."""

import re

from voicehub_text.forms.english import words
from voicehub_text.forms.english.codes import NUMBERED
from voicehub_text.forms.english.dates import MONTHS
from voicehub_text.forms.english.units import UNIT
from voicehub_text.forms.english.words import COUNTED, DECIMAL, END, INTEGER, NUMBER, START
from voicehub_text.forms.rules import LITERAL, Match, Reading, Style, after, before, rule

#: What may follow the first number of a range.
_SUFFIX = r"%|°[CF]?|st?|[nr]d|th|[½¼¾]|/[2348]| ?[aApP]\.?[mM]\.?"
#: What shows a range before its first number, and what shows that the number is a label.
_SPAN = r"(?i:\b(from|pages|ages|aged|pp\.|about|around|roughly|between))"
_LABEL = rf"(?i:\b({NUMBERED}|step|day|week|page|level|round|lesson|episode|{'|'.join(MONTHS)}))"
#: What asks for a calculation, and its first terms.
_SUM = (
    r"(?i:\b(?:solve|calculate|compute|evaluate|simplify|work out|how much is|what(?: i|['’])s))"
    r":? [\d\s.,+*/×÷()-]+"
)


@rule(rf"{NUMBER}{END}")
def number(found: Match, style: Style) -> Reading:
    """`1,200`, `-0.5`. A long run of digits that is neither grouped nor round is no amount."""
    if found[0].isdigit() and len(found[0]) > 6 and not found[0].endswith("000"):
        return words.digits(found[0])
    if found[0].count(",") > 4:  # beyond the trillions
        return LITERAL
    return words.cardinal(found[0], style)


@rule(rf"{START}\d{{1,3}}(?: \d{{3}}){{1,9}}{END}")
def spaced(found: Match, style: Style) -> Reading:
    """`10 500` may be one number or two."""
    is_number = re.fullmatch(INTEGER, found[0]) and not before(found, r"\d ")
    return None if is_number else LITERAL


@rule(rf"{START}(?!0x)(?P<left>{DECIMAL})(?P<sign>[x×])(?P<right>{DECIMAL})?{END}")
def product(found: Match, style: Style) -> Reading:
    """`1920x1080`, `3x faster`. In `2x + 1` the letter stays."""
    is_factor = after(found, r" (?:\w+er|more|less|as|the|a|per|daily|speed\w*|zoom)\b")
    is_size = found["right"] and found["sign"] == "x" and not after(found, " ?=")
    is_times = found["right"] or is_factor or found["sign"] == "×"
    return {
        "left": words.cardinal(found["left"], style),
        "sign": "by" if is_size else "times" if is_times else "x",
        "right": words.cardinal(found["right"] or "0", style),
    }


@rule(rf"{START}(?P<number>{INTEGER})(?P<suffix>(?i:st|nd|rd|th))\b")
def ordinal(found: Match, style: Style) -> Reading:
    """`21st`. A suffix that does not fit, as in `11st` (stone), means something else."""
    figure = re.sub(r"\D", "", found["number"])
    if len(figure) > 15:
        return None
    said = words.ordinal(int(figure), style)
    return said if said.endswith(found["suffix"].lower()) else None


@rule(rf"(?P<number>{NUMBER})[eE](?P<power>[-+−]\d{{1,3}}|\d{{1,2}}){END}")
def scientific(found: Match, style: Style) -> Reading:
    """`6.02e23`."""
    power = words.cardinal(re.sub(r"(?<!\d)0+(?=\d)", "", found["power"]), style)
    return f"{words.cardinal(found['number'], style)} times ten to the power of {power}"


@rule(r"(?<=[\d%°sMmCF½¼¾.tdh]) ?(?P<dash>[-–~]) ?(?=(?:(?<=–)[-−])?[$£€¥]?\d)")
def range_dash(found: Match, style: Style) -> Reading:
    """The dash of `12–15` or `9am-5pm`. Other rules read the two ends."""
    left = before(found, rf"(?<![\w.,-])-?[$£€¥]?(\d[\d,.:/]*?)({_SUFFIX})?")
    right = after(found, r"\D?(\d(?:[\d,.:/]*\d)?)")
    if not left or not right or left[1].endswith("."):
        return None
    if after(found, r"[\d\s.,+*/×÷()-]+=") or before(found, r"= ?[\d\s.,+*/×÷()-]+"):
        return {"dash": "minus"}
    is_sum = before(found, _SUM) or after(found, r"[\d.,]+ (?:is|equals|gives|leaves|makes) -?\d")
    if is_sum and found["dash"] != "~":
        return {"dash": "minus"}
    if len(found[0]) == 2:  # a space on one side only: a minus sign, or a stray dash
        return None
    if after(found, r"\d+-(?![a-z]{3}|\d{4}\b)"):  # part of a code, as in 1-800-FLOWERS
        return None
    is_year = re.fullmatch(r"(1\d|20)\d\d", left[1]) and len(right[1]) in (2, 4)
    if is_year and len(right[1]) == 2 and "00" < right[1] <= min(left[1][2:], "12"):
        is_year = left[1][2:] >= "90"  # `2024-01` is a month
    is_sure = found[0] == "–" or left[2] or ":" in left[1] or is_year
    # `3 - 5` may be a difference, and `9-5` a score or a code.
    is_likely = len(found[0]) == 1 or _is_a_spaced_range(found, left[1], right[1])
    has_unit = after(found, r"[\d:]+ ?[aApP]\.?[mM]\b")
    is_score = before(found, r"(?i:\b(won|lost|score[d:]?|led|voted?|beat \w+)( \w+)?) \d+")
    if is_sure or has_unit or is_score or (is_likely and _rises(left[1], right[1])):
        return {"dash": "to"}
    return None


@rule(r"(?<=\d)-(?=\d)")
def other_dash(found: Match, style: Style) -> Reading:
    """A hyphen that no rule explains. Left in place, it would make "twenty-one" of `20-1`."""
    return "dash"


def _is_a_spaced_range(found: Match, low: str, high: str) -> bool:
    """`28 - 30` has near ends, and `2 - 9 days` counts. "Step 2 - 5 tips" has a pause."""
    if before(found, rf"{_LABEL} \S+"):
        return False
    is_near = len(low) == len(high) > 1 and not before(found, r"[-+*/×÷(] ?[\d.,]+")
    is_near = is_near and not after(found, r"[\d.,]+ ?[-+*/×÷]")
    counts = after(found, rf"[\d.,]+(?:{COUNTED}| ?[%°]| {UNIT})")
    return bool(is_near or counts or before(found, rf"{_SPAN} \S+"))


def _rises(low: str, high: str) -> bool:
    if not re.fullmatch(r"(?:[\d,]+(?:\.\d+)? ){2}", f"{low} {high} ") or re.match(r"0\d", high):
        return False
    return float(low.replace(",", "")) < float(high.replace(",", ""))
