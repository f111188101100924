"""Phonemes in the text and in the lexicon."""

import pickle
import random
from types import SimpleNamespace

import pytest
from staging import PHONEMIC, arriving, heard, said, stage, whole

from voicehub import InvalidInputError
from voicehub.plugin import Piece, Word
from voicehub_text import UnreadableTextError
from voicehub_text.internal import (
    Caption,
    Excerpt,
    Lexicon,
    given_in,
    tagged_sentences,
    without_speech_tags,
)
from voicehub_text.pronounced import IGNORED

TAKER = SimpleNamespace(**vars(PHONEMIC), pronouncer=dict, phonemes=lambda text, _: text.upper())
TAKES = {"adapter": TAKER, "voice": {}, "spoken_forms": True}
FORMATS = ["tagged", "markdown", "ssml"]
LEAD = "[lead](/lɛd/)"
NOTATIONS = [
    LEAD,
    '<phoneme alphabet="ipa" ph="lɛd">lead</phoneme>',
    "<phoneme ph='/lɛd/'>lead</phoneme>",
]


@pytest.mark.parametrize("text_format", FORMATS)
@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        *((notation, LEAD) for notation in NOTATIONS),
        ("[[ bˈætmæn ]]", "[](/bˈætmæn/)"),
        ("[[lɛd]]", "[](/lɛd/)"),
        ("[[ kæt ]]", "[](/kæt/)"),
        ('<phoneme ph="lɛd"/>', "[](/lɛd/)"),
        ('<phoneme ph="red">read</phoneme>', "[read](/ red /)"),
        ("[Kokoro](/kˈOkəɹO/)", "[Kokoro](/kˈOkəɹO/)"),
        ("[行](/xa˧˥ŋ/)", "[行](/xa˧˥ŋ/)"),
        ("[妈](/ma→/)", "[妈](/ma→/)"),
        ("[Batman](/bætmæn/)", "[Batman](/bætmæn/)"),
        ('<phoneme ph="tæf">ghoti</phoneme>', "[ghoti](/ tæf /)"),
        ("[Ann](/'an/)", "[Ann](/'an/)"),
        ("[water](/ˈwɔː.tə(r)/)", "[water](/ˈwɔː.tə(r)/)"),
        ("[Dr.\nNo 2](/ˈdɒktə\nˈnəʊ/)", "[Dr. No 2](/ˈdɒktə ˈnəʊ/)"),
        ("[東京](/toːkʲoː/)", "[東京](/toːkʲoː/)"),
    ],
)
def test_each_notation_has_one_form_whole_or_arriving(written, spoken, text_format):
    text, expected = f"Pay $5 for {written} now.", [f"Pay five dollars for {spoken} now."]
    assert said(text, text_format=text_format, **TAKES) == expected
    assert heard(arriving(text, text_format=text_format, **TAKES)) == expected
    assert said(expected[0], text_format="plain", **TAKES) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("[docs](/docs/)", "[the API](/api/v2/)", "[brød](/brød/)", "[new](/what's-new/)"),
        *("[menu](/café/)", "[dil](/azərbaycan-dili/)", "[IPA](/wiki/ˈ/)"),
        *("[FAQ](/o'brien/)", "[Find](/søk/)", "[Version française](/français/)", "[x](/file:a/)"),
        *("[[Voiced ʒ sound]]", "[[Letter ʃ]]"),
        *("[[Page]]", "[[ Main Page ]]", "[[Azərbaycan]]", "[[brød]]", "[[ʃ|esh]]", "[[ θ ]]"),
        *("[[ -f x ]]", "[[1, 2]]", "[[a→b]]", "[[ it's here ]]"),
    ],
)
def test_links_and_wiki_links_are_no_phonemes(text):
    assert list(given_in(text)) == []
    assert said(text, text_format="tagged", **TAKES | {"spoken_forms": False}) == [text]


@pytest.mark.parametrize("text_format", ["tagged", "markdown"])
@pytest.mark.parametrize("settings", [TAKES | {"spoken_forms": False}, {}])
def test_code_only_shows_a_form(text_format, settings):
    text = f"Write `{LEAD} or [[ bˈæt ]]` here."
    shown = "Write `[lead] (/lɛd/) or [[ bˈæt ] ]` here."
    spoken = shown if text_format == "tagged" else shown.replace("`", "")
    assert said(text, text_format=text_format, **settings) == [spoken]
    assert " ".join(heard(arriving(text, text_format=text_format, **settings))) == spoken
    assert without_speech_tags(text) == shown


def test_markdown_is_read_around_a_form_and_in_its_word():
    text = "See **[*lead*](/lɛd/)** in [docs](/docs/)![Ann](/æn/)"
    assert said(text, **TAKES) == [f"See {LEAD} in docs! [Ann](/æn/)"]


@pytest.mark.parametrize("text_format", FORMATS)
@pytest.mark.parametrize("notation", NOTATIONS)
def test_a_family_without_phonemes_says_the_word_and_warns_once(notation, text_format):
    warnings = []
    text = f"{notation} and {notation}'s"
    assert said(text, text_format=text_format, warnings=warnings) == ["lead and lead's"]
    assert warnings == [IGNORED]


def test_phonemes_with_no_word_are_unreadable_for_such_a_family():
    with pytest.raises(UnreadableTextError, match=r"column 5 \('\[\[ bˈæt \]\]'\).*no word"):
        said("The [[ bˈæt ]] flew.")
    with pytest.warns(UserWarning, match="left out"):
        assert said("The [[ bˈæt ]] flew.", unreadable="skip") == ["The flew."]


def test_plain_text_reaches_such_a_family_as_it_is_but_for_the_lexicon():
    warnings = []
    settings = {"text_format": "plain", "lexicon": {"Ann": "/æn/"}, "warnings": warnings}
    assert said(f"Ann has {LEAD}.", **settings) == [f"Ann has {LEAD}."]
    assert warnings == [IGNORED]


@pytest.mark.parametrize(
    ("tag", "problem"),
    [
        ('<phoneme alphabet="x-sampa" ph="lEd">lead</phoneme>', "'x-sampa' is not supported"),
        ('<phoneme alphabet="ipa">lead</phoneme>', "needs ph"),
        ('<phoneme ph="">lead</phoneme>', "1 to 500 signs"),
        ('<phoneme ph="lɛd/liːd">lead</phoneme>', "no square bracket or slash"),
        (f'<phoneme ph="lɛd">{"lead " * 50}</phoneme>', "up to 200 characters"),
        ('<phoneme ph="lɛd">lead', "not closed"),
    ],
)
def test_a_bad_phoneme_tag_is_refused(tag, problem):
    with pytest.raises(InvalidInputError, match=problem):
        said(tag, **TAKES)


@pytest.mark.parametrize("is_books", [False, True])
def test_a_lexicon_gives_phonemes_to_a_word_and_its_possessive(is_books):
    entries = {"Siobhan": "/ʃɪˈvɔːn/", "r2d2": "/ artu /", "bat": "[[ bˈæt ]]", "lead": "led"}
    text = f"Siobhan's R2D2, 2 bat {LEAD}."
    settings = {"lexicon": entries}
    if is_books:
        text, settings = Excerpt(text, lexicon=Lexicon(entries)), {}
    spoken = f"[Siobhan](/ʃɪˈvɔːn/)'s [R2D2](/ artu /), 2 [bat](/bˈæt/) {LEAD}."
    assert said(text, **TAKES | {"spoken_forms": False}, **settings) == [spoken]
    assert said(text, **TAKES, **settings) == [spoken.replace(" 2 ", " two ")]


def test_a_figure_is_still_read_by_the_name_before_it():
    assert said("[Henry](/ɑ̃ʁi/) VIII", **TAKES)[0].lower().endswith("the eighth")


@pytest.mark.parametrize("entry", ["/ʃɪˈvɔːn", "/ʃɪˈvɔːn/, /ʃəˈvɔːn/", "//", "ʃɪvɔn"])
def test_an_entry_with_broken_slashes_is_refused(entry):
    with pytest.raises(InvalidInputError, match="'Siobhan': write one pronunciation"):
        Lexicon({"Siobhan": entry})


@pytest.mark.parametrize(
    ("entry", "spoken"),
    [("[kʰæt]", "[Cat](/kʰæt/)"), ("\\ʃa\\", "[Cat](/ʃa/)"), ("[meow]", "[meow]")],
)
def test_an_entry_may_have_a_dictionarys_brackets_or_backslashes(entry, spoken):
    assert said("Cat", lexicon={"Cat": entry}, **TAKES) == [spoken]


def test_long_phonemes_count_towards_a_pieces_limit():
    form = f"[a](/{'ˈta' * 160}/)"
    assert said(f"{form} " * 8, **TAKES) == [form] * 8


def test_no_cut_falls_in_a_form_however_the_text_arrives():
    chance = random.Random(0)
    forms = ["[St. John. Yes](/ˈsɪn. dʒən, jɛs/)", "[](/bˈæt mæn/)", "[東京。](/toːkʲoː/)", LEAD]
    others = ["one ", "Two. ", ", ", "[", "] ", "東京東京", "'s ", " ", "\n\n"]
    for _ in range(200):
        items = chance.choices(forms + others, k=12)
        text, given = "".join(items), [item for item in items if item in forms]
        settings = TAKES | {"limit": chance.choice([12, 30]), "spoken_forms": False}
        settings["text_format"] = chance.choice(["tagged", "markdown", "plain"])
        cuts = sorted(chance.sample(range(len(text)), 5))
        parts = [text[a:b] for a, b in zip([0, *cuts], [*cuts, None], strict=True)]
        for pieces in whole(text, **settings), arriving(parts, **settings):
            assert "".join(piece.text for piece in pieces) == text
            found = [p.spoken[start:end] for p in pieces for start, end, *_ in given_in(p.spoken)]
            assert found == given, text


@pytest.mark.parametrize("text_format", ["tagged", "markdown"])
def test_a_flush_waits_for_the_rest_of_a_form(text_format):
    cutter = stage(text_format=text_format, **TAKES)
    pieces = cutter.feed("Some [lead](/l") + cutter.flush() + cutter.feed("ɛd/).") + cutter.finish()
    assert " ".join(heard(pieces)) == f"Some {LEAD}."


def test_later_cuts_and_a_books_sentences_keep_a_form_whole():
    text = "Ask [Dr. No. Two](/ˈdɒk. tə/) now. Then go."
    assert [piece.text.strip() for piece in tagged_sentences(text, 20)][1:] == ["Then go."]
    (piece,) = whole(text, **TAKES)
    parts = piece.divided([Piece(0, text[:9]), Piece(9, text[9:34]), Piece(34, text[34:])])
    assert [part.spoken for part in parts] == [text[:34], text[34:]]


@pytest.mark.parametrize("notation", [*NOTATIONS, f"{LEAD}'s"])
def test_a_form_comes_from_its_written_word(notation):
    text = f"Some {notation}."
    (piece,) = whole(text, **TAKES)
    assert text[slice(*piece.source(5, len(piece.spoken) - 1))] == "lead"
    assert without_speech_tags(text) == ("Some lead's." if "'s" in notation else "Some lead.")


def test_subtitles_show_the_word_with_its_ending():
    text = "[Ann](/ˈæn(ə)/)'s [[ bˈæt ]]."
    words = [Word("Ann", (1, 4), 0, 1), Word("bˈæt", (21, 25), 1, 2)]
    assert Caption(text, 0, 2, words).without_markup().text == "Ann's bˈæt."


def test_a_piece_asks_the_voice_for_its_phonemes_and_pickles_without_it():
    first, pause, _ = whole("One\ntwo<break/>three", text_format="tagged", **TAKES)
    assert pickle.loads(pickle.dumps(first)) == first
    assert pickle.loads(pickle.dumps(first)).phonemes is None
    assert (first.phonemes, pause.phonemes, whole("One")[0].phonemes) == ("ONE TWO", None, None)


PLS = """<?xml version="1.0" encoding="{}"?>
<lexicon version="1.0" xmlns="http://www.w3.org/2005/01/pronunciation-lexicon" alphabet="ipa">
  <meta name="seeAlso" content="names"/>
  {}
</lexicon>"""
ANN = "<lexeme><grapheme>Ann</grapheme><phoneme>æn</phoneme></lexeme>"


@pytest.mark.parametrize("encoding", ["UTF-8", "UTF-16"])
def test_a_pls_file_gives_phonemes_and_aliases(tmp_path, encoding):
    lexemes = """
      <lexeme><grapheme>Shaun</grapheme><grapheme> Seán </grapheme>
        <phoneme>ʃæn</phoneme><phoneme prefer="true">ʃɔːn</phoneme></lexeme>
      <lexeme><grapheme>R&amp;D</grapheme><alias>research</alias></lexeme>
      <lexeme><grapheme>Shaun</grapheme><alias>never</alias></lexeme>"""
    (path := tmp_path / "names.pls").write_text(PLS.format(encoding, lexemes), encoding)
    spoken = "[Seán](/ʃɔːn/), [Shaun](/ʃɔːn/), research"
    assert said("Seán, Shaun, R&D", lexicon=path, **TAKES) == [spoken]


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (PLS.format("UTF-8", ANN).replace('"ipa"', '"x-sampa"'), "line 4: the alphabet 'x-sampa'"),
        (PLS.format("UTF-8", ANN.replace("<lexeme", '<lexeme role="noun"')), "line 4: role"),
        (PLS.format("UTF-8", ANN.replace("phoneme>", "example>")), "line 4: write a <lexeme>"),
        (PLS.format("UTF-8", ANN.replace("æn", "")), "line 4: write one pronunciation"),
        (PLS.format("UTF-8", "<lexeme>"), "not well-formed XML: mismatched tag: line 5"),
        (PLS.format("unheard-of", ANN), "not well-formed XML"),
        ('<!DOCTYPE lexicon [<!ENTITY a "b">]><lexicon>&a;</lexicon>', "DOCTYPE"),
        ("<speak/>", "root is <lexicon>"),
        pytest.param(" " * 2**22 + "<lexicon/>", "larger than the limit of 4 MiB", id="large"),
    ],
)
def test_a_bad_pls_file_is_refused_with_its_line(tmp_path, content, problem):
    (path := tmp_path / "names.pls").write_text(content, "utf-8")
    with pytest.raises(InvalidInputError, match=problem):
        Lexicon(path)
