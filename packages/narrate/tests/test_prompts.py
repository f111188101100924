"""A table's clips in other formats, at a rate and a loudness, and in subfolders."""

import json
import shutil
from pathlib import Path

import av
import numpy as np
import pytest

from voicehub import InvalidInputError
from voicehub_audio.internal import FORMATS, loudness
from voicehub_narrate import Table, UnfinishedJobError
from voicehub_testing import Reply
from voicehub_testing.sound import wav

TABLE = 'id,text\nhold,"Hold. <break time=""1s""/> Thanks."\ndigits/1,One\n'
RAW = {"pcm": "s16le", "ulaw": "mulaw", "alaw": "alaw"}


def heard(path, rate=8000):
    raw = RAW.get(Path(path).suffix[1:])
    with av.open(path, format=raw, options={"sample_rate": str(rate)} if raw else {}) as file:
        resampler = av.AudioResampler("flt")
        parts = [p.to_ndarray()[0] for f in file.decode(audio=0) for p in resampler.resample(f)]
        return np.concatenate(parts), file.streams.audio[0].codec_context.sample_rate


def level(samples, rate):
    return loudness.measure([samples], rate).lufs


def answer_with(engine, samples):
    engine.fail(
        Reply(wav((32767 * samples).astype("<i2").tobytes(), 24000)), when=lambda t: t == "One"
    )


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_comes_from_the_stored_takes_at_its_rate_and_level(voicehub, write, format):
    voicehub("batch", write("t.csv", TABLE), "-o", "out")
    flags = ["--format", format, "--sample-rate", "8000", "--loudness", "-24", "--json"]
    assert voicehub("batch", "t.csv", "-o", "out", *flags)["takes"] == 0
    rows = json.loads(Path("out/manifest.json").read_bytes())["rows"]
    assert [row["file"] for row in rows] == [f"hold.{format}", f"digits/1.{format}"]
    samples, rate = heard(f"out/hold.{format}")
    assert rate == (48000 if format == "opus" else 8000)  # Opus is always decoded at 48 kHz
    # AAC pads its last frame, and some decoders of MP3 keep their own delay.
    assert len(samples) / rate == pytest.approx(
        1.72, abs={"aac": 0.25, "mp3": 0.1}.get(format, 0.01)
    )
    assert level(samples, rate) == pytest.approx(-24, abs=0.5)
    assert np.abs(samples[round(0.6 * rate) : round(1.1 * rate)]).max() < 0.001


@pytest.mark.parametrize(
    "flags", [["--format", "ulaw"], ["--format", "pcm"], ["--sample-rate", "16000"]]
)
def test_a_take_at_full_scale_gets_headroom(voicehub, engine, write, flags):
    answer_with(engine, np.sign(np.sin(np.arange(12000) / 10)))
    voicehub("batch", write("t.csv", "text\nOne"), "-o", "out", *flags)
    (path,) = Path("out").glob("0001.*")
    samples, rate = heard(str(path), 24000 if "pcm" in flags else 8000)
    assert (len(samples) / rate, np.abs(samples).max()) == (0.5, pytest.approx(0.708, abs=0.02))


@pytest.mark.parametrize(
    ("hertz", "seconds", "rms"), [(997, 1, -20), (997, 0.2, -20), (3000, 1, -23.1)]
)
def test_loudness_is_as_the_ear_weighs_it_however_short_the_clip(
    model, engine, write, hertz, seconds, rms
):
    answer_with(engine, 0.5 * np.sin(2 * np.pi * hertz * np.arange(24000 * seconds) / 24000))
    Table(write("t.csv", "text\nOne"), model).speak("out", loudness=-20)
    assert 20 * np.log10(heard("out/0001.wav")[0].std()) == pytest.approx(rms, abs=0.2)


def test_a_row_that_cannot_be_made_so_loud_fails_alone(model, engine, write):
    answer_with(engine, 0.02 * np.sin(np.arange(12000) / 10))
    with pytest.raises(UnfinishedJobError) as caught:
        Table(write("t.csv", "text\nOne\nTwo"), model).speak("out", loudness=-6.2)
    ((name, problem),) = [(each.name, each.problem) for each in caught.value.summary.problems]
    assert (name, "reaches only -7.7 LUFS" in problem) == ("0001", True)
    assert [path.name for path in Path("out").glob("*.wav")] == ["0002.wav"]


@pytest.mark.parametrize("lost", ["out/.job/written.jsonl", "out/.job"])
def test_its_own_clips_are_known_without_the_record_after_the_settings_change(model, write, lost):
    table = Table(write("t.csv", TABLE), model)
    table.speak("out", format="flac", loudness=-30)
    (shutil.rmtree if Path(lost).is_dir() else Path.unlink)(Path(lost))
    table.speak("out", format="flac", loudness=-20)
    assert level(*heard("out/hold.flac")) == pytest.approx(-20, abs=0.5)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"format": "gsm"}, "one of mp3"),
        ({"format": "ulaw", "sample_rate": 16000}, "sample_rate of 8000"),
        ({"loudness": float("nan")}, "from -60 to 0"),
        ({"format": "mp3", "layout": "ljspeech"}, "has WAV files"),
    ],
)
def test_a_bad_setting_is_refused_before_any_speech(model, engine, write, settings, message):
    with pytest.raises(InvalidInputError, match=message):
        Table(write("t.csv", TABLE), model).speak("out", **settings)
    assert (engine.spoken, Path("out").exists()) == ([], False)


@pytest.mark.parametrize(
    "name",
    [
        *("a/../../x", "a//b", "a/", "a/./b", "a/NUL/b", "a /b", ".job/takes/x", "~/../x"),
        *("OK.wav/b", "manifest.json/b", "report.html/b", "file/b", "link/b", "link/deeper/b"),
    ],
)
def test_an_id_cannot_leave_the_output_or_make_a_folder_of_a_file(voicehub, engine, write, name):
    Path("elsewhere").mkdir()
    write("out/file", "mine")
    Path("out/link").symlink_to("../elsewhere")
    table = write("t.csv", f"id,text\nok,Hi\n{name},Hi")
    assert "line 3" in voicehub("batch", table, "-o", "out", "--overwrite", status=2)
    assert (engine.spoken, list(Path("elsewhere").iterdir())) == ([], [])


def test_a_data_set_takes_a_rate_and_subfolders(model, write):
    Table(write("t.csv", TABLE), model).speak("out", layout="ljspeech", sample_rate=16000)
    assert heard("out/wavs/digits/1.wav")[1] == 16000
    assert Path("out/metadata.csv").read_text().endswith("digits/1|One|One\n")
