"""FFmpeg's own programs read back a book of Piper's."""

import json
import re
import subprocess

import pytest

from voicehub import AutoModelForTextToSpeech
from voicehub_narrate import Book, Edition

TEXT = "# The Wheel\n\nThe mill stood by the river. Stop, she cried!\n\n# The Ford\n\nIt rained."


def output(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return done.stdout + done.stderr


@pytest.fixture
def book(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "book.md").write_text(TEXT)
    output("ffmpeg", "-f", "lavfi", "-i", "color=red:s=60x80", "-frames:v", "1", "cover.jpg")
    with AutoModelForTextToSpeech.from_pretrained(model_type="piper") as model:
        yield Book("book.md", model, title="Mill", author="Anon", date="1901", cover="cover.jpg")


def test_ffprobe_reads_the_cover_the_tags_and_the_chapters(book):
    for suffix in ("m4b", "mp3", "flac", "opus"):
        book.narrate(path := f"book.{suffix}")
        shown = ["-show_format", "-show_streams", "-show_chapters"]
        found = json.loads(output("ffprobe", "-v", "quiet", "-of", "json", *shown, path))
        tags = found["streams"][0].get("tags", {}) | found["format"].get("tags", {})
        tags = {name.lower(): value for name, value in tags.items()}
        names = ("title", "album", "artist", "date", "language")
        assert [tags[name] for name in names] == ["Mill", "Mill", "Anon", "1901", "eng"]
        covers = [s for s in found["streams"] if s["disposition"]["attached_pic"]]
        assert [(s["codec_name"], s["width"], s["height"]) for s in covers] == [("mjpeg", 60, 80)]
        assert [c["tags"]["title"] for c in found["chapters"]] == ["The Wheel", "The Ford"]


def test_ffmpeg_measures_what_the_acx_summary_says(book):
    files = book.narrate("out", edition=Edition(preset="acx")).files
    assert len(files) == 2
    for file in files:
        said = output("ffmpeg", "-i", file.path, "-af", "astats=length=0.5", "-f", "null", "-")
        assert "44100 Hz, mono, fltp, 192 kb/s" in said
        rms, peak = (float(re.search(rf"{n} level dB: (\S+)", said)[1]) for n in ("RMS", "Peak"))
        assert (rms, peak) == pytest.approx((file.rms, file.peak), abs=0.1)
        assert (-23 <= rms <= -18, peak <= -3) == (True, True)
        said = output("ffmpeg", "-i", file.path, "-af", "atrim=end=0.9,astats", "-f", "null", "-")
        floor = float(re.search(r"RMS level dB: (\S+)", said)[1])
        assert floor == pytest.approx(file.noise_floor, abs=0.5)
