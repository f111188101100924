"""A script: who says what, and the silence after it. It is plain data, and holds no model."""

import re
from dataclasses import dataclass, field, replace
from pathlib import Path

from voicehub.internal import in_turn
from voicehub.plugin import Checker, Piece
from voicehub_voices.internal import digest

_NAME_LENGTH = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Part:
    """What a script knows of a voice. A `Cast` has the voice itself."""

    #: None for the narrator.
    name: str | None
    #: That of the voice.
    key: str
    #: The speed that the model speaks at, and the further one that its takes are stretched to.
    speed: float
    tempo: float
    #: As its option has it, and as a code.
    language: str | None
    language_code: str | None
    seed: int | None
    takes_seed: bool
    invents_voice: bool
    turn_tag: re.Pattern[str] | None
    piece_chars: int | None
    concurrency: int
    #: False if the caller asked for no retries.
    retries: bool
    min_audio_seconds: float | None
    #: True if takes must have word timings, and False if they must not.
    word_timings: bool | None
    #: Whether timings cost next to nothing, as they do from a model in this process.
    times_words: bool
    #: What checks its takes, unless the job says otherwise.
    checker: Checker | None = field(default=None, compare=False)


@dataclass(slots=True)
class Clip:
    """A recording that plays between lines."""

    path: Path
    seconds: float
    #: Seconds of silence after it.
    pause: float = 0


@dataclass(slots=True)
class Line:
    """One take's worth of speech, in its place."""

    voice: Part
    #: As the text stage planned it: the written text, the spoken text, and the map between them.
    piece: Piece
    #: Seconds of silence after it.
    pause: float = 0
    #: The title of the chapter that it opens.
    chapter: str | None = None
    #: The tag of the speaker whose turn it is in, for a model that has such tags.
    turn: str = ""
    #: The index of the manuscript's block that it comes from.
    block: int = 0
    #: Those that play after its pause.
    clips: tuple[Clip, ...] = ()
    #: The second at which it starts, unless what comes before it is not yet over.
    at: float | None = None
    #: How much faster than its voice's other lines it is played.
    squeeze: float = 1
    #: What the model is given.
    text: str = field(init=False)
    #: Its take is stored under this, so equal lines share one.
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.text, _ = in_turn(self.voice.turn_tag, self.piece.spoken.strip(), self.turn)
        self.key = digest([self.voice.key, self.text])

    @property
    def name(self) -> str:
        """The start of its key, which users give to --redo and --accept."""
        return self.key[:_NAME_LENGTH]

    @property
    def tempo(self) -> float:
        """The speed that its take is stretched to."""
        return self.voice.tempo * self.squeeze

    @property
    def rest(self) -> float:
        """The seconds from its end to the next line: its pause, and its clips with theirs."""
        return self.pause + sum(clip.seconds + clip.pause for clip in self.clips)

    @property
    def next_turn(self) -> str:
        """The `turn` of its voice's next line."""
        return in_turn(self.voice.turn_tag, self.text, self.turn)[1]

    def ending_in(self, pause: float) -> "Line":
        """A copy with this silence after it, or after its last clip."""
        if not self.clips:
            return replace(self, pause=pause)
        return replace(self, clips=(*self.clips[:-1], replace(self.clips[-1], pause=pause)))


@dataclass(slots=True)
class Script:
    """The lines of a book, or of a table's row."""

    lines: list[Line] = field(default_factory=list)
    #: Seconds of silence before the first.
    lead: float = 0
    #: Those that play between that silence and the first line.
    clips: tuple[Clip, ...] = ()

    @property
    def last(self) -> Line | Clip | None:
        """What sounds last."""
        line = self.lines[-1] if self.lines else None
        clips = line.clips if line else self.clips
        return clips[-1] if clips else line

    @property
    def recordings(self) -> list[Path]:
        """The files of all its clips."""
        groups = (self.clips, *(line.clips for line in self.lines))
        return [clip.path for clips in groups for clip in clips]

    def add_clip(self, clip: Clip) -> None:
        """Play it after all that is there."""
        before: Line | Script = self.lines[-1] if self.lines else self
        before.clips += (clip,)

    def add_pause(self, seconds: float) -> None:
        """Lengthen the silence at its end."""
        if last := self.last:
            last.pause += seconds
        else:
            self.lead += seconds
