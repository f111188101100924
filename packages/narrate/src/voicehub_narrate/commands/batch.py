"""Speak each row of a table, such as a CSV file or a workbook, into a folder."""

from __future__ import annotations

import argparse
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError
from voicehub_cli.internal import (
    add_conversion_arguments,
    parse_loudness,
    read_library,
    show,
    show_json,
)
from voicehub_narrate.commands import shards
from voicehub_narrate.commands.job import add_job_arguments, read_voices, require_output, run_job

if TYPE_CHECKING:
    from os import PathLike

    from voicehub_narrate.tables.table import Table
    from voicehub_voices import VoiceLibrary


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags of `voicehub batch`."""
    parser.add_argument("table", metavar="TABLE", help="with text, and any of id and the options")
    parser.add_argument("-o", "--output", metavar="DIR", help="for <id>.wav and manifest.json")
    parser.add_argument(
        "--layout",
        choices=("flat", "ljspeech", *shards.LAYOUTS),
        help="flat by default; ljspeech writes wavs/ and metadata.csv; the others write shards",
    )
    shards.add_shard_arguments(parser)
    add_conversion_arguments(parser)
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


def read_table(
    path: str | PathLike[str],
    arguments: argparse.Namespace,
    library: VoiceLibrary,
    lexicon: str | None = None,
) -> Table:
    """A table, read as the flags say and with the voices that they name."""
    from voicehub_narrate.tables.table import Table

    default, voices = read_voices(arguments, library)
    settings = table_settings(arguments)
    return Table(path, default.model, default.options, voices=voices, lexicon=lexicon, **settings)


def run(arguments: argparse.Namespace) -> int:
    """Run `voicehub batch`, and return its exit status."""
    require_output(arguments, "clips")
    if arguments.ray is not None or arguments.layout in shards.LAYOUTS:
        return shards.run(arguments, table_settings(arguments))
    if arguments.shard_rows is not None:
        raise InvalidInputError("--shard-rows needs --layout webdataset or parquet.")
    if arguments.output and Path(arguments.output, ".shards").is_dir():
        raise InvalidInputError(
            f"{arguments.output} holds shards. Give their --layout, or name another output."
        )
    with read_library(arguments) as library:
        table = read_table(arguments.table, arguments, library, arguments.lexicon)
        if not arguments.dry_run:
            speak = partial(
                table.speak,
                arguments.output,
                layout=arguments.layout or "flat",
                format=arguments.format or "wav",
                sample_rate=arguments.sample_rate,
                loudness=parse_loudness(arguments.loudness),
            )
            return run_job(arguments, library, speak)
        if arguments.json:
            show_json(table.preview())
        else:
            for piece in table.preview():
                show(f"{piece['id']}  {piece['name']}  {piece['text']}")
        return 0
