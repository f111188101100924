"""What --skip leaves out, and what only looks like it."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from word_files import docx, p, tag, zipped

from voicehub import InvalidInputError
from voicehub_narrate import Book
from voicehub_narrate.documents.blocks import Block
from voicehub_narrate.documents.read import read_document
from voicehub_narrate.documents.structure.references import Citations

ALL = "code,tables,figures,citations,references"
ENTRIES = "[1] Gray, A. (1990). Mills. Leeds.\n\n[2] Bo Chen and Di Fox. 2004. Wheels of oak.\n\n"
PARTS = {
    "code": "```python\nprint(wheel)\n```",
    "tables": "| Mill | Sacks |\n|---|---|\n| Old | $\\weird{x}$ |",
    "figures": '<figure><img src="a.png"><figcaption>The wheel</figcaption></figure>',
    "citations": "It turns (Lee et al., 2019).",
    "references": f"# References\n\n{ENTRIES}",
}


@pytest.fixture
def read(write):
    def read(content, name="a.md", skip=ALL, **options):
        path = Path(write(name, content))
        document = read_document(path, raw=False, encoding=None, skip=skip, **options)
        assert document.unreadable == []
        document.said = [" ".join(block.text.split()) for block in document.blocks]
        return document

    return read


@pytest.mark.parametrize("keep_all", [False, True])
@pytest.mark.parametrize("kind", PARTS)
def test_each_kind_is_left_out_and_listed_only_when_it_is_asked_for(read, kind, keep_all):
    text = f"Run `make` now.\n\n{PARTS[kind]}"
    skipped = read(text, skip=[kind], keep_all=keep_all)
    assert skipped.said == ["Run make now.", *["It turns."] * (kind == "citations")]
    assert [part.what for part in skipped.left_out] == [kind]
    others = read(text.replace("\\weird", ""), skip=PARTS.keys() - {kind}, keep_all=keep_all)
    assert others.left_out == []


@pytest.mark.parametrize(
    "markup",
    [
        "<pre>The rose is red</pre>",
        "<figure><blockquote>To be</blockquote><figcaption>Hamlet</figcaption></figure>",
        "<table><tr><td>ANN</td><td>Go.</td></tr><tr><td>BO</td><td>No.</td></tr></table>",
        "<p>Figure 3 shows the wheel.</p>",
        "<h1>References</h1><p>A reference is a name. It came in 1985 and grew in 2011.</p>",
        "<h1>References</h1><p>On request.</p>",
    ],
)
def test_what_only_looks_like_one_of_the_kinds_is_spoken(read, markup):
    assert read(markup, "a.html").said == read(markup, "a.html", skip=()).said


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("It turns (Gray, 1990; Chen and Fox 2004, p. 7).", "It turns."),
        ("Lee et al. (2019) saw it [1, 2], [2].", "Lee et al. saw it."),
        ("It turns [@gray90, p. 3].", "It turns."),
        ("It was built (Paris, 1889).", None),
        ("It was built (Gray, 2021).", None),
        ("It turns (slowly; Gray, 1990).", None),
        ("Gray (1990) saw it, as in [1].", None),
        ("The range [1, 2] holds cells[1] and turns [9].", None),
    ],
)
def test_a_citation_is_skipped_only_if_it_is_certain_and_its_sentence_can_spare_it(
    read, written, said
):
    document = read(f"{written}\n\nReferences\n\n{ENTRIES}", "a.txt")
    assert document.said == [said or written]


def test_prose_after_the_references_is_spoken(read):
    after = (
        "We owe thanks " + "to all of those who came and ground the corn " * 4 + "(in May, 1990)."
    )
    assert read(f"Mills.\n\nReferences\n\n{ENTRIES}{after}", "a.txt").said == ["Mills.", after]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*"()[] ;,1\n", "Lee", " et al.", " 2019", "word"])).map("".join))
def test_citations_are_whole_brackets_that_never_overlap(text):
    citations = Citations([Block("[1] Lee. 2019.", kinds=frozenset(["references"]))])
    done = 0
    for start, end in citations.spans(f"{text} word [1]"):
        part = f"{text} word [1]"[start:end].strip()
        assert start >= done
        assert part[0] + part[-1] in ("()", "[]")
        done = end
    assert done == len(text) + len(" word [1]")


def test_a_docx_has_its_tables_and_captions_skipped(read):
    row = tag("tr", *(tag("tc", p(word)) for word in ("Old", "mill", "12")))
    body = p("Before.") + tag("tbl", row, row) + p("Table 1: Stock.") + p("After.")
    assert read(docx(body), "a.docx").said == ["Before.", "After."]


def test_a_chapter_that_opens_with_a_skipped_figure_is_still_a_chapter(read):
    items = '<item id="n" href="n" properties="nav"/><item id="a" href="a"/>'
    files = {
        "META-INF/container.xml": '<container><rootfile full-path="p"/></container>',
        "p": f'<package>{items}<spine><itemref idref="a"/></spine></package>',
        "n": '<html><nav><li><a href="a">Rain</a></li></nav></html>',
        "a": f"{PARTS['figures']}<p>It fell.</p>",
    }
    (block,) = read(zipped(files), "a.epub").blocks
    assert (block.text, block.chapter) == ("It fell.", "Rain")


def test_skip_is_a_flag_and_an_argument_and_an_unknown_kind_is_refused(voicehub, model, write):
    write("a.md", f"Hello there.\n\n{PARTS['code']}")
    (piece,) = voicehub("narrate", "a.md", "--skip", "code, tables", "--dry-run", "--json")
    assert piece["left_out"][0]["passages"] == [{"place": "line 4", "text": "print(wheel)"}]
    assert Book("a.md", model, skip=["code"]).left_out[0].what == "code"
    with pytest.raises(InvalidInputError, match=r"Cannot skip 'maths'. Use any of code, tables"):
        Book("a.md", model, skip="code,maths")
