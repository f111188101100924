"""WAV, decoded as it arrives.

libsndfile needs a whole file, reads a cut one without complaint and takes a size of 0 at its
word, so the container is walked here. Compressed WAV payloads still go to it.
"""

import re
import struct
from collections.abc import Generator, Iterator

from voicehub._media.audio.codecs import decode_other
from voicehub._media.audio.pcm import AudioError, PcmDecoder, join
from voicehub._types import Audio

_PCM, _FLOAT, _EXTENSIBLE = 1, 3, 0xFFFE
_OPEN_ENDED = 0x7FFF0000  # writers that cannot seek declare this much or more
_HEADER = re.compile(rb"RIFF....WAVE", re.DOTALL)
_HEADER_START = re.compile(rb"R(?:I(?:F(?:F(?:.{0,4}|....W(?:AV?)?))?)?)?\Z", re.DOTALL)
_METADATA = (b"LIST", b"JUNK", b"fact", b"id3 ", b"ID3 ", b"cue ", b"PAD ", b"RIFF")
_HARMLESS_TRAILER = 1024


def is_wav(head: bytes) -> bool:
    return head[:4] in (b"RIFF", b"RF64") and head[8:12] == b"WAVE"


def wav_header(sample_rate: int, size: int | None = None) -> bytes:
    """The header for `size` bytes of mono 16-bit PCM; open-ended when the size is not known."""
    data = 0xFFFFFFFF if size is None else min(size, 0xFFFFFFFF)
    riff = min(36 + data, 0xFFFFFFFF)
    layout = struct.pack("<HHIIHH", _PCM, 1, sample_rate, 2 * sample_rate, 2, 16)
    return struct.pack("<4sI8sI16s4sI", b"RIFF", riff, b"WAVEfmt ", 16, layout, b"data", data)


class _Compressed:
    """A payload such as mu-law or ADPCM: gathered, then given a true header for libsndfile."""

    def __init__(self, layout: bytes, max_seconds: float) -> None:
        self._layout, self._max_seconds, self._data = layout, max_seconds, bytearray()

    def feed(self, data: bytes | memoryview) -> list[Audio]:
        self._data += data
        return []

    def finish(self) -> list[Audio]:
        body = b"WAVEfmt " + struct.pack("<I", len(self._layout)) + self._layout
        body += b"data" + struct.pack("<I", len(self._data)) + self._data
        return [decode_other(b"RIFF" + struct.pack("<I", len(body)) + body, self._max_seconds)]


_Sink = PcmDecoder | _Compressed


class WavDecoder:
    """One WAV file, or several in a row, in reads of any size."""

    def __init__(self, max_seconds: float) -> None:
        self._max_seconds = max_seconds
        self._buffer = memoryview(b"")  # a view, so that samples are never copied on the way
        self._ended = self.open_ended = False
        self._audio: list[Audio] = []
        self._parser = self._chunks()

    def feed(self, data: bytes | memoryview) -> list[Audio]:
        self._buffer = memoryview(b"".join([self._buffer, data]) if self._buffer else data)
        next(self._parser, None)
        audio, self._audio = self._audio, []
        return audio

    def finish(self) -> list[Audio]:
        self._ended = True
        return self.feed(b"")

    # The parser is a generator that pauses whenever it needs more bytes.

    def _wait(self, count: int) -> Generator[None, None, bool]:
        while len(self._buffer) < count and not self._ended:
            yield
        return len(self._buffer) >= count

    def _take(self, count: int) -> memoryview:
        taken, self._buffer = self._buffer[:count], self._buffer[count:]
        return taken

    def _read(self, count: int) -> Generator[None, None, bytes]:
        if count > 65536 or not (yield from self._wait(count)):
            raise AudioError("is cut short inside its WAV header")
        return bytes(self._take(count))

    def _pass(self, count: int, sink: _Sink | None = None) -> Generator[None, None, int]:
        """Consume up to `count` bytes, and return how many there were."""
        passed = 0
        while passed < count and (yield from self._wait(1)):
            data = self._take(count - passed)
            passed += len(data)
            if sink:
                self._audio += sink.feed(data)
        return passed

    def _chunks(self) -> Iterator[None]:
        layout, large_size, in_header = None, None, True
        while (yield from self._wait(8)):
            tag, size = struct.unpack("<4sI", self._take(8))
            if tag in (b"RIFF", b"RF64"):
                in_header = True
                yield from self._read(4)
            elif tag == b"ds64":
                large_size = int.from_bytes((yield from self._read(size))[8:16], "little")
            elif tag == b"fmt ":
                layout = yield from self._read(size + size % 2)
            elif tag == b"data":
                in_header = False
                yield from self._data(self._sink(layout), large_size or size)
            else:
                length = size if re.fullmatch(rb"[ -~]{4}", tag) else 2**62
                passed = yield from self._pass(length)
                if _HARMLESS_TRAILER < passed < length and not in_header:
                    raise AudioError("has more audio than its WAV header declares")
            # Odd chunks are padded with a zero, though some writers leave it out.
            if size % 2 and (yield from self._wait(1)) and self._buffer[0] == 0:
                self._take(1)
        if in_header or bytes(self._buffer[:4]) == b"RIFF":
            raise AudioError("is cut short inside its WAV header")

    def _sink(self, layout: bytes | None) -> _Sink:
        if layout is None or len(layout) < 16:
            raise AudioError("is a WAV file with no format chunk")
        encoding, channels, rate, _, _, bits = struct.unpack_from("<HHIIHH", layout)
        if encoding == _EXTENSIBLE:
            encoding = int.from_bytes(layout[24:26], "little")
        if encoding in (_PCM, _FLOAT):
            return PcmDecoder(rate, channels, (bits + 7) // 8, encoding == _FLOAT)
        return _Compressed(layout, self._max_seconds)

    def _data(self, sink: _Sink, size: int) -> Iterator[None]:
        if size == 0:
            yield from self._wait(4)
        if size >= _OPEN_ENDED or (size == 0 and bytes(self._buffer[:4]) not in _METADATA):
            self.open_ended = True
            yield from self._until_header(sink)
        elif (passed := (yield from self._pass(size, sink))) < size:
            raise AudioError(f"is cut short: {passed} of the {size} bytes that its header declares")
        self._audio += sink.finish()

    def _until_header(self, sink: _Sink) -> Iterator[None]:
        """Open-ended data runs to the end, or to a repeated header."""
        while True:
            header = _HEADER.search(self._buffer)
            maybe = not self._ended and _HEADER_START.search(self._buffer, len(self._buffer) - 11)
            stop = header or maybe
            self._audio += sink.feed(self._take(stop.start() if stop else len(self._buffer)))
            if header or self._ended:
                return
            yield


def decode_clip(data: bytes, max_seconds: float) -> Audio:
    """A whole audio file, in whatever format its content shows."""
    if not data:
        raise AudioError("is empty")
    if is_wav(data):
        decoder = WavDecoder(max_seconds)
        parts = decoder.feed(data) + decoder.finish()
    else:
        parts = [decode_other(data, max_seconds)]
    if not any(len(part.samples) for part in parts):
        raise AudioError("has no samples")
    return join(parts)
