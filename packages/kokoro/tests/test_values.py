"""Figures of different values never sound alike, in any of Kokoro's languages."""

import json
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from kokoro_folder import kokoro_folder

from voicehub import AutoModelForTextToSpeech
from voicehub_kokoro.phonemes import Reader

VOICES = {"en_US": "af_heart", "en_GB": "bf_emma", "es": "ef_dora", "fr": "ff_siwis"}
VOICES |= {"hi": "hf_alpha", "it": "if_sara", "pt_BR": "pf_dora"}
VOICES |= {"ja": "jf_alpha", "zh": "zf_xiaobei"}

#: The choices for each part of a figure. No two of them mean the same.
PARTS = [
    ["", "-", "+", "±", "<", ">", "≤", "≥", "~"],
    *[list("123456789")] * 2,
    ["", ",", ".", "-", "/", ":", "×", "÷", "^", "=", " + ", " < "],
    list("123456789"),
    ["", *"123456789"],
    ["", "%", "‰", "°", " °C", " °F", " €", " £", " ₹", " ₽", '"', "²"],
]
figures = st.tuples(*map(st.sampled_from, PARTS))


@cache
def model():
    return AutoModelForTextToSpeech.from_pretrained(str(kokoro_folder()), model_type="kokoro")


@cache
def reader(language):
    tokenizer = json.loads((kokoro_folder() / "tokenizer.json").read_bytes())
    return Reader(language, tokenizer["model"]["vocab"])


def sounds(text, language, **options):
    """Without stress, spaces and pauses, which a listener cannot rely on."""
    pieces = model().plan(text, voice=VOICES[language], **options).pieces
    phonemes = "".join(p for piece in pieces for p in reader(language).utterances(piece.spoken))
    return "".join(p for p in phonemes if (p.isalpha() or p in "→↗↓↘") and p not in "ˈˌ")


@pytest.mark.parametrize("language", VOICES)
@settings(derandomize=True, max_examples=25, deadline=None, database=None)
@given(figures, figures)
def test_changing_a_digit_or_a_sign_changes_the_phonemes(language, figure, other):
    original = sounds(f"a {''.join(figure)} b", language)
    for place, part in enumerate(other):
        if part != figure[place]:
            changed = "".join([*figure[:place], part, *figure[place + 1 :]])
            assert sounds(f"a {changed} b", language) != original, changed


@pytest.mark.parametrize("language", VOICES)
@pytest.mark.parametrize("minus", "-‐‑‒–−﹣－")
def test_any_minus_sign_is_said(language, minus):
    assert len(sounds(f"a {minus}4 b", language)) > len(sounds("a 4 b", language)) + 2


def test_a_spanish_voice_says_a_temperature_below_zero():
    assert sounds("habrá -4 grados", "es") == sounds("habrá menos cuatro grados", "es")
