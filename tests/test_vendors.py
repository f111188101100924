"""A vendor's first ten minutes: `voicehub new-plugin`, and then the tutorial."""

import json
import os
import subprocess
import sys

import pytest
import soundfile
from uv import find_uv_bin

from . import docs

FILES = ("src/voicehub_lark/__init__.py", "src/voicehub_lark/adapter.py", "tests/test_lark.py")


@pytest.fixture
def python(tmp_path):
    def run(*arguments, status=0):
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        command = [sys.executable, "-m", *arguments]
        done = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout or done.stderr

    return run


def install(folder):
    target = ["--no-deps", "--target", folder.parent / "site", "-p", sys.executable]
    subprocess.run([find_uv_bin(), "pip", "install", "-q", *target, folder], check=True)


def test_a_new_plugin_installs_is_listed_speaks_and_conforms(python, tmp_path):
    python("voicehub_cli", "new-plugin", "Sky_Lark")
    install(tmp_path / "voicehub-sky-lark")
    records = json.loads(python("voicehub_cli", "models", "--json"))
    assert "sky_lark" in [record["model_type"] for record in records]
    assert "16 passed" in python("pytest", "-Werror", "voicehub-sky-lark")
    fake = [sys.executable, "-m", "voicehub_testing"]
    with subprocess.Popen(fake, stdout=subprocess.PIPE, text=True) as engine:
        try:
            flags = ["--model-type", "sky-lark", "--endpoint", engine.stdout.readline().strip()]
            python("voicehub_cli", "say", "Hello.", *flags)
        finally:
            engine.kill()
    assert soundfile.info(tmp_path / "speech.wav").frames == 6 * 1440


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("../a", "A name is"),
        ("9", "A name is"),
        ("piper", "installed"),
        ("core", "installed"),
        ("old", "exists"),
    ],
)
def test_a_bad_name_writes_nothing(python, tmp_path, name, reason):
    (tmp_path / "voicehub-old").mkdir()
    assert reason in python("voicehub_cli", "new-plugin", name, status=2)
    assert [path.name for path in tmp_path.rglob("*")] == ["voicehub-old"]


@pytest.mark.parametrize(
    ("first", "passed"), [(0, 15), (3, 31), (6, 11), (9, 9)], ids=["speech", "tokens", "own", "tcp"]
)
def test_the_tutorial(python, tmp_path, first, passed):
    python("voicehub_cli", "new-plugin", "lark")
    for name, code in zip(FILES, docs.blocks("docs/guides/tutorial.md")[first:], strict=False):
        (tmp_path / "voicehub-lark" / name).write_text(code)
    install(tmp_path / "voicehub-lark")
    assert f"{passed} passed" in python("pytest", "-Werror", "voicehub-lark")
