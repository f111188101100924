import re

import pytest
from staging import arriving, heard, said, whole

from voicehub import InvalidInputError


def sources(text, **settings):
    """Each spoken word, with the written text that it came from."""
    return [
        (word[0], text[slice(*piece.source(*word.span()))])
        for piece in whole(text, **settings)
        for word in re.finditer(r"\w+", piece.spoken)
    ]


def test_every_word_maps_to_where_it_was_written():
    text = "# **Use** [SQL](https://a.org) 🎉\n- at 200 um caf&eacute;s"
    assert sources(text, lexicon={"sql": "ess cue ell", "um": ""}, spoken_forms=True) == [
        *[("Use", "Use"), ("ess", "SQL"), ("cue", "SQL"), ("ell", "SQL"), ("at", "at")],
        *[("two", "200"), ("hundred", "200"), ("cafés", "caf&eacute;s")],
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SQL, sql and MySQL", "sequel, sequel and MySQL"),
        ("US and us", "you ess and us"),
        ("New York and New\nYork, not New", "the city and the city, not knew"),
        ("Siobha\u0301n’s", "Shivawn’s"),
        ("Um, um, umber", ", , umber"),
        ("<sql> [sql] [S1] [an sql] S1", "<sql> [sql] [S1] [an sequel] ess one"),
        ("7 and 8", "lucky 8 and eight"),
    ],
)
def test_the_lexicon(text, expected):
    lexicon = {"sql": "sequel", "US": "you ess", "new": "knew", "new york": "the city", "um": ""}
    lexicon |= {"Siobhán": "Shivawn", "S1": "ess one", "7": "lucky 8"}
    assert said(text, text_format="plain", lexicon=lexicon, spoken_forms=True) == [expected]


def test_a_lexicon_file_is_read_again_when_it_changes(tmp_path):
    file = tmp_path / "words.yaml"
    for respelling in ("sequel", "squeal it"):
        file.write_text(f"sql: {respelling}")
        assert said("sql", lexicon=file) == [respelling]
    file.write_text("a: b\nsql:\n")
    with pytest.raises(InvalidInputError, match=r'words.yaml.*2.*write ""'):
        said("sql", lexicon=file)


def test_an_entry_is_found_across_the_cut_of_a_long_sentence():
    text = "We all went to New York by train"
    pieces = arriving(text, limit=20, lexicon={"new york": "Gotham"})
    assert " ".join(heard(pieces)) == "We all went to Gotham by train"


def test_pieces_are_sized_by_what_is_spoken():
    link = "[it](https://example.org/a/very/long/address/that/is/not/spoken)"
    assert said(f"See {link}. See {link}.", limit=20) == ["See it. See it."]
    pieces = whole("A x. B x.", limit=20, lexicon={"x": "longer word"})
    assert [(piece.text, piece.spoken) for piece in pieces] == [
        ("A x.", "A longer word."),
        (" B x.", " B longer word."),
    ]


@pytest.mark.parametrize("gap", ["\n", " \r\n  ", "  "])
def test_a_figure_is_read_with_its_word_on_the_next_line(gap):
    text = f"When it was sold, the mill by the river fetched $5{gap}million."
    for pieces in whole(text, spoken_forms=True), arriving(text, spoken_forms=True):
        assert " ".join(heard(pieces)).endswith("fetched five million dollars.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "So $3 \\cdot x = 12$, $5$ or $$2 + n$$",
            "So three times x equals twelve, five or two plus n",
        ),
        ("Pay $5 (US$)", "Pay five dollars (US$)"),
        ("Pay $5 or 6$", "Pay five dollars or six dollars"),
        ("Pay $5-$6, $7/$8", "Pay five to six dollars, seven dollars/eight dollars"),
    ],
)
def test_a_tex_formula_is_no_price(text, expected):
    assert said(text, text_format="plain", spoken_forms=True) == [expected]


def test_a_language_without_rules_is_left_to_the_model():
    assert said("Het zijn 12.", spoken_forms=True, language="nl") == ["Het zijn 12."]


def test_spoken_forms_leave_out_stress_marks_and_no_part_of_an_address():
    text, warnings = "I _never_ said *that*, a*b*c. See https://a.org/b?x=1.", []
    assert said(text, text_format="plain") == [text]
    assert said(text, text_format="plain", spoken_forms=True, warnings=warnings) == [
        "I never said that, a*b*c. See a dot org slash b question mark x equals one."
    ]
    assert warnings == []


def test_a_word_stays_with_the_piece_that_says_it():
    text = "Her well-known #1 hit."
    pieces = whole(text, limit=22, spoken_forms=True, text_format="plain")
    assert [(p.text, p.spoken.strip()) for p in pieces] == [
        ("Her well-known #", "Her well-known number"),
        ("1 hit.", "one hit."),
    ]
