"""Where a stream's speech goes as it arrives: to the loudspeaker, or to stdout."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from voicehub import OptionalDependencyError, plugin

if TYPE_CHECKING:
    from voicehub_audio.internal import Conversion

Outlet = Callable[["plugin.Audio"], None]

# Python sees Ctrl-C only between writes.
_WRITES_A_SECOND = 10
_HEADER_BYTES = 44


@contextmanager
def loudspeaker() -> Iterator[Outlet]:
    """Plays each chunk. Leaving waits for the sound to end, unless an exception cuts it short."""
    remedy = "Or write a file with -o."
    try:
        import sounddevice
    except OSError:
        raise OptionalDependencyError(
            f"--play needs the PortAudio library: on Debian, apt install libportaudio2. {remedy}"
        ) from None
    if sounddevice.default.device[1] < 0:
        raise OptionalDependencyError(f"--play found no sound device on this machine. {remedy}")
    streams: list[sounddevice.OutputStream] = []

    def play(chunk: plugin.Audio) -> None:
        if not streams:
            streams.append(sounddevice.OutputStream(chunk.sample_rate, channels=1))
            stack.callback(streams[0].close)
            streams[0].start()
        step = chunk.sample_rate // _WRITES_A_SECOND
        for start in range(0, len(chunk.samples), step):
            streams[0].write(chunk.samples[start : start + step].copy())

    try:
        with ExitStack() as stack:
            yield play
            for stream in streams:
                stream.stop(ignore_errors=False)
    except sounddevice.PortAudioError as error:
        raise OptionalDependencyError(f"The sound device failed: {error}. {remedy}") from None


@contextmanager
def standard_output(conversion: Conversion) -> Iterator[Outlet]:
    """Writes each chunk into a file of open-ended length."""
    pipe, encoder, size = sys.stdout.buffer, conversion.encoder(streamed=True), 0

    def write(data: bytes) -> None:
        nonlocal size
        size += pipe.write(data)
        pipe.flush()

    yield lambda chunk: write(encoder.feed(conversion.for_stream(chunk)))
    write(encoder.finish())
    # If stdout is a file, write the true sizes into its WAV header. A failed run never gets here.
    if (
        conversion.format == "wav"
        and encoder.sample_rate
        and pipe.seekable()
        and pipe.tell() == size
    ):
        pipe.seek(0)
        pipe.write(plugin.wav_header(encoder.sample_rate, size - _HEADER_BYTES))
        pipe.flush()
        if os.fstat(pipe.fileno()).st_size > size:  # append mode added it at the end
            pipe.truncate(size)
        pipe.seek(0, os.SEEK_END)
