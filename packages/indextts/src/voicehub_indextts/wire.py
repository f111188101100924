"""OmniRT's names for the options, as its clients and its request files write them."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voicehub import VoiceHubWarning
from voicehub.plugin import RequestAlias
from voicehub_indextts.options import SERVER_PATH, SERVICE_OPTIONS, ignored

_RULES = SERVICE_OPTIONS["properties"]
_WINDOW_MODES = ("token", "token_window", "true", "model_internal")

#: The option that each of its keys sets.
KEYS = {("max_mel_tokens" if name == "max_new_tokens" else name): name for name in _RULES}
PATHS = [name for name, rules in _RULES.items() if rules.get("format") == SERVER_PATH]


def drop_ignored(
    options: dict[str, Any], defaults: Mapping[str, Any], *, service: bool
) -> dict[str, str]:
    """Take out what would have no effect, and give the reasons.

    The service's clients send whole sets of settings, and rely on its passing over the idle ones.
    """
    if isinstance(mode := options.get("streaming_mode"), str):
        spelt = mode.strip().lower().replace("-", "_")
        options["streaming_mode"] = "token_window" if spelt in _WINDOW_MODES else spelt
    reasons = ignored({**defaults, **options}, service=service)
    dropped = {name: why for name, why in reasons.items() if name in options and name in _RULES}
    for name in dropped:
        del options[name]
    return dropped


def _adjust(options: dict[str, Any]) -> None:
    for name, reason in drop_ignored(options, {}, service=True).items():
        warnings.warn(f"{name} has no effect {reason}.", VoiceHubWarning, stacklevel=2)
    for name in PATHS:  # the service has a working folder of its own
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
