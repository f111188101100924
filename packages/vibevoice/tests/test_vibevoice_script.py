"""What needs none of transformers' code. tests/native has the rest."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub import AutoModelForTextToSpeech, InvalidInputError, LLMBackendCompatibilityError
from voicehub_vibevoice.script import turns

WORDS = st.lists(st.sampled_from(["Yes.", "[sic]", "at 1:30", "好", "S2"]), min_size=1)
TURN = st.tuples(st.integers(1, 4), st.sampled_from(["[S{}]", "[s{}] ", "Speaker {}: "]), WORDS)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(TURN, min_size=1), st.sampled_from([" ", "\n", "\r\n\r\n"]))
def test_each_word_goes_to_its_speaker(script, gap):
    text = gap.join(tag.format(speaker) + gap.join(words) for speaker, tag, words in script)
    assert turns(text, 4) == [(speaker, " ".join(words)) for speaker, _, words in script]


def test_one_speaker_needs_no_tag_and_an_empty_turn_is_left_out():
    assert turns("Use speaker 2: it is loud.[S1]", 1) == [(1, "Use speaker 2: it is loud.")]


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("Hello. [S1] Hi.", "Nobody speaks 'Hello.'"),
        ("[S1] Hi. [S3] Ho.", "Speaker 3 has no voice"),
        ("Speaker 0: Hi.", "Count the speakers from 1"),
        ("[S1] Hi. [Speaker 2] Ho.", "would be read aloud"),
        ("[S1] Hi. SPEAKER 2: Ho.", "would be read aloud"),
    ],
)
def test_a_script_that_would_be_misread_is_refused(script, reason):
    with pytest.raises(InvalidInputError, match=reason):
        turns(script, 2)


def test_an_engine_is_refused_with_the_reason():
    with pytest.raises(LLMBackendCompatibilityError, match=r"diffusion head.*native"):
        AutoModelForTextToSpeech.from_pretrained(model_type="vibevoice", llm_backend="vllm")
