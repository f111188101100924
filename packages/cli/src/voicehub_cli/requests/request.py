"""What a request file asks for, whichever format it is in."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import voicehub
from voicehub import VoiceHubError
from voicehub.plugin import AtomicFile
from voicehub_cli.requests.problems import Place, Source

#: Where something was written.
Origin = tuple[Source, Place]


@dataclass
class Request:
    model: voicehub.TTSModel
    text: str
    options: dict[str, Any]
    output: Path
    #: Of each option, and of `text` and `output_file`.
    origins: dict[str, Origin]
    stream: bool = False
    #: Settings that describe the service, and that no request can change.
    recorded: dict[str, Any] = field(default_factory=dict)
    #: Makes the model anew, if the file leaves its name to the engine.
    named_by_engine: Callable[[str], voicehub.TTSModel] | None = None

    def check(self) -> None:
        """Note every mistake that needs no engine to find, each at its place."""
        options = {}
        for name, value in self.options.items():
            source, place = self.origins[name]
            with source.guard(place):
                for path in _paths(value):
                    path.open("rb").close()
                options[name] = value
        source, place = self.origins["output_file"]
        with source.guard(place):
            AtomicFile(self.output)
        self._plan(options, blamed=bool(source.problems))

    def _plan(self, options: dict[str, Any], blamed: bool) -> None:
        saved = {} if self.output.suffix.lower() == ".pcm" else {"output_file": self.output}
        try:
            self.model.plan(self.text, generation_config=options | saved)
        except (VoiceHubError, OSError) as error:
            name = getattr(error, "option", None)
            if name in {*options, *saved}:
                source, place = self.origins[name]
                source.add(place, str(error))
                if name in options:
                    self._plan({k: v for k, v in options.items() if k != name}, blamed=True)
            elif not blamed and not isinstance(error, OSError):  # else it follows from the others
                source, place = self.origins[self._culprit(error)]
                source.add(place, str(error))

    def _culprit(self, error: Exception) -> str:
        """For a rule that spans options: the first one that its message names."""
        words = re.findall(r"\w+", str(error))
        return next((word for word in words if word in (*self.options, "text")), "text")


def _paths(value: Any) -> list[Path]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [path for item in items for path in _paths(item)]
    return [value] if isinstance(value, Path) else []
