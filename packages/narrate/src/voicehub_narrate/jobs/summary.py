"""The result of a job."""

import json
from dataclasses import asdict, dataclass
from typing import Any, Literal

from voicehub import LLMBackendRequestError
from voicehub_narrate.documents.omissions import LeftOut

_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Outcome:
    """The result for one piece of a book, or one row of a table."""

    #: The piece's name, or the row's id.
    name: str
    text: str
    #: Doubtful: it has a take, but the take failed its check.
    status: Literal["done", "doubtful", "failed"]
    #: The length of its audio.
    seconds: float = 0
    #: Why it is not done.
    problem: str | None = None
    #: The checker's transcript of a doubtful take.
    heard: str | None = None
    #: What the model warned of when it made the take, in this run or an earlier one.
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class BookFile:
    """One audio file of a book."""

    path: str
    title: str
    seconds: float
    #: With ACX's preset, what the file measures once it is decoded, in dBFS.
    rms: float | None = None
    peak: float | None = None
    #: The RMS of its quietest half second.
    noise_floor: float | None = None
    #: With the podcast preset, its loudness, and its true peak in dBTP.
    lufs: float | None = None
    true_peak: float | None = None


@dataclass(frozen=True)
class Summary:
    """The result of one run of a book or a table."""

    #: The book's file or folder, or the table's folder. None for a book that is unfinished.
    output: str | None
    job_folder: str
    #: The page of doubtful pieces, if a check was asked for or found some.
    report: str | None
    audio_seconds: float
    wall_seconds: float
    #: Different pieces in the job, takes that this run made, and pieces that needed none.
    pieces: int
    takes: int
    reused: int
    #: The pieces or rows that are doubtful or failed.
    problems: tuple[Outcome, ...]
    #: The pieces or rows that have warnings.
    warnings: tuple[Outcome, ...] = ()
    #: A book's audio files, and the text of its source that is not spoken.
    files: tuple[BookFile, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    #: How many of the pieces a checker heard, or the user accepted.
    checked: int = 0

    def to_dict(self) -> dict[str, Any]:
        """The summary as JSON values, as `--json` prints it."""
        values: dict[str, Any] = json.loads(json.dumps(asdict(self)))  # tuples become lists
        return values


class UnfinishedJobError(LLMBackendRequestError):
    """Some pieces failed, or failed their check. All of the others are stored."""

    def __init__(self, summary: Summary, what: str) -> None:
        problems = summary.problems
        failed = sum(problem.status == "failed" for problem in problems)
        parts = []
        if failed:
            parts.append(f"{failed} {what}(s) failed: run it again to retry only those.")
        if doubtful := len(problems) - failed:
            parts.append(
                f"{doubtful} {what}(s) failed the check: listen in {summary.report}, then run it "
                "again with --redo or --accept and a name, or the word doubtful."
            )
        super().__init__(" ".join(parts))
        self.summary = summary
        for problem in problems[:_SHOWN]:
            self.add_note(f"{problem.name} ({problem.text[:40]!r}): {problem.problem}")
        if len(problems) > _SHOWN:
            self.add_note(f"... and {len(problems) - _SHOWN} more.")
