"""What a caller may ask for: never an endpoint, a path, a file, or more than one share of work."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from voicehub import LLMBackendSupport
from voicehub.options import CONTROLS, canonical
from voicehub_server.errors import GatewayError, quoted
from voicehub_server.settings import choices

#: The config file may set these. They would multiply a request's work, or lift its bound.
_OPERATORS = (*CONTROLS, "stream_format")
# Stricter than any URL parser, so that the engine cannot read another host into it.
_URL = re.compile(r"https?://([a-z0-9.-]+(?::\d+)?)(?:[/?][!-\[\]-~]*)?", re.IGNORECASE | re.ASCII)
# Some engines open a voice that looks like a path.
_PATH = re.compile(r"^\s*(?:[/~.]|[a-z]:)|\\|\.\.|://", re.IGNORECASE)


def callers_options(support: LLMBackendSupport) -> dict[str, Any]:
    """The schema of each option that a caller may set."""
    return {
        name: rules
        for name, rules in support.schema["properties"].items()
        if name not in _OPERATORS and rules.get("format") != "server-path"
    }


def check_name(name: object, param: str) -> None:
    if not isinstance(name, str) or len(name) > 200 or not name.isprintable() or _PATH.search(name):
        raise GatewayError(400, f"{param} must be a name, and not {quoted(name)}.", param)


def admitted(
    options: Mapping[str, Any], schemas: Mapping[str, Any], domains: Sequence[str]
) -> dict[str, Any]:
    """The options under their canonical names. The model checks their values."""
    options = canonical({name: value for name, value in options.items() if value != ""})
    for name, value in options.items():
        if name not in schemas:
            problem = f"This model takes no option {quoted(name)} from a caller."
            raise GatewayError(400, problem + choices(name, schemas), name[:80])
        if name == "voice":
            check_name(value, name)
            if "/" in value:  # as a model's name may hold, but so does a relative path
                raise GatewayError(400, f"voice must be a name, and not {quoted(value)}.", name)
        _check_clips(value, schemas[name], name, domains)
    return options


def _check_clips(value: Any, rules: Mapping[str, Any], name: str, domains: Sequence[str]) -> None:
    if rules.get("format") == "server-path":
        raise GatewayError(400, f"{name} holds a path, which a caller cannot give.", name)
    if rules.get("format") == "audio-clip":
        _check_clip(value, name, domains)
    elif isinstance(value, list | tuple) and "items" in rules:
        if len(value) > rules.get("maxItems", 2**16):
            raise GatewayError(400, f"{name} has too many items.", name)
        for item in value:
            _check_clips(item, rules["items"], name, domains)
    elif isinstance(value, Mapping):
        for key, inner in rules.get("properties", {}).items():
            if key in value:
                _check_clips(value[key], inner, name, domains)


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
