"""Text files, in whatever encoding an editor saved them."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

from voicehub._warnings import warn
from voicehub.errors import InvalidInputError

_MOST_GATHERED = 2**23  # a pipe may never end


def _detect(data: bytearray, name: str) -> str:
    if data.isascii() and b"\0" not in data:  # nothing to guess, and chardet's models take 30 MB
        return "utf-8"
    from chardet import EncodingEra, detect

    era = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO
    found = detect(data, encoding_era=era, max_bytes=len(data) + 1, prefer_superset=False)
    encoding = found["encoding"] or "utf-8"  # None if it opens as a binary format does: "ID3 tags"
    if found["confidence"] < 0.95 and encoding != "utf-8":
        warn(f"{name} was read as {encoding}, which is a guess. See --encoding.")
    # Pages that declare Latin-1 hold Windows-1252's quotation marks, and browsers read them so.
    return "cp1252" if encoding == "ISO-8859-1" else encoding


def decode_text(reads: Iterable[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """Decode `reads` as they arrive. Errors call them `name`.

    With no `encoding`, they are gathered first, so that it can be detected.
    """
    if not encoding:
        reads, start = iter(reads), bytearray()
        while len(start) < _MOST_GATHERED and (data := next(reads, None)) is not None:
            start += data
        reads, encoding = chain([bytes(start)], reads), _detect(start, name)
    line = 1
    try:
        "a".encode(encoding)  # refuses codecs such as hex
        for text in codecs.iterdecode(reads, encoding):
            if "\0" in text:
                raise InvalidInputError(f"{name} is not a text file.")
            line += text.count("\n")
            yield text.replace("\ufeff", "")
    except LookupError:
        raise InvalidInputError(f"Unknown text encoding {encoding!r}.") from None
    except UnicodeError as error:
        line += getattr(error, "object", b"")[: getattr(error, "start", 0)].count(b"\n")
        problem = f"{name}, line {line}: not {encoding} text. Save it as UTF-8."
        raise InvalidInputError(problem) from None
