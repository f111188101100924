"""A Parquet file, with audio as Hugging Face's data sets hold it. The receipt is in its footer."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import IO, Any

from voicehub_narrate.shards.layouts.layout import Layout, Spoken

_GROUP_ROWS = 100
_RECEIPT = b"voicehub"
_NO_HEADER = ("pcm", "ulaw", "alaw")


class Parquet(Layout):
    suffix = "parquet"

    def schema(self) -> Any:
        import pyarrow as pa

        text, number = pa.string(), pa.float64()
        columns = {
            **dict.fromkeys(("id", "text", "spoken"), text),
            "audio": pa.struct({"bytes": pa.binary(), "path": text}),
            "sample_rate": pa.int32(),
            "seconds": number,
            "checked": pa.bool_(),
            "warnings": pa.list_(text),
            "words": pa.list_(pa.struct({"text": text, "start": number, "end": number})),
        }
        features = {} if self.format in _NO_HEADER else {"audio": {"_type": "Audio"}}
        return pa.schema(columns, {"huggingface": json.dumps({"info": {"features": features}})})

    def record(self, row: Spoken) -> dict[str, Any]:
        return vars(row) | {"audio": {"bytes": row.audio, "path": f"{row.key}.{self.format}"}}

    def pack(
        self, rows: Iterable[Spoken], receipt: Callable[[], str], scratch: IO[bytes]
    ) -> list[IO[bytes]]:
        import pyarrow as pa
        import pyarrow.parquet as pq

        schema, records = self.schema(), map(self.record, rows)
        # Audio neither repeats nor shrinks.
        with pq.ParquetWriter(scratch, schema, compression="none", use_dictionary=False) as writer:
            while group := list(islice(records, _GROUP_ROWS)):
                writer.write_table(pa.Table.from_pylist(group, schema))
            writer.add_key_value_metadata({_RECEIPT: receipt()})
        scratch.seek(0)
        return [scratch]

    def receipt(self, file: IO[bytes]) -> str:
        import pyarrow.parquet as pq

        return str((pq.read_metadata(file).metadata or {}).get(_RECEIPT, b""), "utf-8")

    def rows(self, file: IO[bytes]) -> Iterator[Spoken]:
        import pyarrow.parquet as pq

        reader = pq.ParquetFile(file)
        for group in range(reader.num_row_groups):
            for record in reader.read_row_group(group, use_threads=False).to_pylist():
                yield Spoken(**record | {"audio": record["audio"]["bytes"]})
