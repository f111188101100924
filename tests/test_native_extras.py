"""What a checkpoint with no endpoint does where no maker's package is installed."""

import sys

import pytest

from voicehub import AutoModelForTextToSpeech, LLMBackendCompatibilityError, get_llm_backend_support

from .test_packaging import MEMBERS, bundle, ours, project


@pytest.mark.parametrize("name", ["qwen3tts", "voxcpm", "omnivoice", "higgstts"])
def test_the_refusal_names_an_extra_that_brings_all_of_ours_by_path(name, monkeypatch):
    record, _ = get_llm_backend_support(name, "native")
    monkeypatch.setitem(sys.modules, record.extra_modules[-1], None)
    model = AutoModelForTextToSpeech.from_pretrained(model_type=name)
    with pytest.raises(LLMBackendCompatibilityError, match=f"{name}-native extra.*backends: vllm"):
        model.generate("Hello.")
    brought = bundle()["optional-dependencies"][record.extra]
    assert brought[0].startswith(f"voicehub-{name}[native] @")
    assert ours(project(MEMBERS[name])["optional-dependencies"]["native"]) <= ours(brought)


def test_all_leaves_out_the_extra_that_pins_an_older_transformers():
    everything = bundle()["optional-dependencies"]["all"]
    native = ours(need for need in everything if "[native]" in need)
    assert native == {"voxcpm", "omnivoice", "higgstts", "pockettts", "vibevoice"}


@pytest.mark.parametrize("name", ["fishtts", "mosstts", "cosyvoice"])
def test_the_rest_say_that_they_need_an_engine(name):
    with pytest.raises(LLMBackendCompatibilityError, match=r"needs an engine.*vllm, sglang"):
        AutoModelForTextToSpeech.from_pretrained(model_type=name, llm_backend="native")
