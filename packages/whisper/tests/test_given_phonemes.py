"""A word that has phonemes, in the text that a transcript is compared with."""

import pytest

from voicehub_whisper.compare import differences

TEXT = "Ask [Cholmondeley](/ˈtʃʌm.liː/)'s son."


@pytest.mark.parametrize("heard", ["Ask Cholmondeley's son.", "Ask Chumlee's son."])
def test_it_may_be_heard_as_it_is_written_or_as_it_sounds(heard):
    assert differences(TEXT, heard, "en") == []


def test_it_may_not_be_left_out():
    (difference,) = differences(TEXT, "Ask son.", "en")
    assert (len(difference.expected), difference.heard) == (1, ())
