import re

import pytest

from voicehub_testing import FakeEngine, tone_wav

from ..gateway.processes import gateway, on
from . import manual

BOOK = "# One\n\nThe first train leaves at nine.\n\n# Two\n\nThe second one leaves at ten.\n"


@pytest.fixture(scope="session")
def engine():
    with FakeEngine() as engine:
        yield engine


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with the files that the examples name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("QWEN_KEY", "key-1234")
    for name in ("me", "ada", "bo", "host", "guest", "default", "sad", "inputs/reference"):
        (path := tmp_path / f"{name}.wav").parent.mkdir(exist_ok=True)
        path.write_bytes(tone_wav(4))
    texts = {
        "book.md": BOOK,
        "docs/architecture.md": BOOK,
        "notes.md": BOOK,
        "play.md": 'He said so.\n\n<voice name="tom">It is late.</voice>\n',
        "story.txt": "Once there was a train.",
        "lines.csv": manual.blocks("batch", "csv")[0],
        "words.yaml": manual.blocks("text", "yaml")[0],
        "morning.yaml": manual.blocks("requests", "yaml")[0],
    }
    for name, text in texts.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, "utf-8")
    return tmp_path


@pytest.fixture(scope="session")
def served(tmp_path_factory, engine):
    """`voicehub serve`, with Piper as its default model, and IndexTTS."""
    folder = tmp_path_factory.mktemp("gateway")
    (folder / "ada.wav").write_bytes(tone_wav(4))
    indextts = on(engine.endpoint, "IndexTeam/IndexTTS-2")
    config = {
        "models": {
            "local": {"model_type": "piper"},
            "indextts": indextts | {"options": {"reference_audio": "ada.wav"}},
        },
        "server": {"voices_dir": "voices"},
    }
    with gateway(folder, config) as process:
        yield process


def aimed_at(text, url):
    """An example whose every address on this machine is that of a server of the test's."""
    return re.sub(r"127\.0\.0\.1:\d+", url.removeprefix("http://"), text)
