import numpy as np
import pytest

from voicehub import LLMBackendCompatibilityError, MissingSpeechError
from voicehub_testing import FakeEngine, Reply, tone_wav


@pytest.fixture
def engine():
    with FakeEngine(sample_rate=48000, voices=["default", "mine"]) as engine:
        yield engine


@pytest.fixture
def model(engine):
    with engine.model("openbmb/VoxCPM2") as model:
        yield model


@pytest.mark.parametrize(
    "options", [{}, {"voice": "Default"}, {"voice": "mine"}, {"reference_audio": tone_wav()}]
)
def test_it_speaks_alone_with_a_stored_voice_or_with_a_clip(engine, model, options):
    assert np.array_equal(model.generate("Hello.", **options).audio, engine.speech("Hello."))


@pytest.mark.parametrize(
    "options", [{"voice": "nobody"}, {"language": "en"}, {"instruct": "Calm."}, {"cfg_value": 2}]
)
def test_what_would_be_refused_or_ignored(model, options):
    with pytest.raises(LLMBackendCompatibilityError, match=next(iter(options))):
        model.generate("Hello.", **options)


def test_a_voice_described_in_the_text_is_cloned_without_a_transcript(engine, model):
    model.generate("(An old sailor)" + "One more sentence. " * 40)
    assert [("ref_audio" in body, "ref_text" in body) for body in engine.spoken] == [
        (False, False),
        (True, False),
        (True, False),
    ]


def test_a_description_of_the_voice_is_not_taken_for_lost_words():
    description = "(An elderly man with a deep, hoarse voice, who speaks slowly and with care)"
    with FakeEngine() as engine, engine.model("openbmb/VoxCPM2") as model:
        engine.fail(Reply(tone_wav(0.5, 8000)))
        assert len(model.generate(f"{description}Yes.").audio) == 4000
        with pytest.raises(MissingSpeechError):
            model.generate(f"Yes. {description}")
