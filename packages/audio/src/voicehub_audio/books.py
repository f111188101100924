"""Long files with chapters, written a block at a time."""

import struct
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, BinaryIO, cast

import av
import numpy as np

from voicehub import InvalidInputError
from voicehub.plugin import Audio, Samples, pcm16
from voicehub_audio.formats import FORMATS
from voicehub_audio.resampler import Resampler

__all__ = ["SUFFIXES", "Chapter", "write_book"]


@dataclass(frozen=True)
class Chapter:
    title: str
    #: In seconds.
    start: float
    end: float


@dataclass(frozen=True)
class _Kind:
    #: Whose codec, rates and bit rate it has, in `FORMATS`.
    format: str
    container: str
    options: dict[str, str] = field(default_factory=dict)


_KINDS = {
    ".wav": _Kind("wav", "wav", {"rf64": "auto"}),  # plain WAV ends at 4 GiB
    ".flac": _Kind("flac", "flac"),
    ".mp3": _Kind("mp3", "mp3", {"id3v2_version": "3"}),
    ".opus": _Kind("opus", "ogg"),
    ".m4a": _Kind("aac", "ipod"),
    ".m4b": _Kind("aac", "ipod", {"brand": "M4B "}),
}
SUFFIXES = tuple(_KINDS)


def write_book(
    file: BinaryIO,
    suffix: str,
    blocks: Iterable[Samples],
    sample_rate: int,
    *,
    title: str = "",
    chapters: Sequence[Chapter] = (),
) -> None:
    """Encode mono float32 `blocks` into an empty file opened as "w+b". WAV has no chapters."""
    if suffix not in _KINDS:
        raise InvalidInputError(f"Cannot write a book as {suffix!r}. Use {', '.join(SUFFIXES)}.")
    kind = _KINDS[suffix]
    format = FORMATS[kind.format]
    rates = (sample_rate,) if isinstance(format.rates, range) else format.rates
    rate = next((rate for rate in rates if rate >= sample_rate), rates[-1])
    sink = _Sink(file)
    # bitexact: no random serial number, so the same speech gives the same bytes.
    options = {"fflags": "+bitexact", **kind.options}
    with av.open(cast(BinaryIO, sink), "w", kind.container, container_options=options) as book:
        fast = {"aac_coder": "fast"} if format.codec == "aac" else {}
        stream: Any = book.add_stream(format.codec or "pcm_s16le", rate, fast, layout="mono")
        if format.bit_rate:
            stream.codec_context.bit_rate = min(format.bit_rate, 4 * rate)
        _label(book, kind.container, title, chapters)
        bundler = _Bundler(book, stream) if kind.container == "ipod" else None
        mux, position = bundler.mux if bundler else book.mux, 0
        for samples in _resampled(blocks, sample_rate, rate):
            if len(samples):
                pcm = np.frombuffer(pcm16(samples), np.int16)[None]
                frame = av.AudioFrame.from_ndarray(pcm, format="s16", layout="mono")
                frame.sample_rate, frame.pts = rate, position
                position += len(samples)
                mux(stream.encode(frame))
                sink.check()
        mux(stream.encode(None))
        if bundler:
            bundler.flush()
    sink.check()
    if bundler:
        bundler.unbundle(file)


def _resampled(blocks: Iterable[Samples], source: int, rate: int) -> Iterable[Samples]:
    resampler = Resampler(rate)
    for block in blocks:
        yield resampler.feed(Audio(block, source))
    yield resampler.finish()


def _label(book: Any, container: str, title: str, chapters: Sequence[Chapter]) -> None:
    if title and container != "wav":
        book.metadata["title"] = _one_line(title)
    if container in ("flac", "ogg"):  # as Vorbis comments, which FFmpeg's FLAC muxer leaves out
        for number, chapter in enumerate(chapters):
            seconds, thousandths = divmod(round(chapter.start * 1000), 1000)
            time = (
                f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}.{thousandths:03}"
            )
            book.metadata[f"CHAPTER{number:03}"] = time
            book.metadata[f"CHAPTER{number:03}NAME"] = _one_line(chapter.title)
    elif container != "wav":
        book.set_chapters(
            [
                {
                    "id": number,
                    "start": round(chapter.start * 1000),
                    "end": round(chapter.end * 1000),
                    "time_base": Fraction(1, 1000),
                    "metadata": {"title": _one_line(chapter.title)},
                }
                for number, chapter in enumerate(chapters)
            ]
        )


def _one_line(title: str) -> str:
    """MP4's chapter list holds 255 bytes of a title, and would cut it inside a character."""
    return " ".join(title.replace("\0", " ").split()).encode()[:255].decode(errors="ignore")


class _Bundler:
    """Keeps an MP4's memory flat. FFmpeg holds 6 MB of index for each hour of AAC frames.

    So it is given the frames in bundles, and writes all of the file as usual. The audio track's
    tables are then replaced by ones that list each frame, with a bundle as a chunk.
    """

    _FRAMES = 64
    _FRAME_SAMPLES = 1024

    def __init__(self, book: Any, stream: Any) -> None:
        self._book, self._stream = book, stream
        self._waiting: list[Any] = []
        self._sizes = array("H")
        self._last_samples = 0

    def mux(self, packets: Iterable[Any]) -> None:
        for packet in packets:
            self._waiting.append(packet)
            if len(self._waiting) == self._FRAMES:
                self.flush()

    def flush(self) -> None:
        frames, self._waiting = self._waiting, []
        if frames:
            bundle = av.Packet(b"".join(map(bytes, frames)))
            bundle.stream, bundle.time_base = self._stream, frames[0].time_base
            bundle.pts, bundle.dts, bundle.is_keyframe = frames[0].pts, frames[0].dts, True
            bundle.duration = sum(frame.duration for frame in frames)
            self._book.mux(bundle)
            self._sizes.extend(frame.size for frame in frames)
            self._last_samples = frames[-1].duration

    def unbundle(self, file: BinaryIO) -> None:
        if not (count := len(self._sizes)):
            return
        # The index is the file's last box, so no offset into the audio moves.
        *_, (_, start, _, end) = _boxes(file, 0, file.seek(0, 2))
        offset = self._first_offset(file, start, end)
        sizes = np.frombuffer(self._sizes, np.uint16)
        starts = range(0, count, self._FRAMES)
        offsets = np.cumsum(
            [offset, *(int(sizes[n : n + self._FRAMES].sum()) for n in starts[:-1])]
        )
        wide = offsets[-1] >= 2**32
        runs = [(1, self._FRAMES, 1)] * (len(starts) > 1) + [(len(starts), count - starts[-1], 1)]
        times = [(count - 1, self._FRAME_SAMPLES)] * (count > 1) + [(1, self._last_samples)]
        chunks = _box(
            b"co64" if wide else b"stco",
            [_words(0, len(offsets)), offsets.astype(">u8" if wide else ">u4").tobytes()],
        )
        tables = {
            b"stts": _box(b"stts", [_words(0, len(times)), *(_words(*run) for run in times)]),
            b"stsc": _box(b"stsc", [_words(0, len(runs)), *(_words(*run) for run in runs)]),
            b"stsz": _box(b"stsz", [_words(0, 0, count), sizes.astype(">u4").data.cast("B")]),
            b"sbgp": _box(b"sbgp", [_words(0), b"roll", _words(1, count, 1)]),
            b"stco": chunks,
            b"co64": chunks,
        }
        index = _replaced(file, start, end, _TO_THE_TABLES, tables)
        file.seek(start)
        file.writelines(index)
        file.truncate()

    @staticmethod
    def _first_offset(file: BinaryIO, start: int, end: int) -> int:
        for names in (*([name] for name in _TO_THE_TABLES), (b"stco", b"co64")):
            name, _, start, end = next(box for box in _boxes(file, start, end) if box[0] in names)
        file.seek(start + 8)
        return int.from_bytes(file.read(8 if name == b"co64" else 4))


# The audio is the first track.
_TO_THE_TABLES = (b"moov", b"trak", b"mdia", b"minf", b"stbl")
_Parts = list[bytes | memoryview]


def _words(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}I", *numbers)


def _box(name: bytes, parts: _Parts) -> _Parts:
    return [_words(8 + sum(map(len, parts))), name, *parts]


def _boxes(file: BinaryIO, start: int, end: int) -> Iterator[tuple[bytes, int, int, int]]:
    """Each box's name and start, the start of its content, and its end."""
    while start < end:
        file.seek(start)
        size, name = struct.unpack(">I4s", file.read(8))
        size, head = (int.from_bytes(file.read(8)), 16) if size == 1 else (size, 8)
        yield name, start, start + head, start + size
        start += size


def _replaced(
    file: BinaryIO, start: int, end: int, path: Sequence[bytes], new: Mapping[bytes, _Parts]
) -> _Parts:
    """These boxes, with `new` ones in the first box that `path` leads to."""
    parts: _Parts = []
    entered = False
    for name, begin, content, finish in _boxes(file, start, end):
        if path and name == path[0] and not entered:
            entered = True
            parts += _box(name, _replaced(file, content, finish, path[1:], new))
        elif not path and name in new:
            parts += new[name]
        else:
            file.seek(begin)
            parts.append(file.read(finish - begin))
    return parts


class _Sink:
    """Keeps a full disk's error from FFmpeg, which would print it and raise another."""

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
