"""One compressed stream, through PyAV."""

import io
from typing import cast

import av
import numpy as np

from voicehub_audio.formats import Format


class _Pipe(io.BytesIO):
    """A buffer that cannot seek, so that FFmpeg does not go back to rewrite a header."""

    def seekable(self) -> bool:
        return False


class Compressor:
    """Takes 16-bit PCM. Unless `streamed`, all of the file comes from `finish`."""

    def __init__(
        self, format: Format, sample_rate: int, streamed: bool, bit_rate: int | None = None
    ) -> None:
        self._buffer = _Pipe() if streamed else io.BytesIO()
        self._rate, self._position = sample_rate, 0
        # bitexact: no random serial number, so the same speech gives the same bytes.
        options = {"flush_packets": "1", "fflags": "+bitexact", **format.container_options}
        self._file = av.open(self._buffer, "w", format.container, container_options=options)
        stream = self._file.add_stream(
            format.codec, sample_rate, dict(format.codec_options), layout="mono"
        )
        self._stream = cast(av.AudioStream, stream)
        if format.bit_rate:
            self._stream.codec_context.bit_rate = bit_rate or min(format.bit_rate, 4 * sample_rate)

    def feed(self, pcm: bytes) -> bytes:
        """Encode `pcm`, and return the bytes that are ready."""
        if pcm:
            block = np.frombuffer(pcm, np.int16)[None]
            frame = av.AudioFrame.from_ndarray(block, format="s16", layout="mono")
            frame.sample_rate, frame.pts = self._rate, self._position
            self._position += frame.samples
            self._file.mux(self._stream.encode(frame))
        return b"" if self._buffer.seekable() else self._written()

    def finish(self) -> bytes:
        """Flush the encoder, and return the rest of the file."""
        self._file.mux(self._stream.encode(None))
        self._file.close()
        return self._written()

    def _written(self) -> bytes:
        data = self._buffer.getvalue()
        self._buffer.seek(0)
        self._buffer.truncate()
        return data
