"""Dates, years and decades."""

import re

from voicehub_text.forms.english import words
from voicehub_text.forms.english.words import COUNTED, DOT, END, START
from voicehub_text.forms.rules import Match, Reading, Style, after, any_of, before, rule

MONTHS = [
    *("January", "February", "March", "April", "May", "June", "July"),
    *("August", "September", "October", "November", "December"),
]
_LAST_DAYS = [31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
_NAMES = {name.lower(): month for month in MONTHS for name in (month, month[:3])}
_NAMES["sept"] = "September"
_MONTH = rf"(?ai:{any_of(_NAMES)})\b"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?i:st|nd|rd|th)?"
#: Between two days. In "May 5 - 10 died" it is a pause.
_SPACED_DASH = r" [-–] (?=\d\d?(?:[.,;)]|\Z| \d{4}))"
DAY_CUE = r"(?i:\b(on|due|until|since|dated?|(mon|tues|wednes|thurs|fri|satur|sun)day,?)):? "
_YEAR = r"[12]\d{3}"
#: A year needs one of these before it if it is early, or if a plural follows it.
_YEAR_CUE = (
    rf"(?i:\b(in|since|until|till|circa|year|during|early|late|mid|the|c\.|copyright|{_MONTH}\.?,?"
    r"|(spring|summer|autumn|fall|winter)( of)?))[ -]|© ?"
)
_AMOUNT_CUE = r"(?i:\b(total|sum|count|balance|score|price)( is| was| of|:)) "


def say(year: str | None, month: int, day: int | None, style: Style) -> str | None:
    """A date in the region's order, or None if the calendar has no such day."""
    if not 1 <= month <= 12 or (day is not None and not 1 <= day <= _LAST_DAYS[month - 1]):
        return None
    said = MONTHS[month - 1]
    if day:
        nth = words.ordinal(day, style)
        said = f"the {nth} of {said}" if words.is_british(style) else f"{said} {nth}"
    return f"{said}{',' if day else ''} {words.year(year, style)}" if year else said


@rule(
    rf"{START}(?<!\d-)(?P<a>\d\d?|{_YEAR})(?P<mark>[-/.])(?P<b>\d\d?)(?P=mark)(?P<c>{_YEAR}|\d\d?)"
    rf"(?:(?P<at>T)(?=\d\d:\d\d)|{END}(?!-\d))"
)
def numeric(found: Match, style: Style) -> Reading:
    """`2006-08-05`, `12/03/1985`. In no known order, the numbers are just read."""
    a, b, c = found["a"], found["b"], found["c"]
    if len(a) == 4:
        said = say(a, int(b), int(c), style) if len(c) <= 2 else None
    elif len(c) == 4 or (len(c) == 2 and found["mark"] == "/"):
        month_first, day_first = say(c, int(a), int(b), style), say(c, int(b), int(a), style)
        if not (month_first and day_first) or month_first == day_first:
            said = month_first or day_first
        elif found["mark"] in style.day_first:
            said = day_first
        elif found["mark"] in style.month_first:
            said = month_first
        else:
            said = ", ".join(words.year(part, style) for part in (a, b, c))
    else:
        return None
    if said is None or before(found, r"(?i:\bversion) "):
        return None
    said = said.removeprefix("the ") if before(found, r"\b[Tt]he ") else said
    return f"{said} at" if found["at"] else said


@rule(
    rf"(?<![\w-])(?:(?P<day>\d\d?)-(?P<month>{_MONTH})|(?P<first>{_MONTH})-(?P<second>\d\d?))"
    rf"-(?P<year>{_YEAR}){END}"
)
def hyphenated(found: Match, style: Style) -> Reading:
    """`15-Jan-2020`, `Jan-15-2020`."""
    month = MONTHS.index(_NAMES[(found["month"] or found["first"]).lower()]) + 1
    return say(found["year"], month, int(found["day"] or found["second"]), style)


@rule(
    rf"{START}(?P<day>{_DAY})(?:(?P<dash>[-–]|(?<=\d\d) [-–] )(?P<last>{_DAY}))?(?P<of> of)? "
    rf"(?P<month>{_MONTH}(?:(?<=\b...)|(?<=(?i:sept))){DOT}|{_MONTH})"
    rf"(?:,? (?P<year>{_YEAR}){END}|(?! {_DAY}{END}))"
)
def day_first(found: Match, style: Style) -> Reading:
    """`3 March 1897`, `3rd of Mar.`."""
    if not (reading := _named(found, style)):
        return None
    if not before(found, r"\b(?i:the) "):
        reading["day"] = f"the {reading['day']}"
    if not found["of"]:
        reading["last" if found["last"] else "day"] += " of"
    return reading


@rule(
    rf"\b(?P<month>{_MONTH}(?:(?<=\b...)\.|(?<=(?i:sept))\.)?)(?=,? \d)"
    rf"(?: (?P<day>{_DAY})(?:(?P<dash>[-–]|{_SPACED_DASH})(?P<last>{_DAY}))?{END}(?![%°]))?"
    rf"(?:,? (?P<year>{_YEAR}){END})?"
)
def month_first(found: Match, style: Style) -> Reading:
    """`March 3, 1897`, `Jan. 2020`."""
    if not (found["day"] or found["year"]) or not (reading := _named(found, style)):
        return None
    # "In May 20 students left", but "on May 20 students left" and "the May 5 elections".
    is_dated = before(found, rf"{DAY_CUE}|(?i:\b(the|by|from|of)) ") or not found[0][-1].isdigit()
    counted = r" (people|times|percent|miles|km|kg|days|years|hours)\b"
    if not found["year"] and after(found, counted if is_dated else f"{counted}|{COUNTED}"):
        return None
    if found["day"] and words.is_british(style):
        reading["day"] = f"the {reading['day']}"
    return reading


@rule(rf"{START}(\d\d?)/(\d\d?){END}")
def short(found: Match, style: Style) -> Reading:
    """`due 12/25.` Only the words around it tell it from a fraction."""
    if not before(found, DAY_CUE) or not after(found, r"$|[.,;:!?)]| (?:at|and|or|from)\b"):
        return None
    a, b = int(found[1]), int(found[2])
    month_first, day_first = say(None, a, b, style), say(None, b, a, style)
    if not (month_first and day_first):
        return month_first or day_first
    return (
        day_first if "/" in style.day_first else month_first if "/" in style.month_first else None
    )


def _named(found: Match, style: Style) -> dict[str, str] | None:
    name = found["month"].rstrip(".")
    if name in ("may", "march", "mar") and not (found["day"] and found["year"]):
        return None
    reading = {"dash": "to", "month": _NAMES[name.lower()]}
    if name.lower() == reading["month"].lower():
        del reading["month"]
    for group in ("day", "last"):
        if found[group]:
            reading[group] = words.ordinal(int(re.sub(r"\D", "", found[group])), style)
    if found["year"]:
        reading["year"] = words.year(found["year"], style)
    return reading


@rule(rf"(?:(?<!\w)['’‘]|{START})(?P<decade>(?:1\d|20)\d0|[1-9]0)['’]?s\b")
def decade(found: Match, style: Style) -> Reading:
    """`1920s`, `'80s`, "her 30s". A bare `30s` may be seconds."""
    cue = (
        r"(?i:\b(the|my|your|his|her|our|their|early|late|mid|low|high|upper))[ -]|0s(,? and |, |.)"
    )
    is_time = after(found, r" (timeout|timer|limit|delay|interval|window|mark|clip)\b")
    if len(found["decade"]) == 2 and found[0][0].isdigit() and (is_time or not before(found, cue)):
        return None
    if found["decade"] == "1000":
        return "thousands"
    return words.plural(words.year(found["decade"], style))


@rule(
    rf"(?:(?<=\bAD )|(?<=\bA\.D\. ))\d{{4}}{END}"
    rf"|{START}\d{{4}}(?= ?(?:BCE?|CE|AD|B\.C|A\.D)\b)"
)
def era(found: Match, style: Style) -> Reading:
    """`1066 AD`."""
    return words.year(found[0], style)


@rule(rf"{START}(?:1\d|20)\d\d{END}")
def year(found: Match, style: Style) -> Reading:
    """`1897`, unless it counts something or stands in a sum."""
    is_amount = after(found, rf"{COUNTED}| ?[-+*×÷=x] \d") or before(
        found, rf"[+*×÷=−] ?|\s-|^-|{_AMOUNT_CUE}"
    )
    is_early = int(found[0]) < 1500 and not (
        after(found, r"[-–]1\d{3}\b") or before(found, r"\d[-–]")
    )
    if (is_amount or is_early) and not before(found, _YEAR_CUE):
        return None
    return words.year(found[0], style)
