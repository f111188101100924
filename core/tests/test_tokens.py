"""The token transport, with a codec that turns each token into one sample of its own value."""

import asyncio
import json
import threading
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from voicehub import (
    AutoModelForTextToSpeech,
    GarbledSpeechError,
    LLMBackendCompatibilityError,
    LLMBackendConfig,
    LLMBackendRequestError,
    TokenGenerationRequest,
    TruncatedSpeechError,
    VoiceHubWarning,
    options,
)
from voicehub._engines.tokens.engines import ENGINES, TokenReader
from voicehub.llm_serving import LLMServingClient
from voicehub.plugin import Audio, Prompt, TokenAdapter, token_record
from voicehub_testing import FakeEngine, Fault, Reply, write_checkpoint
from voicehub_testing.tokens import token_reply

START, STOP, FIRST = 2100, 2101, 2200
CODES = list(range(1, 41))


class Counting(TokenAdapter):
    default_codec, tokens_per_second, stop_id = "counter", 10, STOP
    first_control_id, vocabulary_size, landmarks = START, 2300, {STOP: "<end_speech>"}
    start_id, gate = START, None

    def load_codec(self, name, device):
        self.codec = name, device

    def prompt(self, job):
        return Prompt([self.start_id, *self.tokenize(job.text)], self, {"codec": self.codec})

    def feed(self, token):
        if self.gate and token == FIRST + 1:
            self.gate()
        if token < FIRST:
            raise GarbledSpeechError("out of step")
        return [Audio(np.float32([token - FIRST]), 10)]

    def finish(self):
        return []


@pytest.fixture
def setup(register, dialect, tmp_path):
    schema = options.schema(**options.token_options(temperature=0.6))
    register(token_record("counting", dialect, "any", options=schema, adapter=Counting))
    write_checkpoint(
        tmp_path, 2300, {STOP: "<end_speech>"}, max_position_embeddings=200, eos_token_id=2102
    )
    with FakeEngine(dialect) as engine, engine.model(str(tmp_path), "counting") as model:
        engine.tokens = [*(FIRST + code for code in CODES), STOP]
        yield engine, model


def budget(body):
    return body.get("max_tokens") or body["sampling_params"]["max_new_tokens"]


def test_each_engine_gets_its_own_request(setup, tmp_path):
    engine, model = setup
    output = model.generate("Hi", top_k=0, min_p=0.1, max_new_tokens=99)
    assert output.audio.tolist() == CODES
    shared = {
        "temperature": 0.6,
        "top_p": 1,
        "top_k": -1,
        "min_p": 0.1,
        "repetition_penalty": 1,
        "stop_token_ids": [STOP],
        "skip_special_tokens": False,
    }
    seed, ids = output.metadata["seed"], [START, ord("H"), ord("i")]
    assert engine.spoken[0] == {
        "vllm": {
            "model": str(tmp_path),
            "prompt": ids,
            "max_tokens": 99,
            "seed": seed,
            "return_token_ids": True,
            **shared,
        },
        "sglang": {
            "input_ids": ids,
            "sampling_params": {"max_new_tokens": 99, "sampling_seed": seed, **shared},
        },
    }[engine.dialect] | {"stream": False}
    expected = {
        "engine_transport": "tokens",
        "requested_seed": None,
        "audio_tokens": 40,
        "input_tokens": 3,
        "output_tokens": 41,
        "codec": ("counter", "auto"),
    }
    assert output.metadata.items() >= expected.items()


@pytest.mark.parametrize("cumulative", [True, False])
@pytest.mark.parametrize("fault", [None, Fault.IGNORES_STREAM])
def test_a_stream_has_every_token_once(setup, cumulative, fault):
    engine, model = setup
    engine.cumulative, engine.tokens[-1] = cumulative, 2102  # the checkpoint's own end
    engine.fail(fault, times=bool(fault))
    assert [chunk.audio[0] for chunk in model.stream("Hi")] == CODES


@given(
    st.sampled_from(["vllm", "sglang"]),
    st.booleans(),
    st.lists(st.integers(0, 9), min_size=1, max_size=20),
    st.lists(st.integers(0, 2000), max_size=9),
)
def test_the_ids_are_the_same_wherever_the_bytes_were_cut(dialect, cumulative, tokens, cuts):
    body = ENGINES[dialect].body(
        TokenGenerationRequest([1], 99), LLMBackendConfig(dialect, "http://127.0.0.1:1")
    )
    data = b"".join(token_reply(body | {"stream": True}, tokens, None, cumulative=cumulative).body)
    reader = TokenReader(ENGINES[dialect], {"content-type": "text/event-stream"})
    edges = [0, *sorted(cut % len(data) for cut in cuts), len(data)]
    assert [
        *(t for a, b in pairwise(edges) for t in reader.feed(data[a:b])),
        *reader.finish(),
    ] == tokens


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        (Fault.TRUNCATED, "truncated"),
        (Fault.CUT, "cut"),
        (Fault.BROKEN, "cut"),
        (Fault.FAILS_MIDWAY, "the scheduler died"),
        (Fault.EMPTY, "not a JSON object"),
        (
            Reply.json({"choices": [{"text": "a", "finish_reason": "stop"}]}),
            "token_ids|not that of",
        ),
        (
            Reply.json(
                {
                    "choices": [{"token_ids": [], "finish_reason": "abort"}],
                    "output_ids": [],
                    "meta_info": {"finish_reason": {"type": "abort"}},
                }
            ),
            "gave up",
        ),
    ],
)
def test_a_failure_inside_a_200_is_an_error(setup, fault, reason, stream):
    engine, model = setup
    engine.fail(fault)
    with pytest.raises(LLMBackendRequestError, match=reason):
        list((model.stream if stream else model.generate)("Hi"))


def test_a_gap_in_sglangs_stream_is_an_error():
    reader = TokenReader(ENGINES["sglang"], {})
    reader.read({"output_ids": [1, 2], "meta_info": {"completion_tokens": 2}})
    with pytest.raises(LLMBackendRequestError, match="lost"):
        reader.read({"output_ids": [5], "meta_info": {"completion_tokens": 5}})


def test_sglangs_nan_is_not_a_clean_stop():
    finish = {"type": "stop", "matched": "NaN happened"}
    with pytest.raises(GarbledSpeechError, match="NaN"):
        TokenReader(ENGINES["sglang"], {}).read(
            {"output_ids": [1], "meta_info": {"finish_reason": finish}}
        )


def test_min_p_is_never_sent_to_a_deterministic_sglang(setup):
    engine, model = setup
    answer, info = engine._server.answer, Reply.json({"enable_deterministic_inference": True})
    engine._server.answer = lambda request: (
        info if request.path == "/server_info" else answer(request)
    )
    if engine.dialect == "sglang":
        with pytest.raises(LLMBackendCompatibilityError, match="would kill"):
            model.generate("Hi", min_p=0.1)
    else:
        model.generate("Hi", min_p=0.1)
    assert len(engine.spoken) == (engine.dialect == "vllm")


def test_extra_body_beats_the_familys_defaults_and_a_call_beats_it(setup):
    engine, model = setup
    extra = {"temperature": 0.2, "top_k": 50, "future": 1}
    model.set_llm_backend(
        engine.dialect,
        endpoint=engine.endpoint,
        extra_body=extra if engine.dialect == "vllm" else {"sampling_params": extra},
    )
    model.generate("Hi", top_k=7)
    (body,) = engine.spoken
    assert body.get("sampling_params", body).items() >= (extra | {"top_k": 7}).items()


def test_garbled_tokens_are_redone_with_another_seed(setup):
    engine, model = setup
    engine.tokens[5] = 7
    with pytest.raises(GarbledSpeechError):
        model.generate("Hi")
    assert len({json.dumps(body) for body in engine.spoken}) == 3


def test_the_budget_follows_the_text_and_the_context(setup):
    engine, model = setup
    for length in (8, 40, 150):
        model.generate("x" * length)
    assert [budget(body) for body in engine.spoken] == [60, 100, 200 - 151 - 1]
    with pytest.raises(LLMBackendCompatibilityError, match="context of 200"):
        model.generate("Hi", max_new_tokens=198)
    with pytest.raises(TruncatedSpeechError) as raised:
        model.generate("Hi", max_new_tokens=10)
    assert raised.value.audio.tolist() == CODES[:10]


def test_an_engines_shorter_context_is_learnt_from_its_refusal(setup):
    engine, model = setup
    engine.fail(Reply.error(400, "This model's maximum context length is 50 tokens."), times=1)
    assert [model.generate("Hi").metadata["retries"] for _ in range(2)] == [1, 0]
    assert [budget(body) for body in engine.spoken] == [52, 46, 46]


def test_no_id_outside_the_vocabulary_and_no_control_token_from_the_text_is_sent(
    setup, monkeypatch
):
    engine, model = setup
    with pytest.raises(LLMBackendCompatibilityError, match=r"<end_speech>.*control token"):
        model.generate("Hi <end_speech>")
    monkeypatch.setattr(Counting, "start_id", 2300)
    with pytest.raises(LLMBackendCompatibilityError, match="outside the vocabulary"):
        model.generate("Hi")
    assert engine.connections == 0


@pytest.mark.parametrize(
    ("size", "names"),
    [
        (2299, {}),
        (2300, {STOP + 1: "<end_speech>"}),
        (2300, {STOP: "<other_end>"}),
        (9000, {STOP: "house"}),
    ],
)
def test_a_vocabulary_that_does_not_match_is_refused(setup, tmp_path, size, names):
    write_checkpoint(tmp_path, size, names)
    with pytest.raises(LLMBackendCompatibilityError, match="vocabulary does not match"):
        setup[1].load()


def test_a_seed_that_may_do_nothing_is_said_to(setup, recwarn):
    engine, model = setup
    assert model.generate("Hi", seed=7).metadata.items() >= {"seed": 7, "requested_seed": 7}.items()
    warned = [str(w.message) for w in recwarn if w.category is VoiceHubWarning]
    assert ["--enable-deterministic-inference" in text for text in warned] == [True] * (
        engine.dialect == "sglang"
    )


def test_decoding_does_not_hold_up_another_requests_network_work(setup, monkeypatch):
    _, model = setup
    both = threading.Barrier(2, timeout=10)  # passed only if two takes are decoding at once
    monkeypatch.setattr(Counting, "gate", staticmethod(both.wait))

    async def together():
        return await asyncio.gather(model.agenerate("Hi"), model.agenerate("Ho"))

    assert [output.audio.tolist() for output in asyncio.run(together())] == [CODES] * 2


def test_the_codec_and_the_device_are_the_callers(setup, tmp_path):
    _, model = setup
    config = model.llm_backend_config
    with AutoModelForTextToSpeech.from_pretrained(
        tmp_path,
        model_type="counting",
        llm_backend_config=config,
        device="cpu",
        codec_name_or_path="mine",
    ) as other:
        assert other.generate("Hi").metadata["codec"] == ("mine", "cpu")


def test_the_direct_client_gives_the_tokens(setup):
    engine, model = setup
    client = LLMServingClient(model.llm_backend_config)
    result = client.generate_tokens(TokenGenerationRequest([1, 2], 5))
    client.close()
    assert (list(result.token_ids), result.finish_reason) == (engine.tokens[:5], "length")
    with pytest.raises(ValueError, match="prompt_token_ids"):
        TokenGenerationRequest([-1], 5)


def test_the_launch_command_asks_for_no_more_context_than_the_checkpoint_has(setup, monkeypatch):
    engine, model = setup
    flag = {"vllm": "--max-model-len", "sglang": "--context-length"}[engine.dialect]
    assert model.launch_command().endswith(f"{flag} 200")
    assert flag not in engine.model("acme/remote", "counting").launch_command()
    monkeypatch.setattr(Counting, "context_length", 100)
    assert model.launch_command().endswith(f"{flag} 100")
