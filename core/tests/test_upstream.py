"""What programs for upstream VoiceHub rely on: settings apply, or are refused."""

import copy
import dataclasses
import json
import pickle
from types import SimpleNamespace

import numpy as np
import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendConfig,
    LLMBackendRequestError,
    LLMBackendSupport,
    TokenGenerationRequest,
    TokenGenerationResult,
    get_llm_backend_support,
)
from voicehub.llm_serving import LLMServingClient
from voicehub.plugin import speech_record
from voicehub_testing import FakeEngine, Reply, tone_wav

URL = "http://127.0.0.1:8091"
REQUEST = TokenGenerationRequest([1, 2], 4)


@pytest.fixture
def engine(register, dialect):
    register(speech_record("aurora", dialect, "Any Aurora"))
    with FakeEngine(dialect) as engine:
        engine.tokens = [7, 8]
        yield engine


@pytest.fixture
def client(engine):
    client = LLMServingClient(LLMBackendConfig(engine.dialect, engine.endpoint))
    yield client
    client.close()


def load(engine, **arguments):
    return AutoModelForTextToSpeech.from_pretrained(
        llm_backend_config={"backend": engine.dialect, "endpoint": engine.endpoint}, **arguments
    )


VALUES = {"name_or_path": "acme/one", "generation_config": {"seed": 5}}


@pytest.mark.parametrize(
    "arguments",
    [{"config_kwargs": VALUES}, {"config": VALUES}, {"config": SimpleNamespace(**VALUES)}],
)
def test_a_configs_values_apply_beside_a_model_type(engine, arguments):
    with load(engine, model_type="aurora", **arguments) as model:
        assert np.array_equal(model.forward("Hi.").audio, engine.speech("Hi."))
    assert (engine.spoken[0]["model"], engine.spoken[0]["seed"]) == ("acme/one", 5)


@pytest.mark.parametrize(
    "arguments",
    [
        {"model_type": "aurora", "config_kwargs": {"sample_rate": 8000}},
        {"model_type": "aurora", "config": {"sample_rate": 8000}},
        {"config": {"model_type": "aurora"}, "config_kwargs": {"sample_rate": 8000}},
        {"model_type": "aurora", "config_kwargs": {"codec_name_or_path": "acme/codec"}},
    ],
)
def test_a_value_that_would_be_ignored_is_refused(engine, arguments):
    with pytest.raises(LLMBackendCompatibilityError, match=r"decides sample_rate|ignore codec"):
        load(engine, pretrained_model_name_or_path="acme/one", **arguments)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        (f"{URL}/v1/audio/speech/", f"{URL}/v1"),
        (f"{URL}/tts/v1/audio/speech/stream", f"{URL}/tts/v1"),
        (f"{URL}/v1/completions", f"{URL}/v1"),
        (f"{URL}/generate", URL),
        (f"{URL}/generate/v1", f"{URL}/generate/v1"),
        (f"{URL}/v1/projects/audio/speech", f"{URL}/v1/projects/audio/speech"),
        ("http://generate", "http://generate"),
    ],
)
def test_an_endpoint_may_end_in_its_route(given, kept):
    assert LLMBackendConfig("vllm", given).endpoint == kept


def test_such_an_endpoint_reaches_every_route(engine):
    route = f"{engine.endpoint}/v1/audio/speech"
    with engine.model("acme/one", "aurora", endpoint=route) as model:
        assert np.array_equal(model.generate("Hi.").audio, engine.speech("Hi."))
        assert "ryan" in model.list_voices()


def test_names_are_trimmed_and_a_record_is_found_as_itself(register):
    assert LLMBackendConfig("vllm", URL, model="  org/model ").model == "org/model"
    record = register(
        LLMBackendSupport(" a ", "vllm", ["speech"], "speech", " b ", " c ", " d ", " e ", " f ")
    )
    assert get_llm_backend_support("a", "vllm")[0] is record
    assert (
        "".join(v for v in record.to_dict().values() if isinstance(v, str))
        == "avllmspeechbcdefflat"
    )


def test_checked_settings_cannot_be_edited_and_can_be_copied():
    body = {"extra_params": {"stages": [{"name": "one"}]}}
    config = LLMBackendConfig("vllm", URL, headers={"X-A": "b"}, extra_body=body)
    copies = [
        copy.deepcopy(config),
        pickle.loads(pickle.dumps(config)),
        dataclasses.replace(config),
    ]
    for each in (config, *copies):
        stages = each.extra_body["extra_params"]["stages"]
        for mapping in (each.headers, each.extra_body, stages[0]):
            with pytest.raises(TypeError, match="cannot be changed"):
                mapping["input"] = "Other words."
            with pytest.raises(TypeError, match="cannot be changed"):
                mapping.update(input="Other words.")
        with pytest.raises(TypeError, match="cannot be changed"):
            stages.append({})
        assert (each, each.extra_body, json.loads(json.dumps(each.extra_body))) == (
            config,
            body,
            body,
        )


def test_with_no_model_named_the_engine_uses_its_own(engine, client):
    output = client.synthesize("aurora", {"text": "Hi."}, default_sample_rate=8000)
    assert np.array_equal(output.audio, engine.speech("Hi."))
    assert output.sample_rate == 24000
    assert client.generate_tokens(REQUEST).token_ids == (7, 8)
    assert ["model" in body for body in engine.spoken] == [False, False]


def test_only_sglang_limits_the_penalty(engine, client):
    request = dataclasses.replace(REQUEST, repetition_penalty=2.01)
    if engine.dialect == "vllm":
        assert client.generate_tokens(request).token_ids == (7, 8)
    else:
        with pytest.raises(LLMBackendCompatibilityError, match="repetition_penalty of 2"):
            client.generate_tokens(request)
        assert engine.spoken == []


@pytest.mark.parametrize("token", [-1, 2**63, True])
def test_token_ids_fit_the_engines_integers(engine, client, token):
    assert TokenGenerationResult([2**63 - 1]).token_ids == (2**63 - 1,)
    for build in (lambda ids: TokenGenerationRequest(ids, 1), TokenGenerationResult):
        with pytest.raises(InvalidInputError):
            build([token])
    engine.tokens = [token]
    with pytest.raises(LLMBackendRequestError):
        client.generate_tokens(REQUEST)


# It has the ids at the other place that each engine's replies may have them.
EITHER = (
    '{%s"choices": [{"output_token_ids": [3], "finish_reason": "stop"}], '
    '"meta_info": {"output_token_ids": [3], "finish_reason": {"type": "stop"}}}'
)


@pytest.mark.parametrize("more", ['"a": {"b": 1, "b": 2},', '"a": NaN,', '"a": [1e400],'])
def test_ambiguous_json_is_an_error(engine, client, more):
    engine.fail(Reply((EITHER % '"a": 0.5,').encode()), times=1)
    assert client.generate_tokens(REQUEST).token_ids == (3,)
    engine.fail(Reply((EITHER % more).encode()), times=1)
    with pytest.raises(LLMBackendRequestError, match="ambiguous"):
        client.generate_tokens(REQUEST)
    event = b'data: {%s"type": "speech.audio.done"}\n\n' % more.encode()
    engine.fail(Reply(event, headers={"Content-Type": "text/event-stream"}))
    with pytest.raises(LLMBackendRequestError, match="ambiguous"):
        client.synthesize("aurora", {"text": "Hi."})


def test_the_default_rate_is_only_for_raw_samples_that_state_none(engine, client):
    def rate(headers, **default):
        engine.fail(Reply(tone_wav(1)[44:], headers=headers), times=1)
        return client.synthesize("aurora", {"text": "Hi."}, **default).sample_rate

    pcm = {"Content-Type": "audio/pcm"}
    assert rate(pcm, default_sample_rate=8000) == 8000
    assert rate(pcm | {"X-Sample-Rate": "16000"}, default_sample_rate=8000) == 16000
    assert rate({"Content-Type": "audio/L16; rate=16000"}, default_sample_rate=8000) == 16000
    with pytest.raises(LLMBackendRequestError, match="does not state its sample rate"):
        rate(pcm)
