"""The ways to install and to upgrade, each beside an index that offers decoys of our names."""

import json
import os
import re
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
from hatch_build import MEMBERS, ROOT, pyproject, siblings
from packaging.version import Version
from uv import find_uv_bin

from .docs import command

DECOY = "0.99"  # later than ours, and within the range that our packages ask of one another
CONSTRAINED = "PIP_CONSTRAINT=dist/constraints.txt pip install"


def run(*words, **settings):
    done = subprocess.run(words, capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def commit(folder, when="2030-01-02T03:04:05Z"):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    run("git", "add", ".", cwd=folder)
    variables = os.environ | {"GIT_COMMITTER_DATE": when}
    run("git", *identity, "commit", "--allow-empty", "-m", "Change", cwd=folder, env=variables)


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
    ignored = shutil.ignore_patterns(".*", "__pycache__", "dist", "site", "tests")
    shutil.copytree(ROOT, folder, ignore=ignored, dirs_exist_ok=True)
    shutil.copy(ROOT / ".gitignore", folder)
    run("git", "init", cwd=folder)
    commit(folder)
    return folder


@pytest.fixture
def copy(tmp_path_factory, clone):
    """A clone that a test may change."""
    run("git", "clone", clone, folder := tmp_path_factory.mktemp("copy"))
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
    for name, need in {"pip": "pip", "pip-23.2": "pip==23.2.1"}.items():
        run(folder / "bin/pip", "install", "-q", "--target", folder / name, need)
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
    theirs = ("PIP_", "UV_", "PYTHONPATH")
    variables = {name: v for name, v in os.environ.items() if not name.startswith(theirs)} | {
        "PATH": f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "PIP_CONFIG_FILE": os.devnull,
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
        "PIP_INDEX_URL": index.url,
        "PIP_FIND_LINKS": str(build_tools),
        "PIP_CACHE_DIR": str(tmp_path / "cache/pip"),
        "UV_CACHE_DIR": str(tmp_path / "cache/uv"),
        "UV_DEFAULT_INDEX": index.url,
        "UV_FIND_LINKS": str(build_tools),
        "VIRTUAL_ENV": str(tmp_path),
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


@pytest.fixture(params=["pip-23.2", "pip", "uv"])
def installer(request, tmp_path, build_tools):
    """The start of a line that installs. It builds with the tests' hatchling, to save time."""
    if request.param == "uv":  # asked to upgrade, it would seek the other libraries too
        needs = (pyproject(folder)["project"]["dependencies"] for folder in MEMBERS.values())
        others = {re.match(r"[\w-]+", need)[0] for each in needs for need in each}
        others = [name for name in others if not name.startswith("voicehub")]
        (excluded := tmp_path / "excluded.txt").write_text("\n".join(others))
        return f"{find_uv_bin()} pip install --no-config --no-build-isolation --excludes {excluded}"
    runner = build_tools.with_name(request.param) / "pip/__pip-runner__.py"
    return f"python {runner} install --no-build-isolation --no-compile"


def wheels_of(tree, *names):
    """A constraints file for new wheels of these members."""
    shutil.rmtree(dist := tree / "dist", ignore_errors=True)
    for name in names:
        folder = tree / MEMBERS[name].relative_to(ROOT)
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", dist, cwd=folder)
    lines = [f"{w.name.split('-')[0]} @ {w.as_uri()}\n" for w in dist.glob("*.whl")]
    (dist / "constraints.txt").write_text("".join(lines))
    return dist / "constraints.txt"


WAYS = {
    "wheels": lambda tree: f"-c {wheels_of(tree, 'core', 'voxtral')} voicehub-voxtral",
    "clone": lambda tree: f"'{tree}[voxtral]'",
    "git": lambda tree: f"'voicehub-suite[voxtral] @ git+file://localhost{tree}'",
}


@pytest.mark.parametrize("way", WAYS)
def test_an_upgrade_installs_the_later_commit(shell, tmp_path, copy, index, installer, way):
    shell(f"{installer} {WAYS[way](copy)}")
    before = installed(tmp_path)
    (copy / "core/src/voicehub/later.py").touch()
    commit(copy, "2030-01-02T03:04:06Z")
    shell(f"{installer} -U {WAYS[way](copy)}")
    (version,) = set(installed(tmp_path).values())
    assert Version(version) > Version(before["core"]) == Version(before["voxtral"])
    program = "import voicehub.later; print(voicehub.__version__)"
    assert (shell(f"python -c '{program}'").strip(), index.asked) == (version, [])


def test_what_is_frozen_after_a_git_install_installs_again(shell, tmp_path, copy, index, installer):
    shell(f"{installer} {WAYS['git'](copy)}")
    frozen, before = re.findall(r"(?m)^voicehub.*", shell("pip freeze")), installed(tmp_path)
    head = run("git", "rev-parse", "HEAD", cwd=copy).strip()
    names = {line.split()[0] for line in frozen if f"{copy}@{head}" in line}
    assert len(names) == len(frozen)
    assert names >= {"voicehub-suite", "voicehub-core", "voicehub-voxtral"}
    (tmp_path / "frozen.txt").write_text("\n".join(frozen))
    shell(f"pip uninstall -y {' '.join(names)}")
    commit(copy, "2031-01-01T00:00:00Z")
    shell(f"{installer} -r {tmp_path}/frozen.txt")
    assert (installed(tmp_path), index.asked) == (before, [])


def test_a_secret_in_the_git_address_stays_out_of_the_metadata(copy):
    folder = copy.rename(copy.with_name("pip-req-build-secret"))
    line = [sys.executable, "-c", "import hatch_build; print(hatch_build.bundle())"]
    for address, named in {"ssh://git@host/a": True, "https://token@host/a": False}.items():
        run("git", "remote", "set-url", "origin", address, cwd=folder)
        assert (address in run(*line, cwd=folder)) == named


@pytest.mark.parametrize("installer", ["uv"], indirect=True)
@pytest.mark.parametrize("target", ["'{}[voxtral]'", "{}/packages/voxtral"], ids=["bundle", "one"])
def test_uv_builds_an_edited_sibling_again(shell, tmp_path, copy, index, installer, target):
    shell(line := f"{installer} {target.format(copy)}")
    (copy / "core/src/voicehub/later.py").touch()
    shell(line)
    assert list(tmp_path.glob("lib/*/site-packages/voicehub/later.py"))
    assert (len(set(installed(tmp_path).values())), index.asked) == (1, [])


@pytest.mark.parametrize("installer", ["pip-23.2"], indirect=True)
def test_the_release_upgrades_whole_or_says_what_is_left(shell, tmp_path, clone, index, installer):
    (released := tmp_path / "released").mkdir()
    run("sh", "-c", f"git archive d7920a0 | tar -xC {released}", cwd=ROOT)
    shell(f"{installer} '{released}[audio,voxtral]'")
    assert set(installed(tmp_path).values()) == {"0.1.0"}
    shell(f"{installer} -U .")
    refusal = shell("python -c 'import voicehub' 2>&1 || true")
    assert "of another build: voicehub-audio 0.1.0. Install again with the extras audio" in refusal
    shell(f"{installer} -U '.[audio]'")
    # The old family stands for a vendor's plugin: it asks for voicehub-core>=0.1,<1.
    program = "import voicehub; print(*{r.model_type for r in voicehub.list_llm_backend_support()})"
    assert shell(f"python -c '{program}'").split() == ["voxtral"]
    assert (installed(tmp_path)["voxtral"], index.asked) == ("0.1.0", [])
    assert "voicehub" not in shell("pip check || true")


@pytest.mark.parametrize("installer", ["pip"], indirect=True)
def test_the_containers_context_installs_without_git(shell, tmp_path, clone, index, installer):
    (context := tmp_path / "context").mkdir()
    admitted = re.findall(r"(?m)^!(.+)", (ROOT / "deploy/Dockerfile.dockerignore").read_text())
    run("cp", "-a", *admitted, context, cwd=clone)
    shell(f"PATH={tmp_path}/bin {installer} '{context}[voxtral]'")
    assert (set(installed(tmp_path).values()), index.asked) == ({str(version_of(context))}, [])


def version_of(tree):
    program = "import hatch_build; print(hatch_build.version())"
    return Version(run(sys.executable, "-B", "-c", program, cwd=tree))


def test_versions_rise_within_a_second_and_with_each_edit(copy):
    versions = [Version("0.1.0"), version_of(copy)]
    for _ in range(2):
        commit(copy)
        versions.append(version_of(copy))
    for edited in (2e9, 2e9 + 1):
        (file := copy / "packages/piper/src/voicehub_piper/later.py").touch()
        os.utime(file, (edited, edited))
        versions.append(version_of(copy))
    commit(copy, "2030-01-02T03:04:06Z")
    versions.append(version_of(copy))
    assert versions == sorted(set(versions))
    assert not any(version.is_prerelease for version in versions)  # which pip would pass over


def test_a_shallow_clone_a_worktree_and_an_archive_have_the_commits_version(copy, tmp_path):
    commit(copy, "2030-01-02T05:04:06+02:00")
    run("git", "clone", "--depth=1", copy.as_uri(), tmp_path / "shallow")
    run("git", "worktree", "add", tmp_path / "worktree", cwd=copy)
    full = version_of(copy)
    assert full.public == "0.2.20300102030406"
    assert [version_of(tmp_path / kind) for kind in ("shallow", "worktree")] == [full, full]
    run("sh", "-c", "git archive --prefix=vendored/ HEAD | tar -x", cwd=copy)
    commit(copy, "2031-01-01T00:00:00Z")  # the repository around an archive is not its own
    assert version_of(copy / "vendored") == Version(full.public)


def test_the_wheels_built_from_sdists_have_the_trees_version(clone, built):
    assert {wheel.name.split("-")[1] for wheel in built.glob("*.whl")} == {str(version_of(clone))}


@pytest.mark.parametrize("installer", ["pip", "uv"], indirect=True)
def test_a_new_family_is_one_folder(shell, tmp_path, copy, index, installer):
    for old in (copy / "packages/voxtral").rglob("*"):
        if old.is_file():
            new = copy / old.relative_to(copy).as_posix().replace("voxtral", "lark")
            new.parent.mkdir(parents=True, exist_ok=True)
            new.write_text(old.read_text("utf-8").replace("voxtral", "lark"), "utf-8")
    shell(f"{installer} '{copy}[lark]'")
    assert (set(installed(tmp_path)), index.asked) == ({"suite", "core", "lark"}, [])
    assert "package(lark)" in run(sys.executable, "-m", "nox", "-l", cwd=copy)


def test_the_import_rules_hold_a_new_family(copy):
    shutil.copytree(copy / "packages/voxtral", folder := copy / "packages/lark")
    package = (folder / "src/voicehub_voxtral").rename(folder / "src/voicehub_lark")
    (package / "one.py").write_text("import voicehub.internal, voicehub_lark.two, voicehub_piper")
    (package / "two.py").write_text("import voicehub._model, voicehub_lark.one")
    line = [sys.executable, ROOT / "tests/import_rules.py"]
    done = subprocess.run(line, env={"PYTHONPATH": copy}, capture_output=True, text=True)
    faults = [
        "voicehub_lark is not allowed to import voicehub_piper",
        "No cycles are allowed in voicehub_lark",
        "voicehub_lark.one imports voicehub.internal",
        "voicehub_lark.two imports voicehub._model",
    ]
    assert (done.returncode, [fault for fault in faults if fault not in done.stdout]) == (1, [])


@pytest.mark.parametrize("family", ["chatterbox", "pockettts"])
def test_the_makers_code_resolves_beside_the_gateway_to_libraries_that_it_runs_on(family):
    """Their own sessions pin every library, where a user gets whatever the makers allow."""
    needs = []
    for name, added in siblings([f"voicehub-{family}[native]", "voicehub-server"]).items():
        own = pyproject(MEMBERS[name])["project"]
        needs += own["dependencies"] + own.get("optional-dependencies", {}).get(added[1:-1], [])
    others = "\n".join(need for need in needs if not need.startswith("voicehub"))
    line = [find_uv_bin(), "pip", "compile", "--no-config", "--python-version=3.13", "-"]
    chosen = dict(re.findall(r"(?m)^([\w-]+)==(\S+)", run(*line, input=others)))
    assert Version(chosen["tokenizers"]) < Version("1")
    assert "numba" not in chosen or Version(chosen["numba"]) >= Version("0.63")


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
