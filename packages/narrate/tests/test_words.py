import random
from pathlib import Path

import numpy as np
import pytest

from voicehub import AutoModelForTextToSpeech, InvalidInputError, VoiceHubWarning
from voicehub_narrate import Book
from voicehub_text.internal import Lexicon, draft_end, draft_entry

STORY = """\
Siobhan came to Southwark on Monday. The colour of the river was grey.

We gave Siobhan's dog a bloofer to play with. "SIOBHAN!" cried Mr. Rose.

Yesterday she read it twice. They will read it again, and we will read it too.
"""
PIPER = ["--model-type", "piper"]


@pytest.fixture(scope="module")
def piper():
    with AutoModelForTextToSpeech.from_pretrained(model_type="piper") as model:
        yield model


def listed(book):
    return [(word.word, word.kind, word.count) for word in book.words()]


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), "utf-8")


def test_names_unknown_words_and_heteronyms_are_listed_by_count(piper, write):
    assert listed(Book(write("a.txt", STORY), piper)) == [
        ("Siobhan", "name", 3),
        ("read", "heteronym", 3),
        ("Southwark", "name", 1),
        ("bloofer", "unknown", 1),
        ("Rose", "name", 1),
    ]


def test_json_has_the_phonemes_and_a_sentence_of_each_reading(voicehub, write, piper):
    words = voicehub("words", write("a.txt", STORY), "--json", flags=PIPER)
    read, southwark = words[1:3]
    assert (read["word"], read["count"], read["phonemes"]) == ("read", 3, "ɹˈiːd")
    assert [(one["phonemes"], one["count"]) for one in read["readings"]] == [
        ("ɹˈiːd", 2),
        ("ɹˈɛd", 1),
    ]
    assert read["readings"][1]["sentence"] == "Yesterday she read it twice."
    assert southwark["phonemes"] in piper.plan(southwark["sentence"]).pieces[0].phonemes


@pytest.mark.parametrize(
    "text",
    [
        "He paid $4.50 for 3 km of it on 2 May, in room XIV.",
        'We met the <sub alias="Tartoof">Zzyzx</sub> and <break time="1s"/> left <laugh> then.',
        "We met [Tartuffe](/tɑːˈtuːf/) and [[ bˈætmæn ]] there.",
        "They realised that their neighbours travelled to the centre, and kept walkin’ on.",
        "# The Dreadful Night\n\nIt was late. Nobody came.",
    ],
)
def test_spoken_forms_tags_and_ordinary_words_are_not_listed(piper, write, text):
    assert listed(Book(write("a.md", text), piper)) == []


def test_a_name_that_only_opens_sentences_is_listed(piper, write):
    book = Book(write("a.txt", "Southwark is far away. Hermione said so."), piper)
    assert [word.word for word in book.words()] == ["Southwark", "Hermione"]


def test_words_that_either_lexicon_sets_are_shown_as_set(piper, write):
    own, given = {"lexicon": {"Rose": "Roze"}}, {"siobhan": "/ʃɪˈvɔːn/", "bloofer": ""}
    words = Book(write("a.txt", STORY), piper, own, lexicon=given).words()
    assert [(w.word, w.count, w.readings[0].phonemes) for w in words if w.kind == "set"] == [
        ("Siobhan", 3, "ʃɪvˈɔːn"),
        ("bloofer", 1, ""),
        ("Rose", 1, "ɹˈəʊz"),
    ]


def test_correcting_a_word_keeps_its_place_in_the_list(model, write):
    book = Book(write("a.txt", STORY), model, lexicon={"bloofer": "bloofa", "Rose": "Roze"})
    assert [w.word for w in book.words()] == [w.word for w in Book("a.txt", model).words()]


@pytest.mark.parametrize("pasted", ["ˈsʌðək", "[ˈsʌðək]", "//ˈsʌðək//"])
def test_ipa_that_is_pasted_without_its_two_slashes_is_refused(write, pasted):
    with pytest.raises(InvalidInputError, match=r"line 1 \(Southwark\).*two slashes"):
        Lexicon(write("words.yaml", f"Southwark: {pasted}"))


def test_a_family_without_phonemes_gets_the_words_and_not_its_tags(voicehub, write):
    words = voicehub("words", write("a.txt", f"[S1] {STORY} [hmpf] <tsktsk>"), "--json")
    assert [word["word"] for word in words] == ["Siobhan", "read", "Southwark", "bloofer", "Rose"]
    assert {word["phonemes"] for word in words} == {None}


@pytest.mark.parametrize(
    ("language", "text", "wanted"),
    [
        ("French", "L'homme d'Artagnan parlait à Artagnan du schmilblik.", "Artagnan schmilblik"),
        ("German", "Die Frauen gingen mit Qwortz durch die Straße.", "Qwortz"),
    ],
)
def test_another_language_has_its_own_dictionary(model, write, language, text, wanted):
    book = Book(write("a.txt", text), model, {"language": language})
    assert [word.word for word in book.words()] == wanted.split()


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("Las mujeres caminaban con Ximena despacio.", {"language": "Spanish"}),
        ("Las mujeres caminaban con Ximena despacio.", {}),
        ("私は東京でXimenaに会いました。", {"language": "Japanese"}),
    ],
)
def test_with_no_dictionary_only_names_are_listed_with_a_warning(model, write, text, options):
    book = Book(write("a.txt", text), model, options)
    with pytest.warns(VoiceHubWarning, match="no dictionary"):
        assert listed(book) == [("Ximena", "name", 1)]


def test_the_list_is_bounded_by_count_kind_and_chapter(voicehub, write):
    book = write("a.md", f"# One\n\n{STORY}\n# Two\n\nWe all met Tartuffe there.")

    def words(*flags):
        return [word["word"] for word in voicehub("words", book, "--json", *flags)]

    assert words("--top", "2") == ["Siobhan", "read"]
    assert words("--only", "unknown", "--only", "heteronym") == ["read", "bloofer"]
    assert words("--chapters", "2") == ["Tartuffe"]
    assert "from 1" in voicehub("words", book, "--top", "0", status=2)


def test_an_unedited_lexicon_changes_no_take_and_no_reading(voicehub, write, piper):
    voicehub("words", write("a.txt", STORY), "-o", "words.yaml", flags=PIPER)
    assert "Southwark: /" in Path("words.yaml").read_text("utf-8")
    assert Book("a.txt", piper, lexicon="words.yaml").preview() == Book("a.txt", piper).preview()


def test_editing_the_ipa_of_a_line_remakes_only_the_takes_with_that_word(voicehub, write):
    words = voicehub("words", write("a.txt", STORY), "-o", "words.yaml", "--json", flags=PIPER)
    narrate = ("narrate", "a.txt", "-o", "a.wav", "--json")
    assert voicehub(*narrate, flags=PIPER)["reused"] == 0
    edit("words.yaml", f"/{words[2]['phonemes']}/", "/ˈsʌð.ək/")
    summary = voicehub(*narrate, "--lexicon", "words.yaml", flags=PIPER)
    assert summary["pieces"] - summary["reused"] == 1


def test_a_respelling_sends_requests_only_for_the_sentences_with_that_word(voicehub, engine, write):
    voicehub("words", write("a.txt", STORY), "-o", "words.yaml")
    voicehub("narrate", "a.txt", "-o", "a.wav")
    before = len(engine.texts)
    voicehub("narrate", "a.txt", "-o", "a.wav", "--lexicon", "words.yaml")
    assert len(engine.texts) == before
    edit("words.yaml", "siobhan: Siobhan", "siobhan: Shivawn")
    voicehub("narrate", "a.txt", "-o", "a.wav", "--lexicon", "words.yaml")
    assert [text.count("Shivawn") for text in engine.texts[before:]] == [1, 1, 1]


def test_editing_a_heteronym_changes_only_its_phrase(voicehub, write, piper):
    voicehub("words", write("a.txt", STORY), "-o", "words.yaml", flags=PIPER)
    edit("words.yaml", "/ɹˈɛd/", "/rid/")
    plain, edited = (Book("a.txt", piper, lexicon=one).preview() for one in (None, "words.yaml"))
    changed = [line["text"] for line in edited if line not in plain]
    assert changed == ["Yesterday she [read](/ rid /) it twice."]


def test_a_new_file_keeps_every_entry_of_the_given_lexicon(voicehub, write):
    old = write("old.yaml", 'siobhan: /ʃɪˈvɔːn/\nNo: "007"\nbloofer: ""\nElsewhere: "a: #b"\n')
    voicehub("words", write("a.txt", STORY), "--lexicon", old, "-o", "new.yaml", "--top", "3")
    assert Lexicon("new.yaml").entries == Lexicon(old).entries


def test_any_word_stays_text_and_counts_only_once_edited(write):
    choose = random.Random(0).choices
    words = {
        "No",
        "null",
        "1e3",
        "~",
        "<<",
        "O'Brien",
        "'tis",
        "Γνῶθι",
        "李白",
        "y",
        "0x1F",
        "=",
        "-",
    }
    words |= {"".join(choose("aÉ1:#'\"-[{&*!|>%@,.\\ß", k=3)) for _ in range(300)}
    entries = {word: word for word in words}
    lines = [draft_entry(*entry) for entry in entries.items()]
    unedited = [entry for entry in entries.items() if entry[0] != "null"]
    assert Lexicon(write("all.yaml", "\n".join(lines))).entries == entries
    draft = write("draft.yaml", "\r\n".join([*lines, *draft_end(unedited)]))
    assert Lexicon(draft).entries == {"null": "null"}


def test_a_lexicon_is_replaced_only_when_told_and_never_if_it_is_an_input(voicehub, write):
    command = ("words", write("a.txt", STORY), "-o", write("words.yaml", "Rose: Rosa\n"))
    assert "--overwrite" in voicehub(*command, status=2)
    assert "input" in voicehub(*command, "--overwrite", "--lexicon", "./words.yaml", status=2)
    assert "input" in voicehub("words", "a.txt", "-o", "a.txt", "--overwrite", status=2)
    assert "--audition" in voicehub("words", "a.txt", "-o", "a.mp3", status=2)
    assert Path("words.yaml").read_text() == "Rose: Rosa\n"
    voicehub(*command, "--overwrite")
    assert "Southwark" in Path("words.yaml").read_text("utf-8")


def test_an_audition_says_the_corrected_words_in_order_with_pauses(voicehub, engine, write, decode):
    lexicon = write("words.yaml", "siobhan: Shivawn\nbloofer: ''\n")
    voicehub("words", write("a.txt", STORY), "--lexicon", lexicon, "--audition", "words.wav")
    said = ["Shivawn.", "read.", "Southwark.", "Rose."]
    assert sorted(engine.texts) == sorted(said)
    samples, rate, _ = decode("words.wav")
    for text in said:
        speech = engine.speech(text)
        assert np.corrcoef(samples[: len(speech)], speech)[0, 1] > 0.99
        pause, samples = np.split(samples[len(speech) :], [round(0.8 * rate)])
        assert not pause.any()
    assert {path.name for path in Path().iterdir()} == {"a.txt", "words.yaml", "words.wav"}


def test_an_audition_has_each_word_in_the_voice_that_says_it(voicehub, engine, write):
    book = write("a.txt", "We all met Tartuffe there.\n\nANN: I came from Southwark today.")
    voicehub("words", book, "--voice", "ryan", "--cast", "ANN=vivian", "--audition", "words.wav")
    voices = {body["input"]: body["voice"].lower() for body in engine.spoken}
    assert voices == {"Tartuffe.": "ryan", "Southwark.": "vivian"}


def test_an_audition_has_each_reading_of_a_heteronym(piper, write, decode):
    book = Book(write("a.txt", STORY), piper)
    summary = book.audition([word for word in book.words() if word.word == "read"], "read.flac")
    samples, rate, _ = decode("read.flac")
    assert summary.pieces == 2
    assert len(samples) > 1.2 * rate
    with pytest.raises(InvalidInputError, match="no word"):
        book.audition([], "none.wav")


def test_a_book_with_nothing_to_look_at_gives_an_empty_lexicon(voicehub, write):
    assert voicehub("words", write("a.txt", "It was late."), "-o", "words.yaml", "--json") == []
    assert not Lexicon("words.yaml")
