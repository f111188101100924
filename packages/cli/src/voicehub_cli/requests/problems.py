"""The mistakes in a file, gathered so that one run names them all."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError, VoiceHubError
from voicehub.plugin import broken_rule, suggest
from voicehub_cli.console import explain

if TYPE_CHECKING:
    from jsonschema import ValidationError

    from voicehub.plugin import Document

Place = tuple[str | int, ...]
TEXT = {"type": "string", "pattern": r"\S"}
MAPPING = {"type": "object"}
PORT = {"type": "integer", "minimum": 1, "maximum": 65535}
SECONDS = {"type": "number", "exclusiveMinimum": 0}
_MOST = 20


def closed(*required: str, **keys: Mapping[str, Any]) -> dict[str, Any]:
    """The schema of a mapping that has only these keys."""
    return {**MAPPING, "properties": keys, "required": required, "additionalProperties": False}


def without_nulls(value: Any) -> Any:
    """Drop the keys whose value is null, which count as unset."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def raise_all(problems: list[str]) -> None:
    """Raise the first mistake, if there is any, with the others as its notes."""
    if problems:
        first, *others = dict.fromkeys(problems)
        error = InvalidInputError(first)
        for other in others[: _MOST - 1]:
            error.add_note(other)
        if len(others) >= _MOST:
            error.add_note("There are more.")
        raise error


class Source:
    """A document, with the list that collects its mistakes."""

    def __init__(self, document: Document, problems: list[str]) -> None:
        self.document, self.problems = document, problems
        self.data = without_nulls(document.data)

    def add(self, place: Place, problem: str) -> None:
        """Record a mistake at this place in the document."""
        self.problems.append(str(self.document.error(place, problem)))

    @contextmanager
    def guard(self, place: Place) -> Iterator[None]:
        """Record an expected error from the block as a mistake at `place`, and carry on."""
        try:
            yield
        except (VoiceHubError, OSError) as error:
            for line in explain(error):
                self.add(place, line)

    def check(self, schema: Mapping[str, Any], value: Any, place: Place = ()) -> bool:
        """Record and drop the keys that break the schema. Returns whether the rest is valid.

        No message repeats a value, since it may be a secret.
        """
        from jsonschema import Draft202012Validator

        validator, faulty = Draft202012Validator(schema), []
        # A misspelt key is also a missing one, and the misspelling is the cause.
        errors = sorted(validator.iter_errors(value), key=lambda e: e.validator == "required")
        for error in errors[: _MOST + 1]:
            for key, problem in _describe(error):
                faulty.append((*error.absolute_path, *key))
                self.add((*place, *faulty[-1]), problem)
        for path in filter(None, faulty):
            with suppress(LookupError):
                if isinstance(parent := reduce(getitem, path[:-1], value), dict):
                    del parent[path[-1]]
        return validator.is_valid(value)


def _describe(error: ValidationError) -> Iterator[tuple[Place, str]]:
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        known = list(schema["properties"])
        for key in [key for key in value if key not in known][: _MOST + 1]:
            yield (key,), f"unknown key.{suggest(key, known)}"
    elif error.validator == "required":
        missing = (key for key in schema["required"] if key not in value)
        yield from (((key,), "this key is missing.") for key in missing)
    else:
        own = schema.get("description") if error.validator != "type" else None
        yield (), f"this must {own or broken_rule(error) or 'not be empty'}."
