"""Copies the rules of `voicehub-text` into this distribution, which must work without that one."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

NAME = "voicehub_narrate_rules"


class CopyRules(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        # An sdist holds the copy. In the repository, the sibling has the source.
        source = root / NAME if (root / NAME).is_dir() else root / "../text/src/voicehub_text/rules"
        files = {str(file): f"{NAME}/{file.name}" for file in source.iterdir() if file.is_file()}
        build_data["force_include"].update(files)
