"""Values to try for an option, from its schema."""

from collections.abc import Mapping, Sequence
from typing import Any

from voicehub_testing.sound import tone_wav


def examples(rules: Mapping[str, Any], voices: Sequence[str] = ()) -> list[Any]:
    """Two or more different values that the schema allows. `voices` are the family's own."""
    if "enum" in rules:
        return list(rules["enum"])[:8]
    if len(voices) > 1:
        return list(voices[:3])
    if rules.get("format") == "audio-clip":
        return [tone_wav(2, pitch=220), tone_wav(3, pitch=330)]
    if rules.get("format") == "language":
        return ["English", "German"]
    match rules.get("type"):
        case "boolean":
            return [True, False]
        case "integer" | "number":
            return _numbers(rules)
        case "array":
            return [[item] * rules.get("minItems", 1) for item in examples(rules["items"])]
        case "object":
            each = {name: examples(part) for name, part in rules["properties"].items()}
            return [{name: values[end] for name, values in each.items()} for end in (0, -1)]
    return [*voices, "vivian", "ryan"]  # which the fake engine also lists as voices


def _numbers(rules: Mapping[str, Any]) -> list[Any]:
    whole = rules["type"] == "integer"
    low = rules.get("minimum", rules.get("exclusiveMinimum", 0))
    high = min(
        rules.get("maximum", rules.get("exclusiveMaximum", 2**31)), low + (900 if whole else 2)
    )
    return [round(low + (high - low) * share, None if whole else 3) for share in (0.3, 0.7)]
