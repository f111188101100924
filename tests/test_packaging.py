"""What each distribution declares and imports."""

import ast
import json
import re
import subprocess
import sys
import tomllib
from importlib.metadata import entry_points, packages_distributions
from itertools import chain

import pytest
from hatch_build import MEMBERS, ROOT, bundle, pyproject, siblings

from voicehub import list_llm_backend_support
from voicehub._siblings import SIBLINGS

from . import families_list


def project(folder):
    return pyproject(folder)["project"]


def ours(requirements):
    return {found[1] for need in requirements if (found := re.match(r"voicehub-(\w+)", need))}


def test_narrate_alone_installs_no_ray():
    members = siblings(bundle()["optional-dependencies"]["narrate"])
    needs = [need for name in members for need in project(MEMBERS[name])["dependencies"]]
    assert "narrate" in members
    assert [need for need in needs if re.match(r"(voicehub-)?ray\b", need)] == []


def test_each_extra_brings_every_sibling_by_path():
    extras, always = (bundle()[key] for key in ("optional-dependencies", "dependencies"))
    assert set(extras) >= set(MEMBERS) - {"core"}
    assert ours(extras["all"]) | {"core"} == set(MEMBERS)
    for needs in extras.values():
        needs = [*needs, *always]
        assert all(f"@ {ROOT.as_uri()}/" in need for need in needs if need.startswith("voicehub"))
        assert all(
            ours(project(MEMBERS[name])["dependencies"]) <= ours(needs) for name in ours(needs)
        )


def test_the_extra_of_each_family_that_can_skip_words_brings_the_checker():
    extras = bundle()["optional-dependencies"]
    for record in list_llm_backend_support():
        package = next(iter(entry_points(group="voicehub", name=record.model_type))).dist.name
        brought = ours(extras[package.removeprefix("voicehub-")])
        assert ("align" in brought) == record.can_skip_words, record.label


def test_each_released_extra_brings_all_that_it_did():
    released = subprocess.check_output(["git", "show", "d7920a0:pyproject.toml"], cwd=ROOT)
    extras = bundle()["optional-dependencies"]
    for extra, needs in tomllib.loads(released.decode())["project"][
        "optional-dependencies"
    ].items():
        then, now = ({need.split(" @")[0] for need in each} for each in (needs, extras[extra]))
        now |= {need.partition("[")[0] for need in now}  # with an extra, it brings no less
        assert then <= now
    assert "bench" in ours(extras["narrate"])


def test_uv_has_a_source_for_each_package_that_another_needs():
    needed = set()
    for file in map(pyproject, MEMBERS.values()):
        groups = file["project"].get("optional-dependencies", {}) | file.get(
            "dependency-groups", {}
        )
        needed |= ours(chain(file["project"]["dependencies"], *groups.values()))
    assert needed <= ours(pyproject(ROOT / "packages")["tool"]["uv"]["sources"])


def test_every_package_has_the_same_version_and_is_built_again_when_that_changes():
    tools = [pyproject(folder)["tool"] for name, folder in MEMBERS.items() if name != "core"]
    assert len({str((tool["hatch"]["version"], tool["uv"])) for tool in tools}) == 1


def test_the_core_checks_the_build_of_each_package_that_shares_internals():
    sharing = {
        name
        for name, folder in MEMBERS.items()
        for file in folder.glob("src/**/*.py")
        if re.search(r"voicehub\w*(\.| import )internal\b", file.read_text("utf-8"))
    }
    assert sharing - {"core"} <= set(SIBLINGS.split())


def test_the_core_names_no_family():
    files = (file for kind in ("py", "toml") for file in MEMBERS["core"].glob(f"src/**/*.{kind}"))
    source = "".join(file.read_text("utf-8") for file in files)
    assert (
        re.findall(
            r"(?i)chatterbox|vibe|qwen|fish|moss|cosy|voxcpm|omnivoice|higgs|piper|orpheus|llasa|snac|soulx|indextts|triton",
            source,
        )
        == []
    )


def test_listing_every_family_imports_nothing_heavy():
    program = (
        "import sys, voicehub, voicehub.internal as p; assert not p.plugin_problems(); "
        "print(len([r.to_dict() for r in voicehub.list_llm_backend_support()]), "
        "{'numpy', 'torch', 'av', 'onnxruntime', 'httpx'} & set(sys.modules))"
    )
    count, heavy = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert (int(count) >= 19, heavy) == (True, "set()")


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
        if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0)
    }
    undeclared = [
        module
        for module in imported - sys.stdlib_module_names
        if not module.startswith("voicehub")
        and not declared & {d.lower().replace("_", "-") for d in providers.get(module, [module])}
    ]
    assert undeclared == []


def test_the_extra_that_the_command_names_is_enough_to_speak():
    extras = bundle()["optional-dependencies"]
    for model_type, family in json.loads(families_list.FILE.read_bytes()).items():
        needed = {record.extra for record in list_llm_backend_support(model_type=model_type)}
        assert family["extra"] in extras
        assert family["extra"] in needed or not all(needed), model_type


def test_the_commands_list_of_families_is_current():
    assert families_list.FILE.read_text("utf-8") == families_list.listing(), "Run nox -s docs."
    model_types = {record.model_type for record in list_llm_backend_support()}
    assert set(json.loads(families_list.listing())) == model_types
