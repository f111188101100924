"""The names, fields and options that the released manual teaches."""

import inspect
import pkgutil
import re

import pytest

from voicehub import list_llm_backend_support

from ..docs import MEMBERS
from . import manual

#: The manual uses these words for something else: a reply's field, or a name at another path.
NAMESAKES = {
    "voicehub_audio.books.Chapter",
    "voicehub_cli.clones",
    "voicehub_cli.show",
    "voicehub_cli.subtitles.subtitles",
    *(f"voicehub_text.{name}" for name in ("Replacement", "say_as", "spoken_forms")),
}


def taught_names():
    """What the released reference lists and the manual uses, each by its full path."""
    reference = manual.FILES["docs/reference.md"]
    for depth, name in re.findall(r"^(#{2,4}) `([\w.]+)`$", reference, re.M):
        if depth == "##":
            module = name
        elif manual.words(name) <= manual.TAUGHT and f"{module}.{name}" not in NAMESAKES:
            yield f"{module}.{name}"


def exists(path):
    owner, _, name = path.rpartition(".")
    try:
        holder = pkgutil.resolve_name(owner)
    except (ImportError, AttributeError):
        return False
    annotated = (inspect.get_annotations(base) for base in getattr(holder, "__mro__", ()))
    return hasattr(holder, name) or any(name in fields for fields in annotated)


def test_each_name_is_at_its_path():
    names = list(taught_names())
    assert len(names) > 200
    manual.assert_kept({name: exists(name) for name in names})


def test_each_field_variable_hook_and_metric_is_still_in_the_source():
    """A loose net under the rest: it notices a setting that is renamed or deleted."""
    today = manual.words(
        " ".join(
            path.read_text("utf-8", "replace")
            for folder in MEMBERS.values()
            for path in folder.glob("src/**/*.*")
            if path.suffix != ".pyc"
        )
    )
    # The architecture page names private files, and promises nothing.
    pages = set(manual.PAGES) - {"architecture"}
    code = " ".join(span for page in pages for span in manual.spans(page))
    # Flags have their own test. Half of another program's may match the source by chance.
    fields = manual.words(re.sub(r"--[\w-]+", " ", code))
    fields &= set(re.findall(r"\b(?:[a-z]|VOICEHUB_|OMNIRT_)\w+", manual.SOURCE))
    fields -= manual.words(" ".join(taught_names()))
    assert len(fields) > 500
    manual.assert_kept({field: field in today for field in fields})


@pytest.mark.parametrize(
    "section", manual.PAGES["families"].split("\n## ")[2:], ids=lambda s: s.split()[0]
)
def test_each_pairing_takes_its_options(section):
    model_type = section.split()[0]
    head, _, *rows = (line[2:-2].split(" | ") for line in re.findall(r"^\|.*", section, re.M))
    shared = re.findall(r"^\| `(\w+)`", manual.PAGES["families"].split("\n## ")[1], re.M)
    options = {
        (record.model_type, str(record.backend)): record.schema["properties"]
        for record in list_llm_backend_support()
    }
    works = {}
    for column, backend in enumerate(manual.SPAN.findall(" ".join(head)), start=2):
        own = [row[0].strip("`") for row in rows if row[column] != "no"]
        for name in [*shared, *own]:
            works[f"{model_type} {backend} {name}"] = name in options.get((model_type, backend), ())
    assert len(works) > len(shared)
    manual.assert_kept(works)
