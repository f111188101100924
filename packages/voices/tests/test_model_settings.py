"""Settings such as `precision`, which belong to a model and not to a call."""

import pickle

import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    LLMBackendCompatibilityError,
    LLMBackendSupport,
    register_llm_backend_support,
    unregister_llm_backend_support,
)
from voicehub import options as o
from voicehub.plugin import Adapter
from voicehub_voices import ModelChoice, Voice


class Local(Adapter):
    takes_settings = {
        "precision": o.text("", enum=["exact", "int8"]),
        "resident_mb": o.integer(""),
        "revision": {},
    }


@pytest.fixture(autouse=True)
def local():
    record = LLMBackendSupport("local", "native", ("speech",), "speech", "it", "any", adapter=Local)
    register_llm_backend_support(record)
    yield
    unregister_llm_backend_support("local", "native")


def test_an_int8_take_has_its_own_key_and_an_exact_one_keeps_the_key_that_it_had():
    def key(**settings):
        load = AutoModelForTextToSpeech.from_pretrained
        return Voice(load("any/name", model_type="local", **settings)).key

    assert key() == key(precision="exact") == key(resident_mb=5) != key(precision="int8")
    assert len({key(), key(revision="v1"), key(revision="v2")}) == 3


def test_only_a_dtype_that_is_given_joins_the_key(tmp_path, monkeypatch):
    monkeypatch.setattr(Local, "takes_settings", {"dtype": o.text("")})
    (config := tmp_path / "voicehub.yaml").write_text(
        "models: {a: {checkpoint: any/name, model_type: local, dtype: float16}}"
    )
    usual = Voice(AutoModelForTextToSpeech.from_pretrained("any/name", model_type="local")).key
    assert Voice(ModelChoice("any/name", "local").load()).key == usual
    half = Voice(ModelChoice("any/name", "local", dtype="float16").load()).key
    assert Voice(ModelChoice(config=config).load()).key == half != usual


def test_a_choice_carries_its_settings_and_they_replace_the_configs(tmp_path):
    (config := tmp_path / "voicehub.yaml").write_text(
        "models: {a: {checkpoint: any/name, model_type: local, precision: int8, resident_mb: 5}}"
    )
    for choice, expected in {
        ModelChoice("any/name", "local", precision="int8"): {"precision": "int8"},
        ModelChoice(config=config): {"precision": "int8", "resident_mb": 5},
        ModelChoice(config=config, resident_mb=0): {"precision": "int8", "resident_mb": 0},
    }.items():
        assert pickle.loads(pickle.dumps(choice)).load()._bound().adapter.model_settings == expected


def test_a_keyword_that_is_no_setting_is_a_type_error_at_the_call():
    with pytest.raises(TypeError, match="precison"):
        AutoModelForTextToSpeech.from_pretrained("any/name", model_type="local", precison="int8")


def test_a_family_that_would_ignore_a_setting_refuses_it():
    choice = ModelChoice("Qwen/Qwen3-TTS-12Hz-1.7B-Base", None, "vllm", "http://127.0.0.1:9")
    with pytest.raises(LLMBackendCompatibilityError, match=r"does not take .*'precision'"):
        ModelChoice(**vars(choice) | {"precision": "int8"}).load()
