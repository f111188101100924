"""Piper beside piper-tts: its CPU, its start, its use of two cores, and that it sounds the same."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.cpu_voices import SENTENCES, in_turns, on_path, paths, peer_session, ratio_row
from benchmarks.harness import Row
from benchmarks.kokoro_exact import decibels, log_mel_distance
from voicehub import AutoModelForTextToSpeech
from voicehub.plugin import End

STEADY = {"noise_scale": 0, "noise_w_scale": 0}  # so that both make speech of the same length
MEDIUM, HIGH = "en_US-ljspeech-medium", "en_GB-cori-high"
VOICES = MEDIUM, "en_US-john-medium", HIGH


def _graph(voice: str) -> Path:
    from voicehub_piper.voices import REPOSITORY, voices_of

    return voices_of(REPOSITORY).find(voice)[0]


def piper() -> Iterator[Row]:
    for length, target in {"6 s": 0.4, "2 s": 0.6}.items():
        ours, theirs = _race(MEDIUM, length, 15)
        first = ours.first_audio, theirs.first_audio
        yield ratio_row(f"Piper medium, {length}: first audio", *first, "piper-tts", target)
        yield ratio_row(f"Piper medium, {length}: CPU", ours.cpu, theirs.cpu, "piper-tts", 0.65)
    ours, theirs = _race(HIGH, "6 s", 3)
    yield ratio_row("Piper high, 6 s: CPU", ours.cpu, theirs.cpu, "piper-tts", 0.45)
    with on_path("none"):
        ours, theirs = _race(MEDIUM, "6 s", 7)
    yield ratio_row("Piper medium, 6 s, no kernel: CPU", ours.cpu, theirs.cpu, "piper-tts", 1.05)


def _race(voice: str, length: str, rounds: int) -> list[Any]:
    """A stream, which does the same work as `generate`."""
    from piper import PiperVoice, SynthesisConfig

    graph, text, settings = _graph(voice), SENTENCES[length], SynthesisConfig(**STEADY)
    peer = PiperVoice(peer_session(graph), PiperVoice.load(graph).config)
    model = AutoModelForTextToSpeech.from_pretrained(graph)
    return in_turns(
        rounds,
        peer.config.sample_rate,
        lambda: (chunk.audio for chunk in model.stream(text, **STEADY)),
        lambda: (chunk.audio_float_array for chunk in peer.synthesize(text, settings)),
    )


def _seconds(folder: str, *command: str, cores: list[int] | None = None) -> float:
    """By the clock, as a user would run it: with bytecode cached, and no limit on threads."""
    unset = ("OMP_NUM_THREADS", "PYTHONDONTWRITEBYTECODE")
    start = time.perf_counter()
    subprocess.run(
        [shutil.which(command[0], path=Path(sys.executable).parent), *command[1:]],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if name not in unset},
        input=b"Hello.",
        capture_output=True,
        check=True,
        preexec_fn=cores and (lambda: os.sched_setaffinity(0, cores)),
    )
    return time.perf_counter() - start


def start(rounds: int = 9) -> Iterator[Row]:
    commands = (
        ("voicehub", "say", "Hello.", "-o", "ours.wav"),
        ("piper", "-m", str(_graph(MEDIUM)), "-f", "theirs.wav"),
    )
    with tempfile.TemporaryDirectory() as folder:
        times = [[_seconds(folder, *command) for command in commands] for _ in range(rounds + 1)]
    ours, theirs = map(median, zip(*times[1:], strict=True))
    yield ratio_row('`voicehub say "Hello."`, to its file', ours, theirs, "piper", 1)


def cores(sentences: int = 120) -> Iterator[Row]:
    allowed, times = sorted(os.sched_getaffinity(0)), []
    text = "\n\n".join(f"On day {n}, {SENTENCES['6 s'].lower()}" for n in range(sentences))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "book.txt").write_text(text)
        _seconds(folder, "voicehub", "say", SENTENCES["2 s"], "-o", "warm.wav")
        for count in (1, 2):
            command = "voicehub", "narrate", "book.txt", "-o", f"{count}.wav"
            times.append(_seconds(folder, *command, cores=allowed[:count]))
    gain, figures = times[0] / times[1], f"{times[0]:.1f} s and {times[1]:.1f} s"
    yield (
        "`narrate` on two cores",
        f"{gain:.2f} times as fast as on one",
        "1.8",
        gain >= 1.8,
        figures,
    )


def exact() -> Iterator[Row]:
    from voicehub_kernels import find_kernel

    takes = {voice: list(_makers_takes(voice)) for voice in VOICES}
    for path in dict.fromkeys([*paths(), "portable"]):
        least = min(decibels(*pair) for pair in _compared(takes, path, "exact"))
        yield f"Piper, {path}: least exact", f"{least:.0f} dB", "60 dB", least >= 60, "3 voices"
    kernel = find_kernel("int8")  # where the CPU has no instructions for it, it is emulated
    path = kernel.name if kernel.precision == "int8" else f"{kernel.name}-int8"
    distances = [log_mel_distance(*pair) for pair in _compared(takes, path, "int8")]
    mean, most = np.mean(distances), f"at most {max(distances):.2f} dB"
    yield "Piper, int8: log-mel distance", f"{mean:.2f} dB", "0.8 dB", mean <= 0.8, most


def _loaded(voice: str, precision: str = "exact") -> Any:
    model = AutoModelForTextToSpeech.from_pretrained(_graph(voice), precision=precision)
    return model._bound().adapter._voice({})


def _makers_takes(name: str) -> Iterator[tuple[dict[str, Any], Any, Any]]:
    """The inputs, the samples and the durations, from their graph in plain onnxruntime."""
    import onnx

    from voicehub.plugin import OnnxSession

    voice, model = _loaded(name), onnx.load(_graph(name))
    durations = next(node.output[0] for node in model.graph.node if node.op_type == "Ceil")
    session = OnnxSession(model, ["output", durations])
    for text in ("No.", SENTENCES["2 s" if name == HIGH else "6 s"]):
        inputs = voice._inputs(voice.reader.ids(voice.reader.phonemize(text)[0]), STEADY)
        yield inputs, *session.run(inputs, End())


def _compared(takes: dict[str, Any], path: str, precision: str) -> Iterator[tuple[Any, Any]]:
    """Each take of the makers' with ours, in its windows and before its gain."""
    from voicehub_piper.voice import _windows

    for name, own in takes.items():
        with on_path(path):
            voice = _loaded(name, precision)
        for inputs, theirs, durations in own:
            tensors = voice._encode(inputs, End(), 1)
            ours = tensors[voice._prepared.facts["durations"][0]]
            np.testing.assert_array_equal(ours, durations)  # words are timed by these
            windows = _windows(int(durations.sum()))
            parts = [voice._decoder.decode(tensors, *window, End(), 1) for window in windows]
            yield theirs.ravel(), np.concatenate(parts)
