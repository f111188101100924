"""Fits timed lines into the room that their cues leave, by speeding up only those that need it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from voicehub import InvalidInputError
from voicehub_narrate.dubs.cues import Cue
from voicehub_narrate.script.lines import Line
from voicehub_narrate.script.written import written

#: Of a take, with its voice's own speed.
FASTEST = 4


@dataclass(frozen=True, slots=True)
class Slot:
    """Lines that start on a cue, and must be over when the next slot starts."""

    cue: Cue
    lines: list[Line]
    #: Other cues with the same start, each by the index of its first line. They wait their turn,
    #: but not past their end.
    waiting: dict[int, Cue] = field(default_factory=dict)


@dataclass(frozen=True)
class Misfit:
    """A slot that is too long even at the highest speed."""

    slot: Slot
    #: By how many seconds.
    excess: float
    #: The speed at which it would fit, and the share of its speech that fits now.
    speed: float
    share: float

    def __str__(self) -> str:
        text = " ".join(map(written, self.slot.lines))
        length = max(0, math.floor(len(text) * self.share))
        faster = f", or {_up(self.speed)} times the speed" if self.speed <= FASTEST else ""
        return (
            f"{self.slot.cue.place} {text[:40]!r} needs {_up(self.excess)} s more, or about "
            f"{length} characters in place of {len(text)}{faster}."
        )


def fitted(
    slots: Sequence[Slot], seconds: Callable[[Line], float], max_speed: float, end: float
) -> list[Line]:
    """The lines at the speeds at which they fit, with silence up to the second `end`.

    `seconds` gives a line's length before it is sped up.

    Raises:
        InvalidInputError: Some do not fit. It names them all, and has a note for each.
    """
    lines, misfits = list[Line](), list[Misfit]()
    deadlines = [*(slot.cue.start for slot in slots[1:]), math.inf]
    for slot, deadline in zip(slots, deadlines, strict=True):
        tails = list(_tails(slot.lines, seconds))
        before = list(_heads(slot.lines, seconds)) if slot.waiting else []
        limit = min(max_speed, *(FASTEST / line.voice.tempo for line in slot.lines))
        rooms = [(speech, deadline - start) for start, speech in tails]
        for index, cue in slot.waiting.items():
            speech, pauses = before[index - 1]
            rooms.append((speech, cue.end - cue.start - pauses))
        speed = max(speech / room if room > 0 else math.inf for speech, room in rooms)
        if speed > limit:
            excess = max(speech / limit - room for speech, room in rooms)
            misfits.append(Misfit(slot, excess, speed, limit / speed))
        lines += (replace(line, squeeze=max(speed, 1)) for line in slot.lines)
        is_last = deadline == math.inf
        lines[-1].pause = max(0, end - max(map(sum, tails))) if is_last else 0
    if misfits:
        raise _refusal(misfits, max_speed)
    return lines


def _heads(
    lines: Sequence[Line], seconds: Callable[[Line], float]
) -> Iterator[tuple[float, float]]:
    """For each line: the speech and the pauses from the first to the end of its own pause."""
    speech = accumulate(map(seconds, lines))
    return zip(speech, accumulate(line.pause for line in lines), strict=True)


def _tails(
    lines: Sequence[Line], seconds: Callable[[Line], float]
) -> Iterator[tuple[float, float]]:
    """For each line that has a time: that plus the pauses from there on, and the speech."""
    speech, pauses = 0.0, -lines[-1].pause
    for line in reversed(lines):
        speech, pauses = speech + seconds(line), pauses + line.pause
        if line.at is not None:
            yield line.at + pauses, speech


def _refusal(misfits: Sequence[Misfit], max_speed: float) -> InvalidInputError:
    names = ", ".join(misfit.slot.cue.name for misfit in misfits)
    speed = max(misfit.speed for misfit in misfits)
    faster = f", or give --max-speed {_up(speed)}" if speed <= FASTEST else ""
    error = InvalidInputError(
        f"Even at {max_speed:g} times the speed, speech runs into the next cue from cue {names}. "
        f"Shorten the words or move the cues{faster}. The takes are kept."
    )
    for misfit in misfits:
        error.add_note(str(misfit))
    return error


def _up(value: float) -> str:
    """Rounded up, so that a cure which follows it is enough."""
    return f"{math.floor(value * 100 + 1) / 100:g}"
