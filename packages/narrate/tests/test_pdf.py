"""PDF files, written here by hand."""

import sys
import zlib
from pathlib import Path

import pytest

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate.reading.documents import read_document

FULL = "The wheel turned all night and the miller lay awake"


@pytest.fixture
def read(write):
    def read(name, content, **options):
        document = read_document(Path(write(name, content)), raw=False, encoding=None, **options)
        document.said = [" ".join(block.text.split()) for block in document.blocks]
        document.chapters = [block.chapter for block in document.blocks if block.chapter]
        return document

    return read


def text(words, y, size=10, x=72):
    return f"BT /F {size} Tf {x} {y} Td ({words}) Tj ET "


def lines(*each, y=700, x=72):
    return "".join(text(line, y - 12 * index, x=x) for index, line in enumerate(each) if line)


def stream(data, keys=""):
    return f"<<{keys}/Length {len(data)}>>stream\n{data}\nendstream"


def pdf(pages, outline=(), info="", keys=""):
    """Courier is 6 points wide at size 10. An entry of `outline` is a title and a page's index."""
    first = 6 + 2 * len(pages)
    kids = " ".join(f"{6 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R/Outlines 3 0 R/Lang(en-GB)>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]/Resources<</Font<</F"
        "<</Type/Font/Subtype/Type1/BaseFont/Courier>>>>/XObject<</I 5 0 R>>>>>>",
        f"<</First {first} 0 R>>" if outline else "<<>>",
        f"<<{info}>>",
        stream("\xff\xd8\xff a picture", "/Subtype/Image/Width 1/Height 1/Filter/DCTDecode"),
    ]
    for index, page in enumerate(pages):
        objects += [f"<</Type/Page/Parent 2 0 R/Contents {7 + 2 * index} 0 R>>", stream(page, keys)]
    for index, (title, page) in enumerate(outline, 1):
        after = f"/Next {first + index} 0 R" if index < len(outline) else ""
        objects.append(f"<</Title({title})/Dest[{6 + 2 * page} 0 R/Fit]{after}>>")
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 4 0 R>>\n%%EOF".encode("latin-1")


def test_a_pdfs_copyright_page_is_left_out_whole(read):
    notice = [
        "The Mill",
        "",
        "Copyright 2020 Ann Gray",
        "",
        "All rights reserved by her.",
        "",
        "3 2",
    ]
    story = lines(*[f"{FULL}." for _ in range(5)])
    pages = [text("The Mill", 500, 30), lines(*notice), story]
    document = read("a.pdf", pdf(pages))
    assert document.said == ["The Mill", " ".join([f"{FULL}."] * 5)]
    assert [(one.what, one.words) for one in document.left_out] == [("the copyright page", 13)]
    assert len(read("a.pdf", pdf(pages), keep_all=True).said) == 6
    # A page of the story keeps all but the notice.
    pages[1:] = story + text("Copyright 2020 Ann Gray", 60), lines("and so it ended.")
    said = read("a.pdf", pdf(pages)).said
    assert said == ["The Mill", " ".join([f"{FULL}."] * 5), "and so it ended."]


def test_a_pdf_whose_pages_are_out_of_order_gets_a_warning(read):
    def book(*numbers):
        return pdf([text(f"Chapter {n}", 730, 20) + lines(*[FULL] * 5) for n in numbers])

    assert len(read("a.pdf", book(1, 2, 3, 1, 2, 1, 2)).chapters) == 7
    with pytest.warns(VoiceHubWarning, match="chapter 2 comes after chapter 6"):
        read("a.pdf", book(1, 6, 2, 5, 3, 4))


def test_a_pdfs_lines_are_joined_and_its_running_heads_dropped(read):
    bodies = [
        lines("Rain", "", FULL, "and heard the well-worn stones, in a state of pos-"),
        lines("session of his wits. He knew each one was a well-", "worn stone.", "", "It ended."),
        lines("It still rained.", "", "Snow", "", "His possession was cold."),
    ]
    pages = [text("THE MILL", 750) + body + text(n, 40) for n, body in enumerate(bodies, 7)]
    info = "/Title(The Mill)/Author(Ann; Bo)/CreationDate(D:20010502)"
    book = pdf(pages, [("1 Rain", 0), ("2 Snow", 2)], info)
    document = read("a.pdf", book)
    assert document.said == [
        "Rain",
        f"{FULL} and heard the well-worn stones, in a state of possession of his wits. He knew "
        "each one was a well-worn stone.",
        "It ended.",
        "It still rained.",
        "Snow",
        "His possession was cold.",
    ]
    starts = {block.chapter: block.text for block in document.blocks if block.chapter}
    assert starts == {"1 Rain": "Rain", "2 Snow": "Snow"}
    assert [(one.what, one.words) for one in document.left_out] == [
        ("page numbers and running heads", 9)
    ]
    assert (document.title, document.author) == ("The Mill", "Ann, Bo")
    assert (document.date, document.language) == ("2001-05-02", "en-GB")
    assert read("pdf.txt", book, keep_all=True).said[0] == "THE MILL"


@pytest.mark.parametrize(("size", "title"), [(10, "Chapter {}"), (18, "The {}th Night")])
def test_without_an_outline_a_pdfs_headings_are_its_chapters(read, size, title):
    titles = [title.format(n) for n in (4, 5, 6)]
    pages = [text(one, 740, size) + lines(FULL, f"until {one.lower()}.") for one in titles]
    document = read("a.pdf", pdf(pages))
    assert (document.chapters, document.left_out) == (titles, [])


def test_a_paragraph_runs_on_over_columns_and_footnotes(read):
    mark = text("1", 704, 6, x=72 + 6 * 16)
    left = text("The wheel turned", 700) + mark + lines("all night and the", y=688)
    right = lines("miller lay awake", "in his bed until", x=300)
    pages = [left + right + text("1 An oak one.", 80, 8), lines("dawn.")]
    body = "The wheel turned all night and the miller lay awake in his bed until dawn."
    assert read("a.pdf", pdf(pages)).said == [body]
    assert read("a.pdf", pdf(pages), notes="inline").said == [body, "1. An oak one."]


def test_an_accent_that_is_set_over_a_letter_joins_it(read):
    page = "BT /F 10 Tf 72 700 Td [(a t\\303) 600 (ete here)] TJ ET"
    assert read("a.pdf", pdf([page])).said == ["a tête here"]


def test_pages_with_no_text_are_reported_and_a_first_one_is_the_cover(read):
    picture = "612 0 0 792 0 0 cm /I Do"
    with pytest.warns(VoiceHubWarning, match=r"1 page\(s\) \(4\) have no text"):
        document = read("a.pdf", pdf([picture, lines(FULL), "", picture]))
    assert (document.said, document.cover) == ([FULL], b"\xff\xd8\xff a picture")
    with pytest.raises(InvalidInputError, match="OCR"):
        read("a.pdf", pdf([picture]))


def test_a_bad_pdf_is_refused(read):
    with pytest.raises(InvalidInputError, match="damaged"):
        read("a.pdf", pdf([lines(FULL)])[:60])
    key = f"<{'11' * 32}>"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O{key}/U{key}>>/Root".encode()
    with pytest.raises(InvalidInputError, match="password"):
        read("a.pdf", pdf([lines(FULL)]).replace(b"/Root", lock))
    with pytest.raises(InvalidInputError, match="10,000 pages"):
        read("a.pdf", pdf([""] * 10_001))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits a program's memory.")
def test_a_pdf_that_unpacks_past_the_limit_is_refused(read):
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    page = (b"\x78\x9c" + block * 2000).decode("latin-1")
    with pytest.raises(InvalidInputError, match="more than 1 GiB"):
        read("a.pdf", pdf([page], keys="/Filter/FlateDecode"))
