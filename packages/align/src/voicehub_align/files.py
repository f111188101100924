"""A checkpoint's files, in a folder or from the hub."""

import json
import logging
from contextlib import suppress
from pathlib import Path

from voicehub import OptionalDependencyError
from voicehub.plugin import checkpoint_file
from voicehub_align.checkpoints import ENGLISH

log = logging.getLogger("voicehub.align")

#: All that our own graph is made from.
FILES = ("config.json", "vocab.json", "model.safetensors")
_OTHER_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin")


def has_graph(checkpoint: str) -> bool:
    """Whether it is the English model or a copy. int8's verdicts are measured on no other."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        config = json.loads(Path(checkpoint, "config.json").read_bytes())
        return config["_name_or_path"] == ENGLISH and all(_local(checkpoint, f) for f in FILES)
    return checkpoint == ENGLISH


def is_on_disk(checkpoint: str) -> bool:
    if has_graph(checkpoint):
        return all(_local(checkpoint, name) for name in FILES)
    return any(_local(checkpoint, name) for name in _OTHER_WEIGHTS)


def fetch(checkpoint: str) -> list[Path]:
    """The paths of `FILES`. Those that are here need no network, not even to ask for changes."""
    from huggingface_hub import constants

    if not (is_on_disk(checkpoint) or constants.HF_HUB_OFFLINE):
        # A warning, or a program that has not set logging up would fetch this much in silence.
        log.warning("Downloading %s (380 MB), once, to check and time speech.", checkpoint)
    return [_local(checkpoint, name) or _download(checkpoint, name) for name in FILES]


def _local(checkpoint: str, name: str) -> Path | None:
    return checkpoint_file(checkpoint, name, fetch=False)


def _download(checkpoint: str, name: str) -> Path:
    try:
        if path := checkpoint_file(checkpoint, name):
            return path
        reason = f"it has no {name}"
    except OSError as error:
        reason = type(error.__cause__ or error).__name__
    raise OptionalDependencyError(
        f"The checker's model, {checkpoint}, is not on disk and could not be downloaded "
        f"({reason}). Connect once, with 500 MB free, and speak or run `voicehub pull`; or speak "
        "unchecked and without word timings, with --no-check, check=False, `check: off` in the "
        "config, or VOICEHUB_CHECK=off."
    )
