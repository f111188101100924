"""A job that is killed at random points ends as one that never was."""

import random
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from voicehub_testing import FakeEngine, Fault

CHECKPOINT = "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"
JOBS = 3
SENTENCES = [f"This is sentence number {n}, which goes on for a little while." for n in range(40)]
COMMANDS = {
    "narrate": (
        "\n\n".join(f"# {s}" if n % 10 == 0 else s for n, s in enumerate(SENTENCES)),
        [
            "narrate",
            "in.md",
            "-o",
            "out/book.m4b",
            "--subtitles",
            "out/book.srt",
            "--no-word-timings",
        ],
    ),
    "batch": ("\n".join(["text", *SENTENCES]), ["batch", "in.md", "-o", "out"]),
}


@pytest.fixture
def engine():
    with FakeEngine(served=CHECKPOINT, real_time_factor=0.003) as engine:
        yield engine


def start(engine, folder, command):
    source, arguments = COMMANDS[command]
    folder.mkdir(exist_ok=True)
    (folder / "in.md").write_text(source)
    flags = ["-m", CHECKPOINT, "--backend", "vllm", "--endpoint", engine.endpoint, f"-j{JOBS}"]
    line = [sys.executable, "-m", "voicehub_cli", *arguments, *flags, "--job-folder", "job"]
    return subprocess.Popen(line, cwd=folder, stderr=subprocess.PIPE, text=True)


def finish(process):
    said = process.communicate(timeout=120)[1]
    assert "Traceback" not in said, said
    return process.returncode


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.glob("out/*")}


def kill_at_random(engine, folder, command, chance):
    """Soon after a random request; or, once all are made, while the output is being written."""
    missing = len(SENTENCES) - len(list(folder.glob("job/takes/*.wav")))
    due = len(engine.spoken) + min(missing, chance.randint(1, 20))
    left_over = set(folder.glob("job/unfinished/*"))
    with start(engine, folder, command) as process:
        engine.wait_until(
            lambda: (
                process.poll() is not None
                or (len(engine.spoken) >= due and missing)
                or (not missing and set(folder.glob("job/unfinished/*")) - left_over)
            ),
            seconds=120,
        )
        time.sleep(chance.uniform(0, 0.03 if missing else 0.6))
        process.kill()
        return finish(process), missing


@pytest.mark.parametrize(("command", "wanted"), [("narrate", 20), ("batch", 8)])
def test_the_result_equals_an_unbroken_runs(engine, tmp_path, command, wanted):
    assert finish(start(engine, tmp_path / "whole", command)) == 0
    whole, chance, kills = outputs(tmp_path / "whole"), random.Random(7), []
    assert len(whole) == {"narrate": 2, "batch": 41}[command]
    for number in range(wanted):
        folder, before = tmp_path / str(number), len(kills)
        engine.requests.clear()
        for _ in range(8):
            status, missing = kill_at_random(engine, folder, command, chance)
            assert outputs(folder).items() <= whole.items()  # whatever has appeared is whole
            if status == 0:
                break
            assert status == -signal.SIGKILL
            kills.append(missing)
        assert finish(start(engine, folder, command)) == 0
        assert outputs(folder) == whole
        assert len(engine.spoken) <= len(SENTENCES) + JOBS * (len(kills) - before)
        assert list(Path(folder, "job/unfinished").iterdir()) == []
        if len(kills) >= wanted:
            break
    print(f"{len(kills)} kills, {kills.count(0)} of them while the output was written")
    assert len(kills) >= wanted


def test_a_second_process_is_refused_and_an_interrupt_frees_the_engine(engine, tmp_path):
    # A suite that runs in the background ignores SIGINT, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    engine.fail(Fault.HANG, times=JOBS)
    with start(engine, tmp_path, "narrate") as first:
        engine.wait_until(lambda: len(engine.spoken) == JOBS, seconds=120)
        assert finish(start(engine, tmp_path, "narrate")) == 2
        first.send_signal(signal.SIGINT)
        assert finish(first) == 130
    engine.wait_until(lambda: sum(request.aborted for request in engine.requests) == JOBS)
    assert outputs(tmp_path) == {}
