"""Piper speaks and Whisper checks. `benchmarks/checker.py` is the same study at full size."""

import json
import subprocess
import sys
import time
from pathlib import Path

import av
import numpy as np
import pytest
from benchmarks.checker_engine import FAULTS, Spoiler, spoiler

from voicehub import WrongWordsError
from voicehub.plugin import Audio
from voicehub_narrate import Book, JobSettings
from voicehub_whisper import WhisperChecker

from .. import docs

pytestmark = pytest.mark.filterwarnings("ignore")  # transformers' own

STEADY = {"noise_scale": 0, "noise_w_scale": 0}
TEXT = "The ferry left the island just after sunrise. Most of the passengers stood outside."
CHAPTERS = {
    "The morning boat": ["The ferry left the island at 7 in the morning."],
    "A letter from home": ["A young woman opened her bag.", "She read the letter and smiled."],
    "Rain in the city": ["Nobody seemed to mind the weather."],
}


@pytest.fixture(scope="module")
def whisper():
    return WhisperChecker()


@pytest.fixture(scope="module")
def model():
    return spoiler()


@pytest.mark.parametrize("fault", FAULTS)
def test_each_fault_is_caught(model, whisper, fault):
    with pytest.raises(WrongWordsError):
        model.generate(TEXT, fault=fault, check=whisper, max_retries=0, **STEADY)


def test_only_the_spoiled_piece_is_redone(model, whisper, tmp_path):
    Spoiler.planned["Most of the passengers stood outside."] = ["drops three words"]
    (tmp_path / "a.txt").write_text(TEXT)
    book = Book(tmp_path / "a.txt", model, STEADY)
    summary = book.narrate(tmp_path / "a.wav", JobSettings(check=whisper))
    assert (summary.pieces, summary.takes) == (2, 3)


def test_a_markdown_book_that_is_interrupted_comes_out_checked_with_chapters(tmp_path, whisper):
    (tmp_path / "book.md").write_text(
        "".join(f"# {title}\n\n*{' '.join(lines)}*\n\n" for title, lines in CHAPTERS.items())
    )
    command = [sys.executable, "-m", "voicehub_cli", "narrate", "book.md", "-o", "book.m4b"]
    command += ["--check", "--subtitles", "book.srt", "--json", *(f"-O{name}=0" for name in STEADY)]
    with subprocess.Popen(command, cwd=tmp_path) as process:
        deadline = time.monotonic() + 240
        while len(list(tmp_path.glob("book.job/takes/*.json"))) < 2:
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.02)
        process.kill()
    assert not (tmp_path / "book.m4b").exists()
    summary = json.loads(subprocess.check_output(command, cwd=tmp_path))
    assert (summary["pieces"], summary["problems"]) == (7, [])
    assert 2 <= summary["reused"] < 7

    with av.open(str(tmp_path / "book.m4b")) as file:
        chapters = [(c["metadata"]["title"], c["start"] * c["time_base"]) for c in file.chapters()]
        sound = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
        rate = file.streams.audio[0].codec_context.sample_rate
    with av.open(str(tmp_path / "book.srt")) as file:
        cues = {bytes(p).decode(): p.pts * p.time_base for p in file.demux() if p.size}
    spoken = [line for title, lines in CHAPTERS.items() for line in (title, *lines)]
    assert [cue.replace("\r", "").replace("\n", " ") for cue in cues] == spoken
    assert [title for title, _ in chapters] == list(CHAPTERS)
    assert all(
        0 <= round(cues[title] - start, 2) < 0.3 for title, start in chapters
    )  # its first word
    second = sound[int(chapters[1][1] * rate) : int(chapters[2][1] * rate)]
    assert whisper.check(Audio(second, rate), " ".join(spoken[2:5])).ok


def test_a_take_longer_than_whispers_window_is_heard_to_its_end(model, whisper):
    lines = (docs.ROOT / "benchmarks/checker_tuning.txt").read_text("utf-8").splitlines()[5:12]
    speech, rate = model.generate(" ".join(lines), **STEADY)
    assert len(speech) / rate > 35
    assert whisper.check(Audio(speech, rate), " ".join(lines), "en").heard.endswith("miles.")


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("book.md").write_text("# The morning boat\n\nNobody seemed to mind the weather.")
    Path("lines.csv").write_text(*docs.blocks("docs/guides/batch.md", "csv"))
    for page in ("narrate", "batch", "checking"):
        docs.run("".join(docs.blocks(f"docs/guides/{page}.md")))
    written = {path.name for path in Path().rglob("*")}
    assert written >= {"book.m4b", "book.srt", "welcome.wav", "goodbye.wav", "checked.wav"}
