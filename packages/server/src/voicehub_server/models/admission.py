"""Checks a caller's options: none may name an endpoint or a file, or lift a limit."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from voicehub import LLMBackendSupport
from voicehub.internal import CONTROLS, canonical
from voicehub.plugin import suggest
from voicehub_server.errors import GatewayError, quoted

#: Only the config file may set these, since they multiply a request's work or lift its limits.
_CONFIG_ONLY = {*CONTROLS, "stream_format"}
_CONFIG_ONLY -= {"text_format", "spoken_forms", "lexicon", "unreadable", "word_timings"}
# A respelling's length is bounded by its entry's, or a short text could ask for hours of speech.
_MOST_ENTRIES, _MOST_GROWTH = 1000, 20
_MOST_OPTION_CHARS = 20_000
_LEXICON = {
    "type": "object",
    "description": "Respellings, by word.",
    "examples": [{"Siobhan": "shivawn"}],
}
# Stricter than any URL parser, so that the engine cannot read another host into it.
_URL = re.compile(r"https?://([a-z0-9.-]+(?::\d+)?)(?:[/?][!-\[\]-~]*)?", re.IGNORECASE | re.ASCII)
# Some engines open a voice name as a file if it looks like a path.
_PATH = re.compile(r"^\s*(?:[/~.]|[a-z]:)|\\|\.\.|://", re.IGNORECASE)
_REFERENCE_OPTIONS = {"audio": "reference_audio", "text": "reference_text"}


def callers_options(support: LLMBackendSupport) -> dict[str, Any]:
    """The schema of each option that a caller may set."""
    return {
        name: _LEXICON if name == "lexicon" else rules
        for name, rules in support.schema["properties"].items()
        if name not in _CONFIG_ONLY and rules.get("format") != "server-path"
    }


def check_name(name: object, param: str) -> None:
    """Refuse a model or voice name that is no short string, or that looks like a path."""
    if not isinstance(name, str) or len(name) > 200 or not name.isprintable() or _PATH.search(name):
        raise GatewayError(400, f"{param} must be a name, and not {quoted(name)}.", param)


def check_length(characters: int, limit: int) -> None:
    """Refuse a text that is longer than `max_text_chars`."""
    if characters > limit:
        problem = f"The text is longer than the limit of {limit} characters."
        raise GatewayError(400, f"{problem} Send it in parts.", "input")


def canonical_name(option: str) -> str:
    """An option's one name, for any of its spellings."""
    return next(iter(canonical({option: True})))


def written_names(options: Mapping[str, Any]) -> dict[str, str]:
    """The caller's own name for each option that `admitted` renames, by its canonical name."""
    given = {name: value for name, value in options.items() if value not in (None, "")}
    names = {canonical_name(name): name for name in given}
    if "references" in given:
        names = dict.fromkeys(_REFERENCE_OPTIONS.values(), "references") | names
    return {name: written for name, written in names.items() if name not in given}


def admitted(
    options: Mapping[str, Any], schemas: Mapping[str, Any], domains: Sequence[str]
) -> dict[str, Any]:
    """The options under their canonical names. The model checks their values."""
    options = _under_one_name(options)
    if "references" in options and "references" not in schemas and "reference_audio" in schemas:
        options = _with_one_reference(options)
    for name, value in options.items():
        if name not in schemas:
            problem = f"This model takes no option {quoted(name)} from a caller."
            raise GatewayError(400, problem + suggest(name, schemas), name[:80])
        if name == "voice":
            check_name(value, name)
            if "/" in value:  # allowed in a model's name, but here it could be a relative path
                raise GatewayError(400, f"voice must be a name, and not {quoted(value)}.", name)
        if name == "lexicon":
            _check_lexicon(value)
        _check_value(value, schemas[name], name, domains)
    return options


def _under_one_name(options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are set. Of two spellings that differ, one would go unheard."""
    given = {name: value for name, value in options.items() if value not in (None, "")}
    options = canonical(given)
    for written in given.keys() - options.keys():
        if given[written] != options[name := canonical_name(written)]:
            raise GatewayError(400, f"{name} and {written} differ. Give only one.", written)
    return options


def _check_lexicon(lexicon: object) -> None:
    if not isinstance(lexicon, Mapping) or len(lexicon) > _MOST_ENTRIES:
        problem = f"lexicon must be an object of up to {_MOST_ENTRIES} entries, and not a file."
        raise GatewayError(400, problem, "lexicon")
    for word, respelling in lexicon.items():
        if isinstance(respelling, str) and len(respelling) > _MOST_GROWTH * len(str(word).strip()):
            problem = (
                f"The respelling of {quoted(word)} is over {_MOST_GROWTH} times as long as it."
            )
            raise GatewayError(400, problem, "lexicon")


def _with_one_reference(options: dict[str, Any]) -> dict[str, Any]:
    """Turn `references` into the clip and transcript of a model that takes only one."""
    match options.pop("references"):
        case [{"audio": _} as item] if item.keys() <= _REFERENCE_OPTIONS.keys():
            flat = {_REFERENCE_OPTIONS[key]: value for key, value in item.items() if value != ""}
        case _:
            problem = "For this model, references must hold one item: {audio_path, text}."
            raise GatewayError(400, problem, "references")
    for name, value in flat.items():
        if options.setdefault(name, value) != value:
            raise GatewayError(400, f"references and {name} differ. Give only one.", "references")
    return options


def _check_value(value: Any, rules: Mapping[str, Any], name: str, domains: Sequence[str]) -> None:
    if rules.get("format") == "server-path":
        raise GatewayError(400, f"{name} holds a path, which a caller cannot give.", name)
    if rules.get("format") == "audio-clip":
        _check_clip(value, name, domains)
    elif isinstance(value, str) and len(value) > _MOST_OPTION_CHARS:
        problem = f"{name} is longer than the limit of {_MOST_OPTION_CHARS} characters."
        raise GatewayError(400, problem, name)
    elif isinstance(value, list | tuple) and "items" in rules:
        if len(value) > rules.get("maxItems", 2**16):
            raise GatewayError(400, f"{name} has too many items.", name)
        for item in value:
            _check_value(item, rules["items"], name, domains)
    elif isinstance(value, Mapping):
        for key, inner in rules.get("properties", {}).items():
            if key in value:
                _check_value(value[key], inner, name, domains)


def _check_clip(clip: object, name: str, domains: Sequence[str]) -> None:
    if isinstance(clip, bytes) or (isinstance(clip, str) and clip[:5].lower() == "data:"):
        return
    inline = "Send the clip itself, as data:audio/wav;base64,..."
    if not (url := isinstance(clip, str) and _URL.fullmatch(clip)):
        raise GatewayError(400, f"{name} cannot name a file on the server. {inline}", name)
    site = url[1].lower()
    for domain in map(str.lower, domains):
        if site == domain or (domain.startswith("*.") and site.endswith(domain[1:])):
            return
    raise GatewayError(400, f"Clips from {site[:80]} are not allowed here. {inline}", name)
