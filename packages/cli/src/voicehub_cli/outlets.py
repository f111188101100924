"""Where a stream's speech goes as it arrives: to the loudspeaker, or to stdout."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

import voicehub
from voicehub import OptionalDependencyError, plugin

Outlet = Callable[["voicehub.AudioChunk"], None]

# Python sees Ctrl-C only between writes.
_WRITES_A_SECOND = 10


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

    def play(chunk: voicehub.AudioChunk) -> None:
        if not streams:
            streams.append(sounddevice.OutputStream(chunk.sample_rate, channels=1))
            stack.callback(streams[0].close)
            streams[0].start()
        step = chunk.sample_rate // _WRITES_A_SECOND
        for start in range(0, len(chunk.audio), step):
            streams[0].write(chunk.audio[start : start + step].copy())

    try:
        with ExitStack() as stack:
            yield play
            for stream in streams:
                stream.stop(ignore_errors=False)
    except sounddevice.PortAudioError as error:
        raise OptionalDependencyError(f"The sound device failed: {error}. {remedy}") from None


@contextmanager
def standard_output() -> Iterator[Outlet]:
    """Writes each chunk into a WAV of open-ended length."""
    pipe, rate, size = sys.stdout.buffer, 0, 0

    def write(chunk: voicehub.AudioChunk) -> None:
        nonlocal rate, size
        if not rate:
            pipe.write(plugin.wav_header(rate := chunk.sample_rate))
        size += pipe.write(plugin.pcm16(chunk.audio))
        pipe.flush()

    yield write
    # If stdout is a file, write the true sizes into its WAV header. A failed run never gets here.
    header = plugin.wav_header(rate, size)
    if pipe.seekable() and pipe.tell() == len(header) + size:
        pipe.seek(0)
        pipe.write(header)
        pipe.flush()
        if os.fstat(pipe.fileno()).st_size > len(header) + size:  # append mode added it at the end
            pipe.truncate(len(header) + size)
        pipe.seek(0, os.SEEK_END)
