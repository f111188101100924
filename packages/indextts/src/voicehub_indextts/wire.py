"""OmniRT's names for the options, as its clients and its request files write them."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voicehub.plugin import RequestAlias, warn
from voicehub_indextts.options import SERVER_PATH, SERVICE_OPTIONS, ignored

_RULES = SERVICE_OPTIONS["properties"]
_WINDOW_MODES = ("token", "token_window", "true", "model_internal")

#: The option that each of OmniRT's keys sets.
KEYS = {("max_mel_tokens" if name == "max_new_tokens" else name): name for name in _RULES}
#: The options that name a file on the service's machine.
PATHS = [name for name, rules in _RULES.items() if rules.get("format") == SERVER_PATH]


def streaming_mode(written: str) -> str:
    """The value of `streaming_mode` for any of OmniRT's spellings."""
    mode = written.strip().lower().replace("-", "_")
    return "token_window" if mode in _WINDOW_MODES else mode


def drop_ignored(
    options: dict[str, Any], defaults: Mapping[str, Any], *, service: bool
) -> dict[str, str]:
    """Remove the options that would have no effect, and return the reason for each.

    OmniRT's clients send whole sets of settings, and expect the unused ones to be ignored.
    """
    if isinstance(mode := options.get("streaming_mode"), str):
        options["streaming_mode"] = streaming_mode(mode)
    reasons = ignored({**defaults, **options}, service=service)
    dropped = {name: why for name, why in reasons.items() if name in options and name in _RULES}
    for name in dropped:
        del options[name]
    return dropped


def _adjust(options: dict[str, Any]) -> None:
    for name, reason in drop_ignored(options, {}, service=True).items():
        warn(f"{name} has no effect {reason}.")
    for name in PATHS:  # absolute, since the service has another working folder
        if isinstance(path := options.get(name), str) and os.access(path, os.F_OK):
            options[name] = str(Path(path).absolute())


REQUEST_ALIAS = RequestAlias(
    name="indextts",
    backend="omnirt",
    port=9012,
    keys={"audio": "prompt_audio", **KEYS, "server_url": "endpoint", "timeout": "timeout"},
    recorded=("model", "reference_text"),
    groups=(
        ("voice", "prompt_audio"),
        ("emo_vector", "emo_text", "use_emo_text", "emo_audio_prompt"),
    ),
    adjust=_adjust,
)
