"""PDF: lines of type on pages, put back together as paragraphs."""

import base64
import json
import re
import subprocess
import sys
import warnings
from itertools import pairwise
from pathlib import Path
from typing import Any

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate.reading import credits
from voicehub_narrate.reading.blocks import Block, Document
from voicehub_narrate.reading.files import MIB
from voicehub_narrate.reading.formats.pdf import margins
from voicehub_narrate.reading.formats.pdf.lines import Line, Type
from voicehub_narrate.reading.formats.pdf.outline import mark_outline
from voicehub_narrate.reading.formats.pdf.paragraphs import paragraphs
from voicehub_narrate.reading.omissions import Omissions
from voicehub_narrate.reading.structure.labels import label_of

MAX_BYTES = 512 * MIB
MAX_SECONDS = 300
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬆ": "st"})
_UNKNOWN = re.compile(r"[\0-\x08\x0e-\x1f\ufffd]")
_FILE_NAME = re.compile(r"untitled|Microsoft Word - .*|.*\.(?:docx?|dvi|tex|pdf|indd)", re.I)


def read_pdf(path: Path, omissions: Omissions) -> Document:
    found = _extract(path)
    pages = [
        [Line(text.translate(_LIGATURES), number, *place) for text, *place in lines]
        for number, lines in enumerate(found["pages"])
    ]
    if not any(pages):
        raise InvalidInputError(f"{path} has no text. If it is a scan, run OCR first: ocrmypdf.")
    body = Type.of(pages)
    if not omissions.keep_all:
        margins.drop_running_heads(pages, body, omissions)
    margins.mark_footnotes(pages, body, omissions)
    cover = credits.picture(base64.b64decode(found["cover"]))
    unread = [n for n in found["pictures"] if not pages[n - 1] and not (cover and n == 1)]
    _warn(path, "no text, so nothing of them is spoken. If they are scans, run OCR first", unread)
    garbled = [page[0].page + 1 for page in pages if any(_UNKNOWN.search(x.text) for x in page)]
    _warn(path, "characters that their font does not name, which are not spoken", garbled)
    lines = [line for page in pages for line in page]
    for line in lines:
        line.text = _UNKNOWN.sub("", line.text)
    mark_outline(pages, found["outline"])
    blocks, tags = paragraphs([line for line in lines if line.text.strip()], body), found["credits"]
    _warn_of_disorder(path, blocks)
    title = "" if _FILE_NAME.fullmatch(tags["Title"]) else tags["Title"]
    if not title and blocks and lines[0].size > max((line.size for line in lines[4:]), default=0):
        title = blocks[0].text[:200]  # it opens with the largest type in the book
    made = re.sub(r"^(?:D:)?(\d{4})(\d\d)(\d\d).*", r"\1-\2-\3", tags["CreationDate"])
    return Document(
        blocks,
        title=title,
        author=credits.names(tags["Author"].split(";")),
        date=credits.date(made),
        language=credits.language(found["language"]),
        cover=cover,
    )


def _extract(path: Path) -> Any:
    if path.stat().st_size > MAX_BYTES:
        raise InvalidInputError(f"{path} is larger than the limit of {MAX_BYTES // MIB} MiB.")
    command = [sys.executable, "-P", str(Path(__file__).with_name("extract.py")), str(path)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=MAX_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise InvalidInputError(f"{path} takes more than {MAX_SECONDS} s to read.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        is_ours = done.returncode == 1 and said not in ("", "MemoryError")
        why = said if is_ours else "it is damaged, or unpacks to more than 1 GiB"
        raise InvalidInputError(f"{path} cannot be read as a PDF: {why}.")
    return json.loads(done.stdout)


def _warn(path: Path, what: str, pages: list[int]) -> None:
    if pages:
        shown = ", ".join(map(str, pages[:12])) + (", ..." if len(pages) > 12 else "")
        message = f"{path}: {len(pages)} page(s) ({shown}) have {what}."
        warnings.warn(message, VoiceHubWarning, stacklevel=1)


def _warn_of_disorder(path: Path, blocks: list[Block]) -> None:
    """Chapters' numbers may start again from 1. If they often fall otherwise, pages are astray."""
    labels = filter(None, (label_of(block.text) for block in blocks if block.level))
    numbers = [int(x.number) for x in labels if x.kind == "chapter" and x.number.isdecimal()]
    falls = [pair for pair in pairwise(numbers) if pair[0] > pair[1] > 1]
    if len(falls) > max(1, len(numbers) / 10):
        message = (
            f"{path}: chapter {falls[0][1]} comes after chapter {falls[0][0]}. If its pages are "
            "arranged for a folded booklet, they are read out of order: use another copy."
        )
        warnings.warn(message, VoiceHubWarning, stacklevel=1)
