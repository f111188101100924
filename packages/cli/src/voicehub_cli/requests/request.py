"""What a request file asks for, whichever format it is in."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import voicehub
from voicehub import VoiceHubError
from voicehub.internal import Inputs
from voicehub.plugin import AtomicFile
from voicehub_cli.requests.problems import Place, Source
from voicehub_voices import Voice

#: The document, and the place in it, where a value was written.
Origin = tuple[Source, Place]


@dataclass
class Request:
    """A voice, a text and its options, with the place where each was written."""

    voice: Voice
    text: str
    #: Those that the request gives, but for the name of the voice.
    options: dict[str, Any]
    output: Path
    #: The origin of each option, and of `text` and `output_file`.
    origins: dict[str, Origin]
    stream: bool = False
    #: Settings that describe the service, and that no request can change.
    recorded: dict[str, Any] = field(default_factory=dict)
    #: Set if the request names no checkpoint: builds the model from the name that the engine gives.
    named_by_engine: Callable[[str], voicehub.TTSModel] | None = None
    #: Whether the request leaves the output's name to us.
    is_unnamed: bool = False
    voice_name: str | None = None
    #: The other files that were read to build it.
    read: list[object] = field(default_factory=list)

    def check(self, inputs: Inputs) -> None:
        """Find every mistake that needs no engine, and add each to its source."""
        options = {}
        for name, value in self.options.items():
            source, place = self.origins[name]
            with source.guard(place):
                for path in _paths(value):
                    path.open("rb").close()
                options[name] = value
        source, place = self.origins["output_file"]
        with source.guard(place):
            AtomicFile(self.output, inputs)
        self._plan(options, blamed=bool(source.problems))

    def _plan(self, options: dict[str, Any], blamed: bool) -> None:
        saved = {} if self.output.suffix.lower() == ".pcm" else {"output_file": self.output}
        try:
            self.voice.with_options(options | saved).plan(self.text)
        except (VoiceHubError, OSError) as error:
            name = getattr(error, "option", None)
            if name in {*options, *saved} or (name == "voice" and self.voice_name is not None):
                source, place = self.origins[name]
                source.add(place, str(error))
                if name in options:
                    self._plan({k: v for k, v in options.items() if k != name}, blamed=True)
            # After another mistake, an error about several options is likely its consequence.
            elif not blamed and not isinstance(error, OSError):
                source, place = self.origins[self._culprit(error)]
                source.add(place, str(error))

    def _culprit(self, error: Exception) -> str:
        """The option to blame for a rule that involves several: the first that the error names."""
        words = re.findall(r"\w+", str(error))
        return next((word for word in words if word in self.origins), "text")


def _paths(value: Any) -> list[Path]:
    if isinstance(value, dict | list):
        items = value.values() if isinstance(value, dict) else value
        return [path for item in items for path in _paths(item)]
    return [value] if isinstance(value, Path) else []
