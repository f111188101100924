import numpy as np
import pytest

from voicehub import LLMBackendCompatibilityError, VoiceHubWarning, get_llm_backend_support
from voicehub_testing import FakeEngine, tone_wav


@pytest.fixture
def engine():
    with FakeEngine() as engine:
        yield engine


@pytest.fixture
def model(engine):
    with engine.model("bosonai/higgs-tts-2-3b-base") as model:
        yield model


def test_higgs_clones_with_a_known_budget(engine, model):
    output = model.generate("Hello.", reference_audio=tone_wav(), reference_text="Hum.", speed=1)
    assert np.array_equal(output.audio, engine.speech("Hello."))
    assert (engine.spoken[0]["ref_text"], engine.spoken[0]["max_new_tokens"]) == ("Hum.", 1024)


@pytest.mark.parametrize(
    "options",
    [
        {"reference_audio": tone_wav()},
        {"speed": 1.5},
        {"language": "en"},
        {"mode": "base"},
        {"voice": "belinda"},
    ],
)
def test_what_the_engine_would_refuse(model, options):
    with pytest.raises(LLMBackendCompatibilityError, match=next(iter(options))):
        model.generate("Hello.", **options)


def test_speaker_tags_are_refused_in_arriving_text(engine, model):
    with pytest.raises(LLMBackendCompatibilityError, match="one speaker"):
        list(model.stream(["[spea", "ker1] Hello."]))
    assert engine.spoken == []


def test_sampling_that_cannot_reach_the_audio_warns(model):
    with pytest.warns(VoiceHubWarning, match="fixed"):
        model.generate("Hello.", temperature=0.3)


def test_version_3_is_another_model(engine):
    with pytest.raises(LLMBackendCompatibilityError, match=r"sglang.*v3.*Available backends: vllm"):
        get_llm_backend_support("higgs", "sglang")
    with pytest.raises(LLMBackendCompatibilityError, match="Higgs Audio v2"):
        engine.model("bosonai/higgs-audio-v3-tts-4b", "higgstts")
