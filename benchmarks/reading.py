"""Whether reading a book takes a time in proportion to its length, in each format."""

import io
import os
import random
import tempfile
import textwrap
import zipfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import TEXT, Row
from voicehub_narrate.documents.read import read_document

#: A heading's title, or else None, and the text. A page is four paragraphs of 75 words.
Page = tuple[str | None, list[str]]
WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def _pages(count: int) -> list[Page]:
    choose, words = random.Random(0).choices, TEXT.lower().rstrip(".").split()
    return [
        (
            None if number % 10 else f"Chapter {number // 10 + 1}",
            [" ".join(choose(words, k=75)).capitalize() + "." for _ in range(4)],
        )
        for number in range(count)
    ]


def _marked(pages: list[Page], heading: str, paragraph: str) -> str:
    return "".join(
        (heading.format(title) if title else "") + "".join(map(paragraph.format, texts))
        for title, texts in pages
    )


def _html(pages: list[Page]) -> str:
    return _marked(pages, "<h2>{}</h2>", '<p class="text"><i>So</i> {}</p>\n')


def _zipped(files: dict[str, str]) -> bytes:
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def _epub(pages: list[Page]) -> bytes:
    files = {f"c{at}": _html(pages[at : at + 10]) for at in range(0, len(pages), 10)}
    items = "".join(f'<item id="{name}" href="{name}"/><itemref idref="{name}"/>' for name in files)
    links = "".join(f'<li><a href="{name}">{name}</a></li>' for name in files)
    files["META-INF/container.xml"] = '<c><rootfile full-path="p"/></c>'
    files["p"] = f'<package><item id="n" href="n" properties="nav"/>{items}</package>'
    return _zipped(files | {"n": f"<html><nav><ol>{links}</ol></nav></html>"})


def _docx(pages: list[Page]) -> bytes:
    run = "<w:r><w:t>{}</w:t></w:r></w:p>"
    body = _marked(pages, f'<w:p><w:pPr><w:pStyle w:val="Heading1"/></w:pPr>{run}', f"<w:p>{run}")
    return _zipped(
        {"word/document.xml": f"<w:document {WORD}><w:body>{body}</w:body></w:document>"}
    )


def _pdf(pages: list[Page]) -> bytes:
    kids = " ".join(f"{3 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>>>>>",
    ]
    for index, (title, texts) in enumerate(pages):
        lines = [f"The Mill {index + 1}", "", title or "", ""]
        lines += (line for text in texts for line in [*textwrap.wrap(text, 70), ""])
        page = "BT /F 10 Tf 12 TL 72 760 Td " + "".join(f"({line})' " for line in lines) + "ET"
        objects.append(f"<</Type/Page/Parent 2 0 R/Contents {4 + 2 * index} 0 R>>")
        objects.append(f"<</Length {len(page)}>>stream\n{page}\nendstream")
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


FORMATS = {
    "text": ("txt", lambda pages: _marked(pages, "{}\n\n", "{}\n\n").encode()),
    "Markdown": ("md", lambda pages: _marked(pages, "# {}\n\n", "*So* {}\n\n").encode()),
    "HTML": ("html", lambda pages: _html(pages).encode()),
    "EPUB": ("epub", _epub),
    "DOCX": ("docx", _docx),
    "PDF": ("pdf", _pdf),
}


def _seconds(path: Path, pages: int) -> float:
    """CPU time, with that of the program which reads a PDF."""
    start = sum(os.times()[:4])
    document = read_document(path, raw=False, encoding=None)
    seconds = sum(os.times()[:4]) - start
    assert not document.unreadable
    assert sum(bool(block.chapter) for block in document.blocks) == pages // 10
    assert sum(len(block.text.split()) for block in document.blocks) >= 300 * pages
    return seconds


def growth() -> Iterator[Row]:
    """The short book is read ten times for each reading of the long one."""
    with tempfile.TemporaryDirectory() as folder:
        for name, (suffix, make) in FORMATS.items():
            short, long = (Path(folder, f"{count}.{suffix}") for count in (100, 1000))
            short.write_bytes(make(_pages(100)))
            long.write_bytes(make(_pages(1000)))
            turns = [
                (sum(_seconds(short, 100) for _ in range(10)), _seconds(long, 1000))
                for _ in range(3)
            ]
            ten, one = map(min, zip(*turns, strict=True))
            measure, figures = (
                f"CPU a page of {name}, 100 to 1,000",
                f"{ten / 10:.2f} to {one:.2f} s",
            )
            yield measure, f"{one / ten:.2f}x", "flat (1.5x)", one <= 1.5 * ten, figures
