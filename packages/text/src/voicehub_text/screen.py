"""Finds what one call's voice cannot say."""

from collections.abc import Mapping
from typing import Any

from voicehub.plugin import Adapter
from voicehub_text.traced import Gap
from voicehub_text.unreadable import Unreadable, settle


class Screen:
    def __init__(self, adapter: Adapter, settings: Mapping[str, Any]) -> None:
        self._text, self._unreadable = settings["text"] or "", settings.get("unreadable")
        self._found: list[Unreadable] = []

    def add(self, gap: Gap) -> None:
        written = self._text[gap.start : gap.end]
        self._found.append(Unreadable(f"character {gap.start + 1}", written, gap.reason))

    def settle(self) -> None:
        found, self._found = self._found, []
        settle(found, self._unreadable)
