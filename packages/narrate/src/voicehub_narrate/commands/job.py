"""What both commands share: the job's flags, its progress line and its ending."""

from __future__ import annotations

import argparse
import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from voicehub import InvalidInputError
from voicehub.plugin import Checker, get_checker
from voicehub_cli import add_model_arguments, add_option_arguments, show_json, tell

if TYPE_CHECKING:
    from voicehub_narrate import JobSettings, Progress, Summary


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lexicon", metavar="FILE", help="respellings, as YAML or JSON")
    parser.add_argument("--encoding", help="of the file, if not UTF-8, -16 or -32")
    parser.add_argument("--dry-run", action="store_true", help="show what would be spoken")
    parser.add_argument("--json", action="store_true", help="print the summary")
    job = parser.add_argument_group("job", "Run the same command again to resume.")
    job.add_argument("-j", "--jobs", type=int, metavar="N", help="pieces to make at once")
    job.add_argument("--job-folder", metavar="DIR", help="where the takes are kept")
    for flag, meaning in (("redo", "make it again"), ("accept", "let its take pass the check")):
        job.add_argument(
            f"--{flag}",
            action="append",
            default=[],
            metavar="NAME",
            help=f"a piece, a row's id, or doubtful: {meaning}",
        )
    check = parser.add_argument_group("check", "An endpoint's key is VOICEHUB_CHECK_API_KEY.")
    check.add_argument("--check", action="store_true", help="transcribe, and redo bad pieces")
    check.add_argument("--checker", metavar="NAME", help="by default whisper")
    check.add_argument("--check-model", metavar="MODEL", help="by default openai/whisper-base")
    check.add_argument("--check-endpoint", metavar="URL", help="a transcription server")
    check.add_argument("--check-language", metavar="NAME", help="if the model takes no --language")
    check.add_argument("--retakes", type=int, default=2, metavar="N", help="2 by default")
    add_model_arguments(parser)
    add_option_arguments(parser)


def require_output(arguments: argparse.Namespace, example: str) -> None:
    if not (arguments.output or arguments.dry_run):
        raise InvalidInputError(f"Name the output, as -o {example}.")


def _checker(arguments: argparse.Namespace) -> Checker | None:
    flags = {
        name: getattr(arguments, f"check_{name}") for name in ("model", "endpoint", "language")
    }
    settings = {name: value for name, value in flags.items() if value is not None}
    if not (arguments.check or arguments.checker or settings):
        return None
    if "endpoint" in settings and (key := os.environ.get("VOICEHUB_CHECK_API_KEY", "").strip()):
        settings["api_key"] = key
    name = arguments.checker or "whisper"
    try:
        return get_checker(name, **settings)
    except TypeError as error:
        raise InvalidInputError(f"The checker {name} does not take these flags: {error}") from None


def run_job(arguments: argparse.Namespace, work: Callable[[JobSettings], Summary]) -> int:
    from voicehub_narrate import JobSettings, UnfinishedJobError

    line = _ProgressLine()
    settings = JobSettings(
        jobs=arguments.jobs,
        retakes=arguments.retakes,
        redo=arguments.redo,
        accept=arguments.accept,
        folder=arguments.job_folder,
        on_progress=line.update,
        check=_checker(arguments),
    )
    try:
        summary = work(settings)
    except UnfinishedJobError as error:
        if arguments.json:
            show_json(error.summary.to_dict())
        raise
    finally:
        line.end()
    if arguments.json:
        show_json(summary.to_dict())
    else:
        tell(
            f"{summary.output}: {_clock(summary.audio_seconds)} of audio in {summary.pieces} "
            f"piece(s), {summary.reused} reused{', all checked' if summary.report else ''}"
        )
    return 0


class _ProgressLine:
    """Rewritten in place on a terminal. A log gets a line every ten seconds, and the last."""

    def __init__(self) -> None:
        self._terminal, self._open = sys.stderr.isatty(), False
        self._due = 0.0

    def update(self, progress: Progress) -> None:
        if progress.done < progress.total and time.monotonic() < self._due:
            return
        self._due = time.monotonic() + (0.1 if self._terminal else 10)
        text = f"{progress.done}/{progress.total} pieces, {_clock(progress.audio_seconds)} of audio"
        if progress.speed is not None and progress.seconds_left is not None:
            text += f", {progress.speed:.1f}x real time, {_clock(progress.seconds_left)} left"
        if self._terminal:
            print(f"\r{text:<72}", end="", file=sys.stderr, flush=True)
            self._open = True
        else:
            tell(text)

    def end(self) -> None:
        if self._open:
            print(file=sys.stderr)


def _clock(seconds: float) -> str:
    whole = round(seconds)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}"
