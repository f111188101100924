import numpy as np
import pytest

from voicehub import AutoModelForTextToSpeech, LLMBackendCompatibilityError, UnknownModelError
from voicehub_testing import FakeEngine, Fault, Reply


@pytest.fixture
def engine():
    with FakeEngine("openai") as engine:
        yield engine


def test_only_openais_own_fields_are_sent_whole_or_streamed(engine):
    config = {"endpoint": f"{engine.endpoint}/v1"}
    with AutoModelForTextToSpeech.from_pretrained(
        "kokoro", model_type="openai", llm_backend_config=config
    ) as model:
        assert np.array_equal(
            model.generate("Hello.", voice="af_sky").audio, engine.speech("Hello.")
        )
        assert sum(len(c.audio) for c in model.stream("Hello.", voice="af_sky")) == len(
            engine.speech("Hello.")
        )
        with pytest.raises(LLMBackendCompatibilityError, match="seed"):
            model.generate("Hello.", seed=1)
    assert (
        engine.spoken
        == [{"model": "kokoro", "input": "Hello.", "voice": "af_sky", "response_format": "wav"}] * 2
    )


def test_the_openai_family_is_never_a_fallback(engine):
    with pytest.raises(UnknownModelError):
        engine.model("tts-1")


def test_voices_may_be_listed_as_objects(engine):
    engine.voices = [{"id": "af_sky", "name": "Sky"}, {"name": "bella"}]
    with engine.model("kokoro", "openai") as model:
        assert model.list_voices() == ["af_sky", "bella"]


def test_a_model_without_a_plugin_gets_its_engines_dialect():
    with FakeEngine("vllm") as engine, engine.model("acme/new", "openai") as model:
        engine.fail(Reply.error(503, "warming up"), times=1)
        model.generate("Hello.", temperature=0.5, mode="Chat")
    assert (engine.spoken[1]["extra_params"], engine.spoken[1]["task_type"]) == (
        {"temperature": 0.5},
        "Chat",
    )


@pytest.mark.parametrize("dialect", ["vllm", "sglang"])
def test_a_retake_adds_no_seed_that_the_model_might_refuse(dialect):
    with FakeEngine(dialect) as engine, engine.model("Zyphra/zonos2", "openai") as model:
        engine.fail(Fault.RUNAWAY, times=1)
        assert np.array_equal(model.generate("Hello.").audio, engine.speech("Hello."))
        model.generate("Hello.", seed=5)
    assert [body.get("seed") for body in engine.spoken] == [None, None, 5]
