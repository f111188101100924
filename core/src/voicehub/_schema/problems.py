"""Wording for what jsonschema and pydantic refuse. It never repeats a value, which may be a key."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, get_args, get_origin

from voicehub._hints import listing, suggest

if TYPE_CHECKING:
    import jsonschema
    import pydantic

Place = tuple[str | int, ...]

_KINDS = {"object": "a mapping", "array": "a list", "integer": "an integer"}
_RULES = {
    "minimum": "be at least {}",
    "exclusiveMinimum": "be above {}",
    "maximum": "be at most {}",
    "maxLength": "be at most {} characters",
}


def broken_rule(error: jsonschema.ValidationError) -> str | None:
    """The words after "must" for a JSON Schema error; None for a rule that has no plain ones."""
    rule: Any = error.validator_value
    if error.validator == "type":
        kinds = [rule] if isinstance(rule, str) else rule
        return "be " + " or ".join(_KINDS.get(kind, f"a {kind}") for kind in kinds)
    if error.validator == "enum":
        return f"be {'one of ' if len(rule) > 1 else ''}{listing(map(str, rule))}"
    if error.validator == "pattern":
        return "be a non-empty string" if rule == r"\S" else f"match {rule}"
    return _RULES.get(str(error.validator), "").format(rule) or None


def model_problems(
    error: pydantic.ValidationError, model: type[pydantic.BaseModel]
) -> list[tuple[Place, str]]:
    """The place and the message of each mistake that pydantic found against `model`."""
    problems = []
    for problem in error.errors():
        place, message = problem["loc"], f"{problem['msg']}."
        if problem["type"] == "extra_forbidden":
            message = f"unknown key.{suggest(place[-1], _keys_at(model, place[:-1]))}"
        elif problem["type"] in ("model_type", "dict_type"):
            message = "this must be a mapping of keys to values."
        problems.append((place, message))
    return problems


def _keys_at(kind: Any, place: Place) -> list[str]:
    if hasattr(kind, "model_fields"):
        fields = kind.model_fields
        return _keys_at(fields[place[0]].annotation, place[1:]) if place else list(fields)
    rest = place[1:] if get_origin(kind) in (dict, list) else place
    return [key for inner in get_args(kind) for key in _keys_at(inner, rest)]
