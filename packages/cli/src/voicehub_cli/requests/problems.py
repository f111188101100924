"""The mistakes in a file, gathered so that one run names them all."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError, VoiceHubError
from voicehub_cli.console import explain

if TYPE_CHECKING:
    from voicehub.plugin import Document

Place = tuple[str | int, ...]
TEXT = {"type": "string", "pattern": r"\S"}
MAPPING = {"type": "object"}
PORT = {"type": "integer", "minimum": 1, "maximum": 65535}
SECONDS = {"type": "number", "exclusiveMinimum": 0}
_MOST = 20
_KINDS = {"object": "a mapping", "array": "a list", "integer": "a whole number"}


def closed(*required: str, **keys: Mapping[str, Any]) -> dict[str, Any]:
    """The schema of a mapping that has only these keys."""
    return {**MAPPING, "properties": keys, "required": required, "additionalProperties": False}


def without_nulls(value: Any) -> Any:
    """A key with no value is unset."""
    if isinstance(value, dict):
        return {key: without_nulls(item) for key, item in value.items() if item is not None}
    return [without_nulls(item) for item in value] if isinstance(value, list) else value


def raise_all(problems: list[str]) -> None:
    """Raise the first, with the others as its notes."""
    if problems:
        first, *others = dict.fromkeys(problems)
        error = InvalidInputError(first)
        for other in others[: _MOST - 1]:
            error.add_note(other)
        if len(others) >= _MOST:
            error.add_note("There are more.")
        raise error


class Source:
    """A document, and the list that its mistakes go to."""

    def __init__(self, document: Document, problems: list[str]) -> None:
        self.document, self.problems = document, problems
        self.data = without_nulls(document.data)

    def add(self, place: Place, problem: str) -> None:
        self.problems.append(str(self.document.error(place, problem)))

    @contextmanager
    def guard(self, place: Place) -> Iterator[None]:
        try:
            yield
        except (VoiceHubError, OSError) as error:
            for line in explain(error):
                self.add(place, line)

    def check(self, schema: Mapping[str, Any], value: Any, place: Place = ()) -> bool:
        """Drop the keys that break the schema, and say whether what is left can be read on.

        No message repeats a value, since it may be a secret.
        """
        from jsonschema import Draft202012Validator

        validator, faulty = Draft202012Validator(schema), []
        # A misspelt key is also a missing one, and the misspelling is the cause.
        errors = sorted(validator.iter_errors(value), key=lambda e: e.validator == "required")
        for error in errors[: _MOST + 1]:
            check, rule = str(error.validator), error.validator_value
            for key, problem in _describe(check, rule, error.schema, error.instance):
                faulty.append((*error.absolute_path, *key))
                self.add((*place, *faulty[-1]), problem)
        for path in filter(None, faulty):
            with suppress(LookupError):
                if isinstance(parent := reduce(getitem, path[:-1], value), dict):
                    del parent[path[-1]]
        return validator.is_valid(value)


def _describe(check: str, rule: Any, schema: Any, value: Any) -> Iterator[tuple[Place, str]]:
    if check == "additionalProperties":
        known = list(schema["properties"])
        for key in [key for key in value if key not in known][: _MOST + 1]:
            near = get_close_matches(key.lower(), known, 1)
            hint = f"Did you mean {near[0]!r}?" if near else f"Known: {', '.join(known)}."
            yield (key,), f"unknown key. {hint}"
    elif check == "required":
        yield from (((key,), "this key is missing.") for key in rule if key not in value)
    elif check == "type":
        kinds = [rule] if isinstance(rule, str) else rule
        yield (), f"this must be {' or '.join(_KINDS.get(k, f'a {k}') for k in kinds)}."
    else:
        need = {
            "enum": lambda: f"be {' or '.join(map(str, rule))}",
            "minimum": lambda: f"be at least {rule}",
            "exclusiveMinimum": lambda: f"be above {rule}",
            "maximum": lambda: f"be at most {rule}",
        }.get(check, lambda: schema.get("description", "not be empty"))
        yield (), f"this must {need()}."
