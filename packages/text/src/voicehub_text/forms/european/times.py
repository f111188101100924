"""Times of day, and lengths of time that are written like them."""

from datetime import time

from voicehub_text.forms.european.amounts import unit_noun
from voicehub_text.forms.european.words import (
    END,
    GAP,
    START,
    Words,
    follows,
    form,
    is_near,
    phrase,
)
from voicehub_text.forms.rules import LITERAL, Match, Reading, after

_HALF = rf"(?P<half>[apAP])(?:\.{GAP}?[mM]\b\.?|[mM]\b)"
_HOUR = r"[01]?\d|2[0-4]"


@form(
    lambda words: (
        rf"{START}(?:(?P<from_hour>{_HOUR})[:.](?P<from_minute>[0-5]\d){GAP}?[-–]{GAP}?)?"
        rf"(?P<hour>{_HOUR})(?:(?P<mark>[:.,])(?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?)?"
        rf"(?:{GAP}?(?:{_HALF}|(?P<suffix>{words.language.after_time})))?{END}"
    )
)
def clock(found: Match, words: Words) -> Reading:
    """`11:45 Uhr`, `3 p. m.`, `alle 9.30`, `9:00-17:00`."""
    language, hour = words.language, int(found["hour"])
    is_cued = found["half"] or follows(found, language.before_time)
    if not found["minute"] and (found["from_hour"] or not found["half"]):
        return None
    if found["mark"] == "," and not follows(found, language.before_comma_time):
        return None
    if found["mark"] in (".", ",") and not _is_dotted_time(found, words):
        return None
    is_sure = is_cued or found["suffix"] or found["second"]
    if not is_sure and after(found, rf"{GAP}(?i:min)"):
        return LITERAL
    if not is_sure and not found["from_hour"] and is_near(found, language.scores):
        parts = (words.spell(int(part)) for part in found.group("hour", "minute"))
        return f" {words.vocabulary('colon')} ".join(parts)
    if found["half"] and not 1 <= hour <= 12:
        return None
    if found["second"]:
        said = _with_seconds(found, words)
    else:
        said = _time(found, hour, int(found["minute"] or 0), words)
        if found["suffix"] and found["minute"] == "00" and not language.oclock and hour != 1:
            said = words.counted(found, hour, unit_noun("duration-hour", words))
    if found["from_hour"]:
        start = _time(found, int(found["from_hour"]), int(found["from_minute"]), words)
        said = f"{start} {words.vocabulary('to')} {said}"
    return phrase(said, _period(found, words) if found["half"] else "") + words.stop(found)


def _is_dotted_time(found: Match, words: Words) -> bool:
    """`9.30` is a decimal, unless its neighbours show that it is not."""
    if found["half"]:
        return True
    if found["suffix"]:  # but where a point is the decimal mark, `1.50 h` is an hour and a half
        is_decimal = words.vocabulary.group_mark == "," and found["suffix"] != "Uhr"
        return not is_decimal or follows(found, words.language.before_time)
    is_amount = after(found, rf"{GAP}(?:[^\w\s]|\w\w?\b(?<![aeiouy]))") or words.noun_after(found)
    return follows(found, words.language.before_time) and not is_amount


def _time(found: Match, hour: int, minute: int, words: Words) -> str:
    language = words.language
    if language.oclock:
        said = words.counted(found, hour, language.oclock)
    else:
        said = words.spell(hour, words.agreement(found, hour, "hora"))
    return phrase(said, language.and_minutes, words.spell(minute)) if minute else said


def _with_seconds(found: Match, words: Words) -> str:
    """With no word to show that it is a time of day, `1:02:03` may be a length of time."""
    nouns = {unit: unit_noun(f"duration-{unit}", words) for unit in ("hour", "minute", "second")}
    if words.language.oclock and (found["suffix"] or follows(found, "um")):
        nouns["hour"] = words.language.oclock
    hours, minutes, seconds = (words.counted(found, int(found[u]), n) for u, n in nouns.items())
    return phrase(hours, minutes, words.language.and_minutes, seconds)


def _period(found: Match, words: Words) -> str:
    """CLDR's words for that part of the day: "de la tarde"."""
    from babel.dates import format_time

    hour = int(found["hour"]) % 12 + (12 if found["half"] in "pP" else 0)
    return format_time(time(hour, 30), "BBBB", locale=words.locale)


@form(
    rf"{START}(?:(?P<from_hour>\d\d?){GAP}?h(?:{GAP}?(?P<from_minute>[0-5]\d))?{GAP}?[-–]{GAP}?)?"
    rf"(?P<hour>\d\d?){GAP}?[hH](?:{GAP}?(?P<minute>[0-5]\d)(?P<unit>{GAP}?min|m)?)?{END}"
)
def hours_and_minutes(found: Match, words: Words) -> Reading:
    """`14h30`, `2 h 05 min`, `9h-12h`."""
    if "H" in found[0] and not found["minute"]:  # a pencil, or an atom
        return None
    ends = [found.group("from_hour", "from_minute"), found.group("hour", "minute")]
    said = f" {words.vocabulary('to')} ".join(
        phrase(
            words.counted(found, int(hour), unit_noun("duration-hour", words)),
            phrase(words.language.and_minutes, words.spell(int(minute)))
            if int(minute or 0)
            else "",
        )
        for hour, minute in ends
        if hour
    )
    if found["unit"] and (minute := int(found["minute"])):
        minutes = words.counted(found, minute, unit_noun("duration-minute", words))
        return said.removesuffix(words.spell(minute)) + minutes
    return said
