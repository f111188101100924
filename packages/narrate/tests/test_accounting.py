"""The comparison of what a reader hands on with the file's own text."""

import pytest

from voicehub_narrate.documents.accounting import lost_words
from voicehub_narrate.documents.omissions import Omissions, Passage


def account(*pages):
    omissions = Omissions(keep_all=False)
    omissions.source += (Passage(f"page {n}", text) for n, text in enumerate(pages, 1))
    return omissions


def lost(omissions, *spoken):
    return [(one.place, one.text) for one in lost_words(omissions, spoken)]


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("D rop cap", "Drop cap"),
        ("a won-|derful day", "a wonderful day"),
        ("ﬁne oﬃce", "fine office"),
        ("10 3 and 21/2", "10³ and 2½"),
        ("STRASSE cafe\u0301", "Straße café"),
        ("A note.|The text.", "The text. A note."),
        ("twowords", "two words"),
        ("Mix.|Bake.", "1. Mix. 2. Bake."),
    ],
)
def test_words_that_are_only_regrouped_are_not_lost(written, spoken):
    assert lost(account(*written.split("|")), spoken) == []


def test_lost_words_are_given_with_their_place_though_they_are_spoken_elsewhere():
    omissions = account("D rop by on Friday with 450 won-", "ders.", "Pay 450 on Friday at noon.")
    spoken = "Drop by on Friday with 450 wonders.", "Pay at noon."
    assert lost(omissions, *spoken) == [("page 3", "450 on Friday")]


def test_what_is_left_out_for_a_reason_is_not_lost():
    omissions = account("In 19902 the colour changed.")
    omissions.add("note marks", "2")
    assert lost(omissions, "In 1990 the color changed.") == [("page 1", "colour")]
    omissions.add("struck text", "u")
    assert lost(omissions, "In 1990 the color changed.") == []


def test_words_that_a_reader_adds_hide_no_loss():
    omissions = account("Take 1 of 1/2 and no half.")
    omissions.reword("", "1.")
    omissions.reword("1/2", "one half")
    assert lost(omissions, "1. Take 1 of one half and no half.") == []
    assert lost(omissions, "1. Take of one half and no half.") == [("page 1", "1")]
