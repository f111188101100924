"""The mark that `save_pretrained` leaves in a folder's `config.json`, under "voicehub"."""

import json
from pathlib import Path
from typing import Any

from voicehub.errors import InvalidInputError

FORMAT = 1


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


def write_mark(folder: Path, **facts: str | None) -> None:
    config = _config(folder)
    if facts["checkpoint"] and set(config) - {"voicehub"}:
        raise FileExistsError(f"{folder} holds a checkpoint, which this would hide.")
    folder.mkdir(parents=True, exist_ok=True)
    config["voicehub"] = {"format": FORMAT, **facts}
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n", "utf-8")
