"""Speak each row of a CSV, TSV or JSON Lines file into a folder."""

import argparse
from contextlib import ExitStack
from functools import partial

from voicehub_cli import show, show_json
from voicehub_narrate.commands.job import add_job_arguments, require_output, run_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("table", metavar="TABLE", help="with text, and any of id and the options")
    parser.add_argument("-o", "--output", metavar="DIR", help="for <id>.wav and manifest.json")
    parser.add_argument(
        "--ignore-column", action="append", default=[], metavar="NAME", help="one that is no option"
    )
    add_job_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from voicehub_narrate import Table
    from voicehub_narrate.commands.voices import Voices

    require_output(arguments, "clips")
    with ExitStack() as stack:
        voices = Voices(arguments, stack)
        table = Table(
            arguments.table,
            voices.default.model,
            voices.default.options,
            voices=voices,
            lexicon=arguments.lexicon,
            ignore_columns=arguments.ignore_column,
            encoding=arguments.encoding,
        )
        if not arguments.dry_run:
            return run_job(arguments, partial(table.speak, arguments.output))
        if arguments.json:
            show_json(table.preview())
        else:
            for piece in table.preview():
                show(f"{piece['id']}  {piece['name']}  {piece['text']}")
        return 0
