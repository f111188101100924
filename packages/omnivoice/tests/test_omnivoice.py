import numpy as np
import pytest

from voicehub import LLMBackendCompatibilityError
from voicehub_testing import FakeEngine


@pytest.fixture
def engine():
    with FakeEngine() as engine:
        yield engine


@pytest.fixture
def model(engine):
    with engine.model("k2-fsa/OmniVoice") as model:
        yield model


@pytest.mark.parametrize(
    ("language", "sent"),
    [("English", "en"), ("DE-at", "de"), ("Arabic", "arb"), ("KAB", "kab"), ("auto", None)],
)
def test_a_language_is_sent_as_the_models_own_id(engine, model, language, sent):
    model.generate("Hello.", language=language)
    assert engine.spoken[0].get("language") == sent


def test_diffusion_options_are_nested_and_a_stream_is_never_asked_for(engine, model):
    chunks = list(model.stream("Hello.", num_inference_steps=8, guidance_scale=2.5))
    assert np.array_equal(
        np.concatenate([chunk.audio for chunk in chunks]), engine.speech("Hello.")
    )
    assert engine.spoken[0]["extra_params"] == {"num_inference_steps": 8, "guidance_scale": 2.5}
    assert engine.spoken[0]["stream"] is False


@pytest.mark.parametrize(
    "options", [{"temperature": 1}, {"max_new_tokens": 9}, {"language": "Klingon"}]
)
def test_an_option_that_the_engine_would_ignore_is_refused(model, options):
    with pytest.raises(LLMBackendCompatibilityError, match=next(iter(options))):
        model.generate("Hello.", **options)


def test_a_described_voice_is_made_once_and_then_cloned(engine, model):
    model.generate("One more sentence. " * 40, instruct="female, elderly")
    assert [body.get("ref_text") for body in engine.spoken] == [
        None,
        *[engine.spoken[0]["input"]] * 2,
    ]


@pytest.mark.parametrize("instruct", ["Female,  very high pitch,british accent,", "男，四川话"])
def test_attributes_are_sent(engine, model, instruct):
    model.generate("Hello.", instruct=instruct)
    assert engine.spoken[0]["instructions"] == instruct


@pytest.mark.parametrize(
    ("instruct", "reason"),
    [
        ("Sad.", "no attribute 'sad.'.*young adult"),
        ("male, 女", "one gender"),
        ("indian accent, 河南话", "one accent or dialect"),
    ],
)
def test_a_description_that_the_model_cannot_follow(engine, model, instruct, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        model.generate("Hello.", instruct=instruct)
    assert engine.spoken == []
