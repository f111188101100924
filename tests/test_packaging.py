"""The distributions, and the ways in which users install them."""

import ast
import json
import re
import shutil
import subprocess
import sys
import tomllib
import venv

import pytest
import soundfile
from uv import find_uv_bin

from .docs import ROOT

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
    assert [module for module in modules if module.startswith("voicehub._")] == []


def test_the_core_names_no_family():
    source = "".join(file.read_text("utf-8") for file in MEMBERS["core"].glob("src/**/*.py"))
    assert (
        re.findall(
            r"(?i)qwen|fish|moss|cosy|voxcpm|omnivoice|higgs|piper|orpheus|llasa|snac", source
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


@pytest.mark.parametrize("way", ["wheels", "git"])
def test_it_installs_and_speaks_outside_the_checkout(tmp_path, way):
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
        for name in ("core", "audio", "cli", "piper"):  # each by way of its sdist
            run(uv, "build", "--package", f"voicehub-{name}", "-o", tmp_path / "dist", cwd=source)
        run(uv, "pip", "install", "-p", python, *tmp_path.glob("dist/*.whl"), cwd=tmp_path)
    shutil.rmtree(source)
    voicehub = environment / "bin/voicehub"
    assert [record["model_type"] for record in json.loads(run(voicehub, "models", "--json"))] == [
        "piper"
    ]
    run(voicehub, "say", "Hello from a new environment.", "-o", "hello.wav", cwd=tmp_path)
    audio, rate = soundfile.read(tmp_path / "hello.wav")
    assert 1 < len(audio) / rate < 4
    assert audio.std() > 0.05
