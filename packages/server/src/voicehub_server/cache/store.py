"""Finished speeches in one SQLite file, of bounded size. Its calls block."""

import json
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from pydantic_core import to_json

from voicehub import InvalidInputError, Word
from voicehub_server.errors import log
from voicehub_server.settings import Cache
from voicehub_server.speech import Part

#: The number is the version of the format.
_FILE = "speech-1.sqlite"
# No write waits for the disk, since damage only costs a miss. `uses` is apart from `speeches`
# because SQLite writes a whole row to change one field.
_SETUP = """
PRAGMA synchronous = OFF;
PRAGMA auto_vacuum = FULL;
CREATE TABLE IF NOT EXISTS speeches (name TEXT PRIMARY KEY, facts BLOB, audio BLOB, checksum INT);
CREATE TABLE IF NOT EXISTS uses (name TEXT PRIMARY KEY, time REAL);
CREATE INDEX IF NOT EXISTS by_time ON uses (time);
"""
_READ = "SELECT CAST(facts AS BLOB), CAST(audio AS BLOB), checksum FROM speeches WHERE name = ?"
_BYTES = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
# SQLite's own lock would have a thread sleep and try again.
_turn = threading.Lock()


class Store:
    """The speeches in a folder.

    The constructor refuses a folder that cannot be written to. A later failure is only logged.
    """

    def __init__(self, settings: Cache) -> None:
        self._path, self._most = Path(settings.dir, _FILE), settings.max_mb * 10**6
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._path.touch(0o600)
        except OSError as error:
            raise InvalidInputError(f"cache.dir cannot be written to: {error}") from None
        with self._forgiving(), self._opened() as db:
            db.executescript(_SETUP)
            self._trim(db)

    def get(self, name: str) -> Part | None:
        """The whole speech, if it is here and undamaged."""
        with self._forgiving():
            if not self._path.exists():
                return None
            with self._opened() as db:
                facts, audio, checksum = db.execute(_READ, [name]).fetchone() or (None,) * 3
            if facts and audio and checksum == _checksum(name, facts, audio):
                fields = json.loads(facts)
                for kind in ("words", "pieces"):
                    fields[kind] = tuple(
                        Word(**word | {"span": tuple(word["span"])}) for word in fields[kind]
                    )
                return Part(**fields | {"data": audio})
        return None

    def put(self, name: str, speech: Part) -> None:
        """Keep a whole speech, in place of those that were used longest ago."""
        fields = asdict(replace(speech, data=b"")) | {"data": None}
        facts = to_json(fields, fallback=_plain)
        if len(facts) + len(speech.data) > self._most / 2:  # it would push out all the others
            return
        row = name, facts, speech.data, _checksum(name, facts, speech.data)
        with self._forgiving():
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)  # it may be deleted at will
            with self._opened() as db:
                db.executescript(_SETUP)
                db.execute("REPLACE INTO speeches VALUES (?, ?, ?, ?)", row)
                db.execute("REPLACE INTO uses VALUES (?, ?)", [name, time.time()])
                self._trim(db)

    def used(self, name: str) -> None:
        """Note a hit."""
        with self._forgiving(), self._opened() as db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("UPDATE uses SET time = ? WHERE name = ?", [time.time(), name])

    def _trim(self, db: sqlite3.Connection) -> None:
        while db.execute(_BYTES).fetchone()[0] > self._most and (
            oldest := db.execute("SELECT name FROM uses ORDER BY time LIMIT 1").fetchone()
        ):
            db.execute("DELETE FROM speeches WHERE name = ?", oldest)
            db.execute("DELETE FROM uses WHERE name = ?", oldest)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        """One transaction. No connection is kept, so the file may be deleted at any time."""
        with _turn, closing(sqlite3.connect(self._path, timeout=1)) as db, db:
            yield db

    @contextmanager
    def _forgiving(self) -> Iterator[None]:
        try:
            try:
                yield
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED:
                    self._path.unlink(missing_ok=True)
                raise
        except (sqlite3.Error, OSError) as error:
            log.warning("The cache in %s failed: %s", self._path, error)


def _plain(value: object) -> object:
    """For what a plugin has put in the metadata, or in a word's times."""
    return value.item() if isinstance(value, np.generic) else str(value)


def _checksum(name: str, facts: bytes, audio: bytes) -> int:
    return zlib.crc32(audio, zlib.crc32(name.encode() + facts))
