"""DOCX files, written here by hand."""

import io
import zipfile
from pathlib import Path

import pytest

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate.reading.documents import read_document


@pytest.fixture
def read(write):
    def read(name, content, **options):
        document = read_document(Path(write(name, content)), raw=False, encoding=None, **options)
        document.said = [" ".join(block.text.split()) for block in document.blocks]
        document.chapters = [block.chapter for block in document.blocks if block.chapter]
        return document

    return read


W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def paragraph(words, style="", numbering=0, more=""):
    settings = f'<w:pStyle w:val="{style}"/>' if style else ""
    if numbering:
        settings += f'<w:numPr><w:ilvl w:val="0"/><w:numId w:val="{numbering}"/></w:numPr>'
    return f"<w:p><w:pPr>{settings}</w:pPr><w:r><w:t>{words}</w:t></w:r>{more}</w:p>"


def docx(*body, **changes):
    kinds = {1: ("lowerLetter", "(%1)"), 2: ("upperRoman", "Chapter %1."), 3: ("bullet", "o")}
    numbering = "".join(
        f'<w:abstractNum w:abstractNumId="{n}"><w:lvl w:ilvl="0"><w:numFmt w:val="{kind}"/>'
        f'<w:lvlText w:val="{form}"/></w:lvl></w:abstractNum>'
        f'<w:num w:numId="{n}"><w:abstractNumId w:val="{n}"/></w:num>'
        for n, (kind, form) in kinds.items()
    )
    files = {
        "word/document.xml": f"<w:document {W}><w:body>{''.join(body)}</w:body></w:document>",
        "word/numbering.xml": f"<w:numbering {W}>{numbering}</w:numbering>",
        "word/styles.xml": f'<w:styles {W}><w:style w:type="paragraph" w:styleId="Kapitel">'
        '<w:pPr><w:outlineLvl w:val="0"/><w:numPr><w:numId w:val="2"/></w:numPr></w:pPr></w:style>'
        '<w:style w:type="paragraph" w:styleId="T"><w:name w:val="toc 1"/></w:style></w:styles>',
        "word/footnotes.xml": f'<w:footnotes {W}><w:footnote w:id="2">{paragraph("Oak.")}'
        "</w:footnote></w:footnotes>",
        "docProps/core.xml": "<c><title>The Mill</title><creator>Ann; Bo</creator>"
        "<created>2001-05-02T10:00:00Z</created><language>en-GB</language></c>",
    } | changes
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def test_a_docx_is_read_as_word_shows_it(read):
    edits = (
        "<w:del><w:r><w:delText> not</w:delText></w:r></w:del><w:ins><w:r><w:t> rained.</w:t></w:r>"
        "</w:ins><w:r><w:rPr><w:vanish/></w:rPr><w:t>Unseen</w:t></w:r>"
        '<w:r><w:footnoteReference w:id="2"/><w:commentReference w:id="9"/></w:r>'
    )
    book = docx(
        paragraph("Rain 1", "T"),
        paragraph("Rain", "Kapitel"),
        paragraph("It", more=edits),
        paragraph("milk", numbering=1),
        paragraph("a &lt;b&gt; &lt;sigh&gt;", numbering=3),
        paragraph("eggs", numbering=1),
        paragraph("Snow", "Kapitel"),
    )
    document = read("a.docx", book)
    titles = ["Chapter I. Rain", "Chapter II. Snow"]
    assert document.said == [
        titles[0],
        "It rained.",
        "(a) milk",
        "a <b> <sigh>",
        "(b) eggs",
        titles[1],
    ]
    assert document.chapters == titles
    assert {one.what for one in document.left_out} == {
        "footnotes and endnotes",
        "hidden text",
        "lists of contents",
        "note marks",
    }
    assert (document.title, document.author) == ("The Mill", "Ann, Bo")
    assert (document.date, document.language) == ("2001-05-02", "en-GB")
    assert read("a.zip", book, notes="inline").said[1:3] == ["It rained.", "1. Oak."]


def test_an_equation_in_a_docx_is_not_lost_without_a_word(read):
    equation = '<m:oMath xmlns:m="m"><m:r><m:t>x=</m:t></m:r><m:r><m:t>2</m:t></m:r></m:oMath>'
    with pytest.warns(VoiceHubWarning, match="equation"):
        assert read("a.docx", docx(paragraph("So ", more=equation))).said == ["So x= 2"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: docx(" " * 33 * 2**20), "more than 32 MiB"),
        (lambda: docx("<w:ins>" * 5000 + "</w:ins>" * 5000), "nested too deep"),
        (lambda: docx("<w:tab/>" * 600_000), "600,000 XML elements"),
        (lambda: docx("<w:p>"), "not sound XML"),
        (lambda: docx(**{"word/styles.xml": '<!DOCTYPE a [<!ENTITY a "a">]><a/>'}), "entities"),
        (lambda: docx()[:300], "not a DOCX, or is damaged"),
    ],
)
def test_a_bad_docx_is_refused(read, content, message):
    with pytest.raises(InvalidInputError, match=message):
        read("a.docx", content())
