"""With the real voice, which downloads on first use."""

import shutil

import numpy as np
import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    VoiceHubWarning,
)
from voicehub_piper.voices import DEFAULT_VOICE, REPOSITORY, voices_of

STEADY = {"noise_scale": 0, "noise_w_scale": 0}
TEXT = "The rain has stopped. We can go home now."


@pytest.fixture(scope="module")
def model():
    return AutoModelForTextToSpeech.from_pretrained(model_type="piper")


def test_it_speaks_and_a_stream_is_the_same_a_sentence_at_a_time(model):
    output = model.generate(TEXT, **STEADY)
    chunks = list(model.stream(TEXT, **STEADY))
    assert (output.sample_rate, output.metadata["backend"], len(chunks)) == (22050, "native", 2)
    assert 1.5 < len(output.audio) / 22050 < 5
    assert output.audio.std() > 0.05
    np.testing.assert_allclose(
        np.concatenate([chunk.audio for chunk in chunks]), output.audio, atol=1e-3
    )


def test_speed_changes_the_length(model):
    slow, fast = (len(model.generate(TEXT, speed=speed, **STEADY).audio) for speed in (0.5, 1))
    assert 1.5 < slow / fast < 2.2


def test_brackets_and_control_characters_stay_text(model):
    plain = len(model.generate("See the rain page now.", **STEADY).audio)
    for text in ("See [[the rain page]] now.", "See\0 the rain page now."):
        assert len(model.generate(text, **STEADY).audio) == pytest.approx(plain, rel=0.3)


def test_a_script_that_the_voice_cannot_read_warns_and_a_text_in_it_is_refused(model):
    with pytest.warns(VoiceHubWarning, match="cannot read '你'"):
        model.generate("Hello 你好.")
    with pytest.raises(ValueError, match="cannot read '你'"):
        model.generate("你好，世界。")


def test_a_local_voice_works_as_a_file_or_in_a_folder(model, tmp_path):
    for source, name in zip(
        voices_of(REPOSITORY).find(None), ("mine.onnx", "mine.onnx.json"), strict=True
    ):
        shutil.copy(source, tmp_path / name)
    expected = len(model.generate("Hello.", **STEADY).audio)
    for checkpoint in (tmp_path, tmp_path / "mine.onnx"):
        local = AutoModelForTextToSpeech.from_pretrained(checkpoint, model_type="piper")
        assert local.list_voices() == ["mine"]
        assert len(local.generate("Hello.", voice="Mine", **STEADY).audio) == expected
    (tmp_path / "mine.onnx").write_text("not a model")
    with pytest.raises(InvalidInputError, match="not a Piper voice"):
        AutoModelForTextToSpeech.from_pretrained(tmp_path / "mine.onnx").load()


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"voice": "ljspeech"}, f"Did you mean .*{DEFAULT_VOICE}"),
        ({"speaker_id": 1}, "speaker_id 0 to 0"),
        ({"seed": 1}, "seed"),
    ],
)
def test_what_it_cannot_do(model, options, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        model.generate("Hello.", **options)


def test_a_cached_voice_needs_no_network_and_a_failed_download_says_what_to_do(model, monkeypatch):
    def offline(*_):
        raise ConnectionError("no route to host")

    model.load()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    assert AutoModelForTextToSpeech.from_pretrained(DEFAULT_VOICE).load().sample_rate == 22050
    with pytest.raises(LLMBackendRequestError, match=r"no route to host.*local \.onnx"):
        AutoModelForTextToSpeech.from_pretrained("acme/piper-voices").load()
