"""A vendor's first ten minutes: `voicehub new-plugin`, and then the tutorial."""

import json
import os
import subprocess
import sys
import tomllib
from types import SimpleNamespace

import pytest
import soundfile
import yaml
from uv import find_uv_bin

from voicehub_cli.commands import new_plugin

from . import docs

FILES = ("src/voicehub_lark/__init__.py", "src/voicehub_lark/adapter.py", "tests/test_lark.py")


@pytest.fixture
def python(tmp_path):
    def run(*arguments, status=0):
        paths = filter(None, [str(tmp_path / "site"), os.environ.get("PYTHONPATH")])
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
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


def test_a_new_plugin_installs_is_listed_and_speaks(python, tmp_path):
    python("voicehub_cli", "new-plugin", "Sky_Lark")
    install(tmp_path / "voicehub-sky-lark")
    records = json.loads(python("voicehub_cli", "models", "--json"))
    assert "sky_lark" in [record["model_type"] for record in records]
    fake = [sys.executable, "-m", "voicehub_testing"]
    with subprocess.Popen(fake, stdout=subprocess.PIPE, text=True) as engine:
        try:
            flags = ["--model-type", "sky-lark", "--endpoint", engine.stdout.readline().strip()]
            python("voicehub_cli", "say", "Hello.", *flags)
        finally:
            engine.kill()
    assert soundfile.info(tmp_path / "speech.wav").frames == 6 * 1440


@pytest.mark.parametrize(("kind", "passed"), [("speech", 16), ("tokens", 32), ("local", 11)])
def test_each_kind_passes_its_own_nox_and_takes_nothing_of_ours_from_an_index(
    python, tmp_path, monkeypatch, kind, passed
):
    python("voicehub_cli", "new-plugin", "lark", "--kind", kind)
    folder = tmp_path / "voicehub-lark"
    monkeypatch.delenv("PYTHONPATH", raising=False)
    monkeypatch.setenv("UV_CONSTRAINT", str(docs.ROOT / "constraints.txt"))
    assert f"{passed} passed" in python("nox", "-f", folder / "noxfile.py")
    ours = list(folder.glob(".nox/tests/lib/*/site-packages/voicehub_*.dist-info"))
    assert len(ours) >= 4
    assert all((each / "direct_url.json").exists() for each in ours)
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert not any("voicehub" in need for need in project["dependencies"])
    workflow = yaml.safe_load((folder / ".github/workflows/tests.yml").read_text())
    step = workflow["jobs"]["tests"]["steps"][-1]
    assert step["env"] == {"VOICEHUB_SOURCE": "${{ vars.VOICEHUB_SOURCE }}"}


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "file:///my%20clone/core", "dir_info": {}}, "file:///my%20clone"),
        (
            {"url": "https://example.org/v.git", "vcs_info": {"commit_id": "abc"}},
            "git+https://example.org/v.git@abc",
        ),
        ({"url": "file:///dist/voicehub_core.whl", "archive_info": {}}, ""),
        (None, ""),
    ],
    ids=["clone", "git", "wheel", "unknown"],
)
def test_the_noxfile_takes_voicehub_from_where_it_was_installed(
    tmp_path, monkeypatch, origin, source
):
    core = SimpleNamespace(read_text=lambda _: origin and json.dumps(origin))
    monkeypatch.setattr(new_plugin, "distribution", lambda _: core)
    monkeypatch.chdir(tmp_path)
    new_plugin.run(SimpleNamespace(name="lark", kind="local"))
    assert f' or "{source}"\n' in (tmp_path / "voicehub-lark/noxfile.py").read_text()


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


def follow_the_tutorial(python, folder, first):
    python("voicehub_cli", "new-plugin", "lark")
    blocks = docs.blocks("docs/guides/tutorial.md")
    blocks.insert(9, blocks[6].replace("adapter=", 'schemes=("tcp",), adapter='))  # as it says
    for name, code in zip(FILES, blocks[first:], strict=False):
        (folder / "voicehub-lark" / name).write_text(code)
    install(folder / "voicehub-lark")
    return python("pytest", "-Werror", "voicehub-lark")


@pytest.mark.parametrize(
    ("first", "passed"), [(3, 15), (6, 11), (9, 9)], ids=["speech", "own", "tcp"]
)
def test_the_tutorials_servers(python, tmp_path, first, passed):
    assert f"{passed} passed" in follow_the_tutorial(python, tmp_path, first)


def test_the_tutorials_local_engine_conforms_and_speaks_as_flite_does(python, tmp_path):
    assert "10 passed" in follow_the_tutorial(python, tmp_path, 0)
    python("voicehub_cli", "say", "Hello.", "--model-type", "lark", "--voice", "rms")
    flite = ["flite", "-voice", "rms", "-t", "Hello.", "-o", tmp_path / "flite.wav"]
    subprocess.run(flite, check=True)
    ours, theirs = (soundfile.read(tmp_path / name) for name in ("speech.wav", "flite.wav"))
    assert ours[1] == theirs[1]
    assert ours[0] == pytest.approx(theirs[0], abs=1e-4)
