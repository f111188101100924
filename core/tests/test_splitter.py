import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub._text.measure import weight
from voicehub._text.pieces import split
from voicehub._text.splitter import Splitter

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
]
texts = st.lists(st.sampled_from(BITS), max_size=80).map("".join) | st.text(max_size=100)


def pieces(parts, limit=300, eager=True):
    splitter = Splitter(limit, eager=eager)
    return [piece for part in parts for piece in splitter.feed(part)] + splitter.finish()


def spoken(text, **settings):
    return [piece.text.strip() for piece in pieces([text], **settings) if piece.text.strip()]


@settings(max_examples=600)
@given(texts, st.integers(20, 80), st.booleans(), st.integers(2, 9))
def test_pieces_cover_the_text_within_the_limit_however_it_arrives(text, limit, eager, step):
    whole = pieces([text], limit, eager)
    assert "".join(piece.text for piece in whole) == text
    assert all(text[slice(*piece.span)] == piece.text for piece in whole)
    assert all(0 < weight(piece.text) <= limit for piece in whole)
    assert pieces(text, limit, eager) == whole
    assert pieces([text[i : i + step] for i in range(0, len(text), step)], limit, eager) == whole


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
    joiner = "" if weight(sentences[0]) > len(sentences[0]) else " "
    assert spoken(joiner.join(sentences)) == sentences


@pytest.mark.parametrize(
    ("arrived", "first"),
    [
        ("Good morning. ", "Good morning."),
        ("雨停了。", "雨停了。"),
        ("When the rain stops, ", "When the rain stops,"),
        ("Well, ", None),
        ("It costs 3.", None),
        ("Ask Dr. ", None),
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
