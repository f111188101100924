"""A book or a table gives phonemes for its words."""

import json
from pathlib import Path

import pytest

from voicehub import AutoModelForTextToSpeech, InvalidInputError, VoiceHubWarning
from voicehub_narrate import Book, Table
from voicehub_narrate.script.written import subtitle

TEXT = (
    'We met <phoneme alphabet="ipa" ph="ʃɪˈvɔːn">Siobhan</phoneme> at noon. '
    "Ask [Dr. No](/ˈdɒk.tə(r) ˈnəʊ/)'s cat about it. "
    "See [[Main Page]] for more."
)
SHOWN = ["We met Siobhan at noon.", "Ask Dr. No's cat about it.", "See [[Main Page]] for more."]
SPOKEN = ["We met [Siobhan](/ʃɪˈvɔːn/) at noon.", "Ask [Dr. No](/ˈdɒk.tə(r) ˈnəʊ/)'s cat about it."]
BOOKS = {"a.md": TEXT, "a.txt": TEXT, "a.html": f"<p>{TEXT}", "a.ssml": f"<speak>{TEXT}</speak>"}


@pytest.fixture(scope="module")
def piper():
    with AutoModelForTextToSpeech.from_pretrained(model_type="piper") as model:
        yield model


@pytest.mark.parametrize("name", BOOKS)
def test_a_book_speaks_the_phonemes_and_shows_the_word(piper, write, name):
    lines = Book(write(name, BOOKS[name]), piper)._script.lines
    assert [line.text for line in lines[:2]] == SPOKEN
    assert [subtitle(line)[0] for line in lines] == SHOWN


@pytest.mark.parametrize("name", BOOKS)
def test_a_family_without_phonemes_says_a_books_written_words(model, write, name):
    with pytest.warns(VoiceHubWarning, match="takes no phonemes"):
        lines = Book(write(name, BOOKS[name]), model)._script.lines
    assert " ".join(line.text for line in lines) == " ".join(SHOWN)


def test_a_markdown_book_tells_phonemes_from_links(piper, write):
    text = "# [Niamh](/niːv/)\n\nSee [docs](/docs/), [*Kokoro*](/kˈOkəɹO/) and [[ bˈætmæn ]]."
    heading, line = Book(write("a.md", text), piper)._script.lines
    assert (heading.chapter, heading.text) == ("Niamh", "[Niamh](/niːv/)")
    assert line.text == "See docs, [Kokoro](/kˈOkəɹO/) and [](/bˈætmæn/)."


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.md", "Say `[a](/ˈeɪ/)`."), ("a.md", "```\n[a](/ˈeɪ/)\n```"), ("a.txt", "`[a](/ˈeɪ/)`")],
)
def test_a_books_code_gives_no_phonemes(piper, write, name, text):
    (line,) = Book(write(name, text), piper)._script.lines
    assert "[a] (/ˈeɪ/)" in line.text


def test_a_table_speaks_its_rows_phonemes_and_its_lexicons(piper, write):
    table = Table(
        write("a.csv", "id,text\na,Ann met [Niamh](/niːv/).\n"), piper, lexicon={"Ann": "/ɑn/"}
    )
    assert [line.piece.phonemes for line in table.rows[0].script.lines] == ["ˈɑːn mˈɛt nˈiːv."]


def test_a_sign_that_the_voice_lacks_is_refused_with_its_place(piper, write):
    with pytest.raises(InvalidInputError, match=r"line 3.*no phoneme 'ʬ'"):
        Book(write("a.md", "All is well.\n\nAsk Ma about it."), piper, lexicon={"Ma": "/maʬ/"})


def test_after_an_edit_only_the_takes_with_that_word_are_made_again(voicehub, write):
    book = write("a.txt", "Siobhan's boat came in.\n\nNobody was there.\n\nNiamh waited for it.")

    def narrate(siobhan):
        lexicon = write("words.yaml", f"Siobhan: /{siobhan}/\nNiamh: /niːv/")
        arguments = "-o", "a.wav", "--subtitles", "a.json", "--lexicon", lexicon, "--json"
        return voicehub("narrate", book, *arguments, flags=["--model-type", "piper"])["reused"]

    assert [narrate("ˈsaɪəbæn"), narrate("ʃɪˈvɔːn"), narrate("ʃɪˈvɔːn")] == [0, 2, 3]
    first, second, *_ = json.loads(Path("a.json").read_text("utf-8"))["words"]
    assert (first["text"], second["text"]) == ("Siobhan's", "boat")
    assert 0.3 < first["end"] - first["start"] < 1
