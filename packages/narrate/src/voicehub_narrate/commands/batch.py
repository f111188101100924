"""Speak each row of a table, such as a CSV file or a workbook, into a folder."""

import argparse
from contextlib import ExitStack
from functools import partial
from typing import Any

from voicehub_cli import show, show_json
from voicehub_narrate.commands.job import add_job_arguments, require_output, run_job


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags of `voicehub batch`."""
    parser.add_argument("table", metavar="TABLE", help="with text, and any of id and the options")
    parser.add_argument("-o", "--output", metavar="DIR", help="for <id>.wav and manifest.json")
    parser.add_argument(
        "--layout",
        choices=("flat", "ljspeech"),
        default="flat",
        help="ljspeech writes a data set: wavs/ and metadata.csv",
    )
    add_table_arguments(parser)
    add_job_arguments(parser)


def add_table_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags that `table_settings` reads."""
    table = parser.add_argument_group("table", "Usually detected.")
    table.add_argument("--columns", metavar="id,-,text", help="if it has no header; - skips one")
    table.add_argument("--text-column", metavar="NAME", help="if it is not called text")
    table.add_argument("--separator", metavar="CHARACTER", help="between cells, or the word tab")
    table.add_argument(
        "--ignore-column", action="append", default=[], metavar="NAME", help="one that is no option"
    )


def table_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """How to read the table, as arguments of `Table`."""
    return {
        "columns": None if arguments.columns is None else arguments.columns.split(","),
        "text_column": arguments.text_column,
        "separator": "\t" if arguments.separator in ("tab", r"\t") else arguments.separator,
        "ignore_columns": arguments.ignore_column,
        "encoding": arguments.encoding,
    }


def run(arguments: argparse.Namespace) -> int:
    """Run `voicehub batch`, and return its exit status."""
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
            **table_settings(arguments),
        )
        if not arguments.dry_run:
            speak = partial(table.speak, arguments.output, layout=arguments.layout)
            return run_job(arguments, speak)
        if arguments.json:
            show_json(table.preview())
        else:
            for piece in table.preview():
                show(f"{piece['id']}  {piece['name']}  {piece['text']}")
        return 0
