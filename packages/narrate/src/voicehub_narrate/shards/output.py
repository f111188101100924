"""The output of shards. It needs no lock and no rename, since each fact is in one whole file.

train-000000.tar         a shard: its rows that are done, and a receipt that lists the others
failures.jsonl           those others, of all shards; it is there once a run has reached its end
.shards/plan.json        the format's version, and what the shards are made from
.shards/RUN/KEY.json     the sample of a voice that the model invented
.shards/unfinished/      files that are being written
"""

import base64
import io
import json
import re
import tempfile
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from voicehub import InvalidInputError
from voicehub.plugin import Audio, pcm16
from voicehub_narrate.documents.files import MIB
from voicehub_narrate.shards.layouts import LAYOUTS
from voicehub_narrate.shards.layouts.layout import Spoken
from voicehub_narrate.shards.speaker import Failure, Sample
from voicehub_narrate.tables.place import Place

FORMAT = 1
_OUR_NAMES = re.compile(r"train-\d+\.(tar|parquet)|failures\.jsonl")
#: After this many seconds, an unfinished file is no live writer's.
_ABANDONED = 3600
_WHAT = {
    "table": "another table",
    "layout": "another --layout",
    "audio": "another --format, --sample-rate or --loudness",
    "shard_rows": "another --shard-rows",
    "speech": "another model, voice, option or wording",
}


@dataclass
class Receipt:
    """What a shard says of itself."""

    #: That of the plan, and the shard's place in it.
    run: str
    number: int
    done: int = 0
    seconds: float = 0
    #: How many of the rows that are done have warnings.
    warned: int = 0
    failures: list[Failure] = field(default_factory=list)


class Output:
    """Plain data. Any number of processes may use one at once."""

    def __init__(self, place: Place, layout: str, format: str) -> None:
        self.place, self._layout = place, LAYOUTS[layout](format)
        self.failures, self._own = place / "failures.jsonl", place / ".shards"
        self._staging = self._own / "unfinished"

    def plan(self, **expected: Any) -> dict[str, Any] | None:
        """The stored plan. It is refused unless it has these values, as are others' files."""
        if self.place.is_local and Path(self.place.path).is_file():
            raise InvalidInputError(f"{self.place} is a file. The output of a table is a folder.")
        taken = list(filter(_OUR_NAMES.fullmatch, self.place.files()))  # a plan comes before them
        if (plan := self._json(self._own / "plan.json")) is None:
            if taken:
                raise InvalidInputError(
                    f"This job did not write {self.place / taken[0]}. Name another output."
                )
            return None
        if plan.get("format") != FORMAT:
            raise InvalidInputError(
                f"{self.place} has format {plan.get('format')}, and this release reads format "
                f"{FORMAT}. Use the release that made it, or name another output."
            )
        for name, value in expected.items():
            if plan.get(name) != value:
                raise InvalidInputError(
                    f"{self.place} was written with {_WHAT[name]}. Name another output."
                )
        return plan

    def begin(self, plan: dict[str, Any]) -> None:
        self._write_json(self._own / "plan.json", {"format": FORMAT, **plan})

    def require(self, run: str) -> None:
        """Refuse to go on unless this process sees the plan of this run."""
        if (plan := self._json(self._own / "plan.json")) is None:
            raise InvalidInputError(
                f"A worker does not see {self.place}. Name a shared folder, or an object store."
            )
        if plan.get("run") != run:
            raise InvalidInputError(f"Another run began in {self.place} with this one, and has it.")

    def _shard(self, number: int) -> Place:
        return self.place / f"train-{number:06}.{self._layout.suffix}"

    @contextmanager
    def _reading(self, number: int) -> Iterator[IO[bytes]]:
        with (shard := self._shard(number)).open() as file:
            try:
                yield file
            except (ValueError, TypeError, KeyError) as error:
                raise InvalidInputError(
                    f"{shard} is damaged, or is not this job's ({error}). Move it away, and the "
                    "same command makes it again."
                ) from None

    def receipt(self, run: str, number: int) -> Receipt | None:
        """None if the shard is not there."""
        try:
            with self._reading(number) as file:
                found = json.loads(self._layout.receipt(file))
                receipt = Receipt(**found | {"failures": [Failure(**f) for f in found["failures"]]})
                if (receipt.run, receipt.number) != (run, number):
                    raise ValueError("its receipt is another shard's")
                return receipt
        except FileNotFoundError:
            return None

    def rows(self, number: int) -> Iterator[Spoken]:
        with self._reading(number) as file:
            yield from self._layout.rows(file)

    def write(self, run: str, number: int, ends: Iterable[Spoken | Failure]) -> Receipt:
        """Store a shard, unless none of its rows is done, or another writer's is as good."""
        receipt = Receipt(run, number)

        def done() -> Iterator[Spoken]:
            for end in ends:
                if isinstance(end, Failure):
                    receipt.failures.append(end)
                    continue
                receipt.done += 1
                receipt.seconds += end.seconds
                receipt.warned += bool(end.warnings)
                yield end

        with tempfile.TemporaryFile() as scratch:
            parts = self._layout.pack(done(), lambda: json.dumps(asdict(receipt)), scratch)
            self.require(run)
            if (there := self.receipt(run, number)) and there.done >= receipt.done:
                return there
            if receipt.done:
                self._shard(number).write(parts, self._staging)
        return receipt

    def finish(self, failures: Iterable[Failure]) -> None:
        """Write the list of failures, and clear away what killed writers left."""
        with tempfile.TemporaryFile() as scratch:
            for failure in failures:
                line = json.dumps(asdict(failure), ensure_ascii=False)
                scratch.write(f"{line}\n".encode(errors="replace"))
            scratch.seek(0)
            self.failures.write([scratch], self._staging)
        for name, written in self._staging.files().items():
            if written and written < time.time() - _ABANDONED:
                (self._staging / name).remove()

    def sample(self, run: str, key: str) -> Sample | None:
        if (found := self._json(self._own / run / f"{key}.json")) is None:
            return None
        samples = np.frombuffer(base64.b64decode(found["pcm"]), "<i2").astype(np.float32)
        samples /= 32768
        return Audio(samples, found["sample_rate"]), found["text"]

    def store_sample(self, run: str, key: str, sample: Sample) -> None:
        audio, text = sample
        pcm = base64.b64encode(pcm16(audio.samples)).decode()
        facts = {"text": text, "sample_rate": audio.sample_rate, "pcm": pcm}
        self._write_json(self._own / run / f"{key}.json", facts)

    def count_samples(self, run: str) -> int:
        return sum(name.endswith(".json") for name in (self._own / run).files())

    def _json(self, place: Place) -> dict[str, Any] | None:
        try:
            return dict(json.loads(place.read(64 * MIB)))
        except FileNotFoundError:
            return None
        except (ValueError, TypeError):
            raise InvalidInputError(f"{place} is damaged. Name another output.") from None

    def _write_json(self, place: Place, value: Any) -> None:
        place.write([io.BytesIO(json.dumps(value, indent=1).encode())], self._staging)
