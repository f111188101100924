import numpy as np
import pytest

from voicehub import LLMBackendCompatibilityError
from voicehub_testing import FakeEngine, Fault, tone_wav


@pytest.fixture(params=["vllm", "sglang"])
def engine(request):
    with FakeEngine(request.param) as engine:
        yield engine


@pytest.fixture
def model(engine):
    with engine.model("mistralai/Voxtral-4B-TTS-2603") as model:
        yield model


@pytest.mark.parametrize(
    ("voice", "sent"),
    [(None, "cheerful_female"), ("default", "cheerful_female"), ("FR_Male", "fr_male")],
)
def test_every_request_names_a_voice(engine, model, voice, sent):
    assert np.array_equal(model.generate("Salut.", voice=voice).audio, engine.speech("Salut."))
    assert engine.spoken[0]["voice"] == sent


def test_a_retake_adds_no_seed(engine, model):
    engine.fail(Fault.RUNAWAY, times=1)
    assert np.array_equal(model.generate("Hello.").audio, engine.speech("Hello."))
    assert ["seed" in body for body in engine.spoken] == [False, False]


def test_voxtral_refuses_to_clone(engine, model):
    with pytest.raises(LLMBackendCompatibilityError, match="reference_audio"):
        model.generate("Hello.", reference_audio=tone_wav())
    with pytest.raises(LLMBackendCompatibilityError, match="stored voice"):
        model.upload_voice("ada", tone_wav(), consent="form 7")
    assert engine.requests == []
