import asyncio
import base64
import io
import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

from voicehub import InvalidInputError, LLMBackendRequestError, TTSOutput
from voicehub_testing import Fault

TONE = (0.5 * np.sin(np.arange(44100) / 9)).astype(np.float32)


def test_an_output_has_its_audio_its_file_and_its_metadata(connect, tmp_path, dialect):
    engine, model = connect(dialect, sample_rate=48000, channels=2)
    path = tmp_path / "new" / "folder" / "hello.WAV"
    output = asyncio.run(model.agenerate("Hello.", seed=4, output_file=path))
    audio, rate = output
    assert (audio.dtype, rate, model.sample_rate, output.path) == (np.float32, 48000, 48000, path)
    assert (audio == engine.speech("Hello.")).all()
    assert (soundfile.read(path, dtype="float32")[0] == audio).all()
    assert output[0] is output["audio"] is output.to_dict()["audio"]
    times = [
        output.metadata.pop(name)
        for name in ("first_audio_seconds", "wall_seconds", "real_time_factor")
    ]
    assert 0 < times[0] <= times[1] == pytest.approx(times[2] * 0.36)
    assert output.metadata == {
        "checked": False,
        "test_sound": True,
        "backend": dialect,
        "engine_transport": "speech",
        "model_type": model.model_type,
        "server_model": "acme/sample",
        "audio_seconds": pytest.approx(0.36),
        "pieces": 1,
        "retries": 0,
        "warnings": [],
        "seed": 4,
        "input_tokens": 5,
        "output_tokens": 12,
    }


@pytest.mark.parametrize(
    ("suffix", "container"),
    [
        ("wav", "WAV"),
        ("flac", "FLAC"),
        ("ogg", "OGG"),
        ("opus", "OGG"),
        ("mp3", "MP3"),
        ("aiff", "AIFF"),
    ],
)
def test_the_suffix_picks_the_format(tmp_path, suffix, container):
    path = TTSOutput(TONE, 44100).save(tmp_path / f"tone.{suffix}")
    audio, rate = soundfile.read(path)
    assert soundfile.info(path).format == container
    assert len(audio) / rate == pytest.approx(1, abs=0.06)
    assert audio.std() == pytest.approx(TONE.std(), rel=0.1)
    assert [file.name for file in tmp_path.iterdir()] == [f"tone.{suffix}"]


def test_loud_samples_are_clipped_and_not_wrapped(tmp_path):
    path = TTSOutput([1.5, 1, -1.5], 8000).save(tmp_path / "loud.wav")
    assert soundfile.read(path, dtype="int16")[0].tolist() == [32767, 32767, -32768]


def test_a_notebook_shows_a_player():
    html = TTSOutput(TONE, 44100)._repr_html_()
    assert html.startswith("<audio controls")
    assert (
        soundfile.info(io.BytesIO(base64.b64decode(html.split(",")[1].split('"')[0]))).frames
        == 44100
    )


def test_a_failure_leaves_the_old_file_as_it_was(connect, tmp_path, monkeypatch):
    engine, model = connect()
    (path := tmp_path / "keep.wav").write_bytes(b"old")
    engine.fail(Fault.CUT, times=1)
    with pytest.raises(LLMBackendRequestError):
        model.generate("Hello.", output_file=path)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "replace", full_disk)
    with pytest.raises(OSError, match="No space"):
        model.generate("Hello.", output_file=path)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_replacing_keeps_the_link_and_the_permissions(tmp_path):
    (real := tmp_path / "real.wav").touch(0o600)
    (link := tmp_path / "link.wav").symlink_to(real)
    TTSOutput(TONE, 44100).save(link)
    assert link.is_symlink()
    assert (soundfile.info(real).frames, real.stat().st_mode & 0o777) == (44100, 0o600)


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("folder.wav", IsADirectoryError),
        ("file/inside.wav", NotADirectoryError),
        ("x" * 300 + ".wav", OSError),
        ("speech.txt", InvalidInputError),
        ("speech", InvalidInputError),
        pytest.param(
            "/proc/speech.wav",
            OSError,
            marks=pytest.mark.skipif(not Path("/proc").exists(), reason="needs /proc"),
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_path_that_cannot_be_written_is_refused_before_synthesis(connect, tmp_path, name, error):
    engine, model = connect()
    (tmp_path / "folder.wav").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(error):
        model.generate("Hello.", output_file=tmp_path / name)
    assert engine.connections == 0
