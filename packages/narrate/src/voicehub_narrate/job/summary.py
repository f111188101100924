"""What came of a job."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from voicehub import LLMBackendRequestError

_SHOWN = 5


@dataclass(frozen=True, slots=True)
class Outcome:
    """Of one piece of a book, or one row of a table."""

    #: The piece's name, or the row's id.
    name: str
    text: str
    #: Doubtful: it has a take, but the take failed its check.
    status: Literal["done", "doubtful", "failed"]
    seconds: float = 0
    problem: str | None = None
    heard: str | None = None


@dataclass(frozen=True)
class Summary:
    #: The book's file or the table's folder. None for a book that is unfinished.
    output: str | None
    job_folder: str
    #: The page of doubtful pieces, if there was a check.
    report: str | None
    audio_seconds: float
    wall_seconds: float
    #: Different pieces in the job, takes that this run made, and pieces that needed none.
    pieces: int
    takes: int
    reused: int
    #: The pieces or rows that are doubtful or failed.
    problems: tuple[Outcome, ...]

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "problems": [asdict(problem) for problem in self.problems]}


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
