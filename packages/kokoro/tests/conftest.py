import numpy as np
import pytest
from kokoro_folder import kokoro_folder

from voicehub import AutoModelForTextToSpeech
from voicehub_kokoro.graph import Graph


@pytest.fixture(scope="session")
def model():
    return AutoModelForTextToSpeech.from_pretrained(kokoro_folder())


@pytest.fixture
def asked(monkeypatch):
    """What the graph is asked for. It answers with a frame of a tone for each phoneme."""

    def speak(_, ids, styles, speed, end):
        calls.append((ids, styles))
        return range(0, 1200 * len(ids) + 1, 1200), np.sin(np.arange(1200 * len(ids), dtype="f"))

    calls = []
    monkeypatch.setattr(Graph, "speak", speak)
    return calls
