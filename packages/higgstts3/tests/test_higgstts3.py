import numpy as np
import pytest

from voicehub import LLMBackendCompatibilityError
from voicehub_testing import FakeEngine


@pytest.fixture(params=["vllm", "sglang"])
def engine(request):
    with FakeEngine(request.param) as engine:
        yield engine


@pytest.fixture
def model(engine):
    with engine.model("bosonai/higgs-tts-3-4b") as model:
        yield model


def test_higgs_3_speaks_with_a_known_budget(engine, model):
    assert np.array_equal(model.generate("Hello.").audio, engine.speech("Hello."))
    assert engine.spoken[0]["max_new_tokens"] == 2048


def test_the_delivery_lasts_into_later_pieces_and_a_pause_does_not(engine, model):
    delivery = "<|emotion:awe|><|prosody:speed_slow|>"
    text = delivery + "Look. <|prosody:pause|> " + "There is one more star. " * 30
    model.generate(text, voice="ryan")
    sent = [body["input"] for body in engine.spoken]
    assert len(sent) > 1
    assert all(piece.startswith(delivery) for piece in sent)
    assert [" ".join(sent).count(word) for word in ("pause", "star")] == [1, 30]


def test_the_piece_that_sets_the_voice_keeps_the_delivery(engine, model):
    text = "<|emotion:awe|>Look.\n\n" + "There is one more star in the sky above us tonight. " * 3
    model.generate(text, piece_chars=60)
    assert "star" in engine.spoken[0]["input"]
    assert all(body["input"].startswith("<|emotion:awe|>") for body in engine.spoken)


def test_version_2_is_another_model(engine):
    with pytest.raises(LLMBackendCompatibilityError, match="serves Higgs Audio v3"):
        engine.model("bosonai/higgs-audio-v2-generation-3B-base", "higgstts3")
