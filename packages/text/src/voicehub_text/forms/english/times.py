"""Clock times, and other numbers around a colon."""

from voicehub_text.forms.english import words
from voicehub_text.forms.english.words import DOT, END, START
from voicehub_text.forms.rules import Match, Reading, Style, after, before, rule

_PARTS = ("hour", "minute", "second")
_HALF = rf"(?P<half>[aApP](?:\. ?[mM]\b{DOT}|[mM]\b))"


@rule(
    rf"(?:{START}|(?<=\dT))(?P<time>(?P<hour>[01]?\d|2[0-4]):(?P<minute>[0-5]\d)"
    rf"(?::(?P<second>[0-5]\d))?)(?: ?{_HALF}|{END}|(?=[A-Z]{{2,3}}T\b|UTC\b|Z\b))"
)
def clock(found: Match, style: Style) -> Reading:
    """`3:30 p.m.`, `08:00`, `1:02:03`."""
    if _is_ratio(found):
        return None
    hour, minute, second = (int(found[part] or 0) for part in _PARTS)
    is_clock = (
        found["half"] or before(found, r"\bat |\dT|\d{4}-\d\d-\d\d ") or after(found, " ?UTC")
    )
    if found["second"] and not is_clock:
        hours, minutes, seconds = (words.counted(str(int(found[p])), p, style) for p in _PARTS)
        return f"{hours} {minutes} and {seconds}"
    said = words.cardinal(str(hour), style)
    if minute:
        said += " " + words.year(found["minute"], style)
    elif not found["half"]:
        said += " o'clock" if 1 <= hour <= 12 else " hundred"
        if after(found, " o['’]clock"):
            said = said.removesuffix(" o'clock")
    if second:
        said += f" and {words.counted(str(second), 'second', style)}"
    return {"time": said, "half": _half(found)}


@rule(rf"{START}(?P<time>(?P<hour>1[0-2]|0?[1-9])(?:\.(?P<minute>[0-5]\d))?) ?{_HALF}")
def hour(found: Match, style: Style) -> Reading:
    """`5pm`, `7.30 a.m.`."""
    said = words.cardinal(found["hour"].lstrip("0"), style)
    if found["minute"] not in (None, "00"):
        said += " " + words.year(found["minute"], style)
    return {"time": said, "half": _half(found)}


@rule(rf"{START}(?P<left>\d{{1,9}}(?:\.\d+)?):(?P<right>\d{{1,9}}){END}")
def ratio(found: Match, style: Style) -> Reading:
    """`16:9`, where it is called a ratio: it may as well be a verse."""
    if not _is_ratio(found):
        return None
    return f"{words.cardinal(found['left'], style)} to {words.cardinal(found['right'], style)}"


def _is_ratio(found: Match) -> bool:
    cue = r"(?i:\b(ratio|scale|odds|aspect)\b)"
    return bool(before(found, rf"{cue}:?( \w+)? ") or after(found, rf" (\w+ )?{cue}"))


def _half(found: Match) -> str:
    return f"{found['half'][0].upper()}M" if found["half"] else ""
