"""The public surface is chosen: each name in it has a docstring, and a page that teaches it."""

import re
import tomllib
from importlib import import_module

import griffe
import pytest

from .docs import MEMBERS, ROOT, hand_written

MODULES = re.findall(r"^::: (\S+)", (ROOT / "docs/reference/api.md").read_text("utf-8"), re.M)
SOURCES = [member / "src" for member in MEMBERS.values()]
PACKAGES = [file.parent.name for folder in SOURCES for file in folder.glob("*/__init__.py")]


@pytest.fixture(scope="module")
def source():
    """Every package, as the site reads it."""
    site = tomllib.loads((ROOT / "zensical.toml").read_text("utf-8"))["project"]
    names = site["plugins"]["mkdocstrings"]["handlers"]["python"]["options"]["extensions"]
    extensions = griffe.load_extensions(*(ROOT / n if n.endswith(".py") else n for n in names))
    loader = griffe.GriffeLoader(
        search_paths=SOURCES, extensions=extensions, allow_inspection=False
    )
    for name in PACKAGES:
        loader.load(name, try_relative_path=False)
    loader.resolve_aliases(external=False)
    return loader.modules_collection


def test_the_reference_has_each_package_that_exports_more_than_a_family(source):
    exporting = {name for name in PACKAGES if set(source[name].exports or ()) - {"FAMILY"}}
    assert exporting == {name for name in MODULES if "." not in name}


@pytest.mark.parametrize("module", MODULES)
def test_the_reference_shows_what_a_module_exports_at_run_time(source, module):
    assert sorted(source[module].exports) == sorted(import_module(module).__all__)


@pytest.mark.parametrize("module", MODULES)
def test_a_hand_written_page_teaches_each_public_name(source, module):
    code = re.findall(r"^```.*?^```|`[^`\n]+`", "\n".join(hand_written()), re.M | re.S)
    taught = set(re.findall(r"\w+", " ".join(code)))
    assert set(source[module].exports) - taught == set(), "Teach it, or move it to `internal`."


def needs_docstring(thing):
    """A field is told by its class, and a shared option by its own description."""
    if not thing.is_attribute or "property" in thing.labels:
        return True
    builder = thing.value.canonical_path if isinstance(thing.value, griffe.ExprCall) else ""
    return thing.parent.is_module and not builder.startswith("voicehub._schema.")


@pytest.mark.parametrize("module", MODULES)
def test_each_public_name_and_method_has_a_docstring(source, module):
    things = [source[module][name] for name in source[module].exports]
    members = [m for thing in things if thing.is_class for m in thing.all_members.values()]
    public = [source[module], *(m for m in things + members if not m.name.startswith("_"))]
    assert [each.path for each in public if needs_docstring(each) and not each.docstring] == []
