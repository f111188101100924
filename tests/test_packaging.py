"""The distributions, and the ways in which users install them."""

import ast
import json
import re
import shutil
import subprocess
import sys
import tarfile
import tomllib
import venv
import zipfile
from importlib.metadata import packages_distributions
from itertools import chain

import pytest
import soundfile
from uv import find_uv_bin

from .docs import ROOT
from .public_api import PUBLIC_MODULES, breaks

MEMBERS = {
    path.parent.name: path.parent
    for path in [ROOT / "core/pyproject.toml", *ROOT.glob("packages/*/pyproject.toml")]
}


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]


def ours(requirements):
    return {found[1] for need in requirements if (found := re.match(r"voicehub-(\w+)", need))}


def test_each_extra_brings_every_sibling_by_path():
    bundle = project(ROOT)
    extras = bundle["optional-dependencies"]
    assert set(extras) >= set(MEMBERS) - {"core"}
    assert ours(extras["all"]) | {"core"} == set(MEMBERS)
    for needs in extras.values():
        needs = [*needs, *bundle["dependencies"]]
        assert all("@ {root:uri}/" in need for need in needs if need.startswith("voicehub"))
        assert all(
            ours(project(MEMBERS[name])["dependencies"]) <= ours(needs) for name in ours(needs)
        )


@pytest.mark.parametrize("name", sorted(set(MEMBERS) - {"core"}))
def test_our_plugins_import_only_what_a_vendor_can(name):
    nodes = [
        node
        for file in MEMBERS[name].glob("src/**/*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
    ]
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [
        alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names
    ]
    assert any(module.startswith("voicehub") for module in modules)
    theirs = {m for m in modules if re.match(rf"voicehub(?!_{name}\b)\w*\.", m or "")}
    assert theirs <= PUBLIC_MODULES


def test_the_core_names_no_family():
    source = "".join(file.read_text("utf-8") for file in MEMBERS["core"].glob("src/**/*.py"))
    assert (
        re.findall(
            r"(?i)qwen|fish|moss|cosy|voxcpm|omnivoice|higgs|piper|orpheus|llasa|snac|soulx|indextts|triton",
            source,
        )
        == []
    )


def test_listing_every_family_imports_nothing_heavy():
    program = (
        "import sys, voicehub, voicehub.plugin as p; assert not p.plugin_problems(); "
        "print(len([r.to_dict() for r in voicehub.list_llm_backend_support()]), "
        "{'numpy', 'torch', 'av', 'onnxruntime', 'httpx'} & set(sys.modules))"
    )
    count, heavy = run(sys.executable, "-c", program).split()
    assert (int(count) >= 19, heavy) == (True, "set()")


def run(*command, **settings):
    done = subprocess.run(command, capture_output=True, text=True, **settings)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Every distribution, each wheel by way of its sdist."""
    folder = tmp_path_factory.mktemp("built")
    run(find_uv_bin(), "build", "-q", "--all-packages", "-o", folder, cwd=ROOT)
    return folder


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


@pytest.mark.parametrize("name", MEMBERS)
def test_each_import_at_the_top_of_a_module_is_declared_with_a_floor(name):
    own = project(MEMBERS[name])
    needs = [*own["dependencies"], *chain(*own.get("optional-dependencies", {}).values())]
    assert [need for need in needs if ">=" not in need] == []
    declared = {re.split(r"[^\w-]", need)[0].lower() for need in needs} | {own["name"]}
    providers = {"grpc": ["grpcio"], **packages_distributions()}  # an extra's, so not installed
    imported = {
        (node.module if isinstance(node, ast.ImportFrom) else node.names[0].name).split(".")[0]
        for file in MEMBERS[name].glob("src/**/*.py")
        for node in ast.parse(file.read_text("utf-8")).body
        if isinstance(node, ast.Import | ast.ImportFrom)
    }
    undeclared = [
        module
        for module in imported - sys.stdlib_module_names
        if not module.startswith("voicehub")
        and not declared & {d.lower().replace("_", "-") for d in providers.get(module, [module])}
    ]
    assert undeclared == []


def test_the_api_check_reports_each_kind_of_break_and_no_private_change(tmp_path):
    for part in ("core", "packages"):
        shutil.copytree(ROOT / part, tmp_path / part, ignore=shutil.ignore_patterns("tests"))
    edits = {
        "core/src/voicehub/_model/output.py": ("def to_dict(", "def as_dict("),
        "core/src/voicehub/_model/auto.py": ("lazy_load", "lazy"),
        "core/src/voicehub/_dispatch/voice.py": ("_audition", "_try_out"),
        "packages/cli/src/voicehub_cli/commands/say.py": ('"--encoding"', '"--charset"'),
        "packages/piper/src/voicehub_piper/__init__.py": ("speaker_id=", "who="),
        "packages/server/src/voicehub_server/routes/listings.py": ("/v1/audio/models", "/models"),
        "packages/soulx/src/voicehub_soulx/script.py": ("speakers: int", "speakers: int, /"),
    }
    for path, change in edits.items():
        (tmp_path / path).write_text((ROOT / path).read_text("utf-8").replace(*change), "utf-8")
    found = breaks(ROOT, tmp_path)
    expected = [
        "to_dict",
        "lazy_load",
        "say --encoding",
        "native: speaker_id",
        "GET /v1/audio/models",
    ]
    assert [word for word in expected if word not in str(found)] == []
    assert [line for line in found if not any(word in line for word in expected)] == []


@pytest.mark.parametrize("way", ["wheels", "git"])
def test_it_installs_and_speaks_outside_the_checkout(tmp_path, built, way):
    source, environment = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    venv.create(environment, with_pip=way == "git", symlinks=True)
    python, uv = environment / "bin/python", find_uv_bin()
    if way == "git":
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        for step in (["init"], ["add", "."], [*identity, "commit", "-m", "Snapshot"]):
            run("git", *step, cwd=source)
        bundle = f"voicehub-suite[cli,piper] @ git+file://localhost{source}"
        run(python, "-m", "pip", "install", "--no-compile", bundle, cwd=tmp_path)
    else:
        wheels = [
            next(built.glob(f"voicehub_{n}-*.whl")) for n in ("core", "audio", "cli", "piper")
        ]
        run(uv, "pip", "install", "-p", python, *wheels, cwd=tmp_path)
    shutil.rmtree(source)
    voicehub = environment / "bin/voicehub"
    assert [record["model_type"] for record in json.loads(run(voicehub, "models", "--json"))] == [
        "piper"
    ]
    run(voicehub, "say", "Hello from a new environment.", "-o", "hello.wav", cwd=tmp_path)
    audio, rate = soundfile.read(tmp_path / "hello.wav")
    assert 1 < len(audio) / rate < 4
    assert audio.std() > 0.05
