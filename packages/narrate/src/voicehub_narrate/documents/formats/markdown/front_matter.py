"""The YAML or TOML at the top of a Markdown file."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from voicehub.plugin import warn
from voicehub_narrate.documents import credits
from voicehub_narrate.documents.blocks import Manuscript
from voicehub_narrate.documents.omissions import Omissions

# After a rule such as ---, text does not open with a key in lower case.
_FRONT_MATTER = re.compile(
    r"(---|\+\+\+) *\n(?=(?:[a-z][\w-]*|Title) *[:=])(.*?\n)(?:\1|\.\.\.) *$", re.S | re.M
)
# Between two rules, a line that opens with words and has no key is the book's.
_PROSE = re.compile(r"^[\w“\"][^\n:=]*+$", re.MULTILINE)
_LINE = re.compile(r"^([\w-]+) *[:=](.*)$", re.MULTILINE)
_MAX_PARSED = 16_384


def split_front_matter(text: str, path: Path, omissions: Omissions) -> tuple[Manuscript, str]:
    """A document that has only its credits, and the text with the front matter blanked."""
    if not (front := _FRONT_MATTER.match(text)) or _PROSE.search(front[2]):
        return Manuscript(), text
    fields = {str(key).lower(): value for key, value in _fields(front[1], front[2]).items()}
    return credited(fields, path), omissions.blank("front matter", text, [front.span()])


def credited(fields: dict[str, Any], path: Path) -> Manuscript:
    """A document that has only the credits which these fields give."""

    def value(*keys: str) -> str:
        found = next((fields[key] for key in keys if key in fields), "")
        return credits.names(map(_name, found if isinstance(found, list) else [found]))

    document = Manuscript(
        title=value("title"),
        author=value("author", "authors", "creator"),
        narrator=value("narrator"),
        date=credits.date(value("date")),
        language=credits.language(value("lang", "language")),
    )
    if name := value("cover", "cover-image", "cover_image"):
        document.cover = credits.picture_beside(path, name)
        if document.cover is None:
            warn(f"{path}: its cover, {name}, is not a picture file here. There will be none.")
    return document


def _fields(fence: str, text: str) -> dict[Any, Any]:
    """People also write "title: Dune: Messiah", which is not YAML."""
    with suppress(yaml.YAMLError, tomllib.TOMLDecodeError, RecursionError):
        head = text[:_MAX_PARSED]
        # This loader makes only strings, so that the language "no" is not False.
        found = tomllib.loads(head) if fence == "+++" else yaml.load(head, yaml.BaseLoader)
        if isinstance(found, dict):
            return found
    return {key: value.strip().strip("\"'") for key, value in _LINE.findall(text)}


def _name(value: Any) -> str:
    """Pandoc also takes {name: ..., affiliation: ...} and {role: ..., text: ...}."""
    if isinstance(value, dict):
        value = value.get("name", value.get("text", ""))
    return "" if isinstance(value, dict | list) else str(value)
