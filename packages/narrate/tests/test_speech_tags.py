"""A tag that a book gives reaches the text stage as it is, and one that it shows is text."""

from pathlib import Path

import pytest
from word_files import docx, p

from voicehub import InvalidInputError
from voicehub_narrate import Book
from voicehub_narrate.documents.read import read_document
from voicehub_text.internal import speech_tags

SUB = '<sub alias="Research &amp; *Design*">R and D</sub>'
SAY_AS = "<say-as interpret-as='characters'>SQL</say-as>"
HONOURED = [SUB, SAY_AS, '<break time="1s"/>', '<voice name="ann_lee">so</voice>']
REFUSED = [
    '<prosody rate="slow">so</prosody>',
    '<phoneme alphabet="ups" ph="L EH D">lead</phoneme>',
]
SSML = '<?xml version="1.0"?>\n<speak>\n<p><s>Tom &amp; _Ann_</s></p>\n\n<p>Chapter 2</p></speak>'


@pytest.fixture
def read(write):
    def read(name, content, raw=False, **options):
        book = read_document(Path(write(name, content)), raw=raw, encoding=None, **options)
        assert book.unreadable == []
        return "|".join(block.text for block in book.blocks)

    return read


@pytest.mark.parametrize("tag", HONOURED + REFUSED)
@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("a.txt", "Say {} now."),
        ("a.md", "Say **{}** now."),
        ("a.md", "<div>Say {} now.</div>"),
        ("a.html", "<p>Say <i>{}</i> now."),
    ],
)
def test_a_tag_that_is_given_is_handed_on_whole(read, name, page, tag):
    assert read(name, page.format(tag)) == f"Say {tag} now."


@pytest.mark.parametrize(
    "tag",
    [
        "<emphasis>so</emphasis>",
        '<audio src="a.mp3">so</audio>',
        '<mark name="a"/>',
        '<amazon:effect name="whispered">so',
        '<sub alias="never closed">so',
        '<break time="5s/>',
    ],
)
def test_markdown_hands_on_a_tag_that_the_stage_will_refuse(read, tag):
    assert read("a.md", f"Say {tag}").startswith(f"Say {tag.removesuffix('</audio>')}")


@pytest.mark.parametrize("tag", HONOURED + REFUSED)
@pytest.mark.parametrize(
    ("name", "page", "opening"),
    [
        ("a.md", "Write `{}` here.", "<"),
        ("a.md", "```xml\n{}\n```", "<"),
        ("a.md", "Write {} here.", "\\<"),
        ("a.md", "Write {} here.", "&lt;"),
        ("a.html", "<p>Write {} here.", "&lt;"),
        ("a.html", "<pre>{}</pre>", "<b>&lt;</b>"),
    ],
)
def test_a_tag_that_is_shown_is_text(read, name, page, opening, tag):
    text = read(name, page.format(tag.replace("<", opening)))
    assert f"< {tag[1:4]}" in text
    assert list(speech_tags(text)) == []


def test_only_pauses_and_voices_can_be_typed_in_word_or_in_literal_text(read):
    typed = f'<break time="1s"/>{SAY_AS}'
    kept = """<break time="1s"/>< say-as interpret-as='characters'>SQL< /say-as>"""
    assert read("a.docx", docx(p(typed.replace("<", "&lt;")))) == kept
    assert read("a.txt", typed, text_format="plain") == read("a.md", typed, raw=True) == kept


@pytest.mark.parametrize("name", ["a.md", "a.html"])
def test_htmls_sub_is_no_speech_tag(read, name):
    assert read(name, f'H<sub>2</sub>O, {SUB}, CO<sub class="x">2</sub>') == f"H2O, {SUB}, CO2"


def test_a_short_line_gets_its_pause_after_a_tag_and_never_within_one(read):
    text = read("a.txt", '<sub alias="tea">a\nT</sub>\nEggs')
    assert text == '<sub alias="tea">a T</sub><break time="300ms"/>\nEggs'


@pytest.mark.parametrize(
    ("name", "text", "options"),
    [
        *((name, SSML, {}) for name in ("a.txt", "a.md", "a.xml")),
        ("a.ssml", "<p>One</p>\n\n<p>Two</p>", {}),
        ("a.txt", "<p>One</p>\n\n<p>Two</p>", {"text_format": "ssml"}),
    ],
)
def test_an_ssml_file_is_one_block(write, name, text, options):
    path = Path(write(name, text))
    (block,) = read_document(path, raw=False, encoding=None, **options).blocks
    assert (block.text, block.is_ssml) == (text, True)
    with pytest.raises(InvalidInputError, match="no chapters"):
        read_document(path, raw=False, encoding=None, chapter_level=1, **options)


def test_markdown_says_the_site_of_an_address_and_lists_the_rest(read, write):
    text = "See https://www.example.org/help?a=1, or `https://example.org/api`."
    assert read("a.md", text) == "See example.org, or https://example.org/api."
    assert read("a.md", text, keep_all=True) == text.replace("`", "")
    (gone,) = read_document(Path(write("a.md", text)), raw=False, encoding=None).left_out
    assert [one.text for one in gone.passages] == ["https://www.example.org/help?a=1,"]


@pytest.mark.parametrize("name", ["a.txt", "a.md"])
def test_a_book_gives_its_tags_the_meaning_that_they_have_in_any_text(model, write, name):
    text = f'Ask <sub alias="Research">R</sub> about {SAY_AS} and the <voice> tag.'
    spoken = "Ask Research about S Q L and the <voice> tag."
    assert [piece["text"] for piece in Book(write(name, text), model).preview()] == [spoken]
    assert [piece.spoken for piece in model.plan(text).pieces] == [spoken]
    with pytest.raises(InvalidInputError, match="prosody"):
        Book(write(name, REFUSED[0]), model)
