"""What a checkpoint's name or folder says about it."""

import json
import re
from contextlib import suppress
from pathlib import Path

_TASKS = {"base": "Base", "customvoice": "CustomVoice", "voicedesign": "VoiceDesign"}

#: The speakers of Qwen's own CustomVoice checkpoints.
STOCK_SPEAKERS = (
    *("vivian", "serena", "uncle_fu", "dylan", "eric"),
    *("ryan", "aiden", "ono_anna", "sohee"),
)


def is_stock(checkpoint: str) -> bool:
    return checkpoint.lower().startswith("qwen/")


def is_small(checkpoint: str) -> bool:
    """Whether it is of the 0.6B size."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        config = json.loads(Path(checkpoint, "config.json").read_bytes())
        return bool(config["tts_model_size"] == "0b6")
    return "0.6b" in checkpoint.lower()


def speakers_of(folder: str) -> list[str]:
    """The preset voices that a checkpoint's config names."""
    config = json.loads(Path(folder, "config.json").read_bytes())
    return list(config.get("talker_config", {}).get("spk_id") or ())


def task_of(checkpoint: str) -> str | None:
    """The one task that the checkpoint can do, if that can be told.

    Only the end of a name counts: "...-Base-tuned" is usually a CustomVoice model by now.
    """
    with suppress(OSError, ValueError, KeyError, TypeError):
        declared = json.loads(Path(checkpoint, "config.json").read_bytes())["tts_model_type"]
        return _TASKS[re.sub(r"[^a-z]", "", str(declared).lower())]
    for part in reversed(re.split(r"[\\/]", checkpoint.lower())):
        if found := re.search(r"(?:^|[-_.])(base|custom[-_.]?voice|voice[-_.]?design)$", part):
            return _TASKS[re.sub(r"[^a-z]", "", found[1])]
    return None
