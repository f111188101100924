"""A book is judged as a whole, and all that is left out of it is shown."""

from pathlib import Path

import pytest

from voicehub import AutoModelForTextToSpeech, VoiceHubWarning
from voicehub_narrate import Book, Table
from voicehub_testing import FakeEngine
from voicehub_text import UnreadableTextError

PROSE = "The mill stood by the ford, and the miller kept it well for forty years.\n\n"


@pytest.fixture(scope="module")
def piper():
    with AutoModelForTextToSpeech.from_pretrained(model_type="piper") as model:
        yield model


def texts(book):
    return [piece["text"] for piece in book.preview()]


def test_an_epigraph_in_greek_is_transliterated_and_the_book_is_read(piper, write):
    with pytest.warns(VoiceHubWarning, match="transliterated"):
        book = Book(write("a.txt", "Γνῶθι σεαυτόν.\n\n" + PROSE), piper)
    assert texts(book) == ["Gnothi seayton.", PROSE.strip()]


def test_every_unreadable_place_of_a_book_is_listed_at_once(piper, write):
    text = "Send it to 北京 today.\n\n" + PROSE + "And then to 上海 by rail.\n"
    with pytest.raises(UnreadableTextError, match=r"a\.txt.*skip") as refusal:
        Book(write("a.txt", text), piper)
    assert [(p.place, p.text) for p in refusal.value.places] == [
        ("line 1", "北京"),
        ("line 5", "上海"),
    ]
    with pytest.warns(VoiceHubWarning, match="left out"):
        book = Book("a.txt", piper, {"unreadable": "skip"})
    assert " ".join(texts(book)[0].split()) == "Send it to today."
    assert [passage.text for passage in book.left_out[-1].passages] == ["北京", "上海"]


def test_the_command_lists_every_unreadable_row(voicehub, write):
    table = write("t.csv", "text\n" + "".join(f"Row {n} is 北京.\n" for n in range(60)))
    message = voicehub("batch", table, "-o", "out", flags=[], status=2)
    assert all(f"line {line} (" in message for line in range(2, 62))
    assert not Path("out").exists()


def test_a_sign_that_has_a_spoken_form_is_not_unreadable_in_a_table(piper, write):
    (row,) = Table(write("t.csv", "text\nIf x < 5 then stop."), piper).rows
    assert row.spoken == "If x is less than five then stop."


@pytest.mark.parametrize("flags", [["--dry-run"], ["-o", "a.wav"]])
def test_the_left_out_text_itself_is_shown_with_its_place_and_reason(voicehub, write, flags):
    command = (
        "narrate",
        write("a.html", "<p>It costs <del>fifty dollars</del> thirty.</p>"),
        *flags,
    )
    shown = voicehub(*command).partition("left out: struck text (2 words)\n")[2]
    result = voicehub(*command, "--json")
    (part,) = (result[0] if "--dry-run" in flags else result)["left_out"]
    ((place, text),) = [passage.values() for passage in part["passages"]]
    assert (part["what"], text) == ("struck text", "fifty dollars")
    assert shown.startswith(f"  {place}: fifty dollars\n")


def test_only_a_books_opening_parenthesis_is_a_direction_and_each_sentence_has_it(write):
    text = "(A deep voice. Old.)The mill stood there.\n\n(He had warned them all.) They went on."
    with FakeEngine(served="openbmb/VoxCPM2") as engine, engine.model("openbmb/VoxCPM2") as model:
        said = texts(Book(write("a.txt", text), model))
    assert [" ".join(line.removeprefix("(A deep voice. Old.)").split()) for line in said] == [
        "The mill stood there.",
        "He had warned them all.",
        "They went on.",
    ]
    assert all(line.startswith("(A deep voice. Old.)") for line in said)
