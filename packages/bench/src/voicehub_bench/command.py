"""Measure how fast models speak under load, and whether they lose words."""

from __future__ import annotations

import argparse
import copy
import datetime
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

import voicehub
from voicehub import InvalidInputError, OptionalDependencyError
from voicehub.internal import Inputs, get_checker
from voicehub.plugin import AtomicFile, Checker, warn
from voicehub_cli import add_model_arguments, add_option_arguments
from voicehub_cli.internal import read_library, show_json, show_table, tell
from voicehub_narrate.internal import (
    add_checker_arguments,
    add_table_arguments,
    checker_name,
    named_checker,
    read_table,
    table_settings,
)

if TYPE_CHECKING:
    from voicehub_bench.timing import Run
    from voicehub_narrate.internal import Row

_TEXTS = Path(__file__).with_name("texts.tsv")
_MOST_AT_ONCE = 256


class _Each(argparse.Action):
    """Keeps every value of a flag in `each`, since a repeated flag asks for a comparison."""

    def __call__(self, _: Any, namespace: argparse.Namespace, value: Any, __: Any = None) -> None:
        setattr(namespace, self.dest, value)
        namespace.each = {**namespace.each, self.dest: [*namespace.each.get(self.dest, ()), value]}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the flags of `voicehub bench`."""
    parser.add_argument("table", nargs="?", metavar="TABLE", help="by default, 20 English texts")
    parser.add_argument(
        "-c", "--concurrency", default="1", metavar="1,4,16", help="callers at once, for each run"
    )
    parser.add_argument("--calls", type=int, metavar="N", help="in each run; by default every row")
    parser.add_argument("--json", action="store_true", help="print every figure and call")
    parser.add_argument("--report", metavar="FILE", help="write a page with plots and players")
    parser.add_argument("--encoding", help="of the table, as cp1250; detected by default")
    add_table_arguments(parser)
    check = parser.add_argument_group("check", "The speech is checked after all of the timing.")
    check.add_argument("--no-check", action="store_true", help="do not count lost words")
    add_checker_arguments(check)
    parser.epilog = "Give a model's or an option's flag once for all, or once for each to compare."
    parser.register("action", None, _Each)
    parser.set_defaults(each={})
    add_model_arguments(parser)
    add_option_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    """Run `voicehub bench`, and return its exit status."""
    import asyncio
    from tempfile import TemporaryDirectory

    from voicehub_bench import page
    from voicehub_bench.listening import listen

    levels = _concurrencies(arguments)
    checker = None if arguments.no_check else named_checker(arguments) or _installed_checker()
    with ExitStack() as stack:
        tables = _tables(arguments, stack)
        voices = {row.voice for rows in tables.values() for row in rows}
        flags = (read_library(own).inputs for own in _each_model(arguments))
        clips = (voice.model.inputs(voice.options) for voice in voices)
        inputs = Inputs(arguments.table or _TEXTS, *flags, *clips)
        report = AtomicFile(arguments.report, inputs) if arguments.report else None
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="voicehub-bench-")))
        runs = asyncio.run(_measure(tables, levels, arguments.calls, folder))
        checked_by = None
        try:
            if checker:
                listen(runs, checker)
                checked_by = checker_name(arguments)
        finally:  # a checker's failure must not cost the timings
            results = _results(arguments, runs, checked_by)
            _show(results, as_json=arguments.json)
            if report:
                with report.open() as file:
                    page.write(file, runs, results)
    return _status(results)


def _concurrencies(arguments: argparse.Namespace) -> list[int]:
    words = arguments.concurrency.replace(",", " ").split()
    levels = [int(word) if re.fullmatch("[0-9]{1,3}", word) else 0 for word in words]
    if not levels or not all(1 <= level <= _MOST_AT_ONCE for level in levels):
        raise InvalidInputError(
            f"--concurrency takes numbers from 1 to {_MOST_AT_ONCE}, as 1,4,16."
        )
    if arguments.calls is not None and arguments.calls < max(levels):
        raise InvalidInputError(f"--calls must be at least the concurrency, {max(levels)}.")
    return list(dict.fromkeys(levels))


def _installed_checker() -> Checker | None:
    try:
        return get_checker("auto")
    except OptionalDependencyError as error:
        warn(f"Lost words will not be counted. {error}")
        return None


def _each_model(arguments: argparse.Namespace) -> Iterator[argparse.Namespace]:
    """The flags, as they would be for each model alone."""
    given = arguments.each
    count = max(map(len, given.values()), default=1)
    for name, values in given.items():
        if len(values) not in (1, count):
            raise InvalidInputError(f"Give --{name.replace('_', '-')} once, or {count} times.")
    for index in range(count):
        own = copy.copy(arguments)
        vars(own).update({name: values[index % len(values)] for name, values in given.items()})
        yield own


def _tables(arguments: argparse.Namespace, stack: ExitStack) -> dict[str, Sequence[Row]]:
    """The rows for each model, under a name that tells it from the others."""
    path, settings = arguments.table or _TEXTS, table_settings(arguments)
    if not arguments.table and any(settings.values()):
        raise InvalidInputError("The flags that describe a table need one.")
    tables: dict[str, Sequence[Row]] = {}
    for own in _each_model(arguments):
        library = stack.enter_context(read_library(own))
        model = library.voice(own.voice).model
        name = own.model or model.checkpoint or model.model_type
        for flag, values in arguments.each.items():
            if flag == "endpoint" and len(set(values)) > 1:
                name += f" at {own.endpoint.partition('://')[2]}"
            elif flag not in ("model", "model_type") and len(set(values)) > 1:
                name += f", {flag} {values[len(tables)]}"
        if name in tables:
            name += f" ({len(tables) + 1})"
        tables[name] = read_table(path, own, library).rows
    return tables


async def _measure(
    tables: Mapping[str, Sequence[Row]], levels: Sequence[int], calls: int | None, folder: Path
) -> list[Run]:
    from voicehub_bench.timing import measure, warm_up

    runs = []
    try:
        for rows in tables.values():  # all first, so that a mistake shows before the long part
            await warm_up(rows)
        for name, rows in tables.items():
            for level in levels:
                tell(f"Timing {name}, {level} at once")
                runs.append(await measure(name, rows, level, calls, folder))
    finally:
        for model in {row.voice.model for rows in tables.values() for row in rows}:
            await model.aclose()  # its connections belong to this loop
    return runs


def _results(
    arguments: argparse.Namespace, runs: Sequence[Run], checker: str | None
) -> dict[str, Any]:
    from voicehub_bench.figures import FORMAT, figures

    return {
        "format": FORMAT,
        "voicehub": voicehub.__version__,
        "date": datetime.date.today().isoformat(),
        "texts": Path(arguments.table).name if arguments.table else "built-in",
        "checker": checker,
        "runs": list(map(figures, runs)),
    }


def _show(results: Mapping[str, Any], *, as_json: bool) -> None:
    from voicehub_bench.figures import COLUMNS, cells

    if as_json:
        show_json(results)
    else:
        show_table(cells(results["runs"]), right=range(1, len(COLUMNS)))


def _status(results: Mapping[str, Any]) -> int:
    """1 if any call failed or lost words. The first such call of each run is told."""
    status = 0
    for run in results["runs"]:
        if bad := [row for row in run["rows"] if row["error"] or row["faults"]]:
            status, reason = 1, bad[0]["error"] or bad[0]["faults"][0]["reason"]
            about = f"{run['model']}, {run['concurrency']} at once"
            tell(f"{about}: {len(bad)} call(s) went wrong. The first, {bad[0]['id']}: {reason}")
    return status
