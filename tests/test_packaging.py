"""What each distribution declares and imports."""

import ast
import json
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain

import pytest

from .docs import MEMBERS, ROOT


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


def test_the_command_knows_each_family_and_its_extra():
    from voicehub import list_llm_backend_support

    families = json.loads((ROOT / "packages/cli/src/voicehub_cli/families.json").read_bytes())
    bundle = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    assert set(families) == {record.model_type for record in list_llm_backend_support()}
    assert {entry["extra"] for entry in families.values()} <= set(
        bundle["project"]["optional-dependencies"]
    )
