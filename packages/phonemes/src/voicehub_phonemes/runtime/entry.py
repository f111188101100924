"""One entry of the cache: a folder of graphs and arrays, and an index with their checksums."""

import hashlib
import json
import mmap
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import xxhash

from voicehub_phonemes.runtime.prepared import Parts, Prepared
from voicehub_phonemes.runtime.session import StoredSession, optimise

_ALIGNMENT = 64  # a cache line, and the widest vector


def checksum(file: Path) -> str:
    with file.open("rb") as opened:
        return hashlib.file_digest(opened, xxhash.xxh3_128).hexdigest()


def write_entry(folder: Path, parts: Parts) -> None:
    """Each part is let go once it is written, so that memory never holds it twice."""
    index: dict[str, Any] = {"facts": parts.facts, "graphs": list(parts.graphs), "arrays": {}}
    with (folder / "arrays").open("wb") as file:
        for name in list(parts.arrays):
            array = parts.arrays.pop(name)
            index["arrays"][name] = array.shape, array.dtype.str, file.tell()
            file.write(array.tobytes())
            file.write(bytes(-file.tell() % _ALIGNMENT))
        file.write(bytes(1))  # an empty file cannot be mapped
    for number, name in enumerate(index["graphs"]):
        (folder / f"{number}.source").write_bytes(parts.graphs.pop(name).SerializeToString())
    for source in list(folder.glob("*.source")):
        optimise(source, source.with_suffix(".onnx"))
        source.unlink()
    index["files"] = {file.name: checksum(file) for file in folder.iterdir()}
    _write_sealed(folder / "index", index)


class Entry(Prepared):
    """Raises if any of its files is missing or has changed."""

    def __init__(self, folder: Path) -> None:
        self._folder, index = folder, _read_sealed(folder / "index")
        for name, expected in index["files"].items():
            if checksum(folder / name) != expected:
                raise ValueError(f"{folder / name} is damaged.")
        with (folder / "arrays").open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        super().__init__(
            {name: StoredSession(folder / f"{n}.onnx") for n, name in enumerate(index["graphs"])},
            {
                name: np.ndarray(shape, dtype, mapped, start)
                for name, (shape, dtype, start) in index["arrays"].items()
            },
            index["facts"],
            sum((folder / name).stat().st_size for name in index["files"]),
        )

    def _recall(self, name: str, measure: Callable[[], float]) -> float:
        file = self._folder / f"{xxhash.xxh3_64_hexdigest(name.encode())}.figure"
        with suppress(OSError, ValueError):
            return float(_read_sealed(file))
        figure = measure()
        with suppress(OSError):
            _write_sealed(file, figure)
        return figure


def _write_sealed(file: Path, value: Any) -> None:
    """JSON after its checksum, so that a reader knows a file that is half written or changed."""
    text = json.dumps(value).encode()
    file.write_bytes(b"%s\n%s" % (xxhash.xxh3_64_hexdigest(text).encode(), text))


def _read_sealed(file: Path) -> Any:
    seal, _, text = file.read_bytes().partition(b"\n")
    if seal != xxhash.xxh3_64_hexdigest(text).encode():
        raise ValueError(f"{file} is damaged.")
    return json.loads(text)
