"""Saved folders. VoiceHub's own part is a mark in `config.json`, under "voicehub"."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from voicehub._files import AtomicFile, Inputs
from voicehub.errors import InvalidInputError

FORMAT = 1
TRAINER_STATE = "model_state.pt"


def _config(folder: Path) -> dict[str, Any]:
    try:
        config = json.loads((folder / "config.json").read_bytes())
    except (OSError, ValueError):
        return {}
    return config if isinstance(config, dict) else {}


def read_mark(folder: Path) -> dict[str, Any]:
    """`model_type`, `codec`, and `checkpoint` unless the folder is one itself; or nothing."""
    mark = _config(folder).get("voicehub", {})
    if mark and not (isinstance(mark, dict) and mark.get("format") == FORMAT):
        raise InvalidInputError(f"{folder} was saved by a later VoiceHub, in another format.")
    return dict(mark)


def save(
    folder: Path, inputs: Inputs, export: Callable[[Path], None] | None, **facts: str | None
) -> Path:
    """Write the mark, and with `export` a checkpoint. A failure leaves the folder as it was."""
    old = set(_config(folder))
    AtomicFile(folder / "config.json", None if "voicehub" in old else inputs)
    refusal = FileExistsError(f"{folder} holds something else, which this would spoil.")
    is_checkpoint = bool(export and "vocab_size" in old)
    if (old - {"voicehub"} and not is_checkpoint) or (folder / TRAINER_STATE).exists():
        raise refusal
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".voicehub-") as temporary:
        stage = Path(temporary)
        if export:
            export(stage)
        config = _config(stage) | {"voicehub": {"format": FORMAT, **facts}}
        (stage / "config.json").write_text(json.dumps(config, indent=2) + "\n", "utf-8")
        new = {file.name for file in stage.iterdir()}
        # An engine would load an earlier save's shards beside the new weights.
        shards = {file.name for file in folder.glob("model*.safetensors*") if export}
        if not old and any((folder / name).exists() for name in new | shards):
            raise refusal
        for name in new:
            (stage / name).replace(folder / name)
    for name in shards - new:
        (folder / name).unlink()
    return folder
