"""All that a worker needs to speak rows, as plain data with no key in it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from voicehub_audio.internal import Conversion
from voicehub_narrate.jobs.settings import CheckerChoice
from voicehub_narrate.tables.place import Place
from voicehub_voices import ModelChoice


@dataclass(frozen=True, kw_only=True)
class Recipe:
    choice: ModelChoice
    #: Where the paths in a row's cells start.
    folder: Place
    voice: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    voices_dir: str | None = None
    lexicon: Mapping[str, str] | None = None
    conversion: Conversion = field(default_factory=Conversion)
    #: False for no check, and None for the one that each voice has.
    check: CheckerChoice | bool | None = None
    retakes: int = 2
    #: The takes that one worker makes at once. By default, the model's own number.
    jobs: int | None = None
