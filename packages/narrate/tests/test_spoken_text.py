import numpy as np

from voicehub_narrate import Book, Table

FORMS = {"spoken_forms": True, "language": "en"}
BOOK = "# II\n\nThe mill stood by the ford. It cost $12 in 1897.\n\n```\nprint hello there\n```\n"


def test_only_pieces_whose_spoken_text_changes_are_made_again(model, engine, write):
    write("book.md", BOOK)
    Book("book.md", model, {"language": "en"}).narrate("book.wav")
    assert len(engine.texts) == 4
    summary = Book("book.md", model, FORMS | {"word_timings": False}).narrate(
        "book.wav", subtitles="book.srt"
    )
    assert summary.reused == 2
    assert sorted(text.lower() for text in engine.texts[4:]) == [
        "it cost twelve dollars in eighteen ninety-seven.",
        "two",
    ]
    with open("book.srt") as cues:  # noqa: PTH123
        assert "It cost $12 in 1897." in cues.read()


def test_a_respelling_is_applied_once_and_an_empty_one_drops_the_word(model, engine, write):
    write("book.txt", "Well um this is a cat.\n\nUm.")
    options = {"lexicon": {"well": "well well"}}
    Book("book.txt", model, options, lexicon={"um": "", "cat": "cat cat"}).narrate("book.wav")
    assert [text.split() for text in engine.texts] == [
        ["well", "well", "this", "is", "a", "cat", "cat."]
    ]


def test_text_format_overrules_a_books_suffix(model, write):
    write("book.txt", "Some **bold** words.")
    (piece,) = Book("book.txt", model, {"text_format": "markdown"}).preview()
    assert piece["text"] == "Some bold words."
    write("book.txt", "<s>Salt &amp; pepper.</s>")
    (piece,) = Book("book.txt", model, {"text_format": "ssml"}).preview()
    assert piece["text"] == "Salt & pepper."


def test_a_row_has_its_own_format_lexicon_and_pauses(model, engine, write, decode):
    write("in/words.yaml", "sql: sequel")
    rows = ["id\ttext\ttext_format\tlexicon", "b\t*sql*\t\t"]
    rows.append("a\t<break time='1s'/>Use *sql*<break time='2s'/>now\tmarkdown\twords.yaml")
    Table(write("in/rows.tsv", "\n".join(rows)), model).speak("out")
    assert sorted(engine.texts) == ["*sql*", "Use sequel", "now"]
    audio, rate, _ = decode("out/a.wav")
    first, second = (len(engine.speech(text)) for text in ("Use sequel", "now"))
    assert len(audio) == 3 * rate + first + second
    assert not np.any([*audio[:rate], *audio[rate + first : -second]])
