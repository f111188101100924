"""Piper speaks, and Whisper must hear the text."""

import re

import jiwer
import numpy as np
import pytest
import soundfile
import soxr

from voicehub import AutoModelForTextToSpeech
from voicehub_cli import main

pytestmark = pytest.mark.filterwarnings("ignore")  # transformers' own

TEXT = (
    "The ferry left the island just after sunrise. Most of the passengers stood outside and "
    "watched the houses grow smaller. A young woman opened her bag and took out a letter from her "
    "brother. She read it slowly, smiled, and put it away again.\n\nWhen they reached the city it "
    "was raining, but nobody seemed to mind."
)
STEADY = {"noise_scale": 0, "noise_w_scale": 0}


@pytest.fixture(scope="module")
def word_errors():
    from transformers import WhisperForConditionalGeneration, WhisperProcessor

    processor = WhisperProcessor.from_pretrained("openai/whisper-base")
    whisper = WhisperForConditionalGeneration.from_pretrained("openai/whisper-base")

    def measure(audio, rate):
        features = processor(
            soxr.resample(audio, rate, 16000), sampling_rate=16000, return_tensors="pt"
        )
        heard = processor.batch_decode(
            whisper.generate(**features, language="en"), skip_special_tokens=True
        )
        errors = jiwer.wer(
            *(" ".join(re.findall(r"[a-z']+", text.lower())) for text in (TEXT, heard[0]))
        )
        print(f"word errors: {errors:.1%}")
        return errors

    return measure


def test_say_with_no_model_named_makes_the_speech_and_half_of_it_would_not_pass(
    word_errors, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    assert main(["say", TEXT, "-o", "story.wav", *(f"-O{name}=0" for name in STEADY)]) == 0
    audio, rate = soundfile.read("story.wav", dtype="float32")
    assert word_errors(audio, rate) <= 0.1
    assert word_errors(audio[: len(audio) // 2], rate) > 0.3


def test_text_that_arrives_a_character_at_a_time_is_all_spoken(word_errors):
    chunks = list(
        AutoModelForTextToSpeech.from_pretrained(model_type="piper").stream(iter(TEXT), **STEADY)
    )
    assert (
        word_errors(np.concatenate([chunk.audio for chunk in chunks]), chunks[0].sample_rate) <= 0.1
    )
