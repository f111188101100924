"""A vendor's first ten minutes: `voicehub new-plugin`, and then the tutorial."""

import json
import os
import runpy
import shlex
import subprocess
import sys
import tomllib
from importlib.metadata import EntryPoints, distributions
from types import SimpleNamespace

import pytest
import soundfile
import yaml
from uv import find_uv_bin

from voicehub import InvalidInputError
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


@pytest.mark.parametrize(("kind", "passed"), [("speech", 17), ("tokens", 34), ("local", 12)])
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
    # The pins above would hide a range that lets in a version which the core cannot use.
    core = tomllib.loads((docs.ROOT / "core/pyproject.toml").read_text())["project"]
    assert set(project["dependencies"]) <= {"numpy", *core["optional-dependencies"]["tokens"]}
    workflow = yaml.safe_load((folder / ".github/workflows/tests.yml").read_text())
    step = workflow["jobs"]["tests"]["steps"][-1]
    assert step["env"]["VOICEHUB_SOURCE"].startswith("${{ secrets.VOICEHUB_SOURCE ")


def folder_at(url):
    return {"url": url, "dir_info": {}}


def commit_at(url):
    return {"url": url, "vcs_info": {"commit_id": "abc"}}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Runs the command where only these distributions are installed, each from its origin."""

    def run(name, **origins):
        for member, origin in origins.items():
            (info := tmp_path / f"site/voicehub_{member}.dist-info").mkdir(parents=True)
            (info / "METADATA").write_text(f"Name: voicehub-{member}\nProvides-Extra: wyoming\n")
            if origin:
                (info / "direct_url.json").write_text(json.dumps(origin))
        found = list(distributions(path=[str(tmp_path / "site")]))
        monkeypatch.setattr(new_plugin, "distributions", lambda: found)
        monkeypatch.setattr(new_plugin, "entry_points", lambda group: EntryPoints())
        monkeypatch.chdir(tmp_path)
        new_plugin.run(SimpleNamespace(name=name, kind="local"))

    return run


@pytest.mark.parametrize(
    ("origins", "source"),
    [
        ({"core": folder_at("file:///my%20clone/core")}, "file:///my%20clone"),
        ({"core": folder_at('file:///a"b\\n$name/core')}, 'file:///a"b\\n$name'),
        ({"core": commit_at("file:///v")}, "git+file://localhost/v@abc"),
        ({"core": commit_at("https://me:pw@x.test:8/v?token=t")}, "git+https://x.test:8/v@abc"),
        ({"core": commit_at("https://token@x.test/v")}, "git+https://x.test/v@abc"),
        ({"core": commit_at("ssh://git@x.test/v")}, "git+ssh://git@x.test/v@abc"),
        (
            {"core": folder_at("file:///deleted/core"), "suite": commit_at("https://x.test/v")},
            "git+https://x.test/v@abc",
        ),
        ({"core": None, "suite": folder_at("file:///home/core")}, "file:///home/core"),
        ({"core": {"url": "file:///dist/voicehub_core.whl", "archive_info": {}}}, ""),
        ({"core": None}, ""),
    ],
)
def test_the_noxfile_takes_voicehub_from_where_it_was_installed_and_holds_no_secret(
    write, monkeypatch, capsys, origins, source
):
    write("lark", **origins)
    monkeypatch.delenv("VOICEHUB_SOURCE", raising=False)
    monkeypatch.setattr("nox.session", lambda function: function)  # or each case would register it
    assert runpy.run_path("voicehub-lark/noxfile.py")["SOURCE"] == source
    kit = f"voicehub-suite[testing] @ {source}" if source else "PATH/TO/VOICEHUB[testing]"
    assert shlex.split(capsys.readouterr().out.splitlines()[1]) == ["pip", "install", kit]


@pytest.mark.parametrize("name", ["Kokoro", "orpheus", "orpheus_tts", "wyoming", "testing", "core"])
def test_a_name_of_ours_is_refused_even_if_it_is_not_installed(write, name):
    with pytest.raises(InvalidInputError, match="is taken"):
        write(name, core=None, suite=None)


@pytest.mark.parametrize(
    ("name", "reason"),
    [("../a", "A name is"), ("9", "A name is"), ("piper", "is taken"), ("old", "exists")],
)
def test_a_bad_name_writes_nothing(python, tmp_path, name, reason):
    (tmp_path / "voicehub-old").mkdir()
    assert reason in python("voicehub_cli", "new-plugin", name, status=2)
    assert [path.name for path in tmp_path.rglob("*")] == ["voicehub-old"]


def follow_the_tutorial(python, folder, first):
    python("voicehub_cli", "new-plugin", "lark", "--kind", "speech" if first else "local")
    blocks = docs.blocks("docs/guides/tutorial.md")
    blocks.insert(9, blocks[6].replace("adapter=", 'schemes=("tcp",), adapter='))  # as it says
    for name, code in zip(FILES, blocks[first:], strict=False):
        (folder / "voicehub-lark" / name).write_text(code)
    install(folder / "voicehub-lark")
    return python("pytest", "-Werror", "voicehub-lark")


@pytest.mark.parametrize(
    ("first", "passed"), [(3, 16), (6, 12), (9, 10)], ids=["speech", "own", "tcp"]
)
def test_the_tutorials_servers(python, tmp_path, first, passed):
    assert f"{passed} passed" in follow_the_tutorial(python, tmp_path, first)


def test_the_tutorials_local_engine_conforms_and_speaks_as_flite_does(python, tmp_path):
    assert "11 passed" in follow_the_tutorial(python, tmp_path, 0)
    python("voicehub_cli", "say", "Hello.", "--model-type", "lark", "--voice", "rms")
    flite = ["flite", "-voice", "rms", "-t", "Hello.", "-o", tmp_path / "flite.wav"]
    subprocess.run(flite, check=True)
    ours, theirs = (soundfile.read(tmp_path / name) for name in ("speech.wav", "flite.wav"))
    assert ours[1] == theirs[1]
    assert ours[0] == pytest.approx(theirs[0], abs=1e-4)
