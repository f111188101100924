"""Reads SubRip and WebVTT as people save them. Each line of a file is spoken or accounted for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from voicehub import InvalidInputError
from voicehub_narrate.documents.files import MIB, read_text
from voicehub_narrate.documents.omissions import COMMENTS, Omissions

_MOST_BYTES = 8 * MIB
_MOST_HOURS = 24
_TIME = r"(?:(\d{1,4}):)?(\d\d?):(\d\d?)(?:[,.](\d{1,3}|\d{6})|:(\d{3}))?"
_TIMING = re.compile(rf"{_TIME}\s*+-->\s*+{_TIME}(?:\s+\w[\w-]*:.*)?")
#: Meant as a timing line, whatever is wrong with it. "10:30 -> 11:00" may be a cue's words.
_LIKE_TIMING = re.compile(
    r"\S{0,12}\d:\d.{0,40}-->|\d+:\d+[:,.]\d+.{0,20}[-–—=,>]\s*\d+:\d+[:,.]\d"
)
_NUMBER = re.compile(r"\d{1,9}")
_NOT_A_CUE = re.compile(r"(NOTE|WEBVTT)(?:\s|$)|(?:STYLE|REGION)$")
_BEFORE_CUES = "text before the first cue"

_Lines = list[tuple[int, str]]


@dataclass(slots=True)
class Cue:
    """Some text, with its markup, and the seconds between which it is shown."""

    #: Its number or identifier in the file, or else its place among the cues.
    name: str
    #: That of its times, in the file.
    line: int
    start: float
    end: float
    text: list[str] = field(default_factory=list)

    @property
    def place(self) -> str:
        minutes, thousandths = divmod(round(self.start * 1000), 60_000)
        clock = f"{minutes // 60:02}:{minutes % 60:02}:{thousandths / 1000:06.3f}"
        return f"cue {self.name} ({clock}, line {self.line})"


def read_cues(path: Path, encoding: str | None, omissions: Omissions) -> list[Cue]:
    """A file's cues, in the order of their times. Its content tells the two formats apart."""
    text = read_text(path, _MOST_BYTES, encoding)
    # A file that was converted for Windows twice has CR CR LF.
    lines = [line.strip() for line in re.split(r"\r{0,2}\n|\r", text)]
    is_vtt = path.suffix.lower() == ".vtt" or text.lstrip().startswith("WEBVTT")
    cues, problems, above = list[Cue](), list[str](), _Lines()

    def settle() -> None:
        """Give the lines since the last timing to its cue."""
        for number, line in _without_blocks(above, omissions, bool(cues)) if is_vtt else above:
            if cues and line:
                cues[-1].text.append(line)
            else:
                omissions.add(_BEFORE_CUES, line, f"line {number}")
        above.clear()

    for number, line in enumerate(lines, 1):
        if not _LIKE_TIMING.match(line):
            above.append((number, line))
            continue
        name = _pop_name(above, cues[-1].name if cues else None, is_vtt) or str(len(cues) + 1)
        settle()
        try:
            cues.append(Cue(name, number, *_times(line)))
        except ValueError as error:
            problems.append(f"{path}, line {number}: {error}: {line[:60]!r}")
    settle()
    if problems:
        refusal = InvalidInputError(problems[0])
        refusal.__notes__ = problems[1:]
        raise refusal
    if not cues:
        raise InvalidInputError(f"{path} has no cues. Save the subtitles as SRT or WebVTT.")
    return sorted(cues, key=lambda cue: cue.start)


def _times(line: str) -> tuple[float, float]:
    if not (found := _TIMING.fullmatch(line)):
        raise ValueError("write a cue's times as 00:01:02,500 --> 00:01:04,000")
    start, end = _seconds(*found.groups("")[:5]), _seconds(*found.groups("")[5:])
    if end < start:
        raise ValueError("the cue ends before it starts")
    if end > _MOST_HOURS * 3600:
        raise ValueError(f"the cue ends after the limit of {_MOST_HOURS} hours")
    return start, end


def _seconds(hours: str, minutes: str, seconds: str, decimals: str, thousandths: str) -> float:
    return int(hours or 0) * 3600 + int(minutes) * 60 + float(f"{seconds}.{decimals}{thousandths}")


def _pop_name(above: _Lines, previous: str | None, is_vtt: bool) -> str | None:
    """Take a cue's name from the lines above its times. A number may also end the cue before."""
    if not (filled := [index for index, (_, line) in enumerate(above) if line]):
        return None
    at = filled[-1]
    name, touches_times = above[at][1], at == len(above) - 1
    opens_block = not above[at - 1][1] if at else previous is None
    if _NUMBER.fullmatch(name):
        follows = previous is not None and previous == str(int(name) - 1) and len(filled) > 1
        is_name = (opens_block and (touches_times or previous is None)) or follows
    else:
        is_name = is_vtt and opens_block and touches_times and not name.startswith("WEBVTT")
    return above.pop(at)[1] if is_name else None


def _without_blocks(lines: _Lines, omissions: Omissions, in_cue: bool) -> Iterator[tuple[int, str]]:
    """Less WebVTT's header, notes, styles and regions, each of which ends at a blank line."""
    block, opens = None, not in_cue
    for number, line in lines:
        if opens or not line:
            block = _NOT_A_CUE.match(line)
        if not block:
            yield number, line
        elif block[1] == "NOTE":
            omissions.add(COMMENTS, line.removeprefix("NOTE") if opens else line, f"line {number}")
        opens = not line
