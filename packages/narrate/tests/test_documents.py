"""What is spoken of each kind of document."""

import io
import re
import zipfile

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate import Book, Pauses

quick = settings(
    max_examples=150, derandomize=True, deadline=None, database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)  # fmt: skip


@pytest.fixture
def read(model, write):
    def read(content, name="a.md", field="text", **settings):
        return [piece[field] for piece in Book(write(name, content), model, **settings).preview()]

    return read


@pytest.mark.parametrize(
    ("markdown", "spoken"),
    [
        ("## Plan: **call** [the vet](https://example.org) 🐶", ["Plan: call the vet"]),
        ("2*x*y, x**2 + y**2, the *p*s and *n*th", ["2*x*y, x**2 + y**2, the ps and nth"]),
        ("6 * 7 is 42, 2*3*4 is 24 & a < b", ["6 * 7 is 42, 2*3*4 is 24 & a < b"]),
        (
            "<sigh>\nOh *well*, <b>then</b> <speaker:1> [laughs]",
            ["<sigh> Oh well, then <speaker:1> [laughs]"],
        ),
        ("---\ntitle: T\n---\nBody &amp; `snake_case`", ["Body & snake_case"]),
        ("---\nNot front matter\n\n---\nEnd", ["Not front matter", "End"]),
        (
            "- [x] milk\n- eggs\n\n3. stir well\n4. bake",
            ["checked, milk", "eggs", "3. stir well", "4. bake"],
        ),
        ("| a | b |\n|---|---|\n| one | two |", ["a, b", "one, two"]),
        ("Seen<!-- not\nthis --> ![alt](x.png)\n\n<script>\n\nx()\n</script>", ["Seen"]),
        ("Tea[^1] time\n\n[^1]: At four", ["Tea time", "1. At four"]),
        ("10<sup>3</sup> ~~m~~ <https://a.org>", ["10³ a.org"]),
        ("> quoted\n\n***\n\n🎉🎉\n\n```\nx = 1\n```", ["quoted", "x = 1"]),
        ("5 ➕ 3 ✖️ 2", ["5 + 3 × 2"]),
        ("Put your <title> here if a<b and c>d", ["Put your <title> here if a<b and c>d"]),
        ("[Tom]: Yes\n\n[a]: https://a.org\n[Tom] saw [it][a]", ["[Tom]: Yes", "[Tom] saw it"]),
        (
            "A[^1]\n\n[^1]: one\n\nB[^1]\n\n[^1]: two\n\n[^unmarked]: three",
            ["A", "1. one", "B", "1. two", "three"],
        ),
        (
            "1914. war\n1918. peace\n\nso\n\n1. a\n1. b",
            ["1914. war", "1918. peace", "so", "1. a", "2. b"],
        ),
        ('Write `<break time="3s"/>` here', ['Write < break time="3s"/> here']),
        ("---\nTom: Hello\n\n---\nEnd", ["Tom: Hello", "End"]),
        (
            '+++\ntitle = "T"\n+++\n# A {#a}\n> [!NOTE]\n> b\n\n::: tip\nc\n:::',
            ["A", "Note: b", "c"],
        ),
        ("hot🔥dog, soft\xadly © 5 €", ["hot dog, softly © 5 €"]),
        (
            "Prof. Lind paid $12.75 today. No. He paid nothing. Oh.",
            ["Prof. Lind paid $12.75 today.", "No. He paid nothing. Oh."],
        ),
    ],
)
def test_markup_is_not_spoken_and_meaning_is_kept(read, markdown, spoken):
    assert read(markdown) == spoken


@pytest.mark.parametrize(
    ("html", "spoken"),
    [
        ('<h2 class="pagebreak">One</h2><div class="pagebreak">Two</div>', ["One", "Two"]),
        ('a<span class="pagenum">[Pg 3]</span> b<div epub:type="pagebreak">4</div>', ["a b"]),
        (
            '<span role="doc-pagebreak">Words in the wrong place</span>',
            ["Words in the wrong place"],
        ),
        (
            'In 1990<sup><a href="n#2">2</a></sup> so<a href="#1"><sup>1</sup></a> '
            '2<sup>n</sup><a href="#3">[3]</a> on page <a href="#4">4</a>',
            ["In 1990 so 2^n on page 4"],
        ),
        ('<img alt="I">t is <math alttext="a half"><mn>1</mn><mn>2</mn></math>', ["It is a half"]),
        ('a<i style="display:block">b</i><i style="display: none">c</i>', ["a", "b"]),
        ("Oh <sigh> <o:p>well</o:p><mspace/><p hidden>no<p>yes", ["Oh <sigh> well", "yes"]),
    ],
)
def test_html_loses_its_marks_and_none_of_its_words(read, html, spoken):
    assert read(html, "a.html") == spoken


def test_cleaning_can_be_switched_off_and_plain_text_has_no_markup(read):
    assert read("## A **b** 🐶", raw=True) == ["## A **b** 🐶"]
    assert read("a *b*\r\nc\r\n \r\nd", "a.txt") == ["a *b*", "c", "d"]
    assert read("well-\nknown", "a.txt") == ["well-known"]
    assert read("\x1b[1;32mgreen\x1b[0m", "a.txt") == ["green"]


@pytest.mark.parametrize(
    ("name", "content", "chapters"),
    [
        ("a.md", "# T\n## A\n### x\n## B\ny", ["T", "A", None, "B", None]),
        ("a.txt", "CHAPTER I.\nRain\n\nPart one\nwas over.", ["CHAPTER I. Rain", None, None]),
        ("a.md", "# A\n## x\n## y\n# B", ["A", None, None, "B"]),
        (
            "a.txt",
            "Chapter 1\n\nPart of me left.\n\nCHAPTER TWO: Rain",
            ["Chapter 1", None, "CHAPTER TWO: Rain"],
        ),
    ],
)
def test_chapters_start_at_the_top_level_that_repeats(read, name, content, chapters):
    assert read(content, name, "chapter") == chapters


def test_a_break_replaces_the_usual_pause(read):
    text = (
        '# Head\nFirst sentence. Second sentence <break time="500ms"/> third.\n\n'
        "Fourth.\n\n<break time='2s' />\n<break strength=“weak”/>\n\nFifth.\n\nLast."
    )
    assert read(text, field="pause", pauses=Pauses(0.1, 0.7, 3)) == [3, 0.1, 0.5, 0.7, 2.25, 0.7, 0]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('a <break time="5"/>', "as 500ms"),
        ('a <break time="9999s"/>', "up to 60s"),
        ("a <break 500ms/>", "write <break"),
        ('<voice name="ryan">a', "has no </voice>"),
        ("a </voice>", "no <voice> is open"),
        ('<voice gender="male">a</voice>', "write <voice"),
        ("***\n\n🎉", "nothing to say"),
        (">" * 500 + " deep", "nested more than"),
        ("<div>" * 500 + "deep", "nested more than"),
        ("<div>" * 20_000 + "deep", "nested more than"),
        ("<p " + "a " * 2000 + ">", "over 1,000 attributes"),
        (
            "<p>" + "".join(f"<b a={n}>" for n in range(150)) + "<p>x" * 9000 + "</b>",
            "too many tags",
        ),
        ("<div>" + "<a " * 50_000, "never closed"),
        ("---\na: b\n---\n| a |\n|-|\n| b |\n| c | lost |", "line 7: more cells"),
        (b"%PDF-1.4", "not a text file"),
        (b"caf\xc3\xa9\n\ncaf\xc3", "line 3: not utf-8"),
        (b"a" * (8 * 2**20 + 1), "limit of 8 MiB"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_document_is_refused_with_the_cause(read, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read(content)


def test_encodings(read):
    assert read("Café".encode("utf-16")) == ["Café"]
    assert read("Привет".encode("cp1251"), encoding="cp1251") == ["Привет"]
    with pytest.warns(VoiceHubWarning, match="Windows-1252"):
        assert read("“Café”".encode("cp1252")) == ["“Café”"]


@pytest.mark.parametrize(
    "encoding", ["windows-1251", "iso-8859-5", "koi8-r", "shift_jis", "utf-16"]
)
def test_a_declared_encoding_is_followed_with_no_warning(read, encoding):
    assert read(f'<meta charset="{encoding}"><p>Да'.encode(encoding), "a.html") == ["Да"]
    head = f'<?xml version="1.0" encoding="{encoding}"?>'
    files = {
        "O/t/z.xhtml": f"{head}<p>Да</p>".encode(encoding),
        "O/nav.xhtml": f'{head}<html><nav><a href="t/z.xhtml">Нет</a></nav></html>'.encode(
            encoding
        ),
    }
    assert [read(epub(**files), "a.epub", field)[0] for field in ("text", "chapter")] == [
        "Да",
        "Нет",
    ]


def test_the_lexicon_respells_whole_words_once_and_the_longest_first(read, write):
    words = write("l.yaml", "Siobhán: Shivawn\nUS: you ess\nsql: sequel\nsql server: the server\n"
                  "sequel: no\nsigh: sy\nC++: see plus plus\n東京: とうきょう\n")  # fmt: skip
    text = "Siobhán's US tells us SQL, SQL server, sqlite <sigh> C++ 去東京了"
    assert read(text, lexicon=words) == [
        "Shivawn's you ess tells us sequel, the server, sqlite <sigh> see plus plus 去とうきょう了"
    ]
    with pytest.raises(InvalidInputError, match="line 2"):
        read(text, lexicon=write("l.yaml", "a: b\nc: [d]"))


_PARTS = [
    "alpha",
    "beta.",
    "Gamma!",
    "雨停了。",
    " ",
    " ",
    "\n",
    "\n\n",
    "*",
    "**",
    "# ",
    "> ",
    "- ",
    "`",
]


@quick
@given(st.lists(st.sampled_from(_PARTS), max_size=120), st.sampled_from(["a.md", "a.txt"]))
def test_every_letter_is_spoken_once_and_in_order(read, parts, name):
    text = "start " + re.sub("`+", "`", "".join(parts))
    assert re.findall(r"\w", "".join(read(text, name))) == re.findall(r"\w", text)


@quick
@given(
    st.lists(
        st.sampled_from([*_PARTS, *'<>[]()&|/"=!\\', "<p", "voice", "break", "<![", "[^1]", ":"])
    )
)
def test_any_markup_is_read_or_refused(read, parts):
    try:
        assert read("start " + "".join(parts))[0].startswith("start")
    except InvalidInputError as error:
        assert "a.md" in str(error)  # noqa: PT017


def epub(**changes):
    page = '<?xml version="1.0"?><html><head><title/></head><body>{}</body></html>'
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="O/p.opf"/></container>',
        "O/p.opf": '<package xmlns="o"><metadata>'
        '<title xmlns="d">Tides</title></metadata><manifest>'
        '<item id="n" href="nav.xhtml" properties="nav"/><item id="b" href="a%20b.xhtml"/>'
        '<item id="a" href="t/z.xhtml"/></manifest><spine><itemref idref="n"/>'
        '<itemref idref="a"/><itemref idref="b"/></spine></package>',
        "O/nav.xhtml": '<html><nav><a href="t/z.xhtml">Low&nbsp;tide</a>'
        '<a href="a%20b.xhtml#two">High</a></nav></html>',
        "O/t/z.xhtml": page.format(
            '<h1>One</h1><p><span>T</span>he sea<a role="doc-noteref">1</a> &lt;sigh&gt;'
            '<break time="2s"/>went out</p>'
        ),
        "O/a b.xhtml": page.format('<p>More</p><p id="two"><ruby>海<rt>うみ</rt></ruby></p>'),
    } | changes
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            if content is not None:
                archive.writestr(name, content)
    return buffer.getvalue()


def test_an_epub_is_read_in_spine_order_with_its_contents_as_chapters(read):
    assert read(epub(), "a.epub") == ["One", "The sea <sigh>", "went out", "More", "海"]
    assert read(epub(), "a.epub", "chapter") == ["Low tide", None, None, None, "High"]
    ncx = "<ncx><navPoint><navLabel><text>Old</text></navLabel>"
    ncx += '<content src="a b.xhtml"/></navPoint></ncx>'
    for href in ("a b.xhtml", "a b.xhtml#gone"):
        changes = {"O/nav.xhtml": f"<nav>{ncx.replace('a b.xhtml', href)}</nav>"}
        assert read(epub(**changes), "a.epub", "chapter")[3] == "Old"
    assert read(epub(**{"O/nav.xhtml": "<broken"}), "a.epub", "chapter")[0] == "One"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"O/t/z.xhtml": None}, "has no O/t/z.xhtml"),
        ({"O/t/z.xhtml": " " * (65 * 2**20)}, "more than 64 MiB"),
        ({"O/p.opf": '<!DOCTYPE p [<!ENTITY a "aa">]><p>&a;</p>'}, "entities"),
        ({"O/p.opf": "<p"}, "not sound XML"),
        ({"META-INF/encryption.xml": '<e><CipherReference URI="O/t/z.xhtml"/></e>'}, "DRM"),
    ],
    ids=["missing", "bomb", "entities", "malformed", "drm"],
)
def test_a_bad_epub_is_refused(read, changes, message):
    with pytest.raises(InvalidInputError, match=message):
        read(epub(**changes), "a.epub")


def test_text_on_the_contents_page_is_spoken_and_pages_set_aside_can_be(read):
    page = '<html><nav><a href="t/z.xhtml">Low</a></nav><p>Preface</p></html>'
    assert read(epub(**{"O/nav.xhtml": page}), "a.epub")[:2] == ["Preface", "One"]
    package = zipfile.ZipFile(io.BytesIO(epub())).read("O/p.opf")
    aside = {"O/p.opf": package.replace(b'ref="b"', b'ref="b" linear="no"')}
    assert read(epub(**aside), "a.epub")[-1] == "went out"
    assert read(epub(**aside), "a.epub", keep_all=True)[-2:] == ["More", "海"]


def test_half_an_epub_is_refused(read):
    with pytest.raises(InvalidInputError, match="damaged"):
        read(epub()[:400], "a.epub")
