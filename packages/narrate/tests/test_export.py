"""A book written out as a script to edit, and narrated from that."""

import random
from pathlib import Path

import av
import numpy as np
import pytest

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_narrate import Book

SEEDS = 100
SIGNS = [
    *"*_`#\\&<>[]()!|~^$:;-+=.,?\"'“”‘’«»—…§⁂\t\xa0\f\u2028",
    *("\n", "\n\n", "\n\n# ", "\n\n## ", "\n- ", "\n1. ", "\n> ", "\n\n* * *\n\n", "\n\n---\n\n"),
    *("&amp;", "&lt;", "&#35;", "&#13;", "<!--", "-->", "<!-- chapter: X -->", "<b>", "</b>"),
    *("<hr>", "<h1>", "<p>", "<pre>", "<br>", "<sigh>", "<think>", "```", "**", "__", "[^1]"),
    *('<break time="1s"/>', '<sub alias="a_b *c* &amp; d">e</sub>', "[T]he", "http://a.org/b_c"),
    *('<voice name="vivian">so</voice>', "\nTom: ", "\n\nChapter 2\n\n", "10  20", "H~2~O", "é"),
    *[" ", " word ", "Word", "7", " and so on. ", ' "Yes," he said. '] * 9,
]


def takes(book):
    return book.preview(), [chapter.title for chapter in book.chapters], book.title


@pytest.mark.filterwarnings("ignore::voicehub.VoiceHubWarning")
@pytest.mark.parametrize("suffix", ["txt", "md", "html"])
def test_a_script_has_the_takes_of_its_book_whatever_signs_that_holds(model, write, suffix):
    compared = 0
    for seed in range(SEEDS):
        pick = random.Random(seed)
        text = "".join(pick.choices(SIGNS, k=40))
        flags = {"raw": seed % 5 == 0, "dialogue_voice": pick.choice([None, "ryan"])}
        flags["cast"] = {"tom": "ryan"} if seed % 3 == 0 else {}
        try:
            book = Book(write(f"a.{suffix}", text), model, **flags)
        except InvalidInputError:
            continue
        book.export("script.md", overwrite=True)
        assert takes(Book("script.md", model, **flags if seed % 2 else {})) == takes(book), text
        compared += 1
    assert compared > SEEDS * 0.6


def test_narrating_a_script_makes_no_new_take_and_the_same_sound(voicehub, engine, write, decode):
    text = '# One\n\n"Who?" asked Mara.\n\n* * *\n\nTom: Only 2*3.\n\n# Two\n\nThe end.'
    voices = ("--voice", "vivian", "--dialogue-voice", "ryan", "--cast", "tom=ryan")
    voicehub("narrate", write("a.md", text), "-o", "a.m4b", "--author", "Ann: Gray", *voices)
    voicehub("narrate", "a.md", "--export", "b.md", "--author", "Ann: Gray", *voices)
    assert Path("b.md").read_text() == (
        "---\nvoicehub-script: 1\ntitle: a\nauthor: 'Ann: Gray'\nvoice: vivian\ndialogue: ryan\n"
        'cast:\n  tom: ryan\n---\n\n# One\n\n<voice name="ryan">"Who?"</voice> asked Mara.\n\n'
        "* * *\n\nTom: Only 2\\*3.\n\n# Two\n\nThe end.\n"
    )
    summary = voicehub("narrate", "b.md", "-o", "b.m4b", "--job-folder", "a.job", "--json")
    assert (summary["takes"], Path("b.m4b").read_bytes()) == (0, Path("a.m4b").read_bytes())


def test_a_script_of_ssml_has_the_same_takes(model, write):
    book = Book(write("a.ssml", "<p>Tom &amp; *Ann*.</p>\n\n<p># Home.</p>"), model)
    book.export("script.md")
    assert takes(Book("script.md", model)) == takes(book)


def test_the_cover_goes_beside_the_script_and_into_its_book(voicehub, write):
    with av.open("c.png", "w") as file:
        stream = file.add_stream("png", width=8, height=8, pix_fmt="rgb24")
        file.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((8, 8, 3), np.uint8))))
        file.mux(stream.encode(None))
    export = ("narrate", write("a.txt", "Hello."), "--cover", "c.png", "--export", "out/b.md")
    write("out/b.cover.png", "mine")
    assert "b.cover.png exists" in voicehub(*export, status=2)
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]
    voicehub(*export, "--overwrite")
    voicehub("narrate", "out/b.md", "-o", "b.mp3")
    assert Path("c.png").read_bytes() in Path("b.mp3").read_bytes()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--export", "edited.md"], "--overwrite"),
        (["--export", "./a.md", "--overwrite"], "would be replaced"),
        (["--export", "b.txt"], "is Markdown"),
        (["--export", "b.md", "-o", "b.wav"], "only writes the script"),
        (["--export", "b.md", "--chapters", "1"], "whole book"),
    ],
)
def test_an_export_that_is_refused_changes_no_file(voicehub, write, flags, message):
    files = {"a.md": "# One\n\nA.\n\n# Two\n\nB.", "edited.md": "Mine."}
    for name, text in files.items():
        write(name, text)
    assert message in voicehub("narrate", "a.md", *flags, status=2)
    assert {path.name: path.read_text() for path in Path().iterdir()} == files


def test_edits_to_a_script_are_markdown(model, write):
    text = (
        "---\r\n# mine\r\nvoicehub-script: 1\r\ndialogue: ryan\r\ncast:\r\n  tom: ryan\r\n---\r\n"
    )
    text += '# One\n**Tom:** *Very* well. <!-- cut this -->\n\n## Aside\n\nThe "Sun," I said.\n'
    text += '<!-- chapter: Two &amp; more -->\n<voice name="ryan">"No."</voice>'
    book = Book(write("a.md", "\ufeff" + text), model, cast={"TOM": "aiden"}, dialogue_voice="eric")
    assert [(piece["chapter"], piece["voice"], piece["text"]) for piece in book.preview()] == [
        ("One", None, "One"),
        (None, "TOM", "Very well."),
        (None, None, "Aside"),
        (None, None, 'The "Sun," I said.'),
        ("Two & more", "ryan", '"No."'),
    ]
    assert [part.passages[0].text for part in book.left_out] == ["<!-- cut this -->"]
    book.export("b.md")
    assert "cast:\n  TOM: aiden\n  ryan: eric\n" in Path("b.md").read_text()
    with pytest.warns(VoiceHubWarning, match="is a script"):
        Book("b.md", model, chapter_level=2)


@pytest.mark.parametrize(
    ("front", "message"),
    [
        ("voicehub-script: 2\n---", "reads only"),
        ("voicehub-script: 1\ncast:\n  tom: a: b\n---", "not YAML"),
        ("voicehub-script: 1\ncast: [tom]\n---", "PART: VOICE"),
        ("voicehub-script: 1", "end its front matter"),
    ],
)
def test_a_script_with_broken_front_matter_is_refused(model, write, front, message):
    with pytest.raises(InvalidInputError, match=message):
        Book(write("a.md", f"---\n{front}\n\nHello."), model)


def test_an_edit_of_the_front_matter_is_not_ignored_in_silence(model, write):
    text = '---\nvoicehub-script: 1\n{}\n---\n\n<voice name="ryan">"No."</voice>'
    with pytest.warns(VoiceHubWarning, match="says vivian, but .* say ryan"):
        Book(write("a.md", text.format("dialogue: vivian")), model)
    assert Book(write("a.md", text.format("Title: Ford")), model).title == "Ford"
