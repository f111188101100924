"""An option that is refused names its cure, and Kokoro-FastAPI's fields are understood."""

import numpy as np
import pytest
from conftest import refusal, samples

#: Every field of its `OpenAISpeechRequest` that is not OpenAI's, at its default.
DEFAULTS = {
    "download_format": None,
    "stream": True,
    "return_download_link": False,
    "return_timing": False,
    "lang_code": None,
    "volume_multiplier": 1.0,
    "normalization_options": {"normalize": True, "unit_normalization": False},
    "allow_voice_tags": False,
    "ssml": False,
    "voice_aliases": None,
}


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"mood": "glad"}, "mood"),
        ({"x_vector_only_mode": True}, "x_vector_only_mode"),  # the family's, not the checkpoint's
        ({"return_download_link": True}, "return_download_link"),
        ({"allow_voice_tags": True, "input": "[voice:ryan] Hello."}, "allow_voice_tags"),
    ],
)
def test_a_refused_option_names_its_cure(gateway, fields, name):
    assert f"add {name} to server.models.main.ignore_options" in refusal(gateway.speak(**fields))


@pytest.mark.parametrize("fields", [{"seed": -1}, {"voice": "../x"}, {"lexicon": "words.yaml"}])
def test_a_wrong_value_is_not_cured_by_ignoring_it(gateway, fields):
    assert "ignore_options" not in refusal(gateway.speak(**fields))


def test_kokoro_fastapis_defaults_change_nothing(gateway):
    reply = gateway.speak(**DEFAULTS)
    assert (reply.content, reply.headers.get("x-voicehub-warnings")) == (
        gateway.speak().content,
        None,
    )


def test_volume_multiplier_scales_the_speech_and_never_wraps(gateway):
    usual = samples(gateway.speak().content)
    for volume in (0.5, 10):
        heard = samples(gateway.speak(volume_multiplier=volume).content)
        assert heard == pytest.approx(np.clip(usual * volume, -1, 1), abs=1e-3)
    assert "volume_multiplier" in refusal(gateway.speak(volume_multiplier=-1))


def test_lang_code_is_the_language_or_else_a_warning(gateway, engine):
    gateway.speak("Bonjour.", lang_code="f").raise_for_status()
    assert engine.spoken[-1]["language"] == "French"
    assert "lang_code" in gateway.speak(lang_code="h").headers["x-voicehub-warnings"]


def test_ssml_and_normalize_choose_how_the_text_is_read(gateway, engine):
    text = '<speak>The <sub alias="doctor">Dr</sub> came.</speak>'
    gateway.speak(text, ssml=True, allow_voice_tags=True).raise_for_status()
    assert engine.spoken[-1]["input"] == "The doctor came."
    gateway.speak("It is $5.", normalization_options={"normalize": False}).raise_for_status()
    assert engine.spoken[-1]["input"] == "It is $5."
    reply = gateway.speak(normalization_options={"url_normalization": False})
    assert "only normalize has an effect" in reply.headers["x-voicehub-warnings"]
