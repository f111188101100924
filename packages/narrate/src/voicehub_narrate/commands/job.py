"""What narrate and batch share: the job's flags, its progress bar and its summary."""

from __future__ import annotations

import argparse
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, NoReturn

from voicehub import InvalidInputError
from voicehub.plugin import Checker
from voicehub_cli import add_model_arguments, add_option_arguments, read_voice
from voicehub_cli.internal import add_check_argument, read_options, show_json, tell

if TYPE_CHECKING:
    from tqdm import tqdm

    from voicehub_narrate import JobSettings, LeftOut, Progress, Summary
    from voicehub_narrate.jobs.settings import CheckerChoice
    from voicehub_voices import Voice, VoiceLibrary

_SHOWN, _SHOWN_CHARS = 10, 200


def add_source_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags that hold for a book and a table alike."""
    parser.add_argument(
        "--lexicon", metavar="FILE", help="respellings and /phonemes/, as YAML, JSON or PLS"
    )
    parser.add_argument("--encoding", help="of the file, as cp1250; detected by default")


def add_job_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags of the job, the check, the model and its options."""
    add_source_arguments(parser)
    parser.add_argument("--dry-run", action="store_true", help="show what would be spoken")
    parser.add_argument("--json", action="store_true", help="print the summary")
    job = parser.add_argument_group("job", "Run the same command again to resume.")
    job.add_argument("-j", "--jobs", type=int, metavar="N", help="pieces to make at once")
    job.add_argument("--job-folder", metavar="DIR", help="where the takes are kept")
    job.add_argument(
        "--overwrite", action="store_true", help="replace files that this job did not write"
    )
    for flag, meaning in (("redo", "make it again"), ("accept", "let its take pass the check")):
        job.add_argument(
            f"--{flag}",
            action="append",
            default=[],
            metavar="NAME",
            help=f"a piece, a row's id, or doubtful: {meaning}",
        )
    check = parser.add_argument_group("check", "An endpoint's key is VOICEHUB_CHECK_API_KEY.")
    add_check_argument(check)
    add_checker_arguments(check)
    check.add_argument("--retakes", type=int, default=2, metavar="N", help="2 by default")
    add_model_arguments(parser)
    add_option_arguments(parser)


def add_checker_arguments(check: argparse._ArgumentGroup) -> None:
    """Declare the flags that `named_checker` reads."""
    check.add_argument("--checker", metavar="NAME", help="auto, align, align:MODEL or whisper")
    check.add_argument("--check-model", metavar="MODEL", help="Whisper's, or that of --checker")
    check.add_argument("--check-endpoint", metavar="URL", help="a transcription server")
    check.add_argument("--check-language", metavar="NAME", help="if the model takes no --language")


def require_output(arguments: argparse.Namespace, example: str) -> None:
    """Refuse a command that has neither -o nor --dry-run."""
    if not (arguments.output or arguments.dry_run):
        raise InvalidInputError(f"Name the output, as -o {example}.")


def checker_name(arguments: argparse.Namespace) -> str:
    """With no --checker, a model or an endpoint means Whisper."""
    whisper = arguments.check_model is not None or arguments.check_endpoint is not None
    return str(arguments.checker or ("whisper" if whisper else "auto"))


def checker_choice(arguments: argparse.Namespace, *, wanted: bool = False) -> CheckerChoice | None:
    """The checker that the flags describe. If they describe none, the best one if `wanted`."""
    from voicehub_narrate.jobs.settings import CheckerChoice

    flags = {
        name: getattr(arguments, f"check_{name}") for name in ("model", "endpoint", "language")
    }
    settings = {name: value for name, value in flags.items() if value is not None}
    if not (wanted or arguments.checker or settings):
        return None
    return CheckerChoice(checker_name(arguments), settings)


def named_checker(arguments: argparse.Namespace, *, wanted: bool = False) -> Checker | None:
    """That checker, loaded."""
    choice = checker_choice(arguments, wanted=wanted)
    return choice.load() if choice else None


def read_check(arguments: argparse.Namespace) -> CheckerChoice | bool | None:
    """A checker, or False for none, or None for the check that each voice has."""
    checker = checker_choice(arguments, wanted=bool(arguments.check))
    if checker and arguments.check is False:
        raise InvalidInputError("--no-check does not go with a flag that names a checker.")
    return checker or arguments.check


def read_voices(
    arguments: argparse.Namespace, library: VoiceLibrary
) -> tuple[Voice, Mapping[str, Voice]]:
    """The voice that the flags describe, and the others that a text may name."""
    from voicehub_narrate.script.cast import NamedVoices

    voice = read_voice(arguments, library)
    return voice, NamedVoices(library, voice, read_options(arguments, voice.model))


def run_job(
    arguments: argparse.Namespace, library: VoiceLibrary, work: Callable[[JobSettings], Summary]
) -> int:
    """Call `work` with the settings that the flags give, and print its progress and summary."""
    from voicehub_narrate import JobSettings, UnfinishedJobError

    bar, check = ProgressBar(), read_check(arguments)
    settings = JobSettings(
        jobs=arguments.jobs,
        retakes=arguments.retakes,
        redo=arguments.redo,
        accept=arguments.accept,
        folder=arguments.job_folder,
        overwrite=arguments.overwrite,
        inputs=library.inputs,
        on_progress=bar.update,
        check=check if isinstance(check, bool | None) else check.load(),
    )
    try:
        summary = work(settings)
    except UnfinishedJobError as error:
        bar.close()
        _tell_warnings(error.summary)
        if arguments.json:
            show_json(error.summary.to_dict())
        raise
    finally:
        bar.close()
    _tell_warnings(summary)
    if arguments.json:
        show_json(summary.to_dict())
    else:
        tell_left_out(summary.left_out)
        for file in summary.files:
            if file.rms is not None:
                levels = f"RMS {file.rms}, peak {file.peak}, noise floor {file.noise_floor} dB"
                tell(f"{file.path}: {clock(file.seconds)}, {levels}")
            elif file.lufs is not None:
                tell(f"{file.path}: {file.lufs} LUFS, true peak {file.true_peak} dBTP")
        checked = "all" if summary.checked == summary.pieces else summary.checked
        tell(
            f"{summary.output}: {clock(summary.audio_seconds)} of audio in {summary.pieces} "
            f"piece(s), {summary.reused} reused{f', {checked} checked' if summary.checked else ''}"
        )
    return 0


def tell_left_out(parts: Iterable[LeftOut], *, whole: bool = False) -> None:
    """List what a book's file holds that is not spoken: all of it, or how each kind begins."""
    for part in parts:
        tell(f"left out: {part.what} ({part.words:,} {'word' if part.words == 1 else 'words'})")
        for passage in part.passages if whole else part.passages[:_SHOWN]:
            is_cut = not whole and len(passage.text) > _SHOWN_CHARS
            text = passage.text[:_SHOWN_CHARS] + "…" if is_cut else passage.text
            tell(f"  {passage.place}: {text}" if passage.place else f"  {text}")
        if not whole and len(part.passages) > _SHOWN:
            tell(f"  ... and {len(part.passages) - _SHOWN} more, which --dry-run and --json list.")


def _tell_warnings(summary: Summary) -> None:
    """Name the pieces of each warning. A reused take raises none, so this is its only mention."""
    names = defaultdict(list)
    for outcome in summary.warnings:
        for warning in outcome.warnings:
            names[warning].append(outcome.name)
    for warning, (first, *more) in list(names.items())[:_SHOWN]:
        tell(f"warning: {first}{f' and {len(more)} more' if more else ''}: {warning}")
    if len(names) > _SHOWN:
        tell(f"... and {len(names) - _SHOWN} more warnings, which --json lists.")


class ProgressBar:
    """Redrawn ten times a second on a terminal, and every ten seconds in a log."""

    def __init__(self, unit: str = "pieces") -> None:
        self._unit = unit
        self._bar: tqdm[NoReturn] | None = None

    def update(self, progress: Progress) -> None:
        text = f"{progress.done}/{progress.total} {self._unit}"
        text += f", {clock(progress.audio_seconds)} of audio"
        if progress.speed is not None and progress.seconds_left is not None:
            text += f", {progress.speed:.1f}x real time, {clock(progress.seconds_left)} left"
        if self._bar is None:
            from tqdm import tqdm

            self._bar = tqdm(
                desc=text,
                total=progress.total,
                initial=progress.done,
                bar_format="{desc} |{bar}|",
                miniters=1,
                mininterval=0.1 if sys.stderr.isatty() else 10,
            )
        self._bar.set_description_str(text, refresh=False)
        self._bar.update(progress.done - self._bar.n)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def clock(seconds: float) -> str:
    whole = round(seconds)
    return f"{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}"
