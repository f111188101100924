import re

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub._media.text.cutting import sentences, split
from voicehub._media.text.measure import weight
from voicehub._media.text.splitter import Splitter

BITS = [
    *(
        "word",
        "Another",
        "etc",
        "Dr",
        "no",
        "p.m",
        "J",
        "12",
        "3.5",
        "v2.4",
        "雨停了",
        "สวัสดี",
        "e\u0301",
        "👩‍👩‍👧",
    ),
    *(
        " ",
        " ",
        " ",
        ". ",
        ".",
        "! ",
        "?",
        "…",
        ", ",
        "。",
        "！",
        "，",
        "।",
        '"',
        "”",
        "「",
        "»",
        "」",
        "[",
        "]",
        "<",
        ">",
    ),
    *("\n", "\n\n", "\r\n\r\n", "\u00a0", " " * 20),
    *("They", "I", "Maj", "sq", "II", "am", "2", ")", ". ", " .", "•", "- ", "'", "Mai", "Привет"),
    *("τι", ";", "ինչ", ":", "《", "》", "« ", " »"),
]
languages = st.sampled_from(["", "en", "German", "sk", "Auto", "Klingon"])
texts = st.lists(st.sampled_from(BITS), max_size=80).map("".join) | st.text(max_size=100)


def pieces(parts, limit=300, eager=True, language=""):
    splitter = Splitter(limit, language, eager=eager)
    return [piece for part in parts for piece in splitter.feed(part)] + splitter.finish()


def spoken(text, **settings):
    return [piece.text.strip() for piece in pieces([text], **settings) if piece.text.strip()]


@settings(max_examples=600)
@given(texts, st.integers(20, 80), st.booleans(), st.integers(2, 9), languages)
def test_pieces_cover_the_text_within_the_limit_however_it_arrives(
    text, limit, eager, step, language
):
    whole = pieces([text], limit, eager, language)
    assert "".join(piece.text for piece in whole) == text
    assert all(text[slice(*piece.span)] == piece.text for piece in whole)
    lone_figure = re.compile(r"\s?\D?\d[!-~]{0,17}").fullmatch  # which is never cut in two
    assert all(0 < weight(p.text) <= limit or lone_figure(p.text) for p in whole)
    assert pieces(text, limit, eager, language) == whole
    parts = [text[i : i + step] for i in range(0, len(text), step)]
    assert pieces(parts, limit, eager, language) == whole


@given(
    st.lists(st.sampled_from(["word", "Stop.", "雨", "and,"]), min_size=1, max_size=40),
    st.integers(1, 4),
)
def test_no_piece_crosses_a_paragraph(words, paragraphs):
    text = "\n \n".join([" ".join(words)] * paragraphs)
    assert all("\n" not in piece for piece in spoken(text, limit=60, eager=False))


@pytest.mark.parametrize(
    "sentences",
    [
        ["Prof. Lind paid $12.75 for v2.4 at 7:05 p.m. today.", "Then he left."],
        ["J. R. R. Tolkien lived on St. Giles.", "See example.org/a.b for No. 5 e.g. now."],
        ["I said no.", "She went to the U.S. Army base."],
        ['"Stop!" she said.', '"Why?"', "He ran... and fell."],
        ["This is sentence 1.", "This is sentence 2."],
        ["1. Buy milk.", "2. Go home."],
        ["Es war z. B. am 3. Mai.", "Dann nicht mehr."],
        ["雨停了。", "我们出发吧！", "他说「好。」", "走吧？"],
        ["बारिश रुक गई।", "चलो चलें।"],
        ["هل توقف المطر؟", "نعم."],
        ["Bonjour !", "« Ça va ? »", "Oui."],
        ["If x <y then stop.", "Go on."],
        ["all lower case.", "still two sentences."],
        ["[sighs, then laughs. softly] Fine.", "Go on."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    joiner = "" if sentences[0].endswith("。") else " "
    assert spoken(joiner.join(sentences)) == sentences


def assert_cut_at_bars(marked, language=""):
    text, wanted = marked.replace("|", ""), [part.strip() for part in marked.split("|")]
    assert [piece.text.strip() for piece in sentences(text, 300, language)] == wanted
    arriving = Splitter(300, language, eager=True, least_first=None)
    got = [piece for letter in text for piece in arriving.feed(letter)] + arriving.finish()
    assert [piece.text.strip() for piece in got] == wanted


@pytest.mark.parametrize(
    "marked",
    [
        "Capt. Reed and Lieut. Moss met Maj. Hart and Supt. Ames.| They talked.",
        "The farm covers 40 sq. mi. of land.| See vol. ii. p. 7, and No. 5.",
        "He stood 6 ft. 2 in. tall.| He paid 4s. 6d. for it.| Come in.| 12 did.",
        "Warner Bros. moved to Calif. in 1918.| Louis XIV. of France did not.",
        "It began after World War II.| Britain was poor.| Read Art. 5 and N°. 12.",
        "She moved to the U.K.| Her son stayed.| Take vitamin C.| It helps.",
        "In the U.S. I met J. A. Lind at 5 p.m. Eastern time.",
        "I don't.| Holmes does.| It is Anne's.| Jane has none.",
        "डॉ. वर्मा कल आएँगे।| प्रो. राव नहीं।",
        "ডা. রায় আসবেন।| ดร. สมชาย",
        "وصل د. سمير.| نعم.",
    ],
)
def test_an_abbreviation_ends_a_sentence_only_before_a_word_that_opens_one(marked):
    assert_cut_at_bars(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Come with me.| Holmes is here.| OK.| Sure.| It was in May.| Roses bloomed.",
        "Do ten reps.| Rest a while.| Enter your ID.| Press Go.| We live in VA.| Rent is high.",
        "It is (mostly).| You know _that_.| I do.",
        "oh no.| it broke .| try again",
    ],
)
def test_an_ordinary_word_is_not_taken_for_an_abbreviation(marked):
    assert_cut_at_bars(marked)


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("", "I am 42.| My sister is older.| I really am 42.| Honest."),
        ("", "Sie feiert ihren 80. Geburtstag.| Er kommt beim 2. Mal zu seinem 100. Spiel."),
        ("Auto", "Es war am 3. Mai.| Gut."),
        ("en", "Then you roll the die 6.| Go on."),
        ("de-AT", "Kiel, 31. Dezember.| Ich bin 42.| Das freut mich.| Es gibt evtl. Kosten."),
        ("Danish", "Hun bor på 3. sal.| Hun er 30.| Han er ældre."),
        ("es", "Vino el Gral. Ruiz.| Compró un auto.| Era rojo."),
        ("hi", "एम. के. गांधी आए।| वे खुश थे।"),
        ("Klingon", "Ask Maj. Hart.| Now."),
    ],
)
def test_the_language_brings_its_abbreviations_and_ordinals(language, marked):
    assert_cut_at_bars(marked, language)


@pytest.mark.parametrize(
    "marked",
    [
        "2. Pay by 3:30 p.m.|\n3. Call Dr. Lee",
        "Buy:|\n- Milk|\r\n- Eggs on Main St.|\n  * Brown|\n• Tea",
        "**1.** Open it.| Look inside|\n2) Shut it",
        "### 1. Start here.|\nA. The plan",
        "1) Wash it| 2) Dry it (see 1) first",
        "• Red| • Green",
        "1. Divide both sides by 2.| This gives x.",
        "Home • About",
        "The mill was built in\n1897.| It stood at\n-3 metres, on a\nslope.",
    ],
)
def test_a_list_item_begins_a_sentence_and_a_wrapped_line_does_not(marked):
    assert_cut_at_bars(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Let me look that up.|Your order ships today.",
        "One moment!|Found it.| It is $12.50.|I'll send it.|Yes, today.",
        "Сейчас проверю.|Заказ уже в пути.",
        "Use os.Path or example.Com or `errors.Is ` or a.b.The end.",
        "Ask Dr.Who at a.org/x?The or jo@x.It now.",
    ],
)
def test_sentences_that_meet_without_a_space_are_parted_but_names_are_not(marked):
    assert_cut_at_bars(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Well . . . I wonder . . . if so . . . .| Go on.",
        "Πού είσαι;| Εδώ.| Let x = α; then stop.",
        "« Il pleut.| Tu viens ? » dit-elle.| « Oui. »| Il sortit.",
        "Բարև:| Ինչպես ես:",
        "他在读《走吧！朋友》呢。|好。",
    ],
)
def test_text_is_cut_at_the_other_marks_that_end_a_sentence(marked):
    assert_cut_at_bars(marked)


def test_marks_after_the_last_sentence_stay_with_it_if_they_fit():
    assert [piece.text for piece in sentences("It fades. . . .”", 20)] == ["It fades. . . .”"]
    assert [piece.text for piece in sentences("It fades. . . .”", 12)] == ["It fades.", " . . .”"]


def test_figures_in_brackets_weigh_the_same_before_the_bracket_closes():
    text = "Go (12 34 56 78 90 12 34 56 78) now and then."
    assert pieces([text], 40) == pieces(text, 40)


def test_half_a_surrogate_pair_is_cut_like_any_sign():
    assert_cut_at_bars("Ask Maj. \ud83d now\ud83d.| Go.")


def test_arriving_thai_is_spoken_from_an_early_space_and_then_by_the_sentence():
    phrase = "วันนี้อากาศดีมากเลยครับ "
    assert [piece.text for piece in pieces(phrase * 9)] == [phrase, phrase * 4, phrase * 4]
    assert len(sentences(phrase * 9, 300)) == 1


def test_the_text_goes_on_after_it_was_finished():
    splitter = Splitter(300, eager=True)
    got = splitter.feed("Ask Dr.") + splitter.finish() + splitter.feed(" Lee came. ")
    assert [piece.span for piece in got] == [(0, 7), (7, 17)]


@pytest.mark.parametrize(
    ("arrived", "first"),
    [
        ("Good morning. ", "Good morning."),
        ("雨停了。", "雨停了。"),
        ("When the rain stops, ", "When the rain stops,"),
        ("Well, ", None),
        ("It costs 3.", None),
        ("Ask Dr. ", None),
        ("Call me. ", "Call me."),
        ("OK. ", "OK."),
        ("Ready? ", "Ready?"),
        ("I am 42. ", "I am 42."),
        ("Go to the U.S. The", None),
        ("Go to the U.S. Then ", "Go to the U.S."),
    ],
)
def test_speech_starts_as_soon_as_a_clause_has_surely_ended(arrived, first):
    assert [piece.text for piece in Splitter(300, eager=True).feed(arrived)] == (
        [first] if first else []
    )


def test_whole_text_is_packed_and_falls_back_to_clauses_words_and_characters():
    assert [len(piece.text) for piece in split("Ten chars. " * 60, 300)] == [296, 297, 67]
    assert all(
        piece.text.endswith("。") or piece.text.endswith("！")
        for piece in split("雨停了。我们出发吧！" * 40, 300)
    )
    assert all(piece.text.strip().endswith(",") for piece in split("one two three, " * 60, 300))
    assert all(set(piece.text.split()) == {"word"} for piece in split("word " * 180, 300))
    assert [len(piece.text) for piece in split("x" * 900, 300)] == [300] * 3
    family = "👩‍👩‍👧"
    assert all(
        set(regex.findall(r"\X", piece.text)) <= {family, "e\u0301"}
        for piece in split(f"e\u0301{family}" * 99, 50)
    )


@pytest.mark.parametrize("tag", ["[S2]", "[ S2 ]", "【S2】", "<|laughter|>"])
@pytest.mark.parametrize("before", range(26, 34))
def test_a_forced_cut_never_breaks_a_tag(tag, before):
    pieces = [piece.text for piece in split("好" * before + tag + "你" * 40, 100)]
    assert any(tag in text for text in pieces), pieces
