import io

import numpy as np
import pytest
import soundfile
import torch
from transformers import AutoModelForTextToWaveform, AutoProcessor

from voicehub import LLMBackendCompatibilityError
from voicehub_testing.conformance import FamilyConformance

from .promises import ANY_LENGTH, CLONE, TEXT, Promises, load


class TestConformance(FamilyConformance):
    model_type, backends = "higgstts", ("native",)
    calls = tuple({"seed": 1, **ANY_LENGTH, **more} for more in ({}, CLONE))
    values = {
        "max_new_tokens": [2, 1000],
        "top_k": [5, 0],
        "ras_win_len": [0, 20],
        "ras_win_max_num_repeat": [1, 5],
    }

    @pytest.fixture(autouse=True)
    def _checkpoint(self, tiny):
        self.checkpoint = tiny("higgstts")


class TestPromises(Promises):
    model_type, encoder = "higgstts", "DacEncoder"
    long_take = {"max_new_tokens": 4000, "top_k": 2, "ras_win_len": 0}


def test_a_clone_is_what_transformers_makes_of_the_conversation(tiny):
    folder = tiny("higgstts")
    ours = load(folder, "higgstts").generate(TEXT, **CLONE, scene_prompt="A hall.", seed=7).audio
    sound, _ = soundfile.read(io.BytesIO(CLONE["reference_audio"]), dtype="float32")
    turns = [
        ("system", {"type": "text", "text": "Generate audio following instruction."}),
        ("scene", {"type": "text", "text": "A hall."}),
        ("user", {"type": "text", "text": CLONE["reference_text"]}),
        ("assistant", {"type": "audio", "audio": sound}),
        ("user", {"type": "text", "text": TEXT}),
    ]
    processor = AutoProcessor.from_pretrained(folder)
    inputs = processor.apply_chat_template(
        [{"role": role, "content": [part]} for role, part in turns],
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
    )
    makers = AutoModelForTextToWaveform.from_pretrained(folder)
    vars(makers.generation_config).update(ras_win_len=7, ras_win_max_num_repeat=2)
    torch.manual_seed(7)
    codes = makers.generate(**inputs, do_sample=True, top_p=0.95, top_k=50, max_new_tokens=1024)
    assert np.array_equal(ours, processor.decode(codes))


@pytest.mark.parametrize(
    ("text", "options", "reason"),
    [
        ("[SPEAKER1] Hello.", {}, "one speaker only"),
        (TEXT, {"repetition_penalty": 1.1}, "does not take the option"),
        (TEXT, {"ras_win_len": 0, "ras_win_max_num_repeat": 3}, "would ignore"),
        (TEXT, {"reference_audio": CLONE["reference_audio"]}, "needs reference_text"),
    ],
)
def test_what_the_model_would_ignore_is_refused(tiny, text, options, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        load(tiny("higgstts"), "higgstts").generate(text, **options)
