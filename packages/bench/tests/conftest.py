import json

import pytest

from voicehub_cli import main
from voicehub_testing import FakeEngine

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
