import copy
import dataclasses
import json
import math
import pickle

import pytest

from voicehub import InvalidInputError, LLMBackend, LLMBackendConfig, LLMBackendTransport

URL = "http://127.0.0.1:8091"


def test_a_backend_config_fills_its_defaults_and_resolves_aliases():
    config = LLMBackendConfig("vLLM-Omni", f"{URL}/", transport="omni")
    assert config.to_dict() == {
        "backend": "vllm",
        "endpoint": URL,
        "transport": "speech",
        "model": None,
        "api_key": None,
        "timeout": 300.0,
        "headers": {},
        "extra_body_keys": [],
        "max_response_bytes": 512 * 2**20,
    }
    assert LLMBackend("voicehub") is LLMBackend.NATIVE
    assert LLMBackend("sglang_omni") is LLMBackend.SGLANG
    assert LLMBackendTransport("token_ids") is LLMBackendTransport.TOKENS
    with pytest.raises(dataclasses.FrozenInstanceError):
        config.timeout = 1


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"backend": "nonesuch"}, "Unknown backend"),
        ({"transport": "pigeon"}, "Unknown transport"),
        ({"backend": "native"}, "takes no endpoint"),
        ({"endpoint": None}, "needs an endpoint"),
        *(
            ({"endpoint": bad}, "absolute HTTP")
            for bad in (
                "localhost:8091",
                "ftp://h",
                "http://",
                "http://h:port",
                "http://h/a\nb",
                "http://[",
            )
        ),
        ({"endpoint": "http://me:SECRET@h"}, "credentials"),
        ({"endpoint": "http://h/?key=SECRET"}, "query"),
        ({"endpoint": "http://h/#SECRET"}, "fragment"),
        ({"api_key": "SECRET\r\nX: 1"}, "newline"),
        ({"api_key": " "}, "empty"),
        ({"api_key": "SECRET", "headers": {"authorization": "SECRET"}}, "not both"),
        ({"headers": {"Authorization": "SECRET", "AUTHORIZATION": "SECRET"}}, "twice"),
        ({"headers": {"X-A": "SECRET\n"}}, "newline"),
        ({"headers": {"X-A\n": "SECRET"}}, "newline"),
        *(
            ({"headers": {name: "SECRET"}}, "transport")
            for name in ("Host", "content-length", "Connection", "Transfer-Encoding")
        ),
        *(
            ({"extra_body": {name: 1}}, name)
            for name in ("input", "prompt", "input_ids", "stream", "response_format")
        ),
        ({"extra_body": {"a": math.nan}}, "JSON"),
        *(({"timeout": bad}, "timeout") for bad in (0, -1, math.nan, math.inf, True, "5")),
        *(({"max_response_bytes": bad}, "max_response_bytes") for bad in (0, 1.5, True)),
    ],
)
def test_bad_settings_are_refused_without_repeating_a_secret(settings, reason):
    with pytest.raises(InvalidInputError, match=reason) as raised:
        LLMBackendConfig(**{"backend": "vllm", "endpoint": URL} | settings)
    assert "SECRET" not in str(raised.value)


def test_secrets_never_print():
    config = LLMBackendConfig(
        "vllm", URL, api_key="SECRET", headers={"X-Team": "SECRET"}, extra_body={"a": "SECRET"}
    )
    assert "SECRET" not in f"{config} {config!r} {json.dumps(config.to_dict())}"
    assert config.to_dict()["headers"] == {"X-Team": "<redacted>"}
    assert config.to_dict()["api_key"] == "<redacted>"


def test_a_config_owns_its_mappings_and_can_be_copied():
    body = {"a": [1]}
    config = LLMBackendConfig("vllm", URL, extra_body=body)
    body["a"].append(2)
    assert config.extra_body == {"a": [1]}
    assert config == copy.deepcopy(config) == pickle.loads(pickle.dumps(config))
