"""From the options that a caller wrote to those that an adapter may trust."""

from __future__ import annotations

import math
import os
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from voicehub._hints import listing, nearest, shorten
from voicehub._media.audio.clip import Clip
from voicehub._media.text.languages import language_name
from voicehub._schema.options import (
    CLIP_FORMAT,
    CONTROLS,
    FILE_FORMAT,
    LANGUAGE_FORMAT,
    ONE_SPELLING_ONLY,
    SPELLINGS,
)
from voicehub._schema.problems import broken_rule
from voicehub.errors import InvalidInputError, LLMBackendCompatibilityError, VoiceHubError

if TYPE_CHECKING:
    from jsonschema import ValidationError

_CANONICAL = {spelling: name for name, spellings in SPELLINGS.items() for spelling in spellings}
# Ways to say who speaks. A call that uses one replaces its defaults' choice as a whole.
_SPEAKER = {"voice", "reference_audio", "references", "speaker_embedding"}


@dataclass(frozen=True)
class ClipSource:
    """A clip as the caller gave it, not yet read."""

    source: str | bytes | os.PathLike[str] | Clip


def canonical(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set, each under its one name."""
    given = {name: value for name, value in options.items() if value is not None}
    result = {}
    for written in given:
        name = _CANONICAL.get(written, written)
        spellings = [spelling for spelling in SPELLINGS.get(name, (name,)) if spelling in given]
        if len(spellings) > 1 and name in ONE_SPELLING_ONLY:
            raise InvalidInputError(
                f"{' and '.join(spellings)} are the same option. Give only one."
            )
        result[name] = given[spellings[0]]
    return result


def merge(layers: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """Combine layers of options, weakest first."""
    merged: dict[str, Any] = {}
    for layer in map(canonical, layers):
        if merged and not _SPEAKER.isdisjoint(layer):
            # A default transcript belongs to the default clip, and would be wrong for any other.
            replaced = _SPEAKER | ({"reference_text"} if "reference_audio" in merged else set())
            merged = {name: value for name, value in merged.items() if name not in replaced}
        merged |= layer
    return merged


class Validator:
    """Checks options against one pairing's schema."""

    def __init__(self, schema: Mapping[str, Any], label: str, native_only: Container[str]) -> None:
        from jsonschema import Draft202012Validator, validators

        self._schema, self._label, self._native_only = schema, label, native_only
        types = Draft202012Validator.TYPE_CHECKER.redefine(
            "string", lambda _, value: isinstance(value, str | ClipSource)
        )
        # `validate` itself sees that the options are a mapping of known names.
        rules = {k: v for k, v in schema.items() if k not in ("type", "additionalProperties")}
        extend: Any = validators.extend
        self._validator = extend(Draft202012Validator, type_checker=types)(rules)

    def accepts(self, name: str) -> bool:
        return name in self._schema["properties"]

    def validate(self, options: Mapping[str, Any]) -> dict[str, Any]:
        plain = {}
        for name, value in options.items():
            try:
                if not self.accepts(name):
                    raise self._unknown(name)
                plain[name] = _plain(value, self._schema["properties"][name], name)
            except VoiceHubError as refusal:
                refusal.option = name
                raise
        for error in self._validator.iter_errors(plain):
            wrong = LLMBackendCompatibilityError(f"{self._label}: {_explain(error)}")
            wrong.option = next(map(str, error.absolute_path), None)
            raise wrong
        return plain

    def _unknown(self, name: str) -> LLMBackendCompatibilityError:
        known = self._schema["properties"]
        own = sorted(option for option in known if option not in CONTROLS)
        spellings = [s for option in known for s in SPELLINGS.get(option, (option,))]
        if name in self._native_only:
            hint = " It is native-only: the engine has no field for it."
        else:
            hint = "" if name in SPELLINGS else nearest(name, spellings)
        others = SPELLINGS.get(name, ())[1:]
        also = f" (also written {', '.join(others)})" if others else ""
        return LLMBackendCompatibilityError(
            f"{self._label} does not take the option {name!r}{also}.{hint} "
            f"Accepted: {listing(own)}."
        )


def _plain(value: Any, rules: Mapping[str, Any], name: str) -> Any:
    """The value as JSON would hold it, with the spellings that people use made canonical."""
    if rules.get("format") == CLIP_FORMAT:
        if not isinstance(value, str | bytes | bytearray | memoryview | os.PathLike | Clip):
            raise InvalidInputError(f"{name} must be a path, bytes, or an HTTP(S) or data URL.")
        return ClipSource(bytes(value) if isinstance(value, bytearray | memoryview) else value)
    if rules.get("format") == FILE_FORMAT and isinstance(value, os.PathLike | Mapping):
        return dict(value) if isinstance(value, Mapping) else os.fspath(value)
    if hasattr(value, "tolist"):  # numpy and torch: scalars, vectors and batches of one
        value = (value[0] if getattr(value, "shape", ())[:-1] == (1,) else value).tolist()
    if isinstance(value, list | tuple) and "items" in rules:
        if len(value) > rules.get("maxItems", math.inf):
            raise InvalidInputError(f"{name} has {len(value)} items; {rules['maxItems']} at most.")
        return [_plain(item, rules["items"], name) for item in value]
    if isinstance(value, Mapping) and "properties" in rules:
        return {
            k: _plain(v, rules["properties"].get(k, {}), f"{name}.{k}") for k, v in value.items()
        }
    if isinstance(value, float):
        if value == math.inf and name == "max_audio_seconds":
            return 0
        if not math.isfinite(value):  # NaN would pass every bound
            raise LLMBackendCompatibilityError(f"{name} must be a finite number, not {value}.")
        if rules.get("type") == "integer" and value.is_integer():
            return int(value)
    if isinstance(value, str):
        spell = language_name if rules.get("format") == LANGUAGE_FORMAT else str
        value = spell(checked_unicode(value, name))
        return next((c for c in rules.get("enum", ()) if spell(c).lower() == value.lower()), value)
    return value


def checked_unicode(text: str, name: str) -> str:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise InvalidInputError(f"{name} is not valid Unicode. Was it decoded wrongly?") from None
    return text


def _explain(error: ValidationError) -> str:
    name = ".".join(map(str, error.absolute_path))
    if (need := broken_rule(error)) is None:
        return shorten(f"{name}: {error.message}" if name else error.message, 300)
    return f"{name} must {need}, not {shorten(repr(error.instance))}."
