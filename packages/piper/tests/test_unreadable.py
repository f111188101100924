"""What a voice of espeak's cannot read, from plans and phonemes."""

import re
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub import AutoModelForTextToSpeech, NothingToSayError, VoiceHubWarning
from voicehub_text import Unreadable, UnreadableTextError
from voicehub_text.internal import as_one_text

EPIGRAPH = (
    "Chapter 1\n\nΓνῶθι σεαυτόν.\n\nThe mill stood idle all that winter, and nobody came to see it."
)
RUSSIAN = "Все счастливые семьи похожи друг на друга. "
PROSE = "The mill stood idle all that winter. "


@pytest.fixture(scope="module")
def model():
    with AutoModelForTextToSpeech.from_pretrained(model_type="piper") as model:
        model.load()
        yield model


@pytest.fixture(scope="module")
def phonemes(model):
    reader = model._bound().adapter._voice({}).reader
    return lambda text: " ".join(map("".join, reader.phonemize(text)))


def said(model, text, **options):
    return " ".join("".join(piece.spoken for piece in model.plan(text, **options).pieces).split())


def places(model, text, **options):
    with pytest.raises(UnreadableTextError) as caught:
        model.plan(text, **options)
    return [(place.place, place.text) for place in caught.value.places]


@pytest.mark.parametrize("spoken_forms", [True, False])
def test_every_place_is_listed_at_once_with_its_line_and_column(model, spoken_forms):
    text = "Send it to 北京\r\n\r\n" + PROSE * 40 + "\nIt has **⌘** and 上海、東京."
    assert places(model, text, spoken_forms=spoken_forms, text_format="markdown") == [
        ("line 1, column 12", "北京"),
        ("line 4, column 10", "⌘"),
        ("line 4, column 18", "上海、東京"),
    ]


def test_no_speech_comes_before_the_error_of_a_whole_text(model):
    with pytest.raises(UnreadableTextError), model.stream(PROSE * 40 + "北京") as stream:
        next(iter(stream))


def test_arriving_text_is_refused_at_the_piece(model):
    heard = []
    with (
        pytest.raises(UnreadableTextError, match="line 2, column 4"),
        model.stream(iter("Good morning.\nTo 北京 now. Bye.")) as stream,
    ):
        heard.extend(chunk.text.strip() for chunk in stream)
    assert set(heard) == {"Good morning."}


@pytest.mark.parametrize(
    "sign", ["∈", "⇒", "⌘", "₿", "‰", "\ufffd", "\ue000", "\U0001fae8", "々", "𓀀", "\u0378"]
)
def test_a_sign_that_espeak_drops_or_spells_is_unreadable(model, sign):
    assert places(model, f"It is {sign} here.", spoken_forms=False) == [("line 1, column 7", sign)]


@pytest.mark.parametrize("text", ["If x < 5.", "If a > b.", "Take <5 mg.", "It is 2^8."])
def test_an_operator_that_espeak_drops_is_unreadable(model, text):
    found = places(model, text, spoken_forms=False)
    assert [sign for _, sign in found] == re.findall("[<>^]", text)


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ("Ask Nguyễn in Łódź.", "Ask Nguyen in Łódź."),
        ("A 𝐒𝐚𝐥𝐞, ＦＵＬＬ.", "A Sale, FULL."),
        ("Room ٣ or ३.", "Room 3 or 3."),
        ("The Qurʾān.", "The Qur'ān."),
        ("➤ One ─── two ❦", "One two"),
        ("Take α, β, αβ and ΔT.", "Take α, β, αβ and ΔT."),
        ("Use <b>5</b> → 🇫🇷 “now”…", "Use <b>5</b> → 🇫🇷 “now”…"),
    ],
)
def test_what_has_a_form_that_means_the_same_is_said_in_it(model, text, spoken):
    assert said(model, text, spoken_forms=False) == spoken


@pytest.mark.parametrize(
    ("words", "spoken"),
    [
        ("ο κόσμος", "o kosmos"),
        ("Владимир Ильич", "Vladimir Ilich"),
        ("Mоscow", "Moscow"),
        ("ラーメン", "ramen"),
        ("안녕", "annyeong"),
        ("Հայաստան", "Hayastan"),
    ],
)
def test_a_few_words_in_another_alphabet_are_transliterated(model, words, spoken):
    with pytest.warns(VoiceHubWarning, match="transliterated, at line 1"):
        assert said(model, f"She wrote {words} there.") == f"She wrote {spoken} there."


@pytest.mark.parametrize("form", [str, iter])
def test_the_timings_of_an_epigraph_point_at_its_written_words(model, form):
    with pytest.warns(VoiceHubWarning, match="line 3, column 1 .'Γνῶθι σεαυτόν'"):
        output = model.generate(form(EPIGRAPH[:35]), word_timings=True)
    assert [word.text for word in output.words][2:5] == ["Γνῶθι", "σεαυτόν", "The"]
    assert all(EPIGRAPH[slice(*word.span)] == word.text for word in output.words)


@pytest.mark.parametrize("text", ["Γνῶθι σεαυτόν.", PROSE * 6 + RUSSIAN * 3, "OK " + "สวัสดี" * 30])
def test_more_than_a_few_foreign_words_are_unreadable(model, text):
    with pytest.raises(UnreadableTextError, match="only a few words are transliterated"):
        model.plan(text)


def test_arriving_text_may_open_with_foreign_words_but_not_be_made_of_them(model):
    with pytest.warns(VoiceHubWarning, match="transliterated"):
        assert model.generate(iter("Да, да. So she said to me.")).metadata["pieces"] == 2
    with pytest.raises(UnreadableTextError):
        model.generate(iter([RUSSIAN * 3]))


@pytest.mark.parametrize(
    ("text", "spoken"), [("Send it to 北京 now.", "Send it to now."), (RUSSIAN + "Yes.", ". Yes.")]
)
def test_skip_leaves_it_out_with_a_warning(model, text, spoken):
    with pytest.warns(VoiceHubWarning, match="Some text is left out. At line 1"):
        assert said(model, text, unreadable="skip") == spoken


def test_the_lexicon_makes_a_word_readable(model):
    assert said(model, "Send it to 北京", lexicon={"北京": "Beijing"}) == "Send it to Beijing"


def test_the_message_is_short_however_many_places_there_are(model):
    with pytest.raises(UnreadableTextError, match="and 2,980 more") as caught:
        model.plan(f"Go {'北' * 99} or ⌘.\n" * 3000, spoken_forms=False)
    assert len(caught.value.places) == 6000
    assert len(str(caught.value)) < 3000


def planned_together(model, lines, unreadable=None, others=()):
    def build(survey):
        survey.add(others)
        model.plan("北京")  # outside `at`, so it does not count
        spoken = []
        for number, line in enumerate(lines, 1):
            with survey.at(f"row {number}"):
                try:
                    spoken.append(said(model, line))
                except NothingToSayError:
                    spoken.append("")
        return spoken

    return as_one_text(build, unreadable)


def test_a_short_foreign_line_is_judged_with_the_rest_of_its_text(model):
    with pytest.warns(VoiceHubWarning, match="transliterated, at row 2") as caught:
        spoken = planned_together(model, EPIGRAPH.split("\n\n"))
    assert (spoken[1], len(caught)) == ("Gnothi seayton.", 1)


def test_the_places_of_all_the_lines_of_a_text_come_in_one_error(model):
    scanned = Unreadable("page 9", "", "it is a picture")
    with pytest.raises(UnreadableTextError) as caught:
        planned_together(model, ["To 北京.", PROSE, "上海"], others=[scanned])
    assert list(map(str, caught.value.places)) == ["page 9", "row 1 ('北京')", "row 3 ('上海')"]


def test_lines_that_are_mostly_foreign_are_refused_or_skipped(model):
    with pytest.raises(UnreadableTextError, match=r"row 1 .* row 3"):
        planned_together(model, [RUSSIAN, "Yes.", RUSSIAN])
    with pytest.warns(VoiceHubWarning, match="left out"):
        assert planned_together(model, [RUSSIAN, "Yes.", RUSSIAN], "skip") == ["", "Yes.", ""]


@pytest.mark.parametrize("mark", ["... ", "… ", "...", "…", " .... ", "，", "、", "；", "： "])
@pytest.mark.parametrize("word", ["Nora", "nora"])
def test_the_end_of_a_clause_is_a_pause_between_two_words(phonemes, mark, word):
    assert re.search("stˈɪl[.,;:] +nˈɔːɹə", phonemes(f"He was still{mark}{word} is waiting."))


@settings(max_examples=300, deadline=None, derandomize=True, database=None)
@given(st.characters(min_codepoint=0xA1, categories=["L", "N", "Sc", "Sm"]), st.booleans())
def test_a_letter_digit_or_sign_is_refused_or_heard_and_never_spelled(
    model, phonemes, character, spoken_forms
):
    with warnings.catch_warnings(action="ignore"):
        try:
            spoken = said(model, f"Then go {character} go then.", spoken_forms=spoken_forms)
        except UnreadableTextError as error:
            assert [place.text for place in error.places] == [character]  # noqa: PT017
            return
    sounds = re.sub("[ˈˌ]", "", phonemes(spoken))
    assert not re.search(r"lɛɾɚ\w|\wlɛɾɚ|sɪmbəl\w", sounds)
    is_accent_or_bullet = re.match("[ʰ-˿▷◁]", character)
    assert is_accent_or_bullet or sounds != re.sub("[ˈˌ]", "", phonemes("Then go go then."))
