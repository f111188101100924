"""What must be known of a whole table. It is kept on disk, so that memory does not grow."""

import hashlib
import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import count, groupby, islice
from typing import Any

from voicehub import InvalidInputError
from voicehub_narrate.jobs.samples import AUDITIONS
from voicehub_narrate.shards.worker import Cells, Shard
from voicehub_narrate.tables.place import Place
from voicehub_narrate.tables.rows import Shape, stream_rows
from voicehub_narrate.tables.scripts import refuse

#: With this many wrong rows, the rest of the table is not looked at.
MOST_PROBLEMS = 1000


def count_rows(table: Place, shape: Shape) -> tuple[int, str]:
    """The number of rows, and a hash of their ids and texts. Bad and repeated ids are refused."""
    problems, content = list[tuple[int, str]](), hashlib.sha256()

    def ids() -> Iterator[tuple[str, int]]:
        for number, (line, cells) in enumerate(stream_rows(table, shape), 1):
            try:
                name = _row_id(cells, number)
            except InvalidInputError as error:
                problems.append((line, str(error)))
                if len(problems) == MOST_PROBLEMS:
                    return
                continue
            content.update(f"{name}\0{cells.get('text')}\0".encode(errors="replace"))
            yield name, line

    with closing(sqlite3.connect("")) as store:
        store.execute("CREATE TABLE ids (name, line)")
        rows = store.executemany("INSERT INTO ids VALUES (?, ?)", ids()).rowcount
        twice = "SELECT MAX(line), name, MIN(line) FROM ids GROUP BY name HAVING COUNT() > 1"
        for line, name, first in islice(store.execute(twice), MOST_PROBLEMS):
            problems.append((line, f"the id {name!r} is also that of line {first}."))
    refuse(table, sorted(problems))
    return rows, content.hexdigest()[:32]


def _row_id(cells: dict[str, Any], number: int) -> str:
    """Take the id out of a row's cells, unchanged, so that shards can be joined to their table."""
    name = str(cell := cells.pop("id", f"{number:04}"))
    if type(cell) not in (str, int) or not name.isprintable() or len(name.encode()) > 200:
        raise InvalidInputError(
            f"the id {name[:40]!r} must be a whole number, or printable text of at most 200 bytes."
        )
    return name


def shards_of(table: Place, shape: Shape, size: int) -> Iterator[Shard]:
    """A row's shard follows from its place in the table, and from nothing else."""
    numbered = enumerate(stream_rows(table, shape), 1)
    rows = ((_row_id(cells, number), line, cells) for number, (line, cells) in numbered)
    for number in count():
        if not (some := list(islice(rows, size))):
            return
        yield Shard(number, some)


class InventedVoices:
    """The rows whose voice the model invents. Each row may have another."""

    def __init__(self) -> None:
        self._store = sqlite3.connect("")
        self._store.execute("CREATE TABLE rows (key, lines, score, line, cells)")

    def add(self, rows: Iterable[tuple[str, int, int, Cells]]) -> None:
        values = ((*facts, cells[1], pickle.dumps(cells)) for *facts, cells in rows)
        self._store.executemany("INSERT INTO rows VALUES (?, ?, ?, ?, ?)", values)

    def shared(self) -> list[tuple[str, list[Cells]]]:
        """The key of each voice that says more than one line, and the best rows for its sample."""
        best = self._store.execute(
            """SELECT key, cells FROM (
                SELECT key, cells, SUM(lines) OVER (PARTITION BY key) AS total,
                    ROW_NUMBER() OVER (PARTITION BY key ORDER BY score DESC, line) AS place
                FROM rows
            ) WHERE total > 1 AND place <= ? ORDER BY key, place""",
            [AUDITIONS],
        )
        voices = groupby(best, key=lambda row: row[0])
        return [(key, [pickle.loads(cells) for _, cells in rows]) for key, rows in voices]

    def close(self) -> None:
        self._store.close()
