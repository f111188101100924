"""Long files with chapters, written a block at a time."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO, cast

import av
import numpy as np

from voicehub import InvalidInputError
from voicehub.plugin import Audio, Samples, pcm16
from voicehub_audio.formats import FORMATS
from voicehub_audio.resampler import Resampler
from voicehub_audio.tags import ChapterMark, Cover, Credits, tag

__all__ = [
    "SUFFIXES",
    "ChapterMark",
    "Cover",
    "Credits",
    "check_rates",
    "write_book",
]


@dataclass(frozen=True)
class _Kind:
    #: The entry of `FORMATS` that gives the codec, the sample rates and the bit rate.
    format: str
    container: str
    options: dict[str, str] = field(default_factory=dict)


_KINDS = {
    ".wav": _Kind("wav", "wav", {"rf64": "auto"}),  # plain WAV ends at 4 GiB
    ".flac": _Kind("flac", "flac"),
    ".mp3": _Kind("mp3", "mp3", {"id3v2_version": "3"}),
    ".opus": _Kind("opus", "ogg"),
    ".m4a": _Kind("aac", "mp4", {"brand": "M4A "}),
    ".m4b": _Kind("aac", "mp4", {"brand": "M4B "}),
}
_MP3_KILOBITS = (8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320)
#: The file suffixes that `write_book` takes.
SUFFIXES = tuple(_KINDS)


def check_rates(suffix: str, sample_rate: int | None, bit_rate: int | None) -> Sequence[int]:
    """The sample rates at which this kind of file can have `bit_rate`, in bits a second.

    Raises:
        InvalidInputError: There are none, or `sample_rate` is not among them.
    """
    if suffix not in _KINDS:
        raise InvalidInputError(f"Cannot write a book as {suffix!r}. Use {', '.join(SUFFIXES)}.")
    name = _KINDS[suffix].format
    rates, at = FORMATS[name].rates, ""
    if bit_rate is not None:
        at = f" at {bit_rate / 1000:g} kbit/s"
        if not (rates := [rate for rate in rates if bit_rate in _bit_rates(name, rate)]):
            usual = "Try 64, 128 or 192." if FORMATS[name].bit_rate else "It is lossless."
            raise InvalidInputError(f"Cannot write {suffix}{at}. {usual}")
    if sample_rate is not None and sample_rate not in rates:
        known = f"{rates[0]} to {rates[-1]}" if isinstance(rates, range) else str(rates)[1:-1]
        raise InvalidInputError(f"{suffix}{at} has no sample rate {sample_rate}. Use {known}.")
    return rates


def _bit_rates(format: str, sample_rate: int) -> Container[int]:
    """Those that the encoder honours. Given another, it would quietly pick its own."""
    if format == "mp3":
        low, high = (32, 320) if sample_rate > 24000 else (8, 160 if sample_rate > 12000 else 64)
        return [1000 * rate for rate in _MP3_KILOBITS if low <= rate <= high]
    highest = {"aac": 6 * sample_rate, "opus": 256_000}.get(format, 0)
    return range(8000, highest + 1)


def write_book(
    file: BinaryIO,
    suffix: str,
    blocks: Iterable[Samples],
    sample_rate: int,
    *,
    title: str = "",
    chapters: Sequence[ChapterMark] = (),
    credits: Credits | None = None,
    bit_rate: int | None = None,
) -> None:
    """Encode a book into `file`.

    Args:
        file: An empty binary file that can seek.
        suffix: One of `SUFFIXES`, which picks the container and the codec.
        blocks: The audio, as mono float32 samples in blocks of any size.
        sample_rate: The blocks' rate. It is raised to the next one that the codec has.
        title: The book's title. WAV stores no title, chapters or credits.
        chapters: The chapters, in order.
        credits: The other tags, and the cover.
        bit_rate: In bits a second, for a lossy codec. The sample rate is raised if it needs that.

    Raises:
        InvalidInputError: The suffix is unknown, or its codec has no such bit rate.
    """
    rates = check_rates(suffix, None, bit_rate)
    kind = _KINDS[suffix]
    format = FORMATS[kind.format]
    rates = (sample_rate,) if isinstance(rates, range) else rates
    rate = next((rate for rate in rates if rate >= sample_rate), rates[-1])
    sink = _Sink(file)
    # bitexact: no random serial number, so the same speech gives the same bytes.
    options = {"fflags": "+bitexact", **kind.options}
    with av.open(cast(BinaryIO, sink), "w", kind.container, container_options=options) as book:
        fast = {"aac_coder": "fast"} if format.codec == "aac" else {}
        stream: Any = book.add_stream(format.codec or "pcm_s16le", rate, fast, layout="mono")
        if format.bit_rate:
            stream.codec_context.bit_rate = bit_rate or min(format.bit_rate, 4 * rate)
        if kind.container != "wav":
            tag(book, title, credits or Credits(), chapters)
        if suffix == ".m4b":
            book.metadata["media_type"] = "2"  # Apple's `stik`: an audiobook
        position = 0
        for samples in _resampled(blocks, sample_rate, rate):
            if len(samples):
                pcm = np.frombuffer(pcm16(samples), np.int16)[None]
                frame = av.AudioFrame.from_ndarray(pcm, format="s16", layout="mono")
                frame.sample_rate, frame.pts = rate, position
                position += len(samples)
                book.mux(stream.encode(frame))
                sink.check()
        book.mux(stream.encode(None))
    sink.check()


def _resampled(blocks: Iterable[Samples], source: int, rate: int) -> Iterable[Samples]:
    resampler = Resampler(rate)
    for block in blocks:
        yield resampler.feed(Audio(block, source))
    yield resampler.finish()


class _Sink:
    """A file that saves its `OSError` for `check`. FFmpeg would print it and raise its own."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            if not self._error:
                self._file.write(data)
        except OSError as error:
            self._error = error
        return len(data)

    def seek(self, offset: int, whence: int = 0) -> int:
        try:
            return self._file.seek(offset, whence)
        except OSError as error:
            self._error = self._error or error
            return offset

    def tell(self) -> int:
        return self._file.tell()

    def check(self) -> None:
        if self._error:
            raise self._error
