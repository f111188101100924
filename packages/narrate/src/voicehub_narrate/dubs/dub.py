"""A subtitle file, dubbed."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from voicehub import InvalidInputError, TTSModel
from voicehub.internal import Inputs
from voicehub.plugin import warn
from voicehub_audio.internal import books
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.documents.omissions import Omissions
from voicehub_narrate.dubs.cues import read_cues
from voicehub_narrate.dubs.fit import FASTEST, Slot, fitted
from voicehub_narrate.dubs.speeches import Speech, speeches_of
from voicehub_narrate.dubs.turns import Turn, named_in, turns_of
from voicehub_narrate.jobs.outputs import Outputs
from voicehub_narrate.jobs.runner import Runner
from voicehub_narrate.jobs.settings import JobSettings
from voicehub_narrate.jobs.summary import Summary
from voicehub_narrate.publishing.edition import Edition, FilePath, Publisher
from voicehub_narrate.publishing.mix import kept
from voicehub_narrate.script.cast import unreadable_option
from voicehub_narrate.script.chapters import Chapter
from voicehub_narrate.script.lines import Line, Script
from voicehub_narrate.script.pauses import Pauses
from voicehub_narrate.script.writer import script_of
from voicehub_text.internal import Lexicon, LexiconSource
from voicehub_voices import Voice

#: Between the sentences and the speakers of one cue, where time is short.
_PAUSES = Pauses(sentence=0.2, paragraph=0.2, turn=0.2)


class Dub:
    """An SRT or WebVTT file, read and checked against the model.

    Making one contacts no engine.

    Args:
        path: The file.
        model: The model of every line that names no speaker.
        options: Its options, as for `model.generate`.
        cast: For each speaker, a `Voice`, or a name from `voices` or of the model's own voices.
        voices: The voices that `cast`, or the file itself, may name.
        lexicon: Respellings, as a mapping or a YAML or JSON file.
        encoding: The file's text encoding. By default it is detected.
        keep_all: Whether to speak the descriptions of sounds too.

    Raises:
        InvalidInputError: Some cues are damaged, or there is a cast and it lacks some speakers.
    """

    def __init__(
        self,
        path: FilePath,
        model: TTSModel,
        options: Mapping[str, Any] | None = None,
        *,
        cast: Mapping[str, Voice | str] | None = None,
        voices: Mapping[str, Voice] | None = None,
        lexicon: LexiconSource = None,
        encoding: str | None = None,
        keep_all: bool = False,
    ) -> None:
        self._path = Path(path).expanduser()
        voice, named = Voice(model, options or {}), voices or {}
        omissions, respellings = Omissions(keep_all), Lexicon(lexicon)
        cues = read_cues(self._path, encoding, omissions)
        speakers = named_in(cues)
        names = {name: name for name in named if name.casefold() in speakers} | dict(cast or {})
        roles = {role: named.get(v, v) if isinstance(v, str) else v for role, v in names.items()}
        parts = {role.casefold() for role in roles}
        turns = list(turns_of(cues, parts, omissions))
        self._check_cast(turns, parts)
        speeches = list(speeches_of(turns, voice.language))
        blocks = [_block(speech, is_cast=bool(parts)) for speech in speeches]
        script, self._cast, skipped = script_of(
            self._path, blocks, voice, roles, respellings, _PAUSES
        )
        self._unreadable = unreadable_option(voice)
        for place in skipped:
            omissions.add("unreadable text", place.text, place.place)
        self._lines, self._speeches = script.lines, speeches
        self._slots = _slots(self._lines, speeches)
        self._end = max(cue.end for cue in cues)
        lexicon_file = None if isinstance(lexicon, Mapping) else lexicon
        self._inputs = Inputs(self._path, lexicon_file, self._cast.inputs)
        #: What the file holds that is not spoken.
        self.left_out = tuple(omissions.listed())

    def _check_cast(self, turns: Sequence[Turn], parts: set[str]) -> None:
        uncast: dict[str, str] = {}
        for turn in turns:
            if turn.speaker and turn.speaker.casefold() not in parts:
                uncast.setdefault(turn.speaker, f"{turn.speaker} at {turn.cue.place}")
        if uncast and parts:
            raise InvalidInputError(
                f"{self._path}: nothing casts {', '.join(uncast.values())}. "
                "Give each a voice with --cast NAME=VOICE."
            )
        if len(uncast) > 1:
            warn(f"One voice speaks for {', '.join(uncast)}. --cast NAME=VOICE gives each another.")

    def preview(self) -> list[dict[str, Any]]:
        """Each piece's `name`, exact `text` and `voice`, and its `cue` with that cue's `start`."""
        return [
            {"name": line.name, "text": line.text, "voice": line.voice.name}
            | {"cue": cue.name, "start": cue.start}
            for line in self._lines
            for cue in self._speeches[line.block].cues[:1]
        ]

    def speak(
        self,
        output: FilePath,
        job: JobSettings | None = None,
        *,
        max_speed: float = 1.3,
        loudness: float | None = -20,
        sample_rate: int | None = None,
    ) -> Summary:
        """Write the whole track, or none of it. Takes that an earlier run stored are reused.

        Args:
            output: The audio file: .wav, .flac, .mp3, .opus or .m4a.
            job: How the job is run. Its `redo` and `accept` also take a cue's number.
            max_speed: How many times faster than its voice a line may be played, so that it fits.
            loudness: The RMS level of every piece in dBFS. None keeps the model's levels.
            sample_rate: By default the model's.

        Raises:
            InvalidInputError: Some lines do not fit. It names every such cue.
            UnfinishedJobError: Some pieces failed, or failed their check.
        """
        job = job or JobSettings()
        if not 1 <= max_speed <= FASTEST:
            raise InvalidInputError(f"max_speed must be from 1 to {FASTEST}, not {max_speed}.")
        if Path(output).suffix.lower() not in books.SUFFIXES:
            raise InvalidInputError(f"Cannot write {output}. Use {', '.join(books.SUFFIXES)}.")
        publisher = Publisher(output, (), loudness, Edition(sample_rate=sample_rate))
        path, lines = publisher.path, self._lines
        outputs = Outputs.of_job(job, path.with_suffix(".job"), self._path, self._inputs)
        publisher.name(outputs, with_report=job.checks(self._cast))
        missing = [line for line in lines if not outputs.folder.length(line.key)]
        self._cast.confirm(missing, self._unreadable)

        def seconds(line: Line) -> float:
            first, last = kept(outputs.folder, line)
            return (last - first) / line.voice.tempo

        places = {line.key: self._speeches[line.block].cues[0].place for line in reversed(lines)}
        with outputs.locked():
            runner = Runner(lines, self._cast, outputs.folder, job, self._lines_by_cue())
            report, outcomes = runner.make_whole(outputs, publisher.report, self._path.name, places)
            track = Chapter(1, self._path.stem, fitted(self._slots, seconds, max_speed, self._end))
            credits = books.Credits(album=track.title, language=lines[0].voice.language_code or "")
            (file,) = publisher.write(outputs, [track], credits, Script(), 1)
            summary = runner.summary(path, report, file.seconds, outcomes)
            return replace(summary, files=(file,), left_out=self.left_out)

    def _lines_by_cue(self) -> dict[str, list[Line]]:
        lines = defaultdict(list)
        for line in self._lines:
            for cue in self._speeches[line.block].cues:
                lines[cue.name].append(line)
        return lines


def _block(speech: Speech, *, is_cast: bool) -> Block:
    name = speech.speaker if is_cast else None
    text = f'<voice name="{name}">{speech.text}</voice>' if name else speech.text
    return Block(text, place=speech.cues[0].place)


def _slots(lines: Sequence[Line], speeches: Sequence[Speech]) -> list[Slot]:
    """Give each speech's first line the time of its cue, before which it never starts."""
    slots: list[Slot] = []
    for index, (first, *rest) in groupby(lines, lambda line: line.block):
        cue = speeches[index].cues[0]
        first.at = cue.start
        if speeches[index].opens_cue or not slots:
            slots.append(Slot(cue, []))
        elif cue.start == slots[-1].cue.start and cue is not speeches[index - 1].cues[-1]:
            slots[-1].waiting[len(slots[-1].lines)] = cue
        slots[-1].lines.extend([first, *rest])
    return slots
