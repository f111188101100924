"""Chapters, credits, notes and what is left out, in text, Markdown, HTML and EPUB."""

import io
import re
import zipfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate.documents.read import read_document

CASES = Path(__file__).with_name("cases")
JPEG = b"\xff\xd8\xff\xe0 a picture"
TEXT = "The wheel turned all night."
quick = settings(
    max_examples=100, derandomize=True, deadline=None, database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)  # fmt: skip


@pytest.fixture
def read(write):
    def read(name, content=None, raw=False, **options):
        path = CASES / name if content is None else Path(write(name, content))
        return read_document(path, raw=raw, encoding=None, **options)

    return read


def said(document):
    assert document.unreadable == []
    return [" ".join(re.sub('<break time="300ms"/>', "", b.text).split()) for b in document.blocks]


def chapters(document):
    return [block.chapter for block in document.blocks if block.chapter]


def left_out(document):
    return {one.what: one.words for one in document.left_out}


def credits(document):
    return [getattr(document, name) for name in ("title", "author", "narrator", "date", "language")]


def epub(pages, contents="", metadata="", guide="", aside=""):
    items = "".join(f'<item id="{name}" href="{name}"/>' for name in pages)
    spine = "".join(
        f'<itemref idref="{name}" linear="{"no" if name == aside else "yes"}"/>' for name in pages
    )
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("META-INF/container.xml", '<c><rootfile full-path="p.opf"/></c>')
        archive.writestr(
            "p.opf",
            f'<package xmlns:opf="http://www.idpf.org/2007/opf"><metadata>{metadata}</metadata>'
            f'<item id="n" href="n" properties="nav"/><item id="c" href="c.jpg"/>{items}{spine}'
            f"<guide>{guide}</guide></package>",
        )
        archive.writestr("n", f"<html><nav><ol>{contents}</ol></nav></html>")
        archive.writestr("c.jpg", JPEG)
        for name, page in pages.items():
            archive.writestr(name, page)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "spoken"),
    [
        (
            "wrapped-book.txt",
            "I. THE WHEEL|The wheel turned all night, and the miller, who slept badly, heard every "
            "turn.[1]|II. THE FORD|They crossed at dawn.",
        ),
        (
            "maths.html",
            "Take one half of the flour.|The area is ten squared acres.|The side is the square root"
            " of 9 yards.|Add 2½ cups.|It holds 2 to the n − 1 values.|The wheel turned at night,",
        ),
        ("placeholder-alttext.html", "Prove that x equals 2 holds."),
        (
            "saved-page.html",
            f"The Mill|{TEXT} It stopped at dawn. Nobody knew why. 3|The river rose. "
            "It fell again.|The miller slept. He snored.|The price is on the 3rd page.|Share|"
            "Cookie settings",
        ),
        ("charset.html", "Колесо вертелось всю ночь."),
        (
            "charset-latin2.html",
            "Koło młyńskie kręciło się przez całą noc, a stary gospodarz nie spal do samego rana.",
        ),
        (
            "from-docx.md",
            "The Mill|The wheel turned --- all night, for $5.|1. An oak one.|under and H2O.|"
            "The Ford|They crossed.",
        ),
        ("cover-and-matter.epub", "II|The wheel turned."),
    ],
)
def test_only_the_book_is_spoken(read, name, spoken):
    assert said(read(name)) == spoken.split("|")


def test_what_is_left_out_is_listed_and_can_be_kept(read):
    assert left_out(read("cover-and-matter.epub")) == {
        "footnotes and endnotes": 6,
        "the copyright page": 4,
        "the index": 4,
        "note marks": 1,
    }
    kept = read("cover-and-matter.epub", keep_all=True)
    assert chapters(kept) == ["Copyright", "II: The Wheel", "Index"]
    assert left_out(kept) == {"note marks": 1}
    for options in ({"keep_all": True}, {"raw": True}):
        kept = read("wrapped-book.txt", **options)
        assert " ".join(said(kept)).split() == (CASES / "wrapped-book.txt").read_text().split()
    assert said(read("saved-page.html", keep_all=True))[:2] == ["Home Log in", "News"]


@pytest.mark.parametrize(
    ("html", "spoken"),
    [
        ('scrap.<a href="notes.xhtml#n15">15</a> It', "scrap. It"),
        ('See p.<a href="#p15">15</a> and 3 ft.<sup>2</sup>', "See p.15 and 3 ft.²"),
        ('<ol type="a" start="26"><li>x<li>y</ol><ol type="I" start="4"><li>z', "z. x|aa. y|IV. z"),
        ("<ol reversed><li>x<li>y</ol>", "2. x|1. y"),
        ('<ruby><img src="a.png"/><rt>けい</rt></ruby>と', "けいと"),
        ("<b>a<p>b</b>c<table>d<tr><td>e<td>f</table>", "a|bcd|e, f"),
        ("<p>a<![CDATA[ < b]]><script/> c", "a < b c"),
        (
            '<p><voice name="x">a</p><p>b</voice></p>',
            '<voice name="x">a|b</voice>',
        ),
        (
            "<header><h1>T</h1><p>by Ann</p></header><p>a<footer>The end</footer>",
            "T|by Ann|a|The end",
        ),
        ('<div aria-hidden="true"><p>Behind a dialog</p></div>', "Behind a dialog"),
        (
            "<math><mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><msup><mi>b</mi><mn>2</mn>"
            "</msup></mfrac><mo>=</mo><mn>2</mn><mfrac><mn>3</mn><mn>4</mn></mfrac></math>",
            "open bracket a plus 1 close bracket over b squared equals 2 and three quarters",
        ),
    ],
)
def test_html(read, html, spoken):
    assert said(read("a.html", html)) == spoken.split("|")


def test_a_formula_is_worded_in_the_books_language_or_else_the_voices(read):
    math = "<math><mn>1</mn><mo>=</mo><mn>1</mn></math>"
    assert said(read("a.html", f'<html lang="de">{math}', language="fr")) == ["1 gleich 1"]
    assert said(read("a.html", math, language="de")) == ["1 gleich 1"]


@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n\r\n"])
@pytest.mark.parametrize(
    "headings",
    [
        ["I", "II", "III"],
        ["1.", "2."],
        ["I. THE WHEEL", "II. THE FORD"],
        ["1. The Wheel", "2. The Ford"],
        ["Preface", "CHAPTER THE FIRST", "Chapter Twenty-one: Rain", "Epilogue"],
        ["ADVENTURE I. A SCANDAL", "II. THE LEAGUE"],
        ["第一章 雨", "第二章 雪"],
    ],
    ids=lambda headings: headings[1],
)
def test_plain_chapters_are_found_with_or_without_blank_lines(read, headings, gap):
    text = gap.join(line for heading in headings for line in (heading, TEXT, TEXT))
    document = read("a.txt", text)
    assert chapters(document) == headings
    assert " ".join(said(document)).split() == text.split()


@pytest.mark.parametrize(
    "text",
    [
        "1. Mix the flour.\n\nThen rest.\n\n2. Bake it.\n\nThen eat.",
        "Buy these:\n1. Milk\n2. Eggs\n3. Tea\nThen come home.",
        "He read on to\nChapter 3. It was dull.\nSo was\nChapter 4",
        "I\n\nam alone, in\n\n1984\n\nwith items[1] and __init__ and a_b_c.",
        "Contents\n\nof the box were wet.\n\nIndex\n\nfingers point.",
    ],
)
def test_what_only_looks_like_a_heading_or_a_mark_stays(read, text):
    document = read("a.txt", text)
    assert (chapters(document), document.left_out) == ([], [])
    assert " ".join(said(document)).split() == text.split()


@pytest.mark.parametrize("gap", ["\n", "\n\n"])
@pytest.mark.parametrize("heading", [[], ["CONTENTS"]])
@pytest.mark.parametrize("count", [3, 5])
def test_a_list_of_contents_is_not_spoken_and_starts_no_chapter(read, gap, heading, count):
    names = ["Rain", "Snow", "Hail", "Fog", "Sun"][:count]
    titles = [f"Chapter {number}. {name}" for number, name in enumerate(names, 1)]
    body = [line for title in titles for line in (title, TEXT)]
    document = read("a.txt", gap.join(["The Mill", *heading, *titles, *body]))
    assert (said(document), chapters(document)) == (["The Mill", *body], titles)
    assert left_out(document) == {"lists of contents": 3 * count + len(heading)}


def test_a_list_within_the_text_stays_though_it_names_later_headings(read):
    text = f"# A\n\nThree kinds:\n\n- Rain\n- Snow\n- Hail\n\n## Rain\n## Snow\n## Hail\n{TEXT}"
    assert read("a.md", text).left_out == []


def test_chapters_are_at_the_level_that_divides_the_text(read):
    titles = ["The Mill", "Ann Gray", "Contents", "I. The Wheel", "II. The Ford", "III. The Town"]
    assert chapters(read("h3-chapters.html")) == titles
    assert chapters(read("h3-chapters.html", chapter_level=1)) == ["The Mill"]
    text = f"<h1>T</h1><h2>By Ann</h2><h2>Chapter 1</h2><h3>The Ford</h3>{TEXT}<h2>End</h2>{TEXT}"
    assert chapters(read("a.html", text)) == ["T", "Chapter 1 The Ford", "End"]


def test_chapters_keep_their_parts(read):
    lines = ["PART ONE", "Chapter 1", TEXT, "Chapter 2", TEXT, "PART TWO", "Chapter 1", TEXT]
    titles = ["PART ONE – Chapter 1", "PART ONE – Chapter 2", "PART TWO – Chapter 1"]
    document = read("a.txt", "\n\n".join(lines))
    assert chapters(document) == titles
    assert document.blocks[0].chapter == titles[0]
    assert chapters(read("a.txt", "\n\n".join(lines), chapter_level=1)) == ["PART ONE", "PART TWO"]
    book = epub(
        {"a": f'{TEXT}<p id="2">{TEXT}', "b": TEXT},
        '<li><a href="a">PART ONE</a><ol><li><a href="a">Chapter 1</a></li>'
        '<li><a href="a#2">Chapter 2</a></li></ol></li>'
        '<li><span>PART TWO</span><ol><li><a href="b">Chapter 1</a></li></ol></li>',
    )
    assert chapters(read("a.epub", book)) == titles
    assert chapters(read("a.epub", book, chapter_level=1)) == ["PART ONE", "PART TWO"]


def test_a_pattern_replaces_the_chapters_that_were_found(read):
    text = f"Chapter 1\n\nDay 1\n{TEXT}\nOn Day 2 too.\nDay 3, noon\n{TEXT}"
    document = read("a.txt", text, chapter_pattern=r"Day \d")
    assert chapters(document) == ["Day 1", "Day 3, noon"]
    assert " ".join(said(document)).split() == text.split()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"chapter_pattern": "("}, "Cannot use the chapter pattern"),
        ({"chapter_pattern": "Night"}, "No line starts with"),
        ({"chapter_level": 1}, "Its levels are 2"),
        ({"chapter_level": 0}, "from 1"),
        ({"chapter_level": 2, "chapter_pattern": "A"}, "not both"),
        ({"notes": "foot"}, "inline, end or skip"),
    ],
)
def test_a_choice_that_cannot_be_met_is_refused(read, options, message):
    with pytest.raises(InvalidInputError, match=message):
        read("a.md", "## A\n## B", **options)


_MARKED = '<h1>Chapter 1</h1><p>A.<a href="{0}#n1">1</a><p>B.<h1>Chapter 2</h1><p>C.'
_NOTED = {
    "a.txt": "Chapter 1\n\nA.[1]\n\nB.\n\nChapter 2\n\nC.\n\nFOOTNOTES:\n\n[Footnote 1: Oak.]",
    "b.txt": "Chapter 1\n\nA.[1]\n\nB.\n\nChapter 2\n\nC.\n\n[1] Oak.",
    "a.md": "# Chapter 1\nA.[^1]\n\nB.\n# Chapter 2\nC.\n\n[^1]: Oak.",
    "a.html": _MARKED.format("") + '<div class="footnotes"><h1>Notes</h1><p id="n1">Oak.</div>',
    "a.epub": epub({"a": _MARKED.format("b"), "b": '<p id="n1"><a href="a#r">1</a> Oak.'}),
    "b.epub": epub({"a": _MARKED.format("b"), "b": '<p id="n1">1. Oak.'}, aside="b"),
}


@pytest.mark.parametrize("name", _NOTED)
def test_notes_follow_their_paragraph_or_chapter_or_are_skipped(read, name):
    def order(notes):
        document = read(name, _NOTED[name], notes=notes)
        assert chapters(document) == ["Chapter 1", "Chapter 2"]
        return " ".join(text.split()[-1] for text in said(document))

    assert order("inline") == "1 A. Oak. B. 2 C."
    assert order("end") == "1 A. B. Oak. 2 C."
    assert order("skip") == "1 A. B. 2 C."
    assert order(None) == order("inline" if name == "a.md" else "skip")


def test_a_chapter_that_opens_with_what_is_left_out_is_still_a_chapter(read):
    pages = {
        "a": f'<nav epub:type="toc"><a href="#x">Rain</a></nav><h1>One</h1>{TEXT}',
        "b": f'<aside epub:type="footnote">Oak.</aside><h1>Two</h1>{TEXT}',
        "c": '<section epub:type="index">wheel, 3</section>',
        "d": TEXT,
    }
    titles = {"a": "One", "b": "Two", "c": "Index"}
    contents = "".join(f'<li><a href="{page}">{title}</a></li>' for page, title in titles.items())
    for notes in ("skip", "end"):
        assert chapters(read("a.epub", epub(pages, contents), notes=notes)) == ["One", "Two"]


def test_a_guide_leaves_out_a_page_but_never_the_book(read):
    guide = '<reference type="copyright-page" href="a"/><reference type="toc" href="b"/>'
    document = read("a.epub", epub({"a": "All rights kept.", "b": TEXT * 9}, guide=guide))
    assert (said(document), left_out(document)) == ([TEXT * 9], {"the copyright page": 3})


@pytest.mark.parametrize(
    ("front", "title", "author"),
    [
        ("The Mill\n\nby Ann J. Gray", "The Mill", "Ann J. Gray"),
        ("The Mill\n\nBy The Old River", "", ""),
        ("Chapter 1\n\nBy Christmas Eve.", "", ""),
        ("It was over.\n\nBy Christmas Eve.", "", ""),
    ],
)
def test_a_byline_names_the_title_and_the_author(read, front, title, author):
    document = read("a.txt", f"{front}\n\n{TEXT}")
    assert (document.title, document.author) == (title, author)


@pytest.mark.parametrize(
    "end", ["*END*THE SMALL PRINT!*END*", "*END THE SMALL PRINT!*\nVer.1*END*"]
)
def test_gutenbergs_old_small_print_is_left_out(read, end):
    assert said(read("a.txt", f"Send money.\n\n{end}\n\n{TEXT}")) == [TEXT]


def test_an_epubs_cover_is_not_dropped_without_a_word(read, monkeypatch):
    monkeypatch.setitem(globals(), "JPEG", b"<svg/>")
    book = epub({"a": TEXT}, metadata='<meta name="cover" content="c"/>')
    with pytest.warns(VoiceHubWarning, match="its cover, .* --cover names another"):
        assert read("a.epub", book).cover is None


def test_credits_of_an_epub(read):
    document = read("cover-and-matter.epub")
    assert credits(document) == ["The Mill", "Ann Gray, Bo Reed", "", "1901", "en"]
    assert document.cover == zipfile.ZipFile(CASES / "cover-and-matter.epub").read("E/c.jpg")
    metadata = (
        '<creator>Ann</creator><creator id="i">Bo</creator><creator opf:role="nrt">Cy</creator>'
        '<meta refines="#i" property="role">ill</meta><meta name="cover" content="c"/>'
    )
    document = read("a.epub", epub({"a": TEXT}, metadata=metadata))
    assert (document.author, document.narrator, document.cover) == ("Ann", "Cy", JPEG)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.md",
            "---\ntitle: 'The Mill'\nauthor:\n- Ann\n- name: Bo\nnarrator: Cy\ndate: 1901-05-02\n"
            "lang: no\ncover: c.jpg\n---\nA",
        ),
        (
            "a.md",
            '+++\ntitle = "The Mill"\nauthors = ["Ann", "Bo"]\nnarrator = "Cy"\ndate = 1901-05-02\n'
            'language = "Norwegian"\ncover = "c.jpg"\n+++\nA',
        ),
        (
            "a.html",
            '<html lang="no"><title>The\nMill</title><meta name="author" content="Ann">'
            '<meta name="Author" content="Bo"><meta name="narrator" content="Cy"><meta name="date" '
            'content="1901-05-02T10:00"><meta property="og:image" content="c.jpg">A',
        ),
    ],
)
def test_credits_of_front_matter_and_of_a_pages_head(read, write, name, content):
    write("c.jpg", JPEG)
    document = read(name, content)
    assert credits(document) == ["The Mill", "Ann, Bo", "Cy", "1901-05-02", "no"]
    assert (document.cover, said(document)) == (JPEG, ["A"])


def test_front_matter_that_is_not_sound_keeps_its_credits(read, write):
    with pytest.warns(VoiceHubWarning, match="c.jpg, is not a picture"):
        assert read("front-matter.md").author == "Ann Gray"
    write("secret.txt", "not a picture")
    with pytest.warns(VoiceHubWarning, match="not a picture"):
        document = read("a.md", "---\ntitle: Dune: Messiah\ncover: secret.txt\n---\nA")
    assert (document.title, document.cover) == ("Dune: Messiah", None)


@pytest.mark.parametrize(("name", "form"), [("a.txt", "{}"), ("a.html", "<pre>{}</pre>")])
def test_gutenbergs_header_gives_the_credits(read, name, form):
    text = (
        "Title: The Mill\n       A Tale\n\nAuthor: Ann Gray\n\nRelease Date: May 2, 2001 [EBook #1]"
        "\n\nLanguage: English\n\n*** START OF THIS PROJECT GUTENBERG EBOOK THE\nMILL ***\n\n"
        f"Produced by Bo Reed\n\n{TEXT}\n\nEnd of Project Gutenberg's The Mill\n\nThe licence."
    )
    document = read(name, form.format(text))
    assert credits(document) == ["The Mill A Tale", "Ann Gray", "", "2001", "en"]
    assert said(document) == [TEXT]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("book.fb2", None, "FB2 .* ebook-convert"),
        ("a.xml", (CASES / "book.fb2").read_bytes(), "FB2"),
        ("a.fb2.zip", b"PK\3\4", "FB2"),
        ("a.txt", rb"{\rtf1 A}", "RTF .* soffice"),
        ("a.epub", b"a" * 60 + b"BOOKMOBI", "MOBI"),
        ("a.AZW3", b"a", "Kindle"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "DOC"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "password"),
        ("a.odt", b"PK\3\4", "ODT"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_is_refused_by_name(read, name, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(name, content, raw=True)


_LINES = [
    "", "", TEXT, "and on", "Contents", "Chapter 1", "Chapter 2. Rain", "Rain", "I.", "II.",
    "PART ONE", "Index", "wheel, 3", "Rain . . . 4", "[1] Oak.", "[Illustration: a]",
    "*** START OF THE PROJECT GUTENBERG EBOOK A ***",
    "*** END OF THE PROJECT GUTENBERG EBOOK A ***",
]  # fmt: skip


@quick
@given(st.lists(st.sampled_from(_LINES), max_size=40), st.sampled_from(["a.txt", "a.html"]))
def test_every_word_is_spoken_in_order_or_counted_as_left_out(read, lines, name):
    words = "\n".join(lines).split()
    tags = ("h2" if re.match("Ch|PA|In", line) else "p" for line in lines)
    html = "".join(f"<{tag}>{line}</{tag}>" for tag, line in zip(tags, lines, strict=True))
    content = "\n".join(lines) if name == "a.txt" else html
    assert " ".join(said(read(name, content, keep_all=True))).split() == words
    document = read(name, content)
    spoken, rest = [word for word in " ".join(said(document)).split() if word != "."], iter(words)
    assert all(word in rest for word in spoken)
    assert len(spoken) + sum(left_out(document).values()) == len(words) - words.count(".")
