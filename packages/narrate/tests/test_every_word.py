"""Each word of a text, Markdown, HTML or EPUB file is spoken, or left out for a stated reason."""

import io
import re
import textwrap
import zipfile
from html import escape
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voicehub import InvalidInputError
from voicehub_narrate import Book
from voicehub_narrate.documents import read as reader
from voicehub_narrate.documents.read import read_document

CASES = Path(__file__).with_name("cases")


@pytest.fixture
def read(write):
    def read(name, content=None, **options):
        path = CASES / name if content is None else Path(write(name, content))
        return read_document(path, raw=False, encoding=None, **options)

    return read


def said(document):
    """With | between blocks, and / for the pause after a line."""
    assert document.unreadable == []
    text = "|".join(" ".join(block.text.split()) for block in document.blocks if block.text.strip())
    return text.replace('<break time="300ms"/>', " /")


def left_out(document):
    return {(part.what, p.place, p.text) for part in document.left_out for p in part.passages}


def unreadable(document):
    return [(one.place, one.text) for one in document.unreadable]


def epub(pages, items=None):
    """`items` are the manifest's, of which those named in `pages` are in the spine."""
    items = items or "".join(f'<item id="{name}" href="{name}"/>' for name in pages)
    spine = "".join(f'<itemref idref="{name}"/>' for name in pages if name != "fallback")
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("META-INF/container.xml", '<c><rootfile full-path="p.opf"/></c>')
        archive.writestr("p.opf", f"<package>{items}{spine}</package>")
        for name, page in pages.items():
            archive.writestr(name, page)
    return buffer.getvalue()


@pytest.mark.parametrize("name", ["story-copyright.txt", "index.md", "recipe.md"])
def test_prose_that_looks_like_small_print_an_index_or_contents_is_spoken(read, name):
    document = read(name)
    assert re.findall(r"\w+", said(document)) == re.findall(r"\w+", (CASES / name).read_text())
    assert document.left_out == []


@pytest.mark.parametrize(
    ("name", "spoken"),
    [
        ("editors-brackets.txt", 'He wrote, "The door was open." She said "I never saw him."'),
        ("think.md", "It is noon."),
        ("svg-page.epub", "The fox woke early.|He crossed the river at noon.|Then he went home."),
        (
            "linked-raised-note.epub",
            "The mill shut. 14 Nobody came. The roof fell. Then it rained.",
        ),
        (
            "page.html",
            "Dosage|Take one tablet. Never with alcohol. Press the Stop button at once.|"
            "Area is 5 km.² and 10³. Was now $30. call.|More|Hidden detail.|"
            "Collapsed section text.|Read this.|Typed words / Label / No script words|"
            "Side effects|May cause drowsiness, so do not drive.",
        ),
    ],
)
def test_a_file_is_read_as_it_is_shown(read, name, spoken):
    assert said(read(name)) == spoken


def test_short_lines_with_no_stop_do_not_run_together(model):
    pieces = Book(CASES / "lines-no-stop.txt", model).preview()
    assert [(piece["text"], piece["pause"]) for piece in pieces] == [
        ("Pack these things: rope", 0.3),
        ("tent pegs", 0.3),
        ("water", 0.3),
        ("maps", 0),
    ]


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        (
            "It was a won-\nderful and well-\nknown sea-\nchest.",
            "It was a wonderful and well-known sea-chest.",
        ),
        (
            "A WON-\nDERFUL Anglo-\nSaxon, pre-\nand post-war.",
            "A WONDERFUL Anglo-Saxon, pre- and post-war.",
        ),
        ("It was COVID-\n19.", "It was COVID-19."),
        ("We go to-day, and he goes to-\nday too.", "We go to-day, and he goes to-day too."),
        ("Die Donaudampf-\nschiffe, ex\xad\ntra.", "Die Donaudampfschiffe, extra."),
        ("[W]e walk[ed] to items[i] [laughs]ok", "We walked to items[i] [laughs]ok"),
        ("The wheel turned all night and\nthe miller heard every turn of\nit.", None),
        ("12 Mill Lane\nYork\n\nA line.\nAnother.", "12 Mill Lane / York|A line. Another."),
        ("Print x[1]\n\n[1] 5 and 6", None),
        ("It rained.[1] See plan[A].", None),
        ("Take a[1] now.[1]\n\n[1] Oak.", "Take a[1] now."),
        ("[Footnote 1: Oak.] The story goes on.", None),
        ("[Illustration of the point follows]", None),
        ("We saw the\n\nEnd of Project Gutenberg's first year.\n\nMore came.", None),
        ("It says *** START OF THE PROJECT GUTENBERG EBOOK A *** there.", None),
        ("Contents\n\nBolts .... 4\n\nNuts .... 8\n\nBolts\n\nNuts", None),
        (
            "Contents\n\nChapter 1\n\nRead this first.\n\nChapter 2\n\n"
            "Chapter 1\n\nA.\n\nChapter 2\n\nB.",
            "Read this first.|Chapter 1|A.|Chapter 2|B.",
        ),
    ],
)
def test_plain_text(read, text, spoken):
    assert said(read("a.txt", text)) == (spoken or text.replace("\n\n", "|").replace("\n", " "))


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("Hello.\n\n~~~\n\n# *A*\n\n~~~\n\nBye.", "Hello.|A|Bye."),
        ("~~~ Later that day ~~~\n\nRain.", "Later that day|Rain."),
        ("```python\n\n# A *b*", "python|A b"),
        ('``` Pay now\nx\n```\n\n~~~ {.c}\ny\n~~~\n```js title="a b"\nz\n```', "Pay now|x|y|z"),
        ("Use <!-- to start. Then more.", "Use <!-- to start. Then more."),
        ("<!-- open\n\n*Still* here.", "<!-- open|Still here."),
        ("<div>\n<!-- open\n\nStill here.", "<!-- open|Still here."),
        ("<script>\n\n*Still* here.", "<script>|Still here."),
        ('a <video src="v"> b <del class="x"> c', 'a <video src="v"> b <del class="x"> c'),
        ("<div hidden>\n\nStill here.", "<div hidden>|Still here."),
        ("<think>\na\n\nb\n</think># Noon", "Noon"),
        (
            "Write `<think>` and `</think>`, or <think> alone.",
            "Write <think> and </think>, or <think> alone.",
        ),
        ("The price is ~~$50~~ $30.", "The price is $30."),
        ("Nuts: ❌\n\n- [x] Pay\n- [ ] Call", "Nuts: no|checked, Pay|not checked, Call"),
        ("|Day|A|B|\n|-|-|-|\n|Mon||2|\n|Tue|2|~~3~~|", "Day, A, B|Mon, blank, 2|Tue, 2, blank"),
        ("|A|B|\n|-|-|\n|red, green|blue|", "A, B|red, green; blue"),
        (
            r"So \(\frac{3}{4}\) of $\sqrt{16}$ is $3, not $4.",
            "So three quarters of the square root of 16 is $3, not $4.",
        ),
        (r"See \[12-15\] and `$x^2$`.", "See [12-15] and $x^2$."),
        ("See below.\n\n[Help]: https://example.org/a", "See below.|Help: example.org"),
        (
            '[a](http://x.org "T") [b][c] &eacute; <http://x.org/%41>\n\n[c]: /d "E"',
            "a b é x.org",
        ),
        ("---\nnote: read this\n\nIt is a story\n\n---\nEnd", "note: read this|It is a story|End"),
        ("The year was\n\n1984.\n\n1. 2. 3. Go", "The year was|1984.|1. 2. 3. Go"),
        ('A <svg><path d="M1"/><text>sign</text></svg><?php x ?></think>', "A / sign"),
        ("# The set {#1 of many}", "The set {#1 of many}"),
        (
            "# Cake\n1. Flour\n2. Eggs\n3. Milk\n## Flour\n## Eggs\n## Milk",
            "Cake|1. Flour|2. Eggs|3. Milk|Flour|Eggs|Milk",
        ),
        ("## Contents\n- [A](#a)\n- [B](#b)\n## A\nx\n## B\ny", "A|x|B|y"),
    ],
)
def test_markdown(read, text, spoken):
    assert said(read("a.md", text)) == spoken


@pytest.mark.parametrize(
    ("html", "spoken"),
    [
        ('<p><img alt="T"> he mill', "The mill"),
        ('<div><img alt="Drop cap O"></div><p>nce more', "Once more"),
        ('<img alt="“I"><p>t was', "“It was"),
        ('<p><img alt="A"> long day', "A long day"),
        ('<img alt="T"><p>THE mill', "THE mill"),
        ('<div class="dropcap">W</div><p>e left', "We left"),
        ('<img alt="B"><p>Some text</p><img alt="C">', "B Some text|C"),
        ('<h1><img alt="The Ford"></h1><p>Press <img alt="Save"> now.', "The Ford|Press Save now."),
        ("<main>A.</main><aside>B.</aside><footer>C <a href=x>d</a></footer>", "A.|B.|C d"),
        ("<button>Yes</button><button>No</button><dialog>Shut</dialog>", "Yes No"),
        ('Dose <input value="5 mg"><select><option>a<option selected>b</select>', "Dose 5 mg b"),
        ('<input type="checkbox" checked>Paid<input type="password" value="x">', "checked, Paid"),
        ('a<b style="text-decoration: line-through">x</b> <ins>b</ins><strike>y</strike>', "a b"),
        (
            '<div><template shadowrootmode="open">Shown</template><template>No</template></div>',
            "Shown",
        ),
        ('<span role="doc-pagebreak">Stop now</span>', "Stop now"),
        ('<body hidden><p class="footnote">Prices include tax.', "Prices include tax."),
        ("<p>One\nline<br>Another", "One line / Another"),
        ('<p>See <a href="#s">[2]</a> now.<p id="s">2. Bake.', "See [2] now.|2. Bake."),
        ('<p>Rain.<a href="#s"><sup>2</sup></a><p id="s">It fell.', "Rain. 2|It fell."),
        (
            '<p>A.<sup><a href="#m">1</a>,<a href="#n">2</a></sup>'
            "<p id=m>1 x<div id=n><p>2 y<p>z</div>B.",
            "A.|B.",
        ),
        ('<p>A<a role="doc-noteref" href="#n">i</a>.<p id="n">Oak.', "A."),
    ],
)
def test_html_and_epub(read, html, spoken):
    assert said(read("a.html", html)) == spoken
    assert said(read("a.epub", epub({"a": html}))) == spoken


def test_what_is_left_out_has_its_text_its_place_and_a_reason(read):
    text = "---\ntitle: T\n---\n<think>Hm.</think>\n\nOne\n~~two~~ 🎉\n\n"
    text += "![A mill](m.png) <!-- soon -->"
    assert left_out(read("a.md", text)) == {
        ("front matter", "line 1", "--- title: T ---"),
        ("a model's reasoning", "line 4", "<think>Hm.</think>"),
        ("struck text", "line 7", "two"),
        ("emoji that are only ornament", "line 6", "🎉"),
        ("descriptions of pictures", "line 9", "A mill"),
        ("comments", "line 9", "soon"),
    }
    assert left_out(read("a.txt", "A.[1]\n\n[Illustration: b]\n\n[1] Oak.")) == {
        ("note marks", "line 1", "[1]"),
        ("descriptions of pictures", "line 3", "[Illustration: b]"),
        ("footnotes and endnotes", "line 5", "[1] Oak."),
    }
    assert left_out(read("a.epub", epub({"c1": "<p>A\n<p hidden>B"}))) == {
        ("hidden text", "c1, line 2", "B")
    }


@pytest.mark.parametrize(
    ("name", "content", "places"),
    [
        ("a.md", "A\n\nSo $\\nosuch{x}$ it is.", [("line 3", "\\nosuch{x}")]),
        ("a.md", "\n<think>Never closed.", [("line 2", "<think>Never closed.")]),
        ("a.html", "A\n<math><mlongdiv><mn>3</mn></mlongdiv></math>", [("line 2", "3")]),
        ("a.html", '<p><img class="dropcap" src="1.png">he mill', [("line 1", "…he")]),
        ("a.epub", epub({"a": ""}, '<item id="a" href="a" media-type="image/png"/>'), [("a", "")]),
    ],
    ids=["TeX", "reasoning", "MathML", "initial", "scan"],
)
def test_what_cannot_be_read_is_listed_with_its_place(read, name, content, places):
    assert unreadable(read(name, content)) == places


@pytest.mark.parametrize("tag", ["<del>", '<video src="v">', "<div hidden>", "<nav>", "<!--"])
def test_html_that_would_hide_the_rest_of_the_page_is_refused(read, tag):
    with pytest.raises(InvalidInputError, match="never closed"):
        read("a.html", f"<p>Seen</p>{tag}<p>The rest")


def test_an_epubs_pages_may_be_svg_or_have_a_fallback(read):
    svg = '<s:svg><s:title>T</s:title><s:text>A won-<s:tspan y="9">der.</s:tspan></s:text></s:svg>'
    items = (
        '<item id="a" href="a" media-type="image/svg+xml"/><item id="fallback" href="fallback"/>'
        '<item id="b" href="b" media-type="image/png" fallback="fallback"/>'
    )
    assert (
        said(read("a.epub", epub({"a": svg, "b": "", "fallback": "B."}, items))) == "A wonder.|B."
    )


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.srt", "Hello"),
        ("a.VTT", "Hello"),
        ("a.txt", "1\r\n00:00:01,000 --> 00:00:02,000\r\nHello".encode("utf-16")),
        ("a.txt", "WEBVTT\n\n00:01.000 --> 00:02.000\nHello"),
    ],
    ids=range(4),
)
def test_subtitles_are_refused_by_name(read, name, content):
    with pytest.raises(InvalidInputError, match=r"subtitles \(SRT or WebVTT\)"):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.txt", "Pay 45 dollars.\n\nPay 450 dollars by Friday.", "line 3"),
        ("a.md", "1. Pay [45](/450) dollars.\n\nPay 450 dollars by Friday.", "line 3"),
        (
            "a.html",
            "<ol start=450><li>Pay 45 dollars.</ol>\n<p>Pay 450 dollars by Friday.",
            "line 2",
        ),
        ("a.epub", epub({"a": "Pay 45 dollars.", "b": "Pay 450 dollars by Friday."}), "b, line 1"),
    ],
    ids=["text", "Markdown", "HTML", "EPUB"],
)
def test_words_that_a_faulty_reader_drops_are_unreadable(read, monkeypatch, name, content, place):
    sound = reader._read

    def faulty(*arguments, **options):
        document = sound(*arguments, **options)
        document.blocks[-1].text = document.blocks[-1].text.replace("450 dollars", "")
        return document

    monkeypatch.setattr(reader, "_read", faulty)
    assert unreadable(read(name, content)) == [(place, "450 dollars")]


_PHRASES = [
    "The wheel turned all night.", "Copyright 2020 Ann Gray", "© 1962 Halloran Studio",
    "All rights reserved.", "ISBN 978-1-00", "You will need written permission", "Index",
    "Consumer Price Index", "wheel, 3", "It closed at 38,500.", "The contents of the box",
    "Flour", "Eggs", "Milk", "Flour . . . 4", "a line     5", "a line     10", "[T]he door",
    "[I] never", "items[1]", "it rained.[2]", "[A] man", "II", "IV. The Ford", "xiv", "Page 3",
    "Chapter and verse", "Notes", "Footnote 1", "Produced by Bo Reed", "by Ann Gray",
    "End of Project Gutenberg's first year", "Illustration", "Colophon", "Total due 450",
]  # fmt: skip
_paragraphs = st.tuples(
    st.sampled_from(["h1", "h2", "p", "p", "p", "li"]),
    st.lists(st.sampled_from(_PHRASES), min_size=1, max_size=3).map(" ".join),
)


def _page(paragraphs):
    return "".join(f"<{tag}>{escape(text)}</{tag}>\n" for tag, text in paragraphs)


_MARKS = {"h1": "# ", "h2": "## ", "li": "- ", "p": ""}
_WRITERS = {
    "a.txt": lambda each: "\n\n".join(
        textwrap.fill(text, 40, break_on_hyphens=False) for _, text in each
    ),
    "a.md": lambda each: "\n\n".join(_MARKS[tag] + text for tag, text in each),
    "a.html": lambda each: f"<main>{_page(each[:5])}</main><footer>{_page(each[5:])}</footer>",
    "a.epub": lambda each: epub({"a": _page(each[:5]), "b": _page(each[5:])}),
}


@pytest.mark.parametrize("name", _WRITERS)
@settings(
    max_examples=60, derandomize=True, deadline=None, database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)  # fmt: skip
@given(st.lists(_paragraphs, min_size=3, max_size=25))
def test_every_word_of_ordinary_prose_is_spoken(read, name, paragraphs):
    document = read(name, _WRITERS[name](paragraphs))
    written = "".join(text for _, text in paragraphs)
    assert re.findall(r"\w", said(document)) == re.findall(r"\w", written)
    assert document.left_out == []


@pytest.mark.parametrize(
    ("name", "content", "spoken"),
    [
        ("a.md", "a|b|c\n-|-|-\n1|-|2\n3|4|5", "a, b, c|1, dash, 2|3, 4, 5"),
        ("a.html", "101<sub>2</sub> log<sub>10</sub>100 x<sub>i</sub>", "101₂ log₁₀100 x i"),
        (
            "a.md",
            "f[0](1), [sic](1999), [Fee]($5), [one](1.md)",
            "f[0](1), [sic](1999), [Fee]($5), one",
        ),
        (
            "a.txt",
            "Call 555-\n0134 about the 3-\nyear lease.",
            "Call 555-0134 about the 3-year lease.",
        ),
    ],
)
def test_figures_are_neither_run_together_nor_parted(read, name, content, spoken):
    assert said(read(name, content)) == spoken
