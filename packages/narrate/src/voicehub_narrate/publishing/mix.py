"""Joins stored takes and clips into the output's audio, with one in memory at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import soxr

from voicehub import InvalidInputError
from voicehub.plugin import Samples
from voicehub_audio.internal import levels
from voicehub_narrate.jobs.folder import JobFolder
from voicehub_narrate.script.clips import read_clip
from voicehub_narrate.script.lines import Clip, Line

#: How far a line may be from the loudness that was asked for, in dB.
_TOLERANCE = 0.5
_AUDIBLE_STEP = 0.01


def kept(folder: JobFolder, line: Line, trim: bool = True) -> tuple[float, float]:
    """The seconds of a line's take at which what is mixed of it starts and ends."""
    if not trim:
        return 0, folder.seconds(line.key)
    audio = folder.audio(line.key)
    start, end = levels.speech_span(audio.samples, audio.sample_rate)
    return start / audio.sample_rate, end / audio.sample_rate


class Mix:
    """Lines and clips in a row, each with its pause. All times are known before any is mixed.

    `lead` and `clips` come before the first line. `trim` drops the silence around each take.
    """

    def __init__(
        self,
        folder: JobFolder,
        lines: Sequence[Line],
        *,
        lead: float = 0,
        clips: Sequence[Clip] = (),
        loudness: float | None = None,
        rate: int | None = None,
        trim: bool = False,
    ) -> None:
        self.folder, self.lines, self._loudness = folder, lines, loudness
        sounds: list[Line | Clip] = [*clips]
        for line in lines:
            sounds += line, *line.clips
        clip_lengths = {p: _length(p) for p in {s.path for s in sounds if isinstance(s, Clip)}}
        lengths = [*clip_lengths.values(), *(folder.length(line.key) or (0, 1) for line in lines)]
        self.rate = rate = rate or max(rate for _, rate in lengths)
        #: Where each line starts and ends, in samples.
        self.spans: list[tuple[int, int]] = []
        self._kept = {line.key: kept(folder, line, trim) for line in lines}
        self._placed: list[tuple[Line | Clip, int, int]] = []
        self.length = round(lead * rate)
        for sound in sounds:
            if isinstance(sound, Clip):
                count, own_rate = clip_lengths[sound.path]
                start, end = self.length, self.length + round(count * rate / own_rate)
            else:
                first, last = self._kept[sound.key]
                start = max(self.length, round((sound.at or 0) * rate))
                end = start + round((last - first) * rate / sound.tempo)
                self.spans.append((start, end))
            self._placed.append((sound, start, end))
            self.length = end + round(sound.pause * rate)

    def time(self, index: int, seconds: float) -> float:
        """The second of the output at which this second of a line's take is heard."""
        line, (start, end) = self.lines[index], self.spans[index]
        within = max(seconds - self._kept[line.key][0], 0) / line.tempo
        return min(start / self.rate + within, end / self.rate)

    def blocks(self) -> Iterator[Samples]:
        """The audio, in order: a block for each line or clip, and silence between them."""
        position = 0
        for sound, start, end in self._placed:
            yield from self._silence(start - position)
            samples = self._recording(sound) if isinstance(sound, Clip) else self._speech(sound)
            # Resampling and tempo each round the length, which may end a sample off its span.
            samples = np.pad(samples, (0, max(0, end - start - len(samples))))[: end - start]
            yield _soft_edges(samples, self.rate) if len(self._placed) > 1 else samples
            position = end
        yield from self._silence(self.length - position)

    def _silence(self, count: int) -> Iterator[Samples]:
        for start in range(0, count, self.rate):
            yield np.zeros(min(self.rate, count - start), np.float32)

    def _resampled(self, samples: Samples, rate: int) -> Samples:
        return samples if rate == self.rate else soxr.resample(samples, rate, self.rate)

    def _recording(self, clip: Clip) -> Samples:
        audio = read_clip(clip.path)
        samples = self._resampled(audio.samples, audio.sample_rate)
        if self._loudness is None:
            return samples
        return levels.levelled(samples, self.rate, self._loudness)[0]

    def _speech(self, line: Line) -> Samples:
        audio = self.folder.audio(line.key)
        first, last = (round(seconds * audio.sample_rate) for seconds in self._kept[line.key])
        samples = self._resampled(audio.samples[first:last], audio.sample_rate)
        if line.tempo != 1:
            from voicehub_audio.internal import stretched

            samples = stretched(samples, self.rate, line.tempo)
        return samples if self._loudness is None else self._levelled(line, samples, self._loudness)

    def _levelled(self, line: Line, samples: Samples, loudness: float) -> Samples:
        samples, level = levels.levelled(samples, self.rate, loudness)
        may_be_silent = line.voice.min_audio_seconds == 0
        if abs(level - loudness) > _TOLERANCE and not may_be_silent:
            raise InvalidInputError(
                f"{line.name} ({line.text[:40]!r}) reaches only {level:.1f} dB, and not a "
                f"loudness of {loudness:g}. Ask for less, or for off. The takes are kept."
            )
        return samples


def _length(clip: Path) -> tuple[int, int]:
    audio = read_clip(clip)
    return len(audio.samples), audio.sample_rate


def _soft_edges(samples: Samples, rate: int) -> Samples:
    """Fade 2 ms at an edge that is far from zero, where it would click."""
    ramp = np.linspace(0, 1, min(rate // 500, len(samples)), dtype=np.float32)
    for edge in (samples, samples[::-1]):
        if len(edge) and abs(edge[0]) > _AUDIBLE_STEP:
            edge[: len(ramp)] *= ramp
    return samples
