"""A tar file, with KEY.json and the audio for each row. The receipt is the archive's comment."""

import io
import json
import tarfile
from collections.abc import Callable, Iterable, Iterator
from typing import IO

from voicehub_narrate.shards.layouts.layout import Layout, Spoken


class WebDataset(Layout):
    suffix = "tar"

    def pack(
        self, rows: Iterable[Spoken], receipt: Callable[[], str], scratch: IO[bytes]
    ) -> list[IO[bytes]]:
        with tarfile.open(fileobj=scratch, mode="w", encoding="utf-8") as tar:
            for row in rows:
                for suffix, data in (("json", _facts(row)), (self.format, row.audio)):
                    member = tarfile.TarInfo(f"{row.key}.{suffix}")
                    member.size = len(data)
                    tar.addfile(member, io.BytesIO(data))
        header = _header(f"{scratch.tell()} {receipt()}")
        scratch.seek(0)
        return [io.BytesIO(header), scratch]

    def receipt(self, file: IO[bytes]) -> str:
        try:
            with tarfile.open(fileobj=file, mode="r|") as tar:
                comment = tar.pax_headers.get("comment", "")
        except tarfile.TarError as error:
            raise ValueError(error) from None
        size, receipt = comment.split(" ", 1)
        if file.seek(0, io.SEEK_END) != len(_header(comment)) + int(size):
            raise ValueError("it is not of the size that was written")
        return receipt

    def rows(self, file: IO[bytes]) -> Iterator[Spoken]:
        try:
            with tarfile.open(fileobj=file, mode="r|", bufsize=2**16) as tar:
                contents = (data.read() for member in tar if (data := tar.extractfile(member)))
                for facts in map(json.loads, contents):
                    lists = {name: json.loads(facts[name]) for name in ("warnings", "words")}
                    yield Spoken(**facts | lists, audio=next(contents))
        except tarfile.TarError as error:
            raise ValueError(error) from None


def _header(comment: str) -> bytes:
    return tarfile.TarInfo.create_pax_global_header({"comment": comment})


def _facts(row: Spoken) -> bytes:
    """Lists are JSON text: `datasets` takes its types from five rows, and [] has none."""
    facts = {
        name: json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value
        for name, value in vars(row).items()
        if name != "audio"
    }
    return json.dumps(facts, ensure_ascii=False).encode(errors="replace")
