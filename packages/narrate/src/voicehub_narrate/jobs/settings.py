"""The settings of a job."""

import os
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field

from voicehub import InvalidInputError
from voicehub.internal import Inputs, get_checker
from voicehub.plugin import Checker
from voicehub_narrate.jobs.progress import Progress
from voicehub_narrate.script.lines import Part

#: In `redo` and `accept`, every piece that a check has failed.
DOUBTFUL = "doubtful"


@dataclass(frozen=True)
class CheckerChoice:
    """A checker as plain data. An endpoint's key is read where it is loaded."""

    name: str
    settings: Mapping[str, str]

    def load(self) -> Checker:
        settings = dict(self.settings)
        if "endpoint" in settings and (key := os.environ.get("VOICEHUB_CHECK_API_KEY", "").strip()):
            settings["api_key"] = key
        try:
            return get_checker(self.name, **settings)
        except TypeError as error:
            problem = f"The checker {self.name} does not take these flags"
            raise InvalidInputError(f"{problem}: {error}") from None


@dataclass(frozen=True, kw_only=True)
class JobSettings:
    """How a job is run. Changing these settings keeps the stored takes valid."""

    #: How many pieces are made at once. By default, the model's own number.
    jobs: int | None = None
    #: A checker or its name, or False for none. By default each voice is checked as in `generate`.
    check: Checker | str | bool | None = None
    #: How many more takes a piece gets when it fails the check.
    retakes: int = 2
    #: The names of pieces, or the ids of rows, to make again.
    redo: Collection[str] = ()
    #: The pieces or rows whose stored take passes, whatever the checker says.
    accept: Collection[str] = ()
    #: Where the takes are kept. By default, beside the output.
    folder: str | os.PathLike[str] | None = None
    #: Whether to replace files in the output folder that this job did not write.
    overwrite: bool = False
    #: Files that must not be replaced, besides those that the book or the table reads.
    inputs: Inputs = field(default_factory=Inputs)
    #: Called after each piece. The job waits for it, so it must return quickly.
    on_progress: Callable[[Progress], object] | None = None

    def checks(self, parts: Iterable[Part]) -> bool:
        """Whether a checker is to listen to any of these voices."""
        if self.check is None:
            return any(part.checker for part in parts)
        return self.check not in (False, "off")

    def __post_init__(self) -> None:
        if self.jobs is not None and not 1 <= self.jobs <= 256:
            raise InvalidInputError(f"jobs must be from 1 to 256, not {self.jobs}.")
        if not 0 <= self.retakes <= 10:
            raise InvalidInputError(f"retakes must be from 0 to 10, not {self.retakes}.")
        if isinstance(self.redo, str) or isinstance(self.accept, str):
            raise InvalidInputError("redo and accept take a list of names.")
