"""`voicehub batch` with a layout of shards, here or on Ray."""

from __future__ import annotations

import argparse
import sys
from contextlib import closing, redirect_stdout
from dataclasses import asdict
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from voicehub import InvalidInputError, LLMBackendRequestError, OptionalDependencyError
from voicehub_cli.internal import parse_loudness, read_library, read_options, show, show_json, tell
from voicehub_narrate.commands.job import ProgressBar, clock, read_check

if TYPE_CHECKING:
    from voicehub_narrate.shards.pool import Pool
    from voicehub_narrate.shards.recipe import Recipe
    from voicehub_narrate.tables.place import Place
    from voicehub_narrate.tables.rows import Shape

LAYOUTS = ("webdataset", "parquet")
#: These are about stored takes and single files, which shards do not have.
_REFUSED = ("job_folder", "overwrite", "redo", "accept")
_PREVIEW_ROWS = 1000


def add_shard_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags that only shards have."""
    group = parser.add_argument_group("shards", "The table and the output may be s3:// and such.")
    group.add_argument("--ray", metavar="ADDRESS", help="a Ray cluster, or local to start one")
    group.add_argument("--shard-rows", type=int, metavar="N", help="by default 10 to 1000")


def run(arguments: argparse.Namespace, reading: dict[str, Any]) -> int:
    """Write the shards, and return the exit status. `reading` is from `table_settings`."""
    from voicehub_narrate.shards.job import ShardJob
    from voicehub_narrate.tables.place import Place
    from voicehub_narrate.tables.rows import Shape

    _check_flags(arguments)
    table, shape = Place(arguments.table), Shape(ignored=reading.pop("ignore_columns"), **reading)
    recipe = _recipe(arguments, table)
    if arguments.dry_run:
        _preview(table, shape, recipe, as_json=arguments.json)
        return 0
    layout, output = arguments.layout or LAYOUTS[0], Place(arguments.output)
    job = ShardJob(table, shape, output, layout, recipe.conversion, arguments.shard_rows)
    with (
        redirect_stdout(sys.stderr),  # Ray prints its notices, which would spoil --json
        closing(_pool(arguments.ray, recipe)) as pool,
        closing(ProgressBar("rows")) as bar,
    ):
        totals = job.run(pool, bar.update)
    if totals.warned:
        tell(f"warning: {totals.warned} row(s) have warnings, which their shards hold.")
    if arguments.json:
        show_json(asdict(totals))
    else:
        tell(
            f"{totals.output}: {clock(totals.audio_seconds)} of audio in {totals.done} row(s) and "
            f"{totals.shards} shard(s), {totals.reused} reused"
        )
    if totals.failed:
        raise LLMBackendRequestError(
            f"{totals.failed} row(s) failed, and {totals.failures} says why: run it again to "
            "retry only those."
        )
    return 0


def _check_flags(arguments: argparse.Namespace) -> None:
    from voicehub_narrate import JobSettings

    if arguments.layout not in (None, *LAYOUTS):
        raise InvalidInputError("--ray writes shards: use --layout webdataset or parquet.")
    for name in _REFUSED:
        if getattr(arguments, name):
            raise InvalidInputError(f"--{name.replace('_', '-')} does not go with shards.")
    if arguments.ray is None:
        JobSettings(jobs=arguments.jobs, retakes=arguments.retakes)
        return
    JobSettings(retakes=arguments.retakes)
    if not arguments.ray.strip():
        raise InvalidInputError("--ray takes a cluster's address, or local.")
    if arguments.jobs is not None and arguments.jobs < 1:
        raise InvalidInputError(f"jobs must be 1 or more, not {arguments.jobs}.")
    if not find_spec("voicehub_ray"):
        raise OptionalDependencyError("--ray needs VoiceHub's ray extra.")


def _recipe(arguments: argparse.Namespace, table: Place) -> Recipe:
    from voicehub_audio.internal import Conversion
    from voicehub_narrate.shards.recipe import Recipe
    from voicehub_narrate.tables.cells import row_options
    from voicehub_narrate.tables.place import Place
    from voicehub_text.internal import Lexicon

    with read_library(arguments) as library:
        voice = library.voice(arguments.voice)
        options = read_options(arguments, voice.model)
        voice.plan(**options)
    loudness = parse_loudness(arguments.loudness)
    return Recipe(
        choice=library.choice,
        folder=table if table.is_folder() else table.parent,
        voice=arguments.voice,
        options=row_options(options, voice.model.support, Place(Path.cwd())),
        voices_dir=arguments.voices_dir and Place(arguments.voices_dir).path,
        lexicon=Lexicon(arguments.lexicon).entries,
        conversion=Conversion(arguments.format or "wav", arguments.sample_rate, loudness),
        check=read_check(arguments),
        retakes=arguments.retakes,
        jobs=arguments.jobs,
    )


def _pool(address: str | None, recipe: Recipe) -> Pool:
    from voicehub_narrate.shards.pool import LocalPool

    if address is None:
        return LocalPool(recipe)
    # By name, since that package builds on this one.
    pool: Pool = import_module("voicehub_ray.pool").RayPool(address, recipe)
    return pool


def _preview(table: Place, shape: Shape, recipe: Recipe, *, as_json: bool) -> None:
    from voicehub_narrate.shards.census import count_rows, shards_of
    from voicehub_narrate.shards.worker import Worker
    from voicehub_narrate.tables.scripts import refuse

    count_rows(table, shape)
    held = []
    with closing(Worker(recipe)) as worker:
        for pieces, problems in map(worker.preview, shards_of(table, shape, _PREVIEW_ROWS)):
            refuse(table, problems)
            held += pieces if as_json else []
            for piece in () if as_json else pieces:
                show(f"{piece['id']}  {piece['name']}  {piece['text']}")
    if as_json:
        show_json(held)
