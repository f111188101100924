import io
import os
import wave

import numpy as np
import pytest

from voicehub_testing import FakeEngine

os.environ |= {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
CHECKPOINT = "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def engine():
    with FakeEngine(served=CHECKPOINT) as engine:
        engine.flags = ["-m", CHECKPOINT, "--backend", "vllm", "--endpoint", engine.endpoint]
        yield engine


@pytest.fixture
def says(engine):
    """Whether a WAV file is the fake engine's speech of a text."""

    def says(data, text):
        with wave.open(io.BytesIO(data)) as file:
            samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / 32768
        return np.array_equal(samples, engine.speech(text))

    return says
