"""The released manual, read from git, and the breaks of it that the changelog allows.

The promise is that what the manual teaches keeps working. To break something, name it as code in
the first column under "Removed" in CHANGELOG.md. Whatever names it must then fail, so a row cannot
outlive its break.
"""

import io
import re
import subprocess
import tarfile

import pytest

from ..docs import ROOT

RELEASE = "d7920a0"
FENCE = re.compile(r"^```(\w*)\n(.*?)^```", re.M | re.S)
SPAN = re.compile(r"`([^`\n]+)`")


def _released_files():
    paths = ["README.md", "docs", "deploy", "examples", "core/src", "packages/*/src/*"]
    archive = subprocess.check_output(["git", "archive", RELEASE, *paths], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        return {
            entry.name: tar.extractfile(entry).read().decode(errors="replace")
            for entry in tar
            if entry.isfile()
        }


FILES = _released_files()
#: The text of each page that a person reads, by the stem of its name.
PAGES = {
    found[1]: text
    for path, text in FILES.items()
    if (found := re.fullmatch(r"(?:docs/)?([\w-]+)\.md", path)) and found[1] != "reference"
}
SOURCE = "\n".join(text for path, text in FILES.items() if "/src/" in path)


def blocks(page, language="python"):
    return [code for kind, code in FENCE.findall(PAGES[page]) if kind == language]


def spans(page):
    """The code in a page's sentences and tables."""
    return SPAN.findall(FENCE.sub("", PAGES[page]))


def words(text):
    return set(re.findall(r"\w+", text))


#: Every word that the manual sets as code.
TAUGHT = words(" ".join(code for page in PAGES for code in [*spans(page), *blocks(page)]))


def removed():
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    section = changelog.partition("\n## Removed\n")[2].partition("\n## ")[0]
    return SPAN.findall(" ".join(re.findall(r"^\|(.*?)\|", section, re.M)))


def is_removed(taught):
    return any(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w/-])", taught) for name in removed())


def case(taught, *values, id):
    """Parameters of a test that must fail if the changelog removes something in `taught`."""
    mark = pytest.mark.xfail(is_removed(taught), reason="The changelog removes it.", strict=True)
    return pytest.param(taught, *values, id=id, marks=mark)


def assert_kept(works):
    """`works` says of each taught thing whether it still does."""
    broken = [taught for taught, ok in works.items() if not ok and not is_removed(taught)]
    assert not broken, f"Broken, and not under Removed in CHANGELOG.md: {broken}"
    alive = [taught for taught, ok in works.items() if ok and is_removed(taught)]
    assert not alive, f"Under Removed in CHANGELOG.md, and still there: {alive}"
