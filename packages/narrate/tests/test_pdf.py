"""PDF files, written here by hand."""

import random
import sys
import zlib
from pathlib import Path

import pypdfium2
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate.documents.formats.pdf import extract, reader
from voicehub_narrate.documents.read import read_document
from voicehub_text.forms import spoken_forms

FULL = "The wheel turned all night and the miller lay awake"


BODY = f"{FULL} until dawn."
HEADS = "page numbers and running heads"
FILLED = "q 612 0 0 792 0 0 cm /I Do Q "
INSET = "q 400 0 0 500 100 150 cm /I Do Q "


@pytest.fixture
def read_apart(write):
    def read(name, content, **options):
        document = read_document(Path(write(name, content)), raw=False, encoding=None, **options)
        document.said = [" ".join(block.text.split()) for block in document.blocks]
        document.chapters = [block.chapter for block in document.blocks if block.chapter]
        document.gone = {
            part.what: [(one.place, one.text) for one in part.passages]
            for part in document.left_out
        }
        document.unread = [(one.place, one.text) for one in document.unreadable]
        return document

    return read


@pytest.fixture
def read(read_apart, monkeypatch):
    """With PDFium in this process, which is much quicker for small files."""
    monkeypatch.setattr(reader, "_extract", extract.extract)
    return read_apart


@pytest.fixture
def heard(read):
    def heard(pages, **parts):
        document = read("a.pdf", pdf(pages, **parts))
        assert document.unread == []
        return " ".join(document.said)

    return heard


def text(words, y, size=10, x=72, font="F"):
    return f"BT /{font} {size} Tf {x} {y} Td ({words}) Tj ET "


def shifted(before, figure, after, rise=4, size=7):
    middle = f"/F {size} Tf {rise} Ts ({figure}) Tj /F 10 Tf 0 Ts"
    return f"BT /F 10 Tf 72 600 Td ({before}) Tj {middle} ({after}) Tj ET "


def lines(*each, y=700, x=72):
    return "".join(text(line, y - 12 * index, x=x) for index, line in enumerate(each) if line)


def stream(data, keys=""):
    return f"<<{keys}/Length {len(data)}>>stream\n{data}\nendstream"


def image(pixels, width):
    keys = f"/Subtype/Image/Width {width}/Height {len(pixels) // width}/ColorSpace/DeviceGray"
    return stream(pixels.decode("latin-1"), f"{keys}/BitsPerComponent 8")


def scan(page):
    bitmap = pypdfium2.PdfDocument(pdf([page]))[0].render(2, grayscale=True)
    return image(bytes(bitmap.buffer), bitmap.stride)


JPEG = stream("\xff\xd8\xff a picture", "/Subtype/Image/Width 1/Height 1/Filter/DCTDecode")
COURIER = "<</Type/Font/Subtype/Type1/BaseFont/Courier>>"


def pdf(pages, outline=(), info="", keys="", *, root="", notes=(), picture=JPEG, font=COURIER):
    """Courier is 6 points wide at size 10. An entry of `outline` is a title and a page's index.

    `notes` are the annotations of the first page, `picture` is object 5 and /I, and `font` is /G.
    """
    first = 6 + 2 * len(pages)
    kids = " ".join(f"{6 + 2 * index} 0 R" for index in range(len(pages)))
    annotations = " ".join(f"{first + len(outline) + index} 0 R" for index in range(len(notes)))
    form = f"/AcroForm<</Fields[{annotations}]>>" if "/Widget" in "".join(notes) else ""
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/Outlines 3 0 R/Lang(en-GB){form}{root}>>",
        f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}/MediaBox[0 0 612 792]"
        f"/Resources<</Font<</F{COURIER}/G{font}>>/XObject<</I 5 0 R>>>>>>",
        f"<</First {first} 0 R>>" if outline else "<<>>",
        f"<<{info}>>",
        picture,
    ]
    for index, page in enumerate(pages):
        links = f"/Contents {7 + 2 * index} 0 R/Annots[{'' if index else annotations}]"
        objects += [f"<</Type/Page/Parent 2 0 R{links}>>", stream(page, keys)]
    for index, (title, page) in enumerate(outline, 1):
        after = f"/Next {first + index} 0 R" if index < len(outline) else ""
        objects.append(f"<</Title({title})/Dest[{6 + 2 * page} 0 R/Fit]{after}>>")
    objects += [f"<</Type/Annot{note}>>" for note in notes]
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R/Info 4 0 R>>\n%%EOF".encode("latin-1")


def test_a_pdf_whose_pages_are_out_of_order_gets_a_warning(read):
    def book(*numbers):
        return pdf([text(f"Chapter {n}", 730, 20) + lines(*[FULL] * 5) for n in numbers])

    assert len(read("a.pdf", book(1, 2, 3, 1, 2, 1, 2)).chapters) == 7
    with pytest.warns(VoiceHubWarning, match="chapter 2 comes after chapter 6"):
        read("a.pdf", book(1, 6, 2, 5, 3, 4))


def test_a_pdfs_lines_are_joined_and_its_running_heads_dropped(read_apart):
    bodies = [
        lines("Rain", "", FULL, "and heard the well-worn stones, in a state of pos-"),
        lines("session of his wits. He knew each one was a well-", "worn stone.", "", "It ended."),
        lines("It still rained.", "", "Snow", "", "His possession was cold."),
    ]
    pages = [text("THE MILL", 750) + body + text(n, 40) for n, body in enumerate(bodies, 7)]
    info = "/Title(The Mill)/Author(Ann; Bo)/CreationDate(D:20010502)"
    book = pdf(pages, [("1 Rain", 0), ("2 Snow", 2)], info)
    document = read_apart("a.pdf", book)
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
    assert document.gone == {HEADS: [(f"page {n}", f"THE MILL {n + 6}") for n in (1, 2, 3)]}
    assert [block.place for block in document.blocks] == [f"page {n}" for n in "112333"]
    assert (document.title, document.author) == ("The Mill", "Ann, Bo")
    assert (document.date, document.language) == ("2001-05-02", "en-GB")
    assert read_apart("pdf.txt", book, keep_all=True).said[0] == "THE MILL"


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
    assert read("a.pdf", pdf(pages), notes="skip").said == [body]
    assert read("a.pdf", pdf(pages)).said == [body, "1. An oak one."]


def test_an_accent_that_is_set_over_a_letter_joins_it(read):
    page = "BT /F 10 Tf 72 700 Td [(a t\\303) 600 (ete here)] TJ ET"
    assert read("a.pdf", pdf([page])).said == ["a tête here"]


@pytest.mark.parametrize("y", [660, 80, 40, 750])
@pytest.mark.parametrize(
    "each",
    [
        ["Total due: $120"] * 3 + ["Total due: $875"],
        ["Total due: $120"] * 4,
        ["Total due: 120"] * 4,
        ["Total due 120 EUR"] * 4,
        [f"Total due: {n}" for n in (1, 2, 3, 4)],
        [f"${n}" for n in (1, 2, 3, 4)],
        [f"-{n}" for n in (1, 2, 3, 4)],
        [f"{n}%" for n in (1, 2, 3, 4)],
        [f"{n}/2024" for n in (1, 2, 3, 4)],
        ["Status: paid"] * 3 + ["Status: late"],
        ["Dear Ann", "Dear Ann", "Dear Bo", "Dear Bo"],
        [f"{n} days have gone by" for n in (1, 2, 3, 4)],
        ["1 Heat the oven", "2 Mix it well", "3 Let it rise", "4 Bake it"],
        [f"Step {n}" for n in (1, 2, 3, 4)],
        [f"Your order {n}" for n in (1001, 1002, 1003, 1004)],
        ["I", "II", "III", "IV"],
        ["12", "7", "90", "31"],
    ],
    ids=lambda each: each[-1],
)
def test_lines_that_only_resemble_heads_or_page_numbers_are_spoken(heard, each, y):
    pages = [text(BODY, 700) + text(line, y) for line in each]
    assert heard(pages) == " ".join(f"{BODY} {line}" for line in each)


@pytest.mark.parametrize(
    ("line", "y"), [("And the wheel goes round", 80), ("{}", 700), ("{}", 300)]
)
def test_a_refrain_or_a_stanzas_number_within_the_margins_is_spoken(heard, line, y):
    pages = [text(BODY, 600) + text(line.format(n), y) for n in range(1, 6)]
    assert heard(pages) == " ".join(f"{BODY} {line.format(n)}" for n in range(1, 6))


@pytest.mark.parametrize(
    "furniture",
    [
        lambda n: text(n, 130, x=300),
        lambda n: text(f"- {n + 4968} -", 40),
        lambda n: text(f"Page {n} of 6", 40),
        lambda n: text(["i", "ii", "1", "2", "3", "4"][n - 1], 40),
        lambda n: text(f"The Mill {n}", 750),
        lambda n: text(f"The Mill | {n}", 750),
        lambda n: text("The Mill", 750, x=250) + text(n + 344, 750, x=500 if n % 2 else 72),
        lambda n: text("The Mill" if n % 2 else "Ann Gray", 750) + text(n, 40),
        lambda n: text("The Mill", 690) + text(n, 690, x=500),
        lambda n: text("Gray and Sons", 52) + text("Private", 40),
        lambda n: f"BT /F 8 Tf 0 1 -1 0 30 300 Tm (A copy of the library) Tj ET {text(n, 40)}",
        lambda n: f"/Artifact<</Subtype/Header>>BDC {text('Draft ' + 'x' * n, 400)} EMC",
    ],
)
def test_page_numbers_and_running_heads_are_left_out(heard, furniture):
    assert heard([text(BODY, 600) + furniture(n) for n in range(1, 7)]) == " ".join([BODY] * 6)


@pytest.mark.parametrize(
    ("label", "first", "y"), [("Invoice", 1001, 750), ("Answer:", 1, 40), ("Boxes", 1, 100)]
)
def test_a_rising_number_across_from_its_label_is_spoken(heard, label, first, y):
    numbers = range(first, first + 4)
    pages = [text(BODY, 600) + text(label, y) + text(n, y, x=400) for n in numbers]
    assert heard(pages) == " ".join(f"{BODY} {label} {n}" for n in numbers)


def test_a_head_that_repeats_its_chapters_title_is_left_out(read):
    pages = []
    for title in ("Rain", "Snow", "Hail", "Wind"):
        pages += [text(title, 700, 20), text(title.upper(), 750), text(title.upper(), 750)]
    said = read("a.pdf", pdf([page + text(BODY, 600) for page in pages])).said
    assert [one for one in said if BODY not in one] == ["Rain", "Snow", "Hail", "Wind"]
    assert " ".join(said).count(" ") == 4 + 12 * len(BODY.split()) - 1


def test_a_head_that_is_spoken_loses_only_its_page_number(heard):
    heads = ["Aardvark", "Badger", "Camel"]
    pages = [text(one, 750) + text(n, 750, x=500) for n, one in enumerate(heads, 1)]
    said = heard([page + text(BODY, 600) for page in pages])
    assert said == " ".join(f"{one} {BODY}" for one in heads)


def test_text_that_is_only_called_an_artifact_is_spoken(heard):
    assert heard([f"/Artifact BMC {text(BODY, 600)} EMC"]) == BODY


SHAPES = [
    *("Total due: $120", "Total 120", "And so say all of us", "The Mill", "Page {}", "Day {}"),
    *(
        "{} cups of flour",
        "{} The Mill",
        "{}",
        "{}.",
        "See page {}",
        "I",
        "mix",
        "vi",
        "iv",
        "* * *",
    ),
    *("Copyright 2020 Ann Gray", "Index", "1 An oak one.", FULL, BODY),
]


@settings(
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
@given(
    count=st.integers(3, 7),
    ends=st.tuples(*[st.lists(st.sampled_from(SHAPES), min_size=1, max_size=2)] * 2),
    middle=st.lists(st.sampled_from([*SHAPES, ""]), max_size=6),
    foot=st.sampled_from([76, 120, 400]),
    head=st.sampled_from(["", "Tales of the Mill", "Tales of the Mill {}"]),
    first=st.sampled_from([1, 7]),
)
def test_every_word_of_the_body_is_spoken(heard, count, ends, middle, foot, head, first):
    pages, words = [], []
    for n in range(1, count + 1):
        top, bottom = (shapes[n % len(shapes)].format(n) for shapes in ends)
        body = [BODY, *(shape.format(n) for shape in middle)]
        number = "" if "{}" in head else text(first + n - 1, 40, x=300)
        page = text(top, 712) + lines(*body, y=680) + text(bottom, foot)
        pages.append(text(head.format(n), 750) + page + number)
        words += " ".join([top, *body, bottom]).split()
    assert heard(pages).split() == words


@pytest.mark.parametrize(
    ("page", "said"),
    [
        (shifted("It holds 10", "3", " grains"), "It holds 10³ grains"),
        (shifted("It holds 10", "3", " grains", size=10), "It holds 10³ grains"),
        (shifted("It weighs 10", "-3", " grams"), "It weighs 10⁻³ grams"),
        (shifted("2", "10", ""), "2¹⁰"),
        (shifted("In 2", "n", " ways"), "In 2^n ways"),
        (shifted("About 10", "-2.5", " grams"), "About 10^-2.5 grams"),
        (shifted("In binary 101", "2", " is five", rise=-2), "In binary 101₂ is five"),
        (shifted("On the 1", "st", " of May"), "On the 1st of May"),
        (shifted("It would rain.", "2", " It did."), "It would rain.² It did."),
        (shifted("Cut it to ", "1", r"\2444 inch"), "Cut it to 1⁄4 inch"),
        (shifted("Cut it to 2", "1", r"\2444 inches"), "Cut it to 2 1⁄4 inches"),
        (shifted("", "3", r"\24416 inch"), "3⁄16 inch"),
        (shifted("Take 10", "2", "/4 of it"), "Take 10²/4 of it"),
        (shifted("Add 2", "1", "/") + text("2", 600, 7, x=112), "Add 2 1⁄2"),
        (shifted("Add 2", "1", "") + text("2", 596, 7, x=102), "Add 2 1⁄2"),
        (text("Total", 600, 12) + text("120", 604, 8, x=300), "Total 120"),
        (shifted("A flat of 20 m", "2", "") + text("2 beds", 200, 8), "A flat of 20 m² 2 beds"),
        (
            lines("See the pages 10-", "20 and then the B-", "52."),
            "See the pages 10-20 and then the B-52.",
        ),
    ],
)
def test_a_figure_keeps_its_value(heard, page, said):
    assert heard([page]) == said


def test_a_fraction_in_raised_type_is_said_as_one(heard):
    said = heard([shifted("Cut it to ", "1", r"\2444 inch")])
    assert [one.words for one in spoken_forms(said, "en-US")] == ["one quarter"]


def test_small_print_below_a_footnote_is_not_part_of_it(read):
    page = shifted(BODY, "1", "") + text("1 Or so.", 200, 8) + text("Pay by Friday.", 170, 8)
    assert read("a.pdf", pdf([page]), notes="skip").said == [BODY, "Pay by Friday."]


@pytest.mark.parametrize(
    ("capital", "rest", "y", "start"),
    [
        ("T", "he wheel", 676, "The"),
        ("T", "he wheel", 700, "The"),
        ("A", "ll day", 688, "All"),
        ("A", "miller", 676, "A miller"),
        ("I", "went", 676, "I went"),
    ],
)
def test_a_drop_capital_joins_its_word(read, capital, rest, y, start):
    page = text(capital, y, 40) + lines(f"{rest} sat and", "the miller lay", "awake.", x=100)
    (said,) = read("a.pdf", pdf([page])).said
    assert said.startswith(f"{start} ")


def test_a_drop_capital_is_found_wherever_the_file_stores_it(heard):
    letters = text("T", 590, 30) + text("Q", 490, 30)
    page = letters + text(BODY, 700) + text("he end.", 600, x=95) + text("Why?", 500, x=95)
    assert heard([page]) == f"Q {BODY} The end. Why?"


def test_a_hanging_hyphen_does_not_swallow_the_next_word(heard):
    said = heard([lines("It stood in the pre-", "and post-war years.")])
    assert said == "It stood in the pre- and post-war years."


@pytest.mark.parametrize("turn", ["0 1 -1 0", "0 -1 1 0", "-1 0 0 -1", ".7 .7 -.7 .7"])
def test_turned_text_is_spoken(heard, turn):
    turned = f"BT /F 10 Tf 12 TL {turn} 300 400 Tm (Pay 450) Tj (by noon)' ET "
    assert heard([text(BODY, 700) + turned]) == f"{BODY} Pay 450 by noon"


def test_line_numbers_stay_apart_from_the_figures_beside_them(heard):
    page = "".join(text(n, 700 - 12 * n, 8, x=50) + text("50 sacks", 700 - 12 * n) for n in (1, 2))
    assert heard([page]) == "1 50 sacks 2 50 sacks"


def field(keys, x=150, y=695):
    return f"/Subtype/Widget/T(at {x} {y})/Rect[{x} {y} {x + 40} {y + 14}]{keys}"


STAMP = stream(
    text("Paid in full", 5, x=0),
    f"/Subtype/Form/BBox[0 0 100 20]/Resources<</Font<</F{COURIER}>>>>",
)
TICK = "/FT/Btn/AP<</N<</Yes 5 0 R>>>>"


@pytest.mark.parametrize(
    ("notes", "said"),
    [
        ([field("/FT/Tx/V(4821)")], "You owe: 4821 dollars. Pay now."),
        ([field("/FT/Tx/V(4821)/AP<</N 5 0 R>>")], "You owe: 4821 dollars. Pay now."),
        ([field("/FT/Tx/V(4821)", y=650)], "You owe: dollars. 4821 Pay now."),
        ([field("/FT/Tx/V(4821)/F 2"), field("/FT/Tx", 300)], "You owe: dollars. Pay now."),
        ([field("/FT/Tx/Ff 8192/V(secret)")], "You owe: dollars. Pay now. ******"),
        (
            [field("/FT/Ch/Ff 131072/Opt[[(a)(ten)][(b)(six)]]/V(b)")],
            "You owe: six dollars. Pay now.",
        ),
        ([field("/FT/Ch/Ff 2097152/Opt[(1)(2)(3)]/V[(1)(3)]")], "You owe: 1, 3 dollars. Pay now."),
        ([field(f"{TICK}/V/Yes/AS/Yes", 25, 595)], "You owe: dollars. checked, Pay now."),
        ([field(f"{TICK}/V/Off/AS/Off", 25, 595)], "You owe: dollars. not checked, Pay now."),
        (
            ["/Subtype/FreeText/Rect[72 640 200 660]/Contents(Or less.)"],
            "You owe: dollars. Or less. Pay now.",
        ),
        (
            ["/Subtype/Stamp/Rect[72 300 172 320]/AP<</N 5 0 R>>"],
            "You owe: dollars. Pay now. Paid in full",
        ),
        (["/Subtype/Text/Rect[72 640 92 660]/Contents(A comment)"], "You owe: dollars. Pay now."),
    ],
)
def test_what_a_form_or_an_annotation_shows_is_spoken_in_its_place(heard, notes, said):
    page = text("You owe:", 700) + text("dollars.", 700, x=200) + text("Pay now.", 600)
    assert heard([page], notes=notes, picture=STAMP) == said


def test_a_field_that_has_lost_its_form_is_spoken(read):
    book = pdf([text("You owe:", 700)], notes=[field("/FT/Tx/V(4821)")])
    assert read("a.pdf", book.replace(b"/AcroForm", b"/Other")).said == ["You owe: 4821"]


def test_a_form_whose_text_is_not_on_its_pages_is_refused(read_apart):
    book = pdf([lines("Please wait...")], root="/NeedsRendering true/AcroForm<</XFA 5 0 R>>")
    with pytest.raises(InvalidInputError, match="XFA form"):
        read_apart("a.pdf", book)


LETTER = lines(*[BODY] * 8)


@pytest.mark.parametrize(
    ("shown", "scanned"),
    [
        (FILLED, LETTER),
        (INSET, LETTER),
        (INSET + text("Exhibit A", 700), LETTER),
        (FILLED + text("Scanned on Monday", 20), LETTER),
        (FILLED, f"1 .02 -.02 1 0 0 cm {lines(*[BODY] * 40)}"),
        (FILLED, f"0 1 -1 0 792 0 cm {LETTER}"),
        (FILLED, f"0.6 g 0 0 612 792 re f 0 g {LETTER}"),
    ],
    ids=["whole", "inset", "titled", "stamped", "crooked", "sideways", "grey"],
)
def test_each_scanned_page_is_unreadable(read, shown, scanned):
    book = pdf([shown, lines(FULL), "", shown], picture=scan(scanned))
    assert read("a.pdf", book).unread == [("page 1", ""), ("page 4", "")]


def test_a_picture_that_fills_a_page_and_may_be_paper_is_unreadable_unless_it_is_the_cover(read):
    document = read("a.pdf", pdf([FILLED, lines(FULL), "", FILLED]))
    assert (document.unread, document.cover) == ([("page 4", "")], b"\xff\xd8\xff a picture")
    with pytest.raises(InvalidInputError, match="OCR"):
        read("a.pdf", pdf([FILLED]))


def test_covers_illustrations_and_blank_pages_are_not_unreadable(heard):
    title = text("The Mill", 500, 60) + text("Ann Gray", 400, 30) + text("A novel", 100, 14)
    assert heard([FILLED, lines(FULL)], picture=scan(title)) == FULL
    blurb = scan("".join(text(FULL, y) for y in (100, 200, 300, 400)))
    assert heard([FILLED, *[text(BODY, 600)] * 10], picture=blurb) == " ".join([BODY] * 10)
    drawing = "9 w 99 99 m 300 700 l 500 99 l s 250 200 99 99 re f"
    assert heard([lines(FULL), INSET, "", drawing], picture=scan(drawing)) == FULL
    painting = image(random.Random(1).randbytes(400), 20)
    assert heard([lines(FULL), FILLED], picture=painting) == FULL


def test_a_scan_that_has_been_through_ocr_is_read_and_may_have_blank_pages(heard):
    page = f"{FILLED} 3 Tr {LETTER}"
    assert heard([page, FILLED, page], picture=scan("")) == " ".join([BODY] * 16)


def renamed(name, glyph="g7", base="Courier"):
    encoding = f"<</Differences[{ord(name)}/{glyph}]>>"
    return f"<</Type/Font/Subtype/Type1/BaseFont/{base}/Encoding{encoding}>>"


NUMBERED = (
    "<</Type/Font/Subtype/Type0/BaseFont/Serif/Encoding/Identity-H/DescendantFonts[<</Type/Font"
    "/Subtype/CIDFontType2/BaseFont/Serif/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)>>>>]>>"
)


@pytest.mark.parametrize(
    ("font", "words", "shown"),
    [
        (renamed("5"), "Pay 45 now", "Pay 4\ufffd now"),
        (renamed("m", "uniF06D"), "Take 5 mg", "Take 5 \ufffdg"),
        (renamed("m", "uniF06D"), "m is the rate", "\ufffd is the rate"),
        (NUMBERED, r"\0007\000K\000H", "\ufffd" * 3),
    ],
)
def test_glyphs_with_no_name_are_unreadable_and_not_read_as_others(read, font, words, shown):
    document = read("a.pdf", pdf([lines(FULL), text(words, 700, font="G")], font=font))
    assert document.unread == [("page 2", shown)]
    assert " ".join(document.said).split() == f"{FULL} {shown}".replace("\ufffd", " ").split()


@pytest.mark.parametrize(
    ("font", "words", "said"),
    [
        (renamed("x"), "x Buy flour", "Buy flour"),
        (renamed("x", "uniF0B7", "Symbol"), "x 5", "5"),
        (renamed("x", "uniF0FC", "Wingdings-Regular"), "x 5", "yes, 5"),
        (renamed("x", "sevenoldstyle"), "In 19x0", "In 1970"),
        (renamed("0", "g7", "CMSY10"), "f0", "f′"),
    ],
)
def test_bullets_and_well_known_glyphs_need_no_name(heard, font, words, said):
    assert heard([text(BODY, 700) + text(words, 600, font="G")], font=font) == f"{BODY} {said}"


def test_a_font_that_the_file_draws_is_read_by_its_numbers(heard):
    font = (
        "<</Type/Font/Subtype/Type3/FontBBox[0 0 1 1]/FontMatrix[1 0 0 1 0 0]/FirstChar 52"
        "/Widths[1 1]/Encoding<</Differences[52/a52/a53]>>/CharProcs<</a52 5 0 R/a53 5 0 R>>>>"
    )
    glyph = stream("1 0 0 0 1 1 d1 0 0 1 1 re f")
    assert heard([text("45", 600, font="G")], font=font, picture=glyph) == "45"


def test_a_bad_pdf_is_refused(read_apart):
    with pytest.raises(InvalidInputError, match="damaged"):
        read_apart("a.pdf", pdf([lines(FULL)])[:60])
    key = f"<{'11' * 32}>"
    lock = f"/Encrypt<</Filter/Standard/V 1/R 2/P -1/O{key}/U{key}>>/Root".encode()
    with pytest.raises(InvalidInputError, match="password"):
        read_apart("a.pdf", pdf([lines(FULL)]).replace(b"/Root", lock))
    with pytest.raises(InvalidInputError, match="10,000 pages"):
        read_apart("a.pdf", pdf([""] * 10_001))


def packed(*pages):
    return pdf([page.decode("latin-1") for page in pages], keys="/Filter/FlateDecode")


@pytest.mark.parametrize("at", [0, 2, 40, -6])
def test_a_page_whose_stream_is_damaged_is_unreadable(read, at):
    sound = zlib.compress(lines(FULL, "and he heard the rain.").encode())
    damaged = bytearray(sound)
    damaged[at] ^= 0x55
    book = packed(sound, damaged)
    assert read("a.pdf", book).unread == [(f"byte {book.index(damaged):,}", "")]


def test_a_stream_that_only_lacks_its_checksum_is_read(read):
    document = read("a.pdf", packed(zlib.compress(lines(BODY).encode())[:-4]))
    assert (document.said, document.unread) == ([BODY], [])


def spaces(mebibytes):
    packer = zlib.compressobj(wbits=-15)
    block = packer.compress(b" " * 2**20) + packer.flush(zlib.Z_FULL_FLUSH)
    return b"\x78\x9c" + block * mebibytes


def test_a_pdf_that_unpacks_past_the_limit_is_refused(read_apart):
    with pytest.raises(InvalidInputError, match="more than its size allows"):
        read_apart("a.pdf", packed(spaces(2000)))


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux limits a program's memory.")
def test_a_small_pdf_is_given_little_memory(read_apart):
    twice = zlib.compress(spaces(400)).decode("latin-1")
    with pytest.raises(InvalidInputError, match="more than its size allows"):
        read_apart("a.pdf", pdf([twice], keys="/Filter[/FlateDecode/FlateDecode]"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no timer of processor time.")
def test_a_small_pdf_is_given_little_time(read_apart, monkeypatch):
    monkeypatch.setattr(reader, "CPU_SECONDS", 1)
    monkeypatch.setattr(reader, "CPU_SECONDS_PER_MIB", 0)
    page = zlib.compress(b"0 0 m 612 792 l 0 792 l f " * 300_000 + lines(FULL).encode())
    with pytest.raises(InvalidInputError, match="1 s that its size allows"):
        read_apart("a.pdf", packed(page))


def test_the_gap_between_two_columns_is_not_a_numbers_space(read):
    page = text("Fee $10 000", 600) + text("500", 600, x=200)
    assert [block.text for block in read("a.pdf", pdf([page])).blocks] == ["Fee $10 000\t500"]


CUT = (FULL, f"{FULL} for")
WHOLE = f"{FULL} {FULL} for Ann to come home."
CHART = "72 600 300 100 re S " + text("0 20 40", 605, 7, x=90) + text("Sacks", 680, 14, x=90)
RULES = "72 700 m 372 700 l S 72 660 m 372 660 l S "
ROWS = RULES + text("Mill", 685, 8) + text("12", 685, 8, x=200) + text("Barn 7", 670, 8)


@pytest.mark.parametrize(
    ("kind", "drawn", "words"),
    [
        ("figures", CHART + text("Figure 1: Flour.", 580), "0 20 40 Sacks Figure 1: Flour."),
        ("tables", ROWS + text("Table 2. Stock.", 640), "Mill 12 Barn 7 Table 2. Stock."),
        ("tables", text("TABLE II", 710) + ROWS, "TABLE II Mill 12 Barn 7"),
    ],
)
def test_a_figure_or_a_table_follows_the_sentence_it_cuts_or_is_skipped(read, kind, drawn, words):
    book = pdf([lines(*CUT), drawn + lines("Ann to come home.", y=540)])
    assert " ".join(read("a.pdf", book).said) == f"{WHOLE} {words}"
    skipped = read("a.pdf", book, skip=[kind])
    assert (skipped.said, skipped.unread) == ([WHOLE], [])
    assert " ".join(passage for _, passage in skipped.gone[kind]) == words


def test_text_near_a_caption_is_not_skipped_with_it(read):
    quotation = "72 730 m 540 730 l S " + text("A small quotation.", 715, 8)
    after = lines("Figure 1: Flour.", FULL, "to see it in", f"Table 5. {FULL}.", y=580)
    pages = [quotation + CHART + after, lines(f"Figure 2. {FULL}.")]
    said = " ".join(read("a.pdf", pdf(pages), skip="figures,tables").said)
    assert said == f"A small quotation. {FULL} to see it in Table 5. {FULL}. Figure 2. {FULL}."


@pytest.mark.parametrize(("note", "said"), [("1 An oak one.", "1. An oak one."), ("By Bo.",) * 2])
def test_small_type_at_the_foot_of_a_first_column_cuts_no_sentence(read, note, said):
    mark = text("1", 704, 6, x=20 + 6 * len(FULL)) if note[0] == "1" else ""
    left = text(FULL, 700, x=20) + mark + text(CUT[1], 688, x=20) + text(note, 80, 8, x=20)
    assert read("a.pdf", pdf([left + lines("Ann to come home.", x=400)])).said == [WHOLE, said]


def test_numbered_sections_in_bold_are_chapters_and_a_numbered_list_is_not(read):
    def paper(font):
        titles = ["1 Rain", "1.1 Drops", "2 Wind", "7 Millers", "3 Snow", "References"]
        pages = [text(title, 640, font=font) + lines(*[BODY] * 4, y=610) for title in titles]
        return pdf(pages, font=COURIER.replace("Courier", "Courier-Bold"))

    assert read("a.pdf", paper("G")).chapters == ["1 Rain", "2 Wind", "3 Snow", "References"]
    assert "1.1 Drops" in read("a.pdf", paper("G"), chapter_level=2).chapters[1]
    assert read("a.pdf", paper("F")).chapters == []


def test_numbered_steps_in_bold_do_not_replace_a_books_chapters(read):
    steps = [
        text(f"{n}. Grind the corn", 640, font="G") + lines(*[BODY] * 4, y=610) for n in (1, 2, 3)
    ]
    one, two = (text(f"Chapter {n}", 640) + lines(*[BODY] * 4, y=610) for n in (1, 2))
    book = pdf([one, *steps, two], font=COURIER.replace("Courier", "Courier-Bold"))
    assert read("a.pdf", book).chapters == ["Chapter 1", "Chapter 2"]


def test_a_head_of_two_lines_in_the_bodys_type_goes_with_the_numbers_that_face_it(heard):
    def top(number):
        if number % 2:
            return text("Mills and their", 718) + text("Wheels", 706) + text(number, 706, x=500)
        return text(number, 714)

    pages = [top(number) + lines(FULL, "until dawn.", y=680) for number in range(1, 9)]
    assert heard(pages) == " ".join([BODY] * 8)


def test_tiny_capitals_in_a_figure_start_no_chapter(read):
    titles = ["1 Wheels", "2 Water", "3 Stones"]
    pages = [text(title, 700, 11) + lines(FULL, "until dawn.", y=670) for title in titles]
    pages[1] += text("ABSTRACT", 500, 4.5) + lines(BODY, y=400)
    assert read("a.pdf", pdf(pages)).chapters == titles
