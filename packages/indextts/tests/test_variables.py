"""What `serve-text2audio` makes of OmniRT's variables."""

import warnings
from pathlib import Path

import pytest

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_indextts.serve.settings import read_settings
from voicehub_testing import tone_wav

AUXILIARY = {
    "facebook__w2v-bert-2.0": "preprocessor_config.json",
    "amphion__MaskGCT-ms": "semantic_codec/model.safetensors",
    "funasr__campplus": "campplus_cn_common.bin",
    "nvidia__bigvgan_v2_22khz_80band_256x": "bigvgan_generator.pt",
}


def write(name, content=b""):
    (path := Path(name).absolute()).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return str(path)


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("IndexTeam__IndexTTS-2/config.yaml", b"version: 2.0")
    write("voice.wav", tone_wav())
    write("long.wav", tone_wav(16))
    return tmp_path


def read(root=".", **variables):
    variables = {"PROMPT_AUDIO": "voice.wav"} | variables
    environment = {f"OMNIRT_INDEXTTS_{name}": value for name, value in variables.items()}
    with warnings.catch_warnings(action="error"):
        return read_settings(environment | {"OMNIRT_LOCAL_AUDIO_MODEL_ROOT": root})


def model(**variables):
    [entry] = read(**variables)[0]["models"].values()
    return entry


def test_the_defaults_are_the_services(root):
    assert model(TOP_K=" ") == {
        "model_type": "indextts",
        "checkpoint": str(root / "IndexTeam__IndexTTS-2"),
        "device": "auto",
        "options": {
            **{"streaming_mode": "token_window", "max_text_tokens_per_segment": 80},
            **{"quick_streaming_tokens": 4, "interval_silence_ms": 0},
            "reference_audio": str(root / "voice.wav"),
        },
    }
    assert model(STREAMING_MODE="Segment")["options"]["max_text_tokens_per_segment"] == 24
    assert model(root="")["checkpoint"] == "IndexTeam/IndexTTS-2"


@pytest.mark.parametrize(
    ("variable", "written", "option", "value"),
    [
        ("MAX_MEL_TOKENS", "900", "max_new_tokens", 900),
        ("MAX_TEXT_TOKENS_PER_SEGMENT", "50", "max_text_tokens_per_segment", 50),
        ("QUICK_STREAMING_TOKENS", "0", "quick_streaming_tokens", 0),
        ("INTERVAL_SILENCE_MS", "120", "interval_silence_ms", 120),
        ("STREAMING_MODE", "Model-Internal", "streaming_mode", "token_window"),
        ("TOKEN_WINDOW_SIZE", "20", "token_window_size", 20),
        ("TOKEN_WINDOW_HOP", "30", "token_window_hop", 30),
        ("TOKEN_WINDOW_CONTEXT", "0", "token_window_context", 0),
        ("TOKEN_WINDOW_OVERLAP_MS", "10", "token_window_overlap_ms", 10),
        ("DO_SAMPLE", "Off", "do_sample", False),
        ("TOP_P", ".5", "top_p", 0.5),
        ("TOP_K", "7", "top_k", 7),
        ("TEMPERATURE", "1", "temperature", 1.0),
        ("REPETITION_PENALTY", "9.5", "repetition_penalty", 9.5),
        ("NUM_BEAMS", "1", "num_beams", 1),
    ],
)
def test_a_variable_sets_its_option(variable, written, option, value):
    assert model(**{variable: written})["options"][option] == value


def test_variables_set_the_constructors_arguments():
    config = write("other.yaml")
    switches = {"USE_FP16": "no", "USE_CUDA_KERNEL": "1", "USE_DEEPSPEED": "true"}
    assert read(CFG_PATH="other.yaml", DEVICE="cuda:1", **switches)[1].arguments == {
        **{"use_fp16": False, "use_cuda_kernel": True, "use_deepspeed": True},
        "cfg_path": config,
    }
    assert model(DEVICE="NPU", NPU_INDEX="3")["device"] == "npu:3"


def test_local_copies_of_the_four_other_models(root):
    _, codec, campplus, _ = (write(f"{folder}/{file}") for folder, file in AUXILIARY.items())
    write("mine/bigvgan_generator.pt")
    assert read(BIGVGAN_DIR="mine")[1].arguments["aux_paths"] == {
        **{"w2v_bert": str(root / "facebook__w2v-bert-2.0"), "semantic_codec": codec},
        **{"campplus": campplus, "bigvgan": str(root / "mine")},
    }


def test_a_clone_wins_and_a_bad_clip_loses_only_its_own_voice():
    write("voices/system/ada/prompt.wav", tone_wav())
    clone = write("voices/clones/ada/prompt.wav", tone_wav())
    write("voices/clones/bob/prompt.wav", tone_wav(16))
    environment = {"OMNIRT_INDEXTTS_VOICES_DIR": "voices"}
    with pytest.warns(VoiceHubWarning) as caught:
        config, _ = read_settings(environment)
    assert config["voices"] == {"ada": {"options": {"reference_audio": clone}}}
    no_prompt, left_out = (str(warning.message) for warning in caught)
    assert no_prompt.startswith("OMNIRT_INDEXTTS_PROMPT_AUDIO is not set")
    assert left_out.startswith("The voice bob is left out")


@pytest.mark.parametrize(
    "variables",
    [
        {"SAMPLE_RATE": "24000"},
        {"MODEL_SAMPLE_RATE": "24000"},
        {"CHUNK_MS": "20"},
        {"WARMUP_MAX_CHUNKS": "1"},
        {"PRELOAD": "0"},
        {"RUNTIME": "0"},
        {"NUM_BEAMS": "3"},
        {"TOKEN_WINDOW_HOP": "96", "STREAMING_MODE": "segment"},
        {"TOP_P": "0.8", "DO_SAMPLE": "0"},
        {"NPU_INDEX": "1", "DEVICE": "cuda"},
        {"USE_CUDA_KERNEL": "1", "DEVICE": "ascend"},
        {"USE_FP16": "1", "DEVICE": "cpu"},
        {"CAMPPLUS_DIR": "."},
        {"VOICES_DIR": "missing"},
        {"TEMPRATURE": "1"},
    ],
    ids=str,
)
def test_a_variable_with_no_effect_is_named(variables):
    name = next(iter(variables))
    with pytest.raises(VoiceHubWarning, match=f"^OMNIRT_INDEXTTS_{name} has no effect"):
        read(**variables)


def test_a_fixed_setting_at_its_own_value_is_honoured():
    fixed = {"SAMPLE_RATE": "16000", "MODEL_SAMPLE_RATE": "22050", "PRELOAD": "yes"}
    assert read(RUNTIME="opentalking", **fixed) == read()


@pytest.mark.parametrize(
    ("variable", "value"),
    [
        ("TOP_K", "many"),
        ("TOP_P", "8"),
        ("TEMPERATURE", "nan"),
        ("DO_SAMPLE", "maybe"),
        ("STREAMING_MODE", "windows"),
        ("PROMPT_AUDIO", "missing.wav"),
        ("PROMPT_AUDIO", "long.wav"),
        ("MODEL_DIR", "missing"),
        ("CFG_PATH", "missing.yaml"),
    ],
)
def test_a_bad_value_is_an_error_that_names_its_variable(variable, value):
    with pytest.raises(InvalidInputError, match=f"OMNIRT_INDEXTTS_{variable}"):
        read(**{variable: value})
