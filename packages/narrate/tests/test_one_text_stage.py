"""A book and a table say what a call says, and a script is plain data."""

import asyncio
import json
import pickle
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from voicehub import (
    InvalidInputError,
    LLMBackendSupport,
    Word,
    register_llm_backend_support,
    unregister_llm_backend_support,
)
from voicehub.options import schema
from voicehub_narrate import Book, JobSettings, Table, Voice
from voicehub_narrate.jobs.takes import Order, Studio, make_take
from voicehub_narrate.script.written import subtitle

ENGLISH = {"language": "en"}
TEXT = (
    'Ask <sub alias="the W. H. O. Then wait">WHO</sub>, room '
    '<say-as interpret-as="digits">12</say-as>.<break time="2s"/>Then go home'
)
SPOKEN = ["Ask the W. H. O. Then wait, room one two.", "Then go home"]
SHOWN = ["Ask WHO, room 12.", "Then go home"]
BOOKS = {"a.md": TEXT, "a.txt": TEXT, "a.ssml": f'<?xml version="1.0"?><speak>{TEXT}</speak>'}


class EvenAligner:
    """Gives each word a tenth of a second."""

    def align(self, audio, text, language):
        words, start = [], 0
        for index, word in enumerate(text.split()):
            start = text.index(word, start)
            words.append(Word(word, (start, start + len(word)), index / 10, (index + 1) / 10))
            start += len(word)
        return words


@pytest.fixture
def aligner(monkeypatch):
    plugins = SimpleNamespace(hook=SimpleNamespace(voicehub_aligner=lambda **_: EvenAligner()))
    monkeypatch.setattr("voicehub._contract.checker.plugin_manager", lambda: plugins)


def cues(name):
    return [cue.split("\n", 2)[2] for cue in Path(name).read_text().strip().split("\n\n")]


@pytest.mark.parametrize("name", BOOKS)
def test_a_books_speech_tags_give_the_sound_and_subtitles_of_say(
    voicehub, engine, write, decode, aligner, name
):
    flags = [write(name, BOOKS[name]), "--language", "en"]
    voicehub("say", "-f", *flags, "-o=s.wav", "--subtitles=s.json", "--subtitles=s.srt")
    voicehub(
        "narrate", *flags, "-o=b.wav", "--subtitles=b.json", "--subtitles=b.srt", "--loudness=off"
    )
    assert sorted(engine.texts) == sorted(SPOKEN * 2)
    assert np.array_equal(decode("b.wav")[0], decode("s.wav")[0])
    said, narrated = (json.loads(Path(f"{stem}.json").read_text()) for stem in "sb")
    assert narrated == said
    assert [word["text"] for word in narrated["words"]][:4] == ["Ask", "WHO", "room", "12"]
    assert cues("b.srt") == SHOWN


def test_a_rows_speech_tags_give_the_sound_of_a_call(model, write, decode):
    cell = TEXT.replace('"', '""')
    table = Table(write("a.csv", f'id,text\na,"{cell}"'), model, ENGLISH)
    planned = model.plan(TEXT, **ENGLISH).pieces
    assert [piece.spoken.strip() for piece in planned if not piece.pause] == SPOKEN
    assert [piece["text"] for piece in table.preview()] == SPOKEN
    table.speak("out")
    assert np.array_equal(decode("out/a.wav")[0], model.generate(TEXT, **ENGLISH).audio)


@pytest.mark.parametrize("name", ["a.md", "a.txt", "a.ssml", "a.csv"])
@pytest.mark.parametrize(
    "tag", ["<prosody rate='slow'>it</prosody>", "<sub alias='x'>it", "<break time='soon'/>"]
)
def test_a_tag_that_cannot_be_honoured_is_refused_with_its_place(model, write, name, tag):
    write(name, f"text\n\nNow say {tag} well.")
    with pytest.raises(InvalidInputError, match=rf"{name}.*(line 3|character \d+|Now say|<break)"):
        (Table if name == "a.csv" else Book)(name, model)


def test_an_ssml_book_has_a_take_for_each_sentence_and_shows_its_entities(model, write):
    text = "<speak><p>Tom &amp; Ann went home. <!-- a > b -->They slept well.</p><p>The end.</p>"
    book = Book(write("a.ssml", text + "</speak>"), model, {"word_timings": False})
    wanted = [("Tom & Ann went home.", 0.4), ("They slept well.", 0.6), ("The end.", 0)]
    assert [(piece["text"], piece["pause"]) for piece in book.preview()] == wanted
    book.narrate("a.wav", subtitles="a.srt")
    assert cues("a.srt") == [text for text, _ in wanted]


def test_a_break_of_no_length_replaces_the_usual_pause(model, write):
    book = Book(write("a.txt", 'One.<break strength="none"/>\n\nTwo.'), model)
    assert [piece["pause"] for piece in book.preview()] == [0, 0]


def test_a_sentence_that_its_spoken_forms_make_too_long_is_still_one_take(model, write):
    options = {**ENGLISH, "spoken_forms": True, "piece_chars": 30}
    (piece,) = Book(write("a.txt", "It cost $777 and then $888."), model, options).preview()
    assert len(piece["text"]) > 60


def test_a_lexicon_gives_words_to_a_paragraph_of_signs(model, write):
    book = Book(write("a.txt", "One.\n\n§\n\n¶"), model, lexicon={"§": "New section"})
    assert [piece["text"] for piece in book.preview()] == ["One.", "New section"]


def test_a_stretched_speed_gives_a_book_and_a_row_the_length_of_a_call(engine, write, decode):
    text, fast = "Here is one thing.<break time='1s'/>Here is another.", {"speed": 2}
    register_llm_backend_support(
        LLMBackendSupport("steady", "vllm", ("speech",), "speech", "e", "c", options=schema())
    )
    try:
        with engine.model(engine.served, model_type="steady") as model:
            normal, called = model.generate(text), Voice(model, fast).generate(text)
            Book(write("a.txt", text), model, fast).narrate("a.wav")
            Table(write("a.csv", f"id,text\na,{text}"), model, fast).speak("out")
    finally:
        unregister_llm_backend_support("steady", "vllm")
    pause = called.sample_rate
    lengths = [len(called.audio), len(decode("a.wav")[0]), len(decode("out/a.wav")[0])]
    assert lengths == pytest.approx([(len(normal.audio) - pause) / 2 + pause] * 3, abs=pause / 50)


def test_a_plain_row_is_respelt_and_its_tags_are_text(model, write):
    rows = write("a.csv", "text,text_format\nUse sql.,plain\nIn sql <break/> stops.,plain")
    texts = [piece["text"] for piece in Table(rows, model, lexicon={"sql": "sequel"}).preview()]
    assert texts == ["Use sequel.", "In sequel <break/> stops."]


@pytest.mark.parametrize("lexicon", [None, {"sql": "sequel"}])
def test_a_rows_pauses_have_the_total_of_a_call_and_a_books_have_none(model, write, lexicon):
    text = "Wait." + "<break time='60s'/>" * 11
    with pytest.raises(InvalidInputError, match=r"line 2: .* more than 600 s"):
        Table(write("a.csv", f"text\n{text}"), model, lexicon=lexicon)
    book = Book(write("a.ssml", f"<speak>{text}</speak>"), model, lexicon=lexicon)
    assert book.preview()[0]["pause"] == 660


def test_a_take_is_kept_when_its_checker_crashes(model, engine, write):
    class Deaf:
        def check(self, audio, text, language):
            raise MemoryError

    book = Book(write("a.txt", "Only once."), model)
    with pytest.raises(MemoryError):
        book.narrate("a.wav", JobSettings(check=Deaf()))
    assert book.narrate("a.wav").reused == len(engine.spoken) == 1


WORDS = {
    "mill": "mill",
    "$5,": "$5,",
    "Heller.": "Heller.",
    "<sigh>": "",
    '<sub alias="a. B c">x</sub>': "x",
    '<say-as interpret-as="digits">12</say-as>!': "12!",
    '<break time="1s"/>': "",
    "中": "中",
}


@settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.sampled_from(list(WORDS)), max_size=12))
def test_captions_hold_the_written_words_in_order_wherever_sentences_are_cut(model, write, words):
    options = {**ENGLISH, "spoken_forms": True, "piece_chars": 60}
    write("a.txt", " ".join(["Go", *words]))
    book = Book("a.txt", model, options, lexicon={"Heller": "Catch 22"})
    shown = [subtitle(line)[0] for chapter in book.chapters for line in chapter.lines]
    assert " ".join(shown).split() == ["Go", *filter(None, map(WORDS.get, words))]


def test_a_take_is_made_and_checked_from_a_pickled_line_with_no_folder(model, engine, write, ear):
    book = Book(write("a.txt", TEXT), model, ENGLISH)
    order = pickle.loads(pickle.dumps(Order(book.chapters[0].lines[0], retakes=2)))
    engine.misread("Ask", times=1)
    take = asyncio.run(make_take(order, Voice(model, ENGLISH), Studio(ear)))
    take = pickle.loads(pickle.dumps(take))
    assert (take.spoken, take.judgement.ok, take.judgement.takes) == (2, True, 2)
    assert np.array_equal(take.audio.samples, engine.speech(SPOKEN[0]))
    assert [path.name for path in Path().iterdir()] == ["a.txt"]


def test_a_redone_take_that_another_seed_leaves_the_same_gets_a_warning(model, write):
    book = Book(write("a.txt", "The same again."), model)
    assert not book.narrate("a.wav").warnings
    (outcome,) = book.narrate("a.wav", JobSettings(redo=[book.preview()[0]["name"]])).warnings
    assert "came out the same" in outcome.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.txt", "Fee $10\t500", "Fee ten dollars, five hundred"),
        ("a.md", "```\nFee $10    500\n```", "Fee ten dollars, five hundred"),
        ("a.html", "<pre>Fee $10    500</pre>", "Fee ten dollars, five hundred"),
        ("a.html", "<p>Fee $10\n    500</p>", "Fee ten thousand five hundred dollars"),
    ],
)
def test_figures_in_two_columns_stay_two(model, write, name, content, said):
    book = Book(write(name, content), model, ENGLISH | {"spoken_forms": True})
    assert [piece["text"] for piece in book.preview()] == [said]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (">5 mg a day", "More than five milligrams a day"),
        ("- >50% agree", "More than fifty percent agree"),
        ("Dose:\n> 5 mg", "Dose: greater than five milligrams"),
        ("He wrote:\n> 5 people came.", "He wrote: Five people came."),
    ],
)
def test_a_limit_in_markdown_is_not_a_quotation(model, write, text, said):
    book = Book(write("a.md", text), model, ENGLISH | {"spoken_forms": True})
    assert " ".join(piece["text"] for piece in book.preview()) == said


def test_a_page_does_not_drop_an_emphasis_tag(model, write):
    with pytest.raises(InvalidInputError, match="<emphasis> is not supported"):
        Book(write("a.html", "<p>Say <emphasis>this</emphasis> now.</p>"), model).preview()


def test_a_page_does_not_drop_a_mark_of_ssml(model, write):
    with pytest.raises(InvalidInputError, match="<mark> is not supported"):
        Book(write("a.html", '<p>Say <mark name="a"/> <mark>this</mark>.</p>'), model).preview()


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.md", "100\n- 5\n+ 2", "One hundred Minus five + two"),
        ("a.md", "- 5 dollars", "dash five dollars"),
        ("a.md", "- 5\n- 6", "Five Six"),
        ("a.md", "Of 10^6^ the 1^st^", "Of ten to the power of six the first"),
        ("a.txt", "It is -\n5 outside", "It is dash five outside"),
        ("a.html", "<p>It is $29<sup>99</sup></p>", "It is twenty-nine dollars ninety-nine cents"),
        ("a.html", "<p><speak><s>Go.</s><s>Stop.</s></speak> <s>No.</s></p>", "Go. Stop."),
        (
            "a.html",
            "<table><tr><td rowspan=2>Mon<td>Ann<td rowspan=3>10<sup>3</sup>"
            "<tr><td>Bob<tr><td>Tue<td>Cy</table>",
            "Mon, Ann, ten cubed Mon, Bob, ten cubed Tue, Cy, ten cubed",
        ),
    ],
)
def test_a_books_markup_changes_no_value(model, write, name, content, said):
    book = Book(write(name, content), model, ENGLISH | {"spoken_forms": True})
    assert " ".join(piece["text"] for piece in book.preview()) == said


def test_a_table_whose_rowspans_repeat_without_bound_is_refused(model, write):
    table = f"<table><tr><th rowspan=0>{'word ' * 500}{'<tr><td>a' * 500}</table>"
    with pytest.raises(InvalidInputError, match="rowspans repeat too much"):
        Book(write("a.html", table), model).preview()
