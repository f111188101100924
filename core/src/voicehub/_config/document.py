"""YAML files, read within limits and with a line number for every key."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from voicehub._media.text.encodings import decode_text
from voicehub._schema.options import CLIP_FORMAT, FILE_FORMAT
from voicehub._schema.problems import Place
from voicehub._schema.validate import canonical
from voicehub.errors import InvalidInputError, VoiceHubError

MAX_BYTES = 2**20
MAX_DEPTH = 32
#: Counted with aliases expanded.
MAX_VALUES = 100_000

# YAML 1.2's, so `language: no` is Norwegian. Only decimals are numbers: 007 stays as it is written.
_SCALAR = re.compile(
    r"""(?x) (?P<null>~|null|Null|NULL|) | (?P<bool>true|True|TRUE|false|False|FALSE)
    | (?P<int>[-+]?(?:0|[1-9][0-9]{0,30})) | (?P<merge><<)
    | (?P<float>[-+]?(?:(?:\.[0-9]+|[0-9]+\.[0-9]*|[0-9]+(?=[eE]))(?:[eE][-+]?[0-9]+)?|\.inf))"""
)
_PASTED_SPACES = re.compile(r"(?m)(?:^|(?<=:))[ \xa0]+")


class _Loader(yaml.SafeLoader):
    depth = 0

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is yaml.ScalarNode and implicit[0] and (found := _SCALAR.fullmatch(value)):
            return f"tag:yaml.org,2002:{found.lastgroup}"
        return super().resolve(kind, value, (False, False))  # type: ignore[no-untyped-call]

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise yaml.YAMLError(f"it is nested more than {MAX_DEPTH} deep")
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def _from_json(text: str) -> Any:
    """YAML would leave an escaped emoji as two halves, so JSON is read as JSON."""
    try:
        return json.loads(text) if text.lstrip().startswith("{") else None
    except (ValueError, RecursionError):
        return None


class Document:
    """A YAML or JSON file, whose errors name their place."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = path = Path(path).expanduser()
        self.folder = path.absolute().parent
        self._lines: dict[Place, int] = {}
        self._values = 0
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InvalidInputError(f"{path} is larger than the limit of 1 MiB.")
        try:
            text = "".join(decode_text([data], str(path)))
            as_json = _from_json(text)
            if as_json is not None:  # YAML still finds its lines, but forbids its tabs
                text = text.replace("\t", " ")
            # Pasted from a page, the indents and the space after a colon are often no-break ones.
            loader = _Loader(_PASTED_SPACES.sub(lambda run: " " * len(run[0]), text))
            root = loader.get_single_node()
            self._walk(root, ())
            self.data: Any = as_json or (root and loader.construct_document(root))
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            tabs = " Indent with spaces, not tabs." if "\\t" in str(error.problem) else ""
            raise InvalidInputError(f"{path}, line {line}: {error.problem}.{tabs}") from None
        except InvalidInputError:
            raise
        except (yaml.YAMLError, ValueError, KeyError, AttributeError) as error:  # a wrong !!tag
            raise InvalidInputError(f"{path}: {' '.join(str(error).split())}.") from None

    def _walk(self, node: yaml.Node | None, place: Place) -> None:
        self._values += 1
        if self._values > MAX_VALUES or len(place) > MAX_DEPTH:
            raise yaml.YAMLError(f"it holds more than {MAX_VALUES} values, with aliases expanded")
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                self._walk(item, (*place, index))
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                line = key.start_mark.line + 1
                if not isinstance(key, yaml.ScalarNode):
                    raise InvalidInputError(f"{self.path}, line {line}: a key must be a name.")
                if key.value != "<<":
                    key.tag = "tag:yaml.org,2002:str"
                repeated = (*place, key.value) in self._lines
                self._lines[(*place, key.value)] = line
                if repeated:
                    raise self.error((*place, key.value), "this key is given twice.")
                self._walk(value, (*place, key.value))

    def describe(self, place: Place) -> str:
        """The file, line and key path of a place, as a message names them."""
        lines = (self._lines.get(place[:end]) for end in range(len(place), 0, -1))
        where = f"{self.path}, line {next(filter(None, lines), 1)}"
        return f"{where} ({'.'.join(map(str, place))})" if place else where

    def error(self, place: Place, problem: str) -> InvalidInputError:
        """An error that names this place."""
        return InvalidInputError(f"{self.describe(place)}: {problem}")

    def local(self, name: str) -> str:
        """The path of what this names beside the document, if that exists; else the name."""
        path = self.folder / os.path.expanduser(name)  # noqa: PTH111 - pathlib's can raise
        return str(path) if name and os.access(path, os.F_OK) else name

    def options(self, written: Mapping[str, Any], schema: Mapping[str, Any]) -> dict[str, Any]:
        """Options under their canonical names, with each file's path taken from the document."""
        options: dict[str, Any] = self._with_paths(canonical(written), schema)
        return options

    def _with_paths(self, value: Any, rules: Mapping[str, Any]) -> Any:
        if rules.get("format") in (CLIP_FORMAT, FILE_FORMAT) and isinstance(value, str):
            is_path = value.strip() and not re.match(r"\w+://|data:", value)
            return self.folder / os.path.expanduser(value) if is_path else value  # noqa: PTH111
        if isinstance(value, dict):
            known = rules.get("properties", {})
            return {
                name: self._with_paths(item, known.get(name, {})) for name, item in value.items()
            }
        if isinstance(value, list):
            return [self._with_paths(item, rules.get("items", {})) for item in value]
        return value


def together(errors: Sequence[VoiceHubError]) -> VoiceHubError:
    """The first of several mistakes, with the others as its notes."""
    for other in errors[1:20]:
        errors[0].add_note(str(other))
    return errors[0]
