import base64
import io

import numpy as np
import pytest
import soundfile

from voicehub import LLMBackendCompatibilityError
from voicehub_cosyvoice import CHECKPOINT
from voicehub_testing import FakeEngine, tone_wav

CLIP = {"reference_audio": tone_wav(2, 8000)}


def sent(dialect, checkpoint=CHECKPOINT, **options):
    with FakeEngine(dialect) as engine, engine.model(checkpoint) as model:
        assert np.array_equal(model.generate("Hello.", **options).audio, engine.speech("Hello."))
    return engine.spoken[0]


def test_a_telephone_recording_is_raised_to_the_rate_that_the_model_needs():
    body = sent("vllm", reference_text="Hum.", **CLIP)
    clip = soundfile.info(io.BytesIO(base64.b64decode(body["ref_audio"].partition(",")[2])))
    assert (clip.samplerate, clip.frames) == (16000, 32000)
    assert body["extra_params"] == {"temperature": 1.0, "top_p": 0.8, "top_k": 25}


def test_sglang_takes_an_instruction_in_place_of_a_transcript_or_neither():
    assert sent("sglang", instruct="Whisper.", **CLIP)["instructions"] == "Whisper."
    assert "ref_text" not in sent("sglang", **CLIP)


@pytest.mark.parametrize(
    ("dialect", "options", "reason"),
    [
        ("vllm", {}, "needs reference_audio"),
        ("vllm", CLIP, "needs reference_text"),
        ("vllm", {"instruct": "Whisper."}, "instruct"),
        ("vllm", {"checkpoint": "FunAudioLLM/CosyVoice2-0.5B"}, "and not FunAudioLLM/CosyVoice2"),
        ("sglang", CLIP | {"instruct": "Whisper.", "reference_text": "Hum."}, "not both"),
        ("sglang", {"reference_audio": tone_wav(31)}, "30 s"),
        ("sglang", {"voice": "ryan"}, "voice"),
    ],
)
def test_what_would_be_refused_or_ignored(dialect, options, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        sent(dialect, **options)


def test_sglang_is_not_given_a_voice_that_it_could_not_use():
    with (
        FakeEngine("sglang") as engine,
        pytest.raises(LLMBackendCompatibilityError, match="stored voice"),
    ):
        engine.model(CHECKPOINT).upload_voice("me", tone_wav(), consent="form 7")
