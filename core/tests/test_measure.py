"""Pieces are cut by how long they take to say."""

import pytest

from voicehub._media.text.cutting import split
from voicehub._media.text.measure import slow_seconds, weight

FIGURES = "Revenue was $4,827,391 in 2023, $5,194,668 in 2024 and $7,736,452 in 2025. "


def cut(text, limit=300):
    return [piece.text.strip() for piece in split(text, limit)]


def test_figures_make_shorter_pieces():
    assert cut(FIGURES * 4) == [FIGURES.strip()] * 4  # Piper takes about 20 s for each


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("In 1984.", 4 + 4 * 5),
        ("٢٠٢٣２", 5 * 5),
        ("[12] <3", 4 + 3 * 5),
        ("(in 1984)", 5 + 4 * 5),
        ("ሰላም።", 3 * 3 + 1),
        ("雨停了", 3 * 3),
    ],
)
def test_digits_and_wide_characters_weigh_more_than_letters(text, expected):
    assert weight(text) == expected


@pytest.mark.parametrize(
    "sentence",
    [
        "The rain has stopped, so we go. ",
        "Дождь кончился, и мы идём. ",
        "توقف المطر، فلنذهب. ",
        "[S1] Is it you? [S2] It is. ",
        "<|speaker:1|> Wait [pause 1.5s] now. ",
    ],
)
def test_text_without_figures_is_cut_by_its_characters(sentence):
    """Stored takes are found by their piece's text, so these cuts must never move."""
    assert weight(sentence) == len(sentence)
    assert cut(sentence * 40, 4 * len(sentence)) == [(sentence * 4).strip()] * 10


def test_a_figure_stays_whole_under_the_smallest_limit():
    pieces = cut(FIGURES, 20)
    assert [word for piece in pieces for word in piece.split()] == FIGURES.split()


def test_scripts_that_leave_sounds_unwritten_get_more_time():
    assert {slow_seconds(letter * 160) for letter in "שمก"} == {slow_seconds("x" * 240)}
