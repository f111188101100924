"""Dates. The names of the months are CLDR's."""

import re
from functools import lru_cache

from voicehub_text.forms.european.words import END, GAP, START, Words, follows, form, phrase
from voicehub_text.forms.rules import LITERAL, Match, Reading, any_of, before

_YEAR = r"[12]\d{3}"
#: Where both orders are in use, only the text can show which it has.
_EITHER_ORDER = ("US", "PR", "PA", "CA")


@form(
    rf"{START}(?:(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>{_YEAR}|\d\d)"
    rf"|(?P<iso>{_YEAR})(?P<iso_mark>[-/.])(?P<month>\d\d?)(?P=iso_mark)(?P<day>\d\d?)){END}"
)
def numeric(found: Match, words: Words) -> Reading:
    """`15/03/2024`, `2024-03-15`. The day is first, unless the text shows that it is not."""
    if found["iso"]:
        return say(found, int(found["day"]), int(found["month"]), found["iso"], words) or LITERAL
    day, month, mark, style = int(found["first"]), int(found["second"]), found["mark"], words.style
    is_padded = len(found[0]) == 8 and re.search(r"\b0", found[0])
    is_sure = len(found["year"]) == 4 or mark == "/" or is_padded
    if not (is_sure or follows(found, words.language.before_day)):
        return LITERAL  # a version, or a code
    if max(day, month) <= 12 and style.region in _EITHER_ORDER and mark not in style.day_first:
        return LITERAL
    if month > 12 or (day <= 12 and mark in style.month_first):
        day, month = month, day
    return say(found, day, month, found["year"], words) or LITERAL


@form(rf"{START}(?P<day>\d\d?)(?:/(?P<month>\d\d)|\.(?P<dotted>\d\d?)\.){END}")
def short(found: Match, words: Words) -> Reading:
    """`le 15/03`, `am 3.5.`. `8/10` may be a mark, and `3.5.` a decimal that ends a sentence."""
    day, month = int(found["day"]), int(found["month"] or found["dotted"])
    if found["dotted"]:
        is_sure = words.language.has_dotted_ordinals and not follows(found, "ab|bis")
    else:
        is_sure = (day > 12 or found["month"][0] == "0") and words.style.region not in _EITHER_ORDER
    if not (is_sure and follows(found, words.language.before_day)):
        return None
    said = say(found, day, month, "", words)
    return said and said + words.stop(found)


@lru_cache(maxsize=64)
def _months(words: Words) -> dict[str, int]:
    """By each way to write them, in lower case and with no full stop."""
    names = words.locale.months["format"]
    months = {name[:3].lower(): number for number, name in names["wide"].items()}
    months.pop("jui", None)  # juin, or juillet
    for width in ("abbreviated", "wide"):
        months |= {name.lower().rstrip("."): number for number, name in names[width].items()}
    return months


@form(
    lambda words: (
        rf"{START}(?:(?P<first>\d\d?)(?P<dash>\.?[-–]))?"
        rf"(?P<day>(?P<digits>\d\d?)(?P<suffix>\.?[º°]|er|ᵉʳ|r?o|\.)?){GAP}(?P<of>de )?"
        rf"(?P<month>(?i:{_full_names(words)}\b|{any_of(_months(words))}\b\.?))"
        rf"(?!['’-])(?:(?P<gap>,?{GAP})(?P<in>del? )?(?P<year>{_YEAR}){END})?"
    )
)
def named(found: Match, words: Words) -> Reading:
    """`1er mai`, `3. Okt. 1990`, `5-7 de abril`."""
    day, name, language = int(found["digits"]), found["month"].lower().rstrip("."), words.language
    if not (month := _months(words).get(name)) or not 1 <= day <= 31:
        return None
    full = _name(month, words)
    if (found["suffix"] == ".") != language.has_dotted_ordinals:
        return None
    is_cued = found["suffix"] or follows(found, language.before_day)
    if name != full.lower() and not (found["year"] or (is_cued and "." in found["month"])):
        return None  # "il 2 set", "el 3 de mar"
    is_ordinal = found["suffix"] not in (None, ".")
    said = {"day": words.spell(day, language.ordinals[0]) if is_ordinal else words.day(found, day)}
    if found["first"]:
        said |= {"first": words.day(found, int(found["first"])), "dash": words.vocabulary("to")}
    if name != full.lower():
        said["month"] = full + words.stop(found)
    if not found["of"]:
        said["day"] = phrase(said["day"], language.date_link)
    if found["year"]:
        is_linked = found["in"] or "," in found["gap"]
        said["year"] = phrase("" if is_linked else language.date_link, year(found["year"], words))
    return said


@form(
    lambda words: (
        rf"{START}\d\d?(?:/\d\d?|[-/]\d\d?(?:[-/]\d\d?){{1,5}})"
        rf"(?={GAP}(?:de )?(?i:{_full_names(words)})\b)"
    )
)
def several_days(found: Match, words: Words) -> Reading:
    """`les 4/5/6 juin`."""
    days = [int(day) for day in re.findall(r"\d+", found[0])]
    is_rising = days == sorted(set(days)) and days[0] >= 1 and days[-1] <= 31
    return ", ".join(words.day(found, day) for day in days) if is_rising else None


@form(rf"(?<=[^\W\d]{GAP}){_YEAR}{END}")
def year_of_month(found: Match, words: Words) -> Reading:
    """In `Mai 1984 Truppen`, the year counts nothing."""
    is_dated = before(found, rf"\b(?i:{_full_names(words)})(?: del?)?{GAP}")
    return year(found[0], words) if is_dated else None


def ends_in_a_month(text: str, words: Words) -> bool:
    """Whether it ends in a day and a month's abbreviation. German may be cut between the two."""
    day = rf"\d[^\s\d]{{0,2}}{GAP}(?:de )?"
    if words.language.has_dotted_ordinals:
        day += r"|\A\s*"
    last = re.search(rf"(?:{day})(\w{{3,4}})\.\Z", text)
    if not last or not (month := _months(words).get(last[1].lower())):
        return False
    return last[1].lower() != _name(month, words).lower()


def say(found: Match, day: int, month: int, written_year: str, words: Words) -> str | None:
    """A date in the order of the language, or None if there is no such date."""
    if not (1 <= day <= 31 and 1 <= month <= 12):
        return None
    link = words.language.date_link
    said = phrase(words.day(found, day), link, _name(month, words))
    return phrase(said, link, year(written_year, words)) if written_year else said


def year(written: str, words: Words) -> str:
    """Of two digits or of four."""
    if re.match(r"0\d", written):
        return words.digits(written)
    return words.spell(int(written), words.language.year)


def _full_names(words: Words) -> str:
    return any_of(words.locale.months["format"]["wide"].values())


def _name(month: int, words: Words) -> str:
    return str(words.locale.months["format"]["wide"][month])
