"""Text files, in whatever encoding an editor saved them."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

from voicehub._warnings import warn
from voicehub.errors import InvalidInputError

_ASCII = bytes(range(1, 128))  # less NUL, which is a sign of UTF-16 or UTF-32


def _detect(data: bytes, name: str) -> str:
    from chardet import EncodingEra, detect_all

    size = 4 if data[:4] in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE) else len(data)
    era = EncodingEra.MODERN_WEB | EncodingEra.LEGACY_ISO
    found = detect_all(data, True, encoding_era=era, max_bytes=size, prefer_superset=False)
    # A few words fit many code pages, so a close call goes to the most common one.
    best = max(found, key=lambda f: f["confidence"] + 0.1 * (f["encoding"] == "Windows-1252"))
    if best["confidence"] < 0.95 and best["encoding"] != "utf-8":
        warn(f"{name} was read as {best['encoding']}, which is a guess. See --encoding.")
    # Pages that declare Latin-1 hold Windows-1252's quotation marks, and browsers read them so.
    return "cp1252" if best["encoding"] == "ISO-8859-1" else best["encoding"] or "utf-8"


def decode_text(reads: Iterable[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """Decode `reads` as they arrive, in `encoding` or a detected one. Errors call them `name`."""
    decoder, held, line = None, b"", 1
    for data in chain(reads, [None]):
        held += data or b""
        if not encoding and (evidence := held.lstrip(_ASCII)):
            if len(evidence) < 4 and data is not None:  # perhaps only part of a character
                continue
            encoding = _detect(held, name)
        try:
            if encoding and not decoder and "a".encode(encoding):  # refuses codecs such as hex
                decoder = codecs.getincrementaldecoder(encoding)()
            text = decoder.decode(held, data is None) if decoder else held.decode("ascii")
        except LookupError:
            raise InvalidInputError(f"Unknown text encoding {encoding!r}.") from None
        except UnicodeError as error:
            line += held[: getattr(error, "start", 0)].count(b"\n")
            problem = f"{name}, line {line}: not {encoding} text. Save it as UTF-8."
            raise InvalidInputError(problem) from None
        if "\0" in text:
            raise InvalidInputError(f"{name} is not a text file.")
        held, line = b"", line + text.count("\n")
        yield text.replace("\ufeff", "")
