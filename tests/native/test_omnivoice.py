import io

import numpy as np
import pytest
import soundfile
import torch

from voicehub import LLMBackendCompatibilityError
from voicehub_testing.conformance import FamilyConformance

from .promises import ANY_LENGTH, CLONE, TEXT, Promises, load


def with_silence(wav):
    sound, rate = soundfile.read(io.BytesIO(wav))
    soundfile.write(file := io.BytesIO(), np.pad(sound, rate), rate, format="WAV")
    return file.getvalue()


class TestConformance(FamilyConformance):
    model_type, backends = "omnivoice", ("native",)
    calls = tuple(
        {"seed": 1, "num_inference_steps": 4, **ANY_LENGTH, **more}
        for more in ({}, CLONE | {"reference_audio": with_silence(CLONE["reference_audio"])})
    )
    values = {
        "instruct": ["female", "male, whisper"],
        "num_inference_steps": [2, 5],
        "duration": [1, 2],
    }

    @pytest.fixture(autouse=True)
    def _checkpoint(self, tiny):
        self.checkpoint = tiny("omnivoice")


class TestPromises(Promises):
    model_type, encoder = "omnivoice", "DacEncoder"
    long_take = {"num_inference_steps": 1000, "duration": 20}
    test_truncation_is_seen = None  # it fills a length that is set beforehand


def test_the_audio_is_the_makers_own_for_the_same_seed(tiny):
    model = load(tiny("omnivoice"), "omnivoice")
    ours = model.generate(TEXT, language="Arabic", num_inference_steps=3, speed=1.5, seed=7).audio
    from omnivoice import OmniVoice

    makers = OmniVoice.from_pretrained(str(tiny("omnivoice")))
    torch.manual_seed(7)
    assert np.array_equal(ours, *makers.generate(TEXT, language="arb", num_step=3, speed=1.5))


def test_a_duration_is_that_of_the_whole_text(tiny):
    options = {"duration": 3, "num_inference_steps": 1, "postprocess_output": False}
    output = load(tiny("omnivoice"), "omnivoice").generate(f"{TEXT} " * 15, **options)
    assert len(output.audio) / 24000 == pytest.approx(3.2)  # the makers pad each end


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"language": "zzz"}, "no language 'zzz'"),
        ({"instruct": "cheerful"}, "no attribute 'cheerful'"),
        ({"duration": 2, "speed": 2}, "would ignore speed"),
        ({"denoise": False}, "only with reference_audio"),
        ({"reference_audio": CLONE["reference_audio"]}, "needs reference_text"),
    ],
)
def test_what_the_model_would_ignore_is_refused(tiny, options, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        load(tiny("omnivoice"), "omnivoice").generate(TEXT, **options)
