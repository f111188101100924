"""Puts the lines of type on a PDF's pages back together as a book."""

import base64
import json
import re
import signal
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from typing import Any

from voicehub import InvalidInputError
from voicehub.plugin import warn
from voicehub_narrate.documents import credits
from voicehub_narrate.documents.blocks import Block, Manuscript
from voicehub_narrate.documents.files import MIB
from voicehub_narrate.documents.formats.pdf.floats import Drawing, mark_floats
from voicehub_narrate.documents.formats.pdf.footnotes import mark_footnotes
from voicehub_narrate.documents.formats.pdf.lines import UNNAMED, Line, Type
from voicehub_narrate.documents.formats.pdf.margins import drop_furniture
from voicehub_narrate.documents.formats.pdf.outline import mark_outline
from voicehub_narrate.documents.formats.pdf.paragraphs import paragraphs
from voicehub_narrate.documents.formats.pdf.scans import Picture
from voicehub_narrate.documents.formats.pdf.sections import mark_sections
from voicehub_narrate.documents.omissions import Omissions, Passage
from voicehub_narrate.documents.structure.labels import label_of

MAX_BYTES = 512 * MIB
MAX_SECONDS = 300
#: The processor time that any file may take, and how much more for each MiB.
CPU_SECONDS, CPU_SECONDS_PER_MIB = 10, 60
_SCANNED = "the page seems to be a picture of text. Run OCR first: ocrmypdf --redo-ocr"
_NO_NAME = "a font does not say what its glyphs are. Run OCR first: ocrmypdf --force-ocr"
_DAMAGED = "the file is damaged here, so a page may be blank or cut short. Use another copy"
_FILE_NAME = re.compile(r"untitled|Microsoft Word - .*|.*\.(?:docx?|dvi|tex|pdf|indd)", re.I)


def read_pdf(path: Path, omissions: Omissions) -> Manuscript:
    found = _extract(path)
    pages = [[Line(*line) for line in page["lines"]] for page in found["pages"]]
    if not any(pages):
        why = "It is damaged" if found["damaged"] else "If it is a scan, run OCR first: ocrmypdf"
        raise InvalidInputError(f"{path} has no text. {why}.")
    for at in found["damaged"]:
        omissions.refuse(f"byte {at:,}", "", _DAMAGED)
    body = Type.of(pages)
    if not omissions.keep_all:
        drop_furniture(pages, [page["label"] for page in found["pages"]], body, omissions)
    _refuse_scans(found["pages"], pages, omissions)
    for number, (page, shown) in enumerate(zip(pages, found["pages"], strict=True), 1):
        omissions.source.append(Passage(f"page {number}", shown["source"]))
        mark_floats(page, [Drawing(*one) for one in shown["drawings"]], body)
        _take_unnamed(page, omissions)
        mark_footnotes(page, body, omissions)
    mark_outline(pages, found["outline"])
    lines = [line for page in pages for line in page]
    if sum(bool(line.entries) for line in lines) < 2:
        mark_sections(lines, body)
    blocks, tags = paragraphs(lines, body), found["credits"]
    _warn_of_disorder(path, blocks)
    title = "" if _FILE_NAME.fullmatch(tags["Title"]) else tags["Title"]
    if not title and blocks and lines[0].size > max((line.size for line in lines[4:]), default=0):
        title = blocks[0].text[:200]  # it opens with the largest type in the book
    made = re.sub(r"^(?:D:)?(\d{4})(\d\d)(\d\d).*", r"\1-\2-\3", tags["CreationDate"])
    return Manuscript(
        blocks,
        title=title,
        author=credits.names(tags["Author"].split(";")),
        date=credits.date(made),
        language=credits.language(found["language"]),
        cover=credits.picture(base64.b64decode(found["cover"])),
    )


def _extract(path: Path) -> Any:
    if (size := path.stat().st_size) > MAX_BYTES:
        raise InvalidInputError(f"{path} is larger than the limit of {MAX_BYTES // MIB} MiB.")
    seconds = CPU_SECONDS + CPU_SECONDS_PER_MIB * size // MIB
    command = [sys.executable, "-P", "-m", f"{__package__}.extract", str(path), str(seconds)]
    try:
        done = subprocess.run(command, capture_output=True, timeout=MAX_SECONDS, check=False)
    except subprocess.TimeoutExpired:
        raise InvalidInputError(f"{path} takes more than {MAX_SECONDS} s to read.") from None
    if sys.platform != "win32" and done.returncode == -signal.SIGPROF:
        raise InvalidInputError(f"{path} takes more than the {seconds} s that its size allows.")
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        is_ours = done.returncode == 1 and said not in ("", "MemoryError")
        why = said if is_ours else "it is damaged, or unpacks to more than its size allows"
        raise InvalidInputError(f"{path} cannot be read as a PDF: {why}.")
    return json.loads(done.stdout)


def _refuse_scans(shown: list[Any], pages: list[list[Line]], omissions: Omissions) -> None:
    has_ocr = 2 * sum(one["is_filled"] and not one["picture"] for one in shown) > len(pages)
    for number, (one, page) in enumerate(zip(shown, pages, strict=True), 1):
        picture = Picture(*one["picture"]) if one["picture"] else None
        if picture and picture.is_scan(number, len(pages), bool(page), has_ocr):
            omissions.refuse(f"page {number}", "", _SCANNED)


def _take_unnamed(page: list[Line], omissions: Omissions) -> None:
    """The page's first such glyph is shown among its neighbours, so that it can be found."""
    spoken = (line for line in page if line.kind not in omissions.skip)
    if first := next((line for line in spoken if UNNAMED in line.text), None):
        start = max(first.text.index(UNNAMED) - 15, 0)
        omissions.refuse(first.place, first.text[start:][:40], _NO_NAME)
    for line in page:
        line.text = re.sub(f"[ {UNNAMED}]+", " ", line.text).strip()
    page[:] = [line for line in page if line.text]


def _warn_of_disorder(path: Path, blocks: list[Block]) -> None:
    """Chapters' numbers may start again from 1. If they often fall otherwise, pages are astray."""
    labels = filter(None, (label_of(block.text) for block in blocks if block.level))
    numbers = [int(x.number) for x in labels if x.kind == "chapter" and x.number.isdecimal()]
    falls = [pair for pair in pairwise(numbers) if pair[0] > pair[1] > 1]
    if len(falls) > max(1, len(numbers) / 10):
        warn(
            f"{path}: chapter {falls[0][1]} comes after chapter {falls[0][0]}. If its pages are "
            "arranged for a folded booklet, they are read out of order: use another copy."
        )
