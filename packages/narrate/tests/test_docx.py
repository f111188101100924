"""A DOCX is read as Word shows it, less its struck words."""

import re
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from word_files import docx, field, p, part, run, tag, text_box

from voicehub import InvalidInputError
from voicehub_narrate.documents.formats.docx import walk
from voicehub_narrate.documents.read import read_document


@pytest.fixture
def read(write):
    def read(content, name="a.docx", **options):
        document = read_document(Path(write(name, content)), raw=False, encoding=None, **options)
        document.said = [" ".join(block.text.split()) for block in document.blocks]
        document.chapters = [block.chapter for block in document.blocks if block.chapter]
        document.left = {
            one.what: [passage.text for passage in one.passages] for one in document.left_out
        }
        return document

    return read


def font(name):
    return tag("rFonts", ascii=name)


def symbol(name, code):
    return tag("r", tag("sym", font=name, char=code))


def picture(alt="", height=900_000, place="x:inline"):
    size = tag("x:extent", cy=height)
    return tag("r", tag("drawing", tag(place, size, tag("x:docPr", descr=alt), tag("a:blip"))))


def maths(*inside):
    return tag(
        "m:oMath", *(one if one[0] == "<" else tag("m:r", tag("m:t", one)) for one in inside)
    )


def form(name, **parts):
    inside = (
        tag(f"m:{key}", tag("m:r", tag("m:t", one)) * bool(one)) for key, one in parts.items()
    )
    return tag(f"m:{name}", *inside)


def table(*rows):
    return tag("tbl", *(tag("tr", *(tag("tc", cell) for cell in row)) for row in rows))


UP, DOWN = tag("vertAlign", val="superscript"), tag("vertAlign", val="subscript")
DROPPED = tag("framePr", dropCap="drop")
MARK = tag("r", tag("footnoteReference", id=2))
DELETED = tag("del", tag("r", tag("delText", " not")))
CHOICES = tag("result", val=1) + tag("listEntry", val="tea") + tag("listEntry", val="milk")
RUBY = tag("r", tag("ruby", tag("rt", run("reading")), tag("rubyBase", run("base"))))


def test_a_docx_has_chapters_lists_notes_and_credits(read):
    edits = DELETED, tag("ins", run(" rained.")), run("Unseen", tag("vanish")), MARK
    book = docx(
        p("Rain 1", style="T"),
        p("Rain", style="Kapitel"),
        p("It", *edits, tag("r", tag("commentReference", id=9))),
        p("milk", item=1),
        p("a &lt;b&gt; &lt;sigh&gt;", item=3),
        p("eggs", item=1),
        p("Snow", style="Kapitel"),
        links=[
            ("header", "top.xml", part("hdr", p("The Mill"))),
            ("comments", "said.xml", part("comments", tag("comment", p("Too wet?")))),
        ],
    )
    document = read(book)
    titles = ["Chapter I. Rain", "Chapter II. Snow"]
    assert document.chapters == titles
    assert document.said[1:-1] == ["It rained.", "(a) milk", "a <b> <sigh>", "(b) eggs"]
    assert [block.place for block in document.blocks[:2]] == ["paragraph 2", "paragraph 3"]
    assert document.left == {
        "comments": ["Too wet?"],
        "footnotes and endnotes": ["1. Oak."],
        "headers and footers": ["The Mill"],
        "hidden text": ["Unseen"],
        "lists of contents": ["Rain 1"],
        "note marks": ["[1]"],
        "tracked deletions": ["not"],
    }
    assert document.unreadable == []
    assert (document.title, document.author) == ("The Mill", "Ann, Bo")
    assert (document.date, document.language) == ("2001-05-02", "en-GB")
    assert read(book, "a.zip", notes="inline").said[1:3] == ["It rained.", "1. Oak."]


# Paragraphs are parted by bars.
SHOWN = {
    "Pay 450 dollars by Friday at noon.": p(
        "Pay ",
        tag("fldSimple", run("450 dollars"), instr=" MERGEFIELD Amount "),
        " by ",
        field(" DOCPROPERTY Due ", run("Friday")),
        " at noon.",
    ),
    "Dear Madam,": p("Dear ", field(field("MERGEFIELD Sex", run("F")), run("Madam")), ","),
    "A field that never ends|hides nothing": p(
        "A field ", tag("r", tag("fldChar", fldCharType="begin")), "that never ends"
    )
    + p("hides nothing"),
    "Drink milk": p("Drink ", field("FORMDROPDOWN", data=tag("ffData", tag("ddList", CHOICES)))),
    "Sign Your name here": p("Sign ", field("MACROBUTTON NoMacro Your name here")),
    "Give 5 μg daily.": p("Give 5 ", run("m", font("Symbol")), "g daily."),
    "5 μg, 5 μg, 5 μg": p(
        "5 ",
        symbol("Symbol", "F06D"),
        "g, 5 ",
        run("\uf06d", tag("rStyle", val="Greek")),
        "g, 5 ",
        field(r'SYMBOL 109 \f "Symbol"'),
        "g",
    ),
    "−4 ± 2 ≥ x": p(run("-4 ± 2 ³", font("Symbol")), " x"),
    "Thanks all": p("Thanks ", run("J", font("Wingdings")), " all"),
    "Take one pill.": p(
        "Take ",
        run("two", tag("strike")),
        run(" six", tag("dstrike")),
        run(" one", tag("strike", val=0)),
        " pill.",
    ),
    "Ruby: base": p("Ruby: ", RUBY),
    "Store at \u201120 degrees.": p(
        "Store at ", tag("r", tag("noBreakHyphen"), tag("t", "20 degrees."))
    ),
    "The end. Next page": p(
        "The end.", tag("r", tag("br", type="page")), "Next", tag("r", tag("ptab")), "page"
    ),
    "Steps:|1. Shut the valve.|2. Call the desk.|3. Go.": p(
        "Steps:", text_box(p("Shut the valve.", item=4), p("Call the desk.", item=4))
    )
    + p("Go.", item=4),
    "Before and after|a|b|c": p(
        "Before ", text_box(table([p("a"), p("b", text_box(p("c")))])), "and after"
    ),
    'Sale<break time="300ms"/> Today': p(
        tag("r", tag("pict", tag("v:shape", tag("v:textpath", string="Sale")))), "Today"
    ),
    "Snow lay on the roof.": p("S", settings=DROPPED) + p("now lay on the roof."),
    "A long night.": p("A ", settings=DROPPED) + p("long night."),
    "Snow fell.": p(picture("S"), "now fell."),
    "“Snow,” he said.": p("“", picture("Drop cap S", place="x:anchor"), "now,” he said."),
    "Snow came.": p(picture("S"), settings=DROPPED) + p("now came."),
    "A long day.": p(picture("A"), " long day."),
    "Snow melted.": p(picture("Ornate letter S"), " now melted."),
    "Snow went.": p(picture("S")) + p("now went."),
    "A|Results": p(picture("A")) + p("Results"),
    "mail me at home today": p(picture("An envelope", height=150_000), "mail me at home today"),
    "Here it is.": p(tag("moveFrom", run("Gone. ")), tag("moveTo", run("Here")), " it is."),
    "(a) Joined up|(b) Next": p("Joi", item=1, settings=tag("rPr", tag("del")))
    + p("ned up", item=1)
    + p("Next", item=1),
    "(b) Seen": p("Unseen", style="Answer", item=1) + p("Seen", item=1),
    "Shown twice": p(
        run("Shown", tag("vanish", val="false")),
        run(" twice", tag("rStyle", val="Secret")),
        style="Secret",
    ),
    "Once struck": p(
        run("Once struck", tag("rPrChange", tag("rPr", tag("strike"), tag("vanish"))))
    ),
    "Kept": tag(
        "tbl",
        tag("tr", tag("trPr", tag("del")), tag("tc", p("Gone"))),
        tag("tr", tag("tc", p("Kept"))),
    ),
    "Left|Right": table([p("Left", settings=tag("rPr", tag("del"))), p("Right")]),
    "Day|In|Out|Mon|blank|2|Tue|2": table(
        *(map(p, row.split(",")) for row in ("Day,,In,Out", "Mon,,,2", "Tue,,2,"))
    ),
    "Stray|Inside": run("Stray") + p("Inside", style="Loop"),
    "Flour, 2": p("Flour, 2", style="Card"),
    "1.1 a|2. b|2.1 c|Step 7 d|Step 8 e": p("a", item=(4, 1))
    + p("b", item=4)
    + p("c", item=(4, 1))
    + p("d", item=8)
    + p("e", item=8),
    "Note: a|bb. b|I. c|1.1 d": p("a", item=(5, 1))
    + p("b", item=6)
    + p("c", item=7)
    + p("d", item=(7, 1)),
    "10³ and H2O and 101₂ and 1½": p(
        "10",
        run("3", UP),
        " and H",
        run("2", DOWN),
        "O and 101",
        run("2", DOWN),
        " and 1",
        run("1", UP),
        "/",
        run("2", DOWN),
    ),
    "Oak and ash": p(
        "Oak",
        tag("r", tag("footnoteReference", id=2, customMarkFollows=1), tag("t", "a")),
        " and",
        field(r"NOTEREF n \f", run("1")),
        " ash",
    ),
    "See note 1": p("See note ", field("NOTEREF n", run("1"))),
    "sine of x": p(maths("sin", "x")),
    "So x equals 12.5 today": p("So", maths("x=1", DELETED, "2.5"), "today"),
    "three quarters plus the square root of 16": p(
        maths(form("f", num="3", den="4"), "+", form("rad", deg="", e="16"))
    ),
    "x squared minus y sub 1": p(
        tag("m:oMathPara", maths(form("sSup", e="x", sup="2"), "-", form("sSub", e="y", sub="1")))
    ),
}


@pytest.mark.parametrize("shown", SHOWN)
def test_a_docx_is_read_as_word_shows_it(read, shown):
    document = read(docx(SHOWN[shown]))
    assert ("|".join(document.said), document.unreadable) == (shown, [])


def test_ticks_and_boxes_are_read_as_their_characters_are(read):
    control = tag("sdtPr", tag("x:checkbox", tag("x:checked", val=1))), tag("sdtContent", run("☒"))
    boxes = [
        tag("ffData", tag("checkBox", tag("default", val=0), on)) for on in (tag("checked"), "")
    ]
    marks = [tag("sdt", *control), *(field("FORMCHECKBOX", data=box) for box in boxes)]
    marks += [symbol("Wingdings", "F0FC"), run("O", font("Wingdings 2"))]
    drawn = docx(*(p(mark, " Vegan") for mark in marks), p("Vegan", item=5))
    assert read(drawn).said == read(docx(*(p(f"{mark} Vegan") for mark in "☑☑☐✓✗☑"))).said


def test_a_word_that_is_struck_letter_by_letter_is_listed_as_one(read):
    document = read(docx(p("One"), p("Take ", *(run(letter, tag("strike")) for letter in "two"))))
    (struck,) = (one for one in document.left_out if "struck" in one.what)
    assert [(one.place, one.text) for one in struck.passages] == [("paragraph 2", "two")]


def test_smartart_is_read_from_the_top_down(read):
    def shape(name, words, **more):
        return tag(
            "x:pt", tag("x:t", tag("a:p", tag("a:r", tag("a:t", words)))), modelId=name, **more
        )

    shapes = shape(2, "Bake"), shape(1, "Mix"), shape(3, "Flour"), shape(0, "", type="doc")
    links = (tag("x:cxn", srcId=a, destId=b, srcOrd=b) for a, b in ((0, 2), (0, 1), (1, 3)))
    body = p("Steps:", tag("r", tag("drawing", tag("x:relIds", dm="d.xml"))))
    document = read(docx(body, links=[("diagramData", "d.xml", part("data", *shapes, *links))]))
    assert document.said == ["Steps:", "Mix", "Flour", "Bake"]


def test_a_chart_gives_its_title_and_states_its_data(read):
    def points(*each):
        return "".join(tag("c:pt", tag("c:v", one), idx=n) for n, one in enumerate(each))

    series = tag(
        "c:ser",
        tag("c:tx", points("Rye")),
        tag("c:cat", points("May", "June")),
        tag("c:val", tag("c:formatCode", "0.0%"), points("0.25", "0.075")),
    )
    title = tag("c:title", tag("c:rich", tag("a:p", tag("a:r", tag("a:t", "Sales")))))
    chart = part("chartSpace", title, tag("c:plotArea", tag("c:barChart", series)))
    body = p(tag("r", tag("drawing", tag("c:chart", id="c.xml"))), MARK)
    document = read(docx(body, links=[("chart", "c.xml", chart)]), notes="end")
    assert document.said == ["Sales", "1. Oak."]
    assert document.left["the data of charts"] == ["Rye May June 0.25 0.075"]


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        (p(picture(), "now lay on the roof."), "first letter is a picture"),
        (p(picture(place="x:anchor"), settings=DROPPED) + p("NOW"), "first letter is a picture"),
        (p(symbol("MT Extra", "F06C")), "only the font 'MT Extra'"),
        (p(field(r"EQ \f(1,2)")), "the field EQ"),
        (p(field("AUTONUM"), "One"), "the field AUTONUM"),
        (p("Today is ", field("DATE")), "the field DATE"),
        (p(maths("x☃y")), "a formula"),
        (p(tag("r", tag("object", tag("o:OLEObject", ProgID="Equation.3")))), "another program"),
        (p(tag("altChunk", id="in.rtf")), "an inserted file"),
        (p(tag("subDoc", id="elsewhere")), "in another file"),
    ],
    ids=lambda one: one if one[0] != "<" else "",
)
def test_what_word_shows_and_we_cannot_read_is_unreadable(read, body, reason):
    (found,) = read(docx(body, links=[("aFChunk", "in.rtf", r"{\rtf1 Hi}")])).unreadable
    assert found.place.startswith("paragraph")
    assert reason in found.reason


def test_a_word_that_the_reader_misses_is_unreadable(read, monkeypatch):
    monkeypatch.setattr(walk, "_SETTINGS", {"smartTag"})
    (found,) = read(docx(p("One."), p("Go to ", tag("smartTag", run("Paris"))))).unreadable
    assert (found.place, found.text) == ("paragraph 2", "Paris")


PROSE = [
    *("Copyright © 2020 Ann Gray.", "All rights reserved.", "ISBN 978-3-16", "Index", "Contents"),
    *("Consumer Price Index", "flour, 2", "Chapter 1", "Total due", "12", "[1]", "[T]he door"),
    *("Page 3 of 4", "Notes", "see p. 15", "II.", "The End", "Produced by hand", "naïve 雨"),
]
CONTAINERS = [
    *("hyperlink", "smartTag", "customXml", "dir", "bdo", "ins", "moveTo", "fldSimple", "x:new"),
    lambda inside: tag("sdt", tag("sdtPr", tag("alias", val="Name")), tag("sdtContent", inside)),
    lambda inside: tag("r", tag("ruby", tag("rt", run("over")), tag("rubyBase", inside))),
    lambda inside: tag("mc:AlternateContent", tag("mc:Choice", inside), tag("mc:Fallback", inside)),
    lambda inside: field("REF mark", inside),
]
HOLDERS = [
    str,
    lambda inside: table([inside]),
    lambda inside: tag("sdt", tag("sdtContent", inside)),
    lambda inside: tag("customXml", inside),
    lambda inside: p(text_box(inside)),
]


def wrapped(inside, wrappers):
    for wrapper in wrappers:
        inside = tag(wrapper, inside) if isinstance(wrapper, str) else wrapper(inside)
    return inside


@settings(
    max_examples=100, derandomize=True, deadline=None, database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)  # fmt: skip
@given(st.lists(st.lists(st.sampled_from(PROSE), min_size=1, max_size=3), max_size=6), st.data())
def test_every_word_of_prose_is_spoken_in_whatever_it_stands(read, paragraphs, data):
    def some(wrappers):
        return data.draw(st.lists(st.sampled_from(wrappers), max_size=3))

    lines, body = [" ".join(phrases) for phrases in paragraphs], []
    for line in lines:
        cut = data.draw(st.integers(0, len(line)))
        runs = (wrapped(run(half), some(CONTAINERS)) for half in (line[:cut], line[cut:]))
        body.append(wrapped(p(*runs), some(HOLDERS)))
    document = read(docx(*body))
    spoken = [line.replace("[T]he", "The") for line in lines]
    assert (document.said, document.unreadable) == (spoken, [])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: docx("<w:p>"), "not sound XML"),
        (lambda: docx(p("Step", item=4), **{"word/numbering.xml": "<a>"}), "not sound XML"),
        (lambda: docx()[:300], "not a DOCX, or is damaged"),
    ],
)
def test_a_damaged_docx_is_refused(read, content, message):
    with pytest.raises(InvalidInputError, match=re.escape(message)):
        read(content())
