"""EPUB 3 with media overlays."""

import io
import posixpath
import re
import zipfile
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

import av
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from word_files import zipped

from voicehub import InvalidInputError
from voicehub_narrate import Book, Edition
from voicehub_narrate.publishing.readalong.page import Page
from voicehub_testing.sound import SECONDS_PER_CHARACTER

XHTML = 'media-type="application/xhtml+xml"'
ONE, TWO = "The wheel turned all night.", "The miller lay awake."


def epub(body, version="3.0", head="", metadata="", **files):
    page = '<html xmlns="http://www.w3.org/1999/xhtml" xmlns:epub="http://www.idpf.org/2007/ops">'
    package = (
        f'<package xmlns="http://www.idpf.org/2007/opf" version="{version}">'
        '<metadata xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:opf="urn:opf">'
        f"<dc:title>Mill</dc:title>{metadata}</metadata><manifest>"
        f'<item id="a" href="t/a%20b.html" {XHTML}/>'
        '<item id="c" href="c.png" media-type="image/png"/>'
        '<item id="n" href="t/n.ncx" media-type="application/x-dtbncx+xml"/>'
        '</manifest><spine><itemref idref="a"/></spine></package>'
    )
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="O/p.opf"/></container>',
            "O/p.opf": package,
            "O/t/a b.html": f"{head}{page}<head><title/></head><body>{body}</body></html>",
            "O/c.png": b"\x89PNG picture",
            **files,
        }
    )


class Opened:
    """As a reader finds things: from the package, by way of the overlays."""

    def __init__(self, path):
        with zipfile.ZipFile(path) as file:
            self.members = file.infolist()
            self.files = {name: file.read(name) for name in file.namelist()}
        name = self.xml("META-INF/container.xml").find(".//{*}rootfile").get("full-path")
        self.package = self.xml(name)
        items = {item.get("id"): item for item in self.package.iterfind(".//{*}item")}
        self.clips = []
        for entry in self.package.iterfind(".//{*}itemref"):
            key = items[entry.get("idref")].get("media-overlay")
            overlay = self.beside(name, items[key].get("href")) if key else None
            for text, audio in self.xml(overlay).iterfind(".//{*}par") if overlay else ():
                page, anchor = text.get("src").split("#")
                (shown,) = self.xml(self.beside(overlay, page)).findall(f".//*[@id='{anchor}']")
                times = (seconds(audio.get(edge)) for edge in ("clipBegin", "clipEnd"))
                words = " ".join("".join(shown.itertext()).split())
                self.clips.append((words, self.beside(overlay, audio.get("src")), *times))
        self.shown = [clip[0] for clip in self.clips]

    def xml(self, name):
        return ElementTree.fromstring(self.files[name])

    def beside(self, name, href):
        return posixpath.normpath(posixpath.join(posixpath.dirname(name), unquote(href)))

    def meta(self, name):
        return [one.text for one in self.package.iterfind(f".//{{*}}meta[@property='{name}']")]


def seconds(clock):
    return sum(float(part) * 60**at for at, part in enumerate(reversed(clock.split(":"))))


@pytest.fixture
def along(model, write):
    def along(content, name="a.epub", **options):
        Book(write(name, content), model, **options).narrate("out.epub")
        return Opened("out.epub")

    return along


def spelled(samples, rate):
    """The pitch of each beep, which stands for a character."""
    loud = np.flatnonzero(abs(samples) > 0.03)
    size = round(SECONDS_PER_CHARACTER * rate)
    count = round((loud[-1] - loud[0]) / size)
    beeps = np.resize(samples[loud[0] :], (count, size))
    return (abs(np.fft.rfft(beeps)).argmax(axis=1) - 10).tolist()


@pytest.mark.parametrize("name", ["a.md", "a.epub"])
def test_each_clip_holds_its_own_sentence_and_no_pause_is_lost(voicehub, write, decode, name):
    text = f"# Rain\n\n{ONE} {TWO}\n\n# Wind\n\n{TWO}"
    page = f"<h1>Rain</h1><p>{ONE} {TWO}</p><h1>Wind</h1><p>{TWO}</p>"
    write(name, text if name == "a.md" else epub(page))
    summary = voicehub("narrate", name, "-o", "out.epub", "--narrator", "Bo", "--json")
    book = Opened("out.epub")
    assert book.shown == ["Rain", ONE, TWO, "Wind", TWO]
    for words, audio, start, end in book.clips:
        samples, rate, _ = decode(write("clip.mp3", book.files[audio]))
        letters = words.replace(" ", "")
        heard = spelled(samples[round(start * rate) : round(end * rate)], rate)
        assert heard == [ord(letter) % 53 for letter in letters]
    assert all(b[2] == (a[3] if a[1] == b[1] else 0) for a, b in pairwise(book.clips))
    *each, total = map(seconds, book.meta("media:duration"))
    assert (
        total == pytest.approx(sum(each)) == pytest.approx(summary["files"][0]["seconds"], abs=0.01)
    )
    assert book.meta("media:narrator") == ["Bo"]
    assert (book.members[0].filename, book.members[0].compress_type) == ("mimetype", 0)


@pytest.mark.parametrize(
    ("body", "shown"),
    [
        ('<p>The <i id="i">wheel turned all night. The miller</i> lay awake.</p>', [ONE, TWO]),
        (f"<ol><li>{ONE} <b>{TWO}</b></li></ol>", [ONE, TWO]),
        (f"<p>{ONE}<del>{TWO * 30}</del> {TWO}</p>", [ONE, TWO]),
        (f'<p>{ONE}<a epub:type="noteref">1</a> {TWO}</p>', [ONE, TWO]),
        (f"<p>Salt &amp; pepper&#160;too. <![CDATA[{TWO}]]></p>", ["Salt & pepper too.", TWO]),
        (f'<nav epub:type="toc"><p>{TWO}</p></nav><p>{ONE}</p><p>{TWO}</p>', [ONE, TWO]),
        (f'<h1><img alt="Rain"/></h1><p>{ONE}</p>', [ONE]),
        (f"<p><q>{ONE} The miller</q> lay awake.</p>", [f"{ONE} {TWO}"]),
        ("<table><tr><td>Old mill</td> <td>stands.</td></tr></table>", ["Old mill stands."]),
        (f'<svg xmlns="urn:svg"><text>{ONE} {TWO}</text></svg>', [f"{ONE} {TWO}"]),
    ],
)
def test_a_sentence_is_found_in_its_page_whose_text_stays_as_it_was(along, body, shown):
    book = along(source := epub(body))
    assert book.shown == shown
    with zipfile.ZipFile(io.BytesIO(source)) as file:
        before = ElementTree.fromstring(file.read("O/t/a b.html"))
    after = book.xml("O/t/a b.html")
    assert "".join(after[1].itertext()) == "".join(before[1].itertext())
    assert len(after.findall(".//*[@id='i']")) == body.count('id="i"')
    assert book.files["O/c.png"] == b"\x89PNG picture"


def test_lines_of_verse_stay_the_children_of_their_stanza(along):
    book = along(epub("<p><span>The wheel turned,</span><br/> <span>all night.</span></p>"))
    assert book.shown == ["The wheel turned, all night."]
    assert [child.tag[-2:] for child in book.xml("O/t/a b.html")[1][0]] == ["an", "br", "an"]


def test_a_note_that_is_spoken_early_keeps_its_own_place(along):
    note = '<aside epub:type="footnote" id="n"><p>It was of oak.</p></aside>'
    body = f'<p>{ONE}<a epub:type="noteref" href="#n">1</a></p><p>{TWO}</p>{note}'
    first, second, third = along(epub(body), notes="inline").clips
    assert (second[0], third[0], third[2]) == (TWO, "It was of oak.", first[3])


def test_an_epub_2_becomes_an_epub_3(along):
    head = '<?xml version="1.0" encoding="iso-8859-1"?><!DOCTYPE html PUBLIC "x" "xhtml11.dtd">'
    body = '<table summary="s"><tr><td valign="top"><tt>Caf&eacute;</tt></td></tr></table>'
    point = '<navPoint><navLabel><text>{}</text></navLabel><content src="a%20b.html"/>{}</navPoint>'
    ncx = f"<ncx><navMap>{point.format('A &amp; B', point.format('C', ''))}</navMap></ncx>"
    metadata = '<dc:creator opf:role="aut">Ann</dc:creator><dc:date/>'
    book = along(
        epub(body, "2.0", head, metadata, **{"O/t/n.ncx": f'<!DOCTYPE ncx SYSTEM "n.dtd">{ncx}'})
    )
    assert (book.package.get("version"), book.meta("role"), book.shown) == (
        "3.0",
        ["aut"],
        ["Café"],
    )
    page = book.files["O/t/a b.html"].decode()
    assert page.startswith('<?xml version="1.0" encoding="utf-8"?><!DOCTYPE html><html')
    assert '<table><tr><td style="vertical-align: top"><span id=' in page
    nav = book.xml("O/" + book.package.find(".//*[@properties='nav']").get("href"))
    assert book.files["O/t/n.ncx"].startswith(b"<ncx>")
    links = [(link.text, link.get("href")) for link in nav.iterfind(".//{*}li/{*}a")]
    assert links == [("A & B", "t/a%20b.html"), ("C", "t/a%20b.html")]


@pytest.mark.parametrize("version", ["2.0", "3.0"])
def test_credits_that_are_given_replace_an_epubs_own_and_the_rest_stay(along, version):
    metadata = (
        '<dc:creator id="w">Ann</dc:creator><meta refines="#w" property="file-as">Lee</meta>'
        '<dc:date>1901</dc:date><meta name="cover" content="c"/>'
    )
    with av.open("new.png", "w") as file:
        stream = file.add_stream("png", width=8, height=8, pix_fmt="rgb24")
        file.mux(stream.encode(av.VideoFrame(8, 8, "rgb24")))
        file.mux(stream.encode(None))
    source = epub(ONE, version, metadata=metadata)
    book = along(source, title="R & D", author="Bo", cover="new.png")
    terms = [book.package.findall(f".//{{*}}{term}") for term in ("title", "creator", "date")]
    assert [[one.text for one in term] for term in terms] == [["R & D"], ["Bo"], ["1901"]]
    (cover,) = book.package.findall(".//*[@properties='cover-image']")
    assert book.files["O/" + cover.get("href")] == Path("new.png").read_bytes()
    assert book.package.find(".//*[@name='cover']").get("content") == cover.get("id")
    assert (book.meta("file-as"), "O/c.png" in book.files) == ([], True)


def test_a_name_in_utf_8_is_kept_though_the_archive_does_not_declare_it(along):
    source = epub(ONE, **{"O/XX.css": "p {}"}).replace(b"XX.css", "é.css".encode())
    assert along(source).files["O/é.css"] == b"p {}"


def test_narrating_a_read_along_again_replaces_its_narration(along):
    first = along(epub(f"<p>{ONE} {TWO}</p>"))
    again = along(Path("out.epub").read_bytes(), "b.epub")
    assert again.files.keys() == first.files.keys()
    assert again.files["O/t/a b.html"] == first.files["O/t/a b.html"]
    assert again.meta("media:duration") == first.meta("media:duration")


def test_a_users_text_stays_text_in_plain_pages(along):
    book = along("Use `<script>` & go.", "a.md", title="<b>&\x01", author='"A" <x>')
    assert book.shown == ["Use <script> & go."]
    assert book.package.findtext(".//{*}title") == "<b>&"


def test_what_cannot_be_made_is_refused_before_any_speech(model, engine, write):
    book = Book(write("a.epub", epub(f"<p>{ONE}</p>")), model)
    for output, options, message in [
        ("a.epub", {}, "input"),
        ("b.epub", {"subtitles": "b.srt"}, "no subtitles"),
        ("b.epub", {"edition": Edition(split_chapters=True)}, "must be a folder"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            book.narrate(output, **options)
    for files, message in [
        ({"O/p.opf": '<a><item id="a" href="t/a b.html"/><itemref idref="a"/></a>'}, "no metadata"),
        ({"O/c.png": bytes(70 * 2**20)}, "unpacks to more than 20 times"),
    ]:
        with pytest.raises(InvalidInputError, match=message):
            Book(write("c.epub", epub(ONE, **files)), model).narrate("b.epub")
    assert (engine.texts, list(Path().glob("b.*"))) == ([], [])


def _element(children):
    tags = st.sampled_from(["i", "a", "q", "ruby", "span"])
    return st.builds(
        lambda tag, inner: f"<{tag}>{''.join(inner)}</{tag}>", tags, st.lists(children)
    )


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.recursive(st.sampled_from(["ab", " c ", "&lt;", "<br/>"]), _element), st.data())
def test_any_spans_of_any_page_get_ids_that_hold_them(markup, data):
    page = Page(f"<p>x{markup}y</p>")
    cuts = sorted(data.draw(st.sets(st.integers(0, len(page.text)))))
    marked, ids = page.marked(spans := dict(enumerate(pairwise(cuts))))
    root = ElementTree.fromstring(marked)
    assert re.sub(r"\s", "", "".join(root.itertext())) == page.text
    for key, (start, end) in spans.items():
        (holder,) = [one for one in root.iter() if one.get("id") == ids[key][1]]
        assert page.text[start:end] in re.sub(r"\s", "", "".join(holder.itertext()))
