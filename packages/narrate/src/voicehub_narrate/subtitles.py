"""SRT and WebVTT."""

import html
import re
import textwrap
from collections.abc import Iterable, Iterator

from voicehub.plugin import sentences

SUFFIXES = (".srt", ".vtt")
_LINE = 42

#: Start and end in seconds, and the words.
Cue = tuple[float, float, str]


def subtitles(spoken: Iterable[Cue], suffix: str) -> Iterator[str]:
    vtt = suffix == ".vtt"
    if vtt:
        yield "WEBVTT\n\n"
    cues = (cue for whole in spoken for cue in _short_cues(*whole))
    for number, (start, end, text) in enumerate(cues, 1):
        width = max(_LINE, len(text) // 2 + 8)
        lines = "\n".join(textwrap.wrap(text, width, break_on_hyphens=False))
        times = " --> ".join(_time(seconds, "." if vtt else ",") for seconds in (start, end))
        yield f"{number}\n{times}\n{html.escape(lines, quote=False) if vtt else _inert(lines)}\n\n"


def _short_cues(start: float, end: float, text: str) -> Iterator[Cue]:
    """Two lines at most. Inside a piece, time is shared out by characters."""
    for part in sentences(text, 2 * _LINE) if len(text) > 2 * _LINE else ():
        begin, finish = (start + (end - start) * offset / len(text) for offset in part.span)
        yield begin, finish, part.text.strip()
    if 0 < len(text) <= 2 * _LINE:
        yield start, end, text


def _time(seconds: float, point: str) -> str:
    whole, thousandths = divmod(round(seconds * 1000), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{thousandths:03}"


def _inert(text: str) -> str:
    """SRT has no escapes, so an invisible joiner breaks up what players would take for markup."""
    return re.sub(r"<(?=[A-Za-z/])|\{(?=\\|\w:)|\\(?=[Nnh])|--(?=>)", "\\g<0>\u2060", text)
