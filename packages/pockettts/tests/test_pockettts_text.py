"""What needs none of the makers' code. tests/native has the rest."""

from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub_pockettts.text import figures_apart, parts


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab1 .,", min_size=1).filter(str.strip), st.integers(1, 20))
def test_parts_fit_and_lose_nothing(text, limit):
    cut = parts(text, lambda part: len(part) <= limit)
    assert all(0 < len(part) <= limit for part in cut)
    assert "".join(cut).replace(" ", "") == text.replace(" ", "")


def test_a_cut_prefers_a_sentence_then_a_clause_and_spares_figures_and_addresses():
    cut = parts("Go. Pay 1,000 at example.com, by 12:30 or so.", lambda part: len(part) < 30)
    assert cut == ["Go.", "Pay 1,000 at example.com,", "by 12:30 or so."]


def test_figures_are_parted_only_by_a_mark_that_the_makers_replace():
    assert figures_apart("3–5, 2(4), 1.5 and a–b", "–()") == "3– 5, 2( 4), 1.5 and a–b"
