import numpy as np
import pytest

from voicehub import LLMBackendCompatibilityError
from voicehub.internal import adapter_of
from voicehub_testing import FakeEngine, tone_wav

TWO, NEWER = "IndexTeam/IndexTTS-2", "IndexTeam/IndexTTS-2.5"


@pytest.fixture
def engine():
    with FakeEngine(sample_rate=22050) as engine:
        yield engine


@pytest.mark.parametrize(
    ("text", "language", "sent"),
    [
        ("Good morning.", None, "en"),
        ("早上好。", None, "zh"),
        ("朝です。", None, "ja"),
        ("صباح الخير", None, "ar"),
        ("Buenos días.", "es", "es"),
    ],
)
def test_the_language_follows_the_script_unless_it_is_given(engine, text, language, sent):
    with engine.model(NEWER) as model:
        output = model.generate(text, voice="ryan", language=language, temperature=0.5)
    assert np.array_equal(output.audio, engine.speech(text))
    assert engine.spoken[0]["extra_params"] == {"lang": sent, "temperature": 0.5}


def test_an_emotion_in_words_turns_its_flag_on(engine):
    with engine.model(TWO) as model:
        model.generate("Hello.", reference_audio=tone_wav(), emo_text="Glad.")
    assert engine.spoken[0]["extra_params"] == {"emo_text": "Glad.", "use_emo_text": True}


@pytest.mark.parametrize("options", [{"language": "en"}, {"emo_alpha": 0.5}])
def test_what_would_have_no_effect_is_refused(engine, options):
    with engine.model(TWO) as model, pytest.raises(LLMBackendCompatibilityError) as raised:
        model.generate("Hello.", voice="ryan", **options)
    assert next(iter(options)) in str(raised.value)


def test_the_newer_version_is_launched_from_the_folder_that_it_is_downloaded_to(engine):
    model = engine.model(NEWER)
    assert adapter_of(model).install_commands[-1] == f"hf download {NEWER} --local-dir IndexTTS-2.5"
    assert model.launch_command().startswith("vllm serve IndexTTS-2.5 --omni")
    assert model.launch_command().endswith(f"indextts2_5.yaml --served-model-name {NEWER}")
