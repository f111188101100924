"""Text files, as editors really save them."""

import codecs
from collections.abc import Iterable, Iterator

from voicehub.errors import InvalidInputError

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def _sniff(head: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if head[1:4:2] == b"\0\0" and head[0]:
        return "utf-16-le"
    return "utf-16-be" if head[0:4:2] == b"\0\0" and head[1:2].strip(b"\0") else "utf-8-sig"


def decode_text(reads: Iterable[bytes], name: str, encoding: str | None = None) -> Iterator[str]:
    """Decode UTF-8, UTF-16 or UTF-32 as it arrives. Any other encoding is never guessed."""
    reads, head, line = iter(reads), b"", 1
    while len(head) < 4 and (data := next(reads, None)) is not None:
        head += data
    try:
        "".encode(encoding or "utf-8")
    except LookupError:
        raise InvalidInputError(f"Unknown text encoding {encoding!r}.") from None
    decoder = codecs.getincrementaldecoder(encoding or _sniff(head))()
    data = head
    while True:
        try:
            text = decoder.decode(data or b"", final=data is None)
        except UnicodeError as error:
            line += (data or b"")[: getattr(error, "start", 0)].count(b"\n")
            raise InvalidInputError(
                f"{name}, line {line}: not {encoding or 'UTF-8'} text. Save it as UTF-8."
            ) from None
        if "\0" in text:
            raise InvalidInputError(f"{name} is not a text file.")
        line += text.count("\n")
        yield text.replace("\ufeff", "")
        if data is None:
            return
        data = next(reads, None)
