"""Speak a YAML or JSON request, and save its audio and a report."""

import argparse

from voicehub_cli.console import progress, show_json, shown_warnings, tell
from voicehub_cli.flags import add_check_argument, add_config_argument, read_config
from voicehub_cli.requests.file import RequestFile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the flags of `run`."""
    parser.add_argument("file", metavar="FILE", help="in VoiceHub's format or OmniRT's")
    parser.add_argument("-o", "--output", metavar="FILE", help="instead of the request's own")
    parser.add_argument("--profile", metavar="FILE", help="an OmniRT profile of the service")
    add_overwrite_argument(parser)
    add_check_argument(parser)
    parser.add_argument("--json", action="store_true", help="print the report")
    add_config_argument(parser)


def add_overwrite_argument(parser: argparse.ArgumentParser) -> None:
    """Add `--overwrite`, for `RequestFile`."""
    parser.add_argument(
        "--overwrite", action="store_true", help="replace files that no earlier run wrote"
    )


def run(arguments: argparse.Namespace) -> int:
    """Check the request file, and speak it."""
    request = RequestFile(
        arguments.file,
        profile=arguments.profile,
        config=read_config(arguments),
        output=arguments.output,
        overwrite=arguments.overwrite,
        check=arguments.check,
    )
    return speak(request, as_json=arguments.json)


def speak(request: RequestFile, *, as_json: bool) -> int:
    """Run a checked request. Print its report, or else the names of the files written."""
    try:
        with progress(len(request.text)) as update:
            output = request.run(update, other_warnings=shown_warnings)
    finally:
        if as_json:
            show_json(request.report)
    if not as_json:
        tell(f"{output.file_path}: {output.metadata['audio_seconds']:.1f} s of speech")
        tell(f"{request.report_path}: the report")
    return 0
