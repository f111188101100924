import math

import numpy as np
import pytest

from voicehub import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    TTSGenerationConfig,
    VoiceHubWarning,
)
from voicehub_testing import tone_wav

SAMPLING = {"temperature": 0.5, "top_p": 0.9, "top_k": 0}


def test_vllm_gets_sampling_inside_extra_params(connect):
    engine, model = connect("vllm")
    model.generate(
        "Hi.", speaker="ryan", instruction="Calm.", language="de-AT", seed=3, speed=None, **SAMPLING
    )
    assert engine.spoken == [
        {
            "model": "acme/sample",
            "input": "Hi.",
            "response_format": "wav",
            "stream": False,
            "voice": "ryan",
            "instructions": "Calm.",
            "language": "German",
            "seed": 3,
            "extra_params": SAMPLING,
        }
    ]


def test_sglang_gets_sampling_at_the_top(connect):
    engine, model = connect("sglang")
    model.generate("Hi.", repetition_penalty=1.1, token_count=40, **SAMPLING)
    expected = SAMPLING | {"top_k": -1, "repetition_penalty": 1.1, "token_count": 40}
    assert engine.spoken[0].items() >= expected.items()
    assert "extra_params" not in engine.spoken[0]


@pytest.mark.parametrize(
    ("dialect", "options", "reason"),
    [
        *(
            ("vllm", {name: 1}, f"{name}.*Accepted: .*top_k")
            for name in ("repetition_penalty", "duration_tokens", "token_count", "stage_params")
        ),
        *(("sglang", {name: True}, name) for name in ("stage_params", "non_streaming_mode")),
        ("sglang", {"repetition_penalty": 2.5}, "at most 2"),
        ("vllm", {"temprature": 1}, "Did you mean 'temperature'"),
        ("vllm", {"seed": -1}, "at least 0"),
        ("vllm", {"seed": 2**63}, "at most"),
        ("vllm", {"seed": True}, "an integer"),
        ("vllm", {"seed": "3"}, "an integer"),
        ("vllm", {"seed": 1.5}, "an integer"),
        ("vllm", {"speed": 0.2}, "at least 0.25"),
        ("vllm", {"speed": math.nan}, "finite"),
        ("vllm", {"temperature": math.inf}, "finite"),
        ("vllm", {"x_vector_only_mode": 1}, "a boolean"),
        ("vllm", {"voice": " "}, "non-empty"),
        ("vllm", {"reference_text": "Hum."}, "only with reference_audio"),
    ],
)
def test_a_bad_option_is_refused_before_any_request(connect, dialect, options, reason):
    engine, model = connect(dialect)
    for call in (model.generate, model.stream):
        with pytest.raises(LLMBackendCompatibilityError, match=reason):
            call("Hi.", **options)
    assert engine.connections == 0


def test_numbers_of_other_types_become_json_numbers(connect):
    engine, model = connect()
    model.generate("Hi.", seed=np.int64(2**63 - 1), max_new_tokens=50.0, speed=np.float32(2))
    assert b'"max_new_tokens":50,' in engine.requests[0].body
    assert (engine.spoken[0]["seed"], engine.spoken[0]["speed"]) == (2**63 - 1, 2)


def test_the_first_spelling_wins_or_two_are_an_error(connect):
    engine, model = connect()
    model.generate("Hi.", speaker="second", voice="first")
    assert engine.spoken[0]["voice"] == "first"
    for twice in (
        {"ref_audio": b"a", "speaker_audio_path": "b"},
        {"instruct": "a", "instructions": "b"},
    ):
        with pytest.raises(InvalidInputError, match="same option"):
            model.generate("Hi.", **twice)


def test_defaults_stack_weakest_first(connect):
    extra = {"seed": 1, "speed": 3, "future": 1, "extra_params": {"top_k": 5, "future": 2}}
    engine, model = connect(config={"extra_body": extra})
    model.generation_config = TTSGenerationConfig(seed=2, voice="weak", top_p=0.1, language="fr")
    given = TTSGenerationConfig(speaker="middle", top_p=0.2, seed=None)
    model.generate("Hi.", generation_config=given, top_p=0.3, voice=None)
    assert (
        engine.spoken[0].items()
        >= {"seed": 2, "speed": 3, "future": 1, "voice": "middle", "language": "French"}.items()
    )
    assert engine.spoken[0]["extra_params"] == {"top_k": 5, "future": 2, "top_p": 0.3}
    assert model.llm_backend_config.extra_body == extra


def test_a_model_default_that_the_pairing_lacks_is_left_out_with_a_warning(connect):
    engine, model = connect()
    model.generation_config.cfg_value = 2
    with pytest.warns(VoiceHubWarning, match="cfg_value"):
        model.generate("Hi.")
    assert "cfg_value" not in engine.spoken[0]


def test_a_calls_own_speaker_replaces_the_default_clip_and_its_transcript(connect):
    engine, model = connect()
    defaults = {"reference_audio": tone_wav(), "reference_text": "Hum."}
    model.generate("Hi.", generation_config=defaults, voice="ryan")
    model.generate("Hi.", generation_config=defaults, reference_audio=tone_wav(3))
    assert not {"ref_audio", "ref_text"} & set(engine.spoken[0])
    assert "ref_text" not in engine.spoken[1]


@pytest.mark.parametrize(
    "text",
    ["", "  \n", "🎉🎉", "...", None, b"bytes", 7, "bad \ud800 surrogate", [], [" ", "!"], [1]],
)
def test_text_with_nothing_to_say_is_refused(connect, text):
    engine, model = connect()
    with pytest.raises(InvalidInputError):
        model.generate(text)
    assert engine.connections == 0


def test_options_that_passed_do_not_vouch_for_equal_ones_of_another_type(connect):
    _, model = connect()
    model.plan("Hi.", seed=1)
    with pytest.raises(LLMBackendCompatibilityError, match="seed"):
        model.plan("Hi.", seed=True)
