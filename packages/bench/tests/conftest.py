import json

import numpy as np
import pytest

from voicehub.plugin import Verdict
from voicehub_cli import main
from voicehub_testing import FakeEngine, Reply, speech_pcm
from voicehub_testing.sound import wav

CHECKPOINT = "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Engine(FakeEngine):
    @property
    def texts(self):
        return [body["input"] for body in self.spoken]

    def misread(self, word, **when):
        """Answer the texts that hold this word with other speech."""
        self.fail(
            Reply(wav(speech_pcm("other words" * 3, 24000), 24000)),
            when=lambda t: word in t,
            **when,
        )


@pytest.fixture
def engine():
    with Engine(served=CHECKPOINT) as engine:
        engine.flags = ["-m", CHECKPOINT, "--backend", "vllm", "--endpoint", engine.endpoint]
        yield engine


@pytest.fixture
def model(engine):
    with engine.model(CHECKPOINT) as model:
        yield model


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def voicehub(engine, capsys):
    """Runs a command on the fake engine, and gives its JSON, or else its stderr."""

    def run(*arguments, status=0, flags=None):
        found = main([*arguments, *(engine.flags if flags is None else flags)])
        out, err = capsys.readouterr()
        assert found == status, err
        return json.loads(out) if "--json" in arguments and out else out + err

    return run


@pytest.fixture
def ear(engine):
    """A checker that knows what the fake engine's speech sounds like."""

    class Ear:
        texts = []

        def check(self, audio, text, language):
            self.texts.append(text)
            ok = np.array_equal(audio.samples, engine.speech(text))
            return Verdict(ok, text if ok else "other <b>words</b>", "" if ok else "wrong words.")

        def __repr__(self):
            return "Ear"

    return Ear()
