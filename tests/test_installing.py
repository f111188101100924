"""The README's ways to install, each beside an index that offers decoys of our names."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
import threading
import venv
import zipfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import soundfile
from uv import find_uv_bin

from .docs import MEMBERS, ROOT, command

DECOY = "0.99"  # later than ours, and within the range that our packages ask of one another
CONSTRAINED = "PIP_CONSTRAINT=dist/constraints.txt pip install"


def run(*words, **settings):
    done = subprocess.run(words, capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def write_decoy(index, name):
    (folder := index / f"voicehub-{name}").mkdir()
    (folder / f"voicehub_{name}-0.98.tar.gz").touch()  # pip runs an sdist's code to read it
    stem = f"voicehub_{name}-{DECOY}"
    files = {
        "METADATA": f"Metadata-Version: 2.1\nName: voicehub-{name}\nVersion: {DECOY}\n",
        "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "RECORD": "",
    }
    with zipfile.ZipFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for file, text in files.items():
            wheel.writestr(f"{stem}.dist-info/{file}", text)


@pytest.fixture
def index(tmp_path_factory):
    """A package index on loopback. `asked` lists each path of ours that it was asked for."""
    folder, asked = tmp_path_factory.mktemp("index"), []
    for name in [*MEMBERS, "suite"]:
        write_decoy(folder, name)

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

        def log_message(self, *_):
            if "voicehub" in self.path:
                asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.asked = f"http://127.0.0.1:{server.server_port}", asked
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


@pytest.fixture(scope="module")
def clone(tmp_path_factory):
    """The working tree, as a repository of its own."""
    folder = tmp_path_factory.mktemp("clone")
    ignored = shutil.ignore_patterns(".*", "__pycache__", "dist")
    shutil.copytree(ROOT, folder, ignore=ignored, dirs_exist_ok=True)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
        run("git", *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def built(clone):
    """Every distribution, each wheel by way of its sdist."""
    run(sys.executable, "-m", "nox", "-s", "wheels", cwd=clone)
    return clone / "dist"


@pytest.fixture(scope="module")
def build_tools(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tools")
    venv.create(folder, with_pip=True, symlinks=True)
    run(folder / "bin/pip", "download", "-q", "-d", folder / "wheels", "hatchling")
    return folder / "wheels"


@pytest.fixture
def shell(tmp_path, clone, index, build_tools):
    """Runs a line in the clone, with a new environment active whose only index is the decoys'.

    That index has no third-party library, so the environment has links to the tests' own.
    """
    venv.create(tmp_path, with_pip=True, symlinks=True)
    (site,) = tmp_path.glob("lib/*/site-packages")
    for folder in (Path(entry) for entry in sys.path if entry.endswith("site-packages")):
        for entry in folder.iterdir():
            skipped = "voicehub" in entry.name or entry.name.startswith(("pip-", "__pycache__"))
            if not (skipped or entry.suffix == ".pth" or (site / entry.name).exists()):
                (site / entry.name).symlink_to(entry)
    variables = {name: v for name, v in os.environ.items() if not name.startswith("PIP_")} | {
        "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_INDEX_URL": index.url,
        "PIP_FIND_LINKS": str(build_tools),
    }
    return lambda line: run("sh", "-c", line, cwd=clone, env=variables)


def installed(environment):
    """The version of each of our distributions."""
    found = environment.glob("lib/*/site-packages/voicehub_*.dist-info")
    return dict(path.stem.removeprefix("voicehub_").split("-") for path in found)


@pytest.mark.parametrize("name", MEMBERS)
def test_each_distribution_is_complete(built, name):
    (sdist,), (wheel,) = (built.glob(f"voicehub_{name}-*.{kind}") for kind in ("tar.gz", "whl"))
    with zipfile.ZipFile(wheel) as archive, tarfile.open(sdist) as tar:
        files = set(archive.namelist())
        assert {"LICENSE", "README.md"} <= {path.partition("/")[2] for path in tar.getnames()}
        metadata = archive.read(next(f for f in files if f.endswith("/METADATA"))).decode()
    source = MEMBERS[name] / "src"
    tracked = {
        path.relative_to(source).as_posix() for path in source.rglob("*.*") if path.suffix != ".pyc"
    }
    assert tracked <= files
    assert all(any(f.endswith(end) for f in files) for end in ("/py.typed", "/licenses/LICENSE"))
    assert "License-Expression: Apache-2.0" in metadata
    assert f"# voicehub-{name}" in metadata


def test_the_constraints_name_each_member_and_no_wheel_of_the_bundle_is_built(built):
    lines = [line for line in (built / "constraints.txt").read_text().splitlines() if "@" in line]
    assert sorted(lines) == sorted(
        f"{wheel.name.split('-')[0].replace('_', '-')} @ {wheel.as_uri()}"
        for wheel in built.glob("*.whl")
    )
    assert {line.split()[0] for line in lines} == {f"voicehub-{name}" for name in MEMBERS}


def test_names_alone_would_take_the_decoys(shell, tmp_path):
    shell("pip install voicehub-core voicehub-orpheus")
    assert installed(tmp_path) == {"core": DECOY, "orpheus": DECOY}


@pytest.mark.parametrize("way", ["PIP_CONSTRAINT=", "#subdirectory="], ids=["wheels", "git"])
def test_the_core_and_orpheus_install_by_name(shell, tmp_path, clone, built, index, way):
    line = command("docs/start/installing.md", way).replace("URL", f"file://localhost{clone}")
    shell(line)
    assert (set(installed(tmp_path)), index.asked) == ({"core", "orpheus"}, [])
    program = "import voicehub; print(*{r.model_type for r in voicehub.list_llm_backend_support()})"
    assert shell(f"python -c '{program}'").split() == ["orpheustts"]


def test_the_constraints_bring_siblings_that_are_not_named(shell, tmp_path, built, index):
    shell(f"{CONSTRAINED} voicehub-server")
    assert set(installed(tmp_path)) >= {"core", "audio", "cli", "server"}
    assert index.asked == []


def test_an_extra_neither_installs_nor_builds_a_decoy(shell, tmp_path, built, index):
    """pip before 26.1 asks the index for a name with an extra, and then refuses the command."""
    shell(f"{CONSTRAINED} 'voicehub-whisper[local]' || true")
    assert DECOY not in installed(tmp_path).values()
    assert [path for path in index.asked if path.endswith(".tar.gz")] == []


def speaks(path):
    audio, rate = soundfile.read(path)
    return 1 < len(audio) / rate < 4 and audio.std() > 0.05


def test_the_readmes_first_command_sets_itself_up_and_speaks(tmp_path, clone, index):
    shutil.copytree(clone, folder := tmp_path / "clone")
    variables = os.environ | {"PIP_EXTRA_INDEX_URL": index.url}
    run("sh", "-c", command("README.md", "voicehub say"), cwd=folder, env=variables)
    assert speaks(folder / "hello.wav")
    assert index.asked == []


@pytest.mark.parametrize("way", ["wheels", "git"])
def test_it_installs_and_speaks_outside_the_checkout(tmp_path, clone, built, index, way):
    environment = tmp_path / "environment"
    venv.create(environment, with_pip=way == "git", symlinks=True)
    python, decoys = environment / "bin/python", ["--extra-index-url", index.url]
    if way == "git":
        shutil.copytree(clone, source := tmp_path / "source")
        bundle = f"voicehub-suite[cli,piper] @ git+file://localhost{source}"
        run(python, "-m", "pip", "install", "--no-compile", *decoys, bundle, cwd=tmp_path)
        shutil.rmtree(source)
    else:
        names = ["-c", built / "constraints.txt", "voicehub-cli", "voicehub-piper"]
        run(find_uv_bin(), "pip", "install", "-p", python, *decoys, *names, cwd=tmp_path)
    voicehub = environment / "bin/voicehub"
    records = json.loads(run(voicehub, "models", "--json"))
    assert ([record["model_type"] for record in records], index.asked) == (["piper"], [])
    run(voicehub, "say", "Hello from a new environment.", "-o", "hello.wav", cwd=tmp_path)
    assert speaks(tmp_path / "hello.wav")
