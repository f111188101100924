"""A lexicon that is written for someone to edit, and whose entries count only once they are.

Its last entry holds a checksum of each of the others as it was written. Without that, a word would
be tied to one voice's guess, and every take that has it would be made again.
"""

import hashlib
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import yaml

UNEDITED = "(unedited)"
_NOTE = "# Leave this as it is. It tells which of the entries above have not been changed."
# These are text in any version of YAML, and stay so when a sound in them is edited.
_PLAIN = re.compile(r"(?!(?i:y|n|yes|no|on|off|true|false|null)\Z)/?[^\W\d_][^:#]*(?<! )")


def edited(entries: Mapping[Any, Any]) -> dict[Any, Any]:
    """A file's entries, less those that are still as a draft had them."""
    marks = set(str(entries.get(UNEDITED, "")).split())
    return {
        word: said
        for word, said in entries.items()
        if word != UNEDITED and not (marks and _mark(word, said) in marks)
    }


def draft_entry(word: str, said: str) -> str:
    """An entry, as a line of YAML."""
    return f"{_scalar(word)}: {_scalar(said)}"


def draft_end(unedited: Iterable[tuple[str, str]]) -> list[str]:
    """The last lines of a draft in which these entries are to have no effect."""
    marks = " ".join(_mark(word, said) for word, said in unedited)
    return [_NOTE, f"{UNEDITED}: >", *(f"  {line}" for line in textwrap.wrap(marks, 96))]


def _scalar(text: str) -> str:
    if _PLAIN.fullmatch(text) and text.isprintable():
        return text
    return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**20).strip()


def _mark(word: object, said: object) -> str:
    entry = unicodedata.normalize("NFC", " ".join(f"{word} : {said}".split()))
    return hashlib.sha256(entry.encode(errors="replace")).hexdigest()[:8]
