"""Checks the packed streams that draw a PDF's pages.

PDFium unpacks one to any size, and shows a damaged one as far as it goes, without a word.
"""

import mmap
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

MAX_STREAM = 2**26
# Those of fonts, pictures and lists of objects have more keys than these.
_STREAM = re.compile(
    rb"<<(?:\s*+/(?:Length\s++\d++(?:\s++\d++\s++R)?|(Filter)[\s\[]*+/FlateDecode[\s\]]*+))++"
    rb"\s*+>>\s*+stream\s*+"
)
_CHUNK = 4096


def damaged_streams(path: Path) -> Iterator[int]:
    """Where each starts in a file that is not encrypted.

    Raises:
        MemoryError: One unpacks to more than `MAX_STREAM`.
    """
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        end = 0
        while found := _STREAM.search(data, end):
            if (end := data.find(b"endstream", found.end())) < 0:
                end = len(data)
            if found[1] and not _unpacks(data[found.end() : end].rstrip(b"\r\n")):
                yield found.end()


def _unpacks(packed: bytes) -> bool:
    """Some programs leave out a stream's checksum, so it need not come to its end."""
    unpacker, size = zlib.decompressobj(), 0
    try:
        for start in range(0, len(packed), _CHUNK):
            size += len(unpacker.decompress(packed[start : start + _CHUNK]))
            if size > MAX_STREAM:
                raise MemoryError
            if unpacker.eof:
                break
    except zlib.error:
        return False
    return True
