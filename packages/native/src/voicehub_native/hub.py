"""The adapter of a model whose checkpoint is a folder, or a whole Hugging Face repository."""

import json
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from voicehub.options import REVISION
from voicehub.plugin import Options
from voicehub_native.adapter import NativeAdapter


class HubAdapter(NativeAdapter):
    """A `NativeAdapter` that takes `revision`, and whose `load_model` finds a local checkpoint.

    Given a repository's name, the makers' loaders would ask the hub at each start.
    """

    takes_settings: ClassVar[Options] = {**NativeAdapter.takes_settings, "revision": REVISION}

    def is_on_disk(self, options: Options) -> bool:
        """Whether the checkpoint has been downloaded."""
        return bool(self._local())

    def fetch(self) -> None:
        """Make `target.location` a folder. A checkpoint that is on disk needs no network."""
        if not Path(self.target.location).is_absolute():
            try:
                folder = self._local() or self._snapshot()
            except Exception as error:  # the hub's errors differ with its HTTP client and version
                raise OSError(
                    f"Could not get {self.target.checkpoint} ({type(error).__name__}). Check the "
                    "name and the network, or name a local folder."
                ) from error
            self.target = replace(self.target, location=str(folder))

    def _local(self) -> Path | None:
        if (folder := Path(self.target.location)).is_absolute():
            return folder if folder.is_dir() else None
        with suppress(OSError, ValueError, LookupError):
            folder = self._snapshot(local_files_only=True)
            # The cache also has a folder for a download that broke off, or took only the config.
            codecs = (config.parent for config in folder.glob("*/config.json"))
            return folder if all(map(_has_weights, (folder, *codecs))) else None
        return None

    def _snapshot(self, **how: Any) -> Path:
        from huggingface_hub import snapshot_download

        return Path(snapshot_download(self.target.location, revision=self.revision, **how))


def _has_weights(folder: Path) -> bool:
    weights = ["model.safetensors"]
    if (index := folder / "model.safetensors.index.json").is_file():
        weights = json.loads(index.read_bytes())["weight_map"].values()
    return all((folder / name).is_file() for name in weights)
