"""A program that prints a PDF's lines, outline and credits as JSON.

PDFium has no limit on what a file unpacks to, and is not safe in threads, so it runs apart.
"""

import base64
import json
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]
from pypdfium2 import raw

from voicehub_narrate.documents.formats.pdf import annotations, scans
from voicehub_narrate.documents.formats.pdf.page import Page
from voicehub_narrate.documents.formats.pdf.streams import damaged_streams
from voicehub_narrate.documents.structure.labels import caption_kind

MAX_PAGES = 10_000
MAX_CHARACTERS = 8 * 2**20
MAX_LINES = 500_000
#: The memory that any file may take, how much more for each of its bytes, and the most.
MEMORY, MEMORY_PER_BYTE, MAX_MEMORY = 2**28, 256, 2**30
#: A page with more characters than this is not a scan with a stamp or a header on it.
_SPARSE = 400
#: The most of a page's drawings that are looked at.
_DRAWINGS = 5000
#: The first fields of a `Line`.
_FIELDS = attrgetter(
    "text", "page", "left", "right", "y", "size", "turn", "foot", "head", "is_furniture", "font"
)


def _outline(pdf: Any) -> Iterator[list[Any]]:
    """Each entry's depth, title, page and height on it."""
    for entry in islice(pdf.get_toc(), MAX_PAGES):
        if (target := entry.get_dest()) and (page := target.get_index()) is not None:
            mode, view = target.get_view()
            at = {raw.PDFDEST_VIEW_XYZ: 1, raw.PDFDEST_VIEW_FITH: 0}.get(mode, len(view))
            height = view[at] if at < len(view) else 0
            yield [entry.level + 1, entry.get_title()[:500], page, height]


def _cover(page: Any) -> bytes:
    """A JPEG that fills most of the first page."""
    for image in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
        left, bottom, right, top = image.get_bounds()
        is_large = 2 * (right - left) * (top - bottom) > page.get_width() * page.get_height()
        if is_large and image.get_filters() == ["DCTDecode"]:
            return bytes(image.get_data())
    return b""


def _drawings(page: Any, form: Any = None) -> Iterator[tuple[float, ...]]:
    """The bounds of each. A publisher's stamp may have put all of the page into one form."""
    kinds = [raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM]
    for one in islice(page.get_objects(kinds, max_depth=1, form=form), _DRAWINGS):
        left, bottom, right, top = bounds = one.get_bounds()
        is_page = 2 * (right - left) * (top - bottom) > page.get_width() * page.get_height()
        if is_page and form is None and one.type == raw.FPDF_PAGEOBJ_FORM:
            yield from (one.get_matrix().on_rect(*inner) for inner in _drawings(page, one))
        else:
            yield bounds


def _pages(pdf: Any) -> Iterator[dict[str, Any]]:
    characters = count = 0
    # Looking at pictures is slow, and a file that has nothing else is refused whatever they show.
    has_text = any(x.get_textpage().count_chars() or raw.FPDFPage_GetAnnotCount(x) for x in pdf)
    for number in range(len(pdf)):
        page = pdf[number]
        text = page.get_textpage()
        values = annotations.take_values(pdf, page)
        length = text.count_chars() + sum(len(value.text) for value in values)
        if (characters := characters + length) > MAX_CHARACTERS:
            sys.exit(f"it has more than {MAX_CHARACTERS // 2**20} MiB of text. Split it")
        own = Page(page, text, number)
        lines = annotations.lines_with(values, own)
        source = [own.source, *(value.text for value in values)]
        has_caption = any(caption_kind(line.text) for line in lines)
        found = {
            "label": pdf.get_page_label(number),
            "is_filled": scans.share_of(page) > scans.FILLED,
            "drawings": list(islice(_drawings(page), _DRAWINGS)) if has_caption else [],
            "picture": scans.picture_of(page) if has_text and length < _SPARSE else None,
        }
        if raw.FPDFPage_GetAnnotCount(page):
            page = annotations.alone(pdf, page, number)
            drawn = Page(page, page.get_textpage(), number)
            lines += drawn.lines()
            source.append(drawn.source)
            characters += len(drawn.source)
        page.close()
        if (count := count + len(lines)) > MAX_LINES:
            sys.exit(f"it has more than {MAX_LINES:,} lines. Split it")
        yield found | {"source": " ".join(source), "lines": list(map(_FIELDS, lines))}


def extract(path: Path) -> dict[str, Any]:
    pdf = pdfium.PdfDocument(path)
    if len(pdf) > MAX_PAGES:
        sys.exit(f"it has more than {MAX_PAGES:,} pages. Split it")
    if pdf.get_formtype() == raw.FORMTYPE_XFA_FULL:
        sys.exit("it is an XFA form, whose text is not on its pages. Print it to another PDF")
    pdf.init_forms()
    raw.FPDFCatalog_GetLanguage(pdf.raw, (language := (raw.FPDF_WCHAR * 64)()), 128)
    is_encrypted = raw.FPDF_GetSecurityHandlerRevision(pdf) >= 0
    return {
        "damaged": [] if is_encrypted else list(damaged_streams(path)),
        "cover": base64.b64encode(_cover(pdf[0])).decode(),
        "pages": list(_pages(pdf)),
        "outline": list(_outline(pdf)),
        "credits": pdf.get_metadata_dict(),
        "language": bytes(language).decode("utf-16-le", "replace").rstrip("\0"),
    }


if __name__ == "__main__":
    if sys.platform == "linux":  # no other system enforces it
        import resource

        memory = min(MEMORY + MEMORY_PER_BYTE * Path(sys.argv[1]).stat().st_size, MAX_MEMORY)
        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    if sys.platform != "win32":  # the signal ends this program, even within PDFium
        signal.setitimer(signal.ITIMER_PROF, int(sys.argv[2]))
    try:
        json.dump(extract(Path(sys.argv[1])), sys.stdout)
    except pdfium.PdfiumError as error:
        locked = "password" in str(error).lower() or "security" in str(error).lower()
        sys.exit("it has a password or DRM. Use a copy without" if locked else "it is damaged")
