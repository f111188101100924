import json
from dataclasses import replace

import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    LLMBackend,
    LLMBackendCompatibilityError,
    LLMBackendConfig,
    LLMBackendSupport,
    ModelSpec,
    UnknownModelError,
    get_llm_backend_support,
    list_llm_backend_support,
    register_llm_backend_support,
    register_model_spec,
    unregister_llm_backend_support,
)
from voicehub.architectures import (
    ArchitectureSpec,
    register_architecture_spec,
    unregister_architecture_spec,
)
from voicehub.llm_serving import LLMServingClient
from voicehub_testing import FakeEngine, tone_wav

VENDOR = LLMBackendSupport(
    model_type="vendortts",
    backend="vllm",
    transports=("speech",),
    default_transport="speech",
    engine="Vendor engine",
    checkpoint_family="vendor/base",
    task_type_without_reference="Plain",
    task_type_with_reference="Copy",
    task_type_aliases=(("mimic", "Copy"),),
    reference_format="references",
    speech_string_options=("mood",),
)


def test_a_record_alone_is_enough_to_speak(register):
    register(VENDOR)
    with FakeEngine() as engine, engine.model("vendor/base", "Vendor-TTS") as model:
        model.generation_config.mood = "glad"
        assert (model("Hello.").audio == engine.speech("Hello.")).all()
        model("Hello.", mode="mimic", ref_audio=tone_wav(), ref_text="Hum.", mood="sad")
    plain, copy = engine.spoken
    assert (plain["task_type"], plain["mood"]) == ("Plain", "glad")
    assert (copy["task_type"], copy["mood"], copy["references"][0]["text"]) == (
        "Copy",
        "sad",
        "Hum.",
    )
    assert "ref_audio" not in copy


def test_the_direct_client_uses_the_same_schema(register):
    register(VENDOR)
    with FakeEngine() as engine:
        client = LLMServingClient(LLMBackendConfig("vllm", engine.endpoint, model="vendor/base"))
        output = client.synthesize("vendortts", {"text": "Hello.", "mood": "glad"})
        with pytest.raises(LLMBackendCompatibilityError, match="non-empty"):
            client.synthesize("vendortts", {"text": "Hello.", "mood": ""})
    assert (output.audio == engine.speech("Hello.")).all()


def test_a_record_is_json_data():
    data = json.loads(json.dumps(VENDOR.to_dict()))
    assert len(data) == 15
    assert data["task_type_aliases"] == {"mimic": "Copy"}
    assert {"mood", "speaker", "ref_audio", "output_file"} <= set(data["speech_input_options"])
    assert "mood" in data["speech_default_options"]
    assert "ref_audio" not in data["speech_default_options"]
    tokens = replace(VENDOR, transports=("tokens",), default_transport="tokens").to_dict()
    assert tokens["speech_input_options"] == tokens["speech_default_options"] == []


@pytest.mark.parametrize(
    "change",
    [
        {"model_type": " "},
        {"default_transport": "tokens"},
        {"transports": ("auto",), "default_transport": "auto"},
        {"reference_format": "nested"},
        {"backend": "native"},
        {"options": {"properties": {}}},
        *(
            {"speech_string_options": (name,)}
            for name in ("temperature", "reference_audio", "input", "a b")
        ),
        {"speech_string_options": ("mood", "mood")},
    ],
)
def test_an_unsound_record_is_refused(change):
    with pytest.raises(ValueError, match=r"\w"):
        replace(VENDOR, **change)


def test_register_get_list_and_unregister(register):
    register(VENDOR)
    assert get_llm_backend_support("vendortts", "vllm-omni") == (VENDOR, "speech")
    assert list_llm_backend_support(model_type="vendortts") == (VENDOR,)
    assert VENDOR not in list_llm_backend_support(backend="sglang")
    register_llm_backend_support(replace(VENDOR), exist_ok=True)
    for record, exist_ok in ((VENDOR, False), (replace(VENDOR, notes="other"), True)):
        with pytest.raises(ValueError, match="already registered"):
            register_llm_backend_support(record, exist_ok=exist_ok)
    for backend, transport in (("sglang", "auto"), ("native", "auto"), ("vllm", "tokens")):
        with pytest.raises(LLMBackendCompatibilityError, match=r"vllm|speech"):
            get_llm_backend_support("vendortts", backend, transport=transport)
    assert unregister_llm_backend_support("vendortts", "vllm") == VENDOR
    assert unregister_llm_backend_support("vendortts", "vllm", missing_ok=True) is None
    with pytest.raises(KeyError):
        unregister_llm_backend_support("vendortts", "vllm")


def test_a_record_can_bring_a_new_backend(register):
    register(replace(VENDOR, backend="warp"))
    support, _ = get_llm_backend_support("vendortts", "warp")
    assert support.backend.value == "warp"
    assert (
        LLMBackendConfig("warp", "http://127.0.0.1:1").backend
        is support.backend
        is LLMBackend("WARP")
    )


@pytest.mark.parametrize(
    ("model_type", "reason"),
    {
        "outetts": "64-token repetition window",
        "neutts": "RoPE",
        "vui": "codebooks",
        "conversationtts": "depth decoder",
        "csm": "depth decoder",
        "zonos": "CFG",
        "parler-tts": "delayed",
        "gpt_sovits": "semantic head",
        "xtts": "conditioning",
        "bark": "three",
        "dia": "encoder-decoder",
    }.items(),
)
def test_a_blocked_architecture_says_why(model_type, reason):
    with pytest.raises(
        LLMBackendCompatibilityError,
        match=f"{model_type} .* sglang.*{reason}.*Available backends: none",
    ):
        AutoModelForTextToSpeech.from_pretrained("any", model_type=model_type, llm_backend="sglang")


def test_a_vendor_can_declare_a_blocker():
    spec = ArchitectureSpec(
        "twin-head", None, None, metadata={"external_llm_backend_blocker": "Two heads."}
    )
    register_architecture_spec(spec, aliases=["janus"])
    register_model_spec(ModelSpec("twintts", architecture="janus"), exist_ok=True)
    with pytest.raises(LLMBackendCompatibilityError, match="Two heads"):
        get_llm_backend_support("twintts", "vllm")
    assert unregister_architecture_spec("twin-head") is spec
    with pytest.raises(LLMBackendCompatibilityError, match="no adapter has been verified"):
        get_llm_backend_support("twintts", "vllm")


def test_an_unknown_model_says_what_is_installed(register):
    register(VENDOR)
    with pytest.raises(
        UnknownModelError,
        match=r"Did you mean 'vendortts'.*plugin must be installed.*Installed: .*vendortts",
    ):
        AutoModelForTextToSpeech.from_pretrained("any", model_type="vendorts")
    with pytest.raises(UnknownModelError, match="No installed family claims"):
        AutoModelForTextToSpeech.from_pretrained("nobody/knows")
