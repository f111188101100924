"""The native backend, under a vendor's token family whose codec shows the tokens themselves."""

import json
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from transformers import AutoModelForCausalLM, LlamaConfig, LlamaForCausalLM

from voicehub import (
    AutoModelForTextToSpeech,
    InvalidInputError,
    LLMBackendCompatibilityError,
    TruncatedSpeechError,
    TTSOptimizationConfig,
    VoiceHubWarning,
    get_llm_backend_support,
    options,
    register_llm_backend_support,
)
from voicehub.plugin import Audio, Prompt, TokenAdapter, token_record
from voicehub_testing import FakeEngine, write_checkpoint
from voicehub_transformers import model as local

STOP, SIZE = 2050, 2100
PROMPT = [*map(ord, "Hi")]


class Plain(TokenAdapter):
    default_codec, tokens_per_second, stop_id = "none", 10, STOP
    first_control_id, vocabulary_size, landmarks = STOP, SIZE, {}

    def load_codec(self, name, device):
        pass

    def prompt(self, job):
        return Prompt(self.tokenize(job.text), self)

    def feed(self, token):
        return [Audio(np.float32([token]), 10)]

    def finish(self):
        return []


register_llm_backend_support(
    token_record(
        "plain", "vllm", "any", options=options.schema(**options.token_options()), adapter=Plain
    )
)


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    torch.manual_seed(0)
    folder = write_checkpoint(tmp_path_factory.mktemp("plain"), SIZE)
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 64,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    LlamaForCausalLM(
        LlamaConfig(
            vocab_size=SIZE,
            eos_token_id=STOP,
            initializer_range=0.3,
            attention_dropout=0.5,
            **sizes,
        )
    ).save_pretrained(folder)
    return folder


def native(checkpoint, **settings):
    return AutoModelForTextToSpeech.from_pretrained(
        checkpoint, model_type="plain", llm_backend="native", **settings
    )


def tokens(model, **settings):
    """A random model never stops, so its tokens are the partial audio of a truncated take."""
    with pytest.raises(TruncatedSpeechError) as raised:
        model.generate("Hi", max_new_tokens=12, **settings)
    return raised.value.audio.astype(int).tolist()


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"temperature": 0}, {}),
        ({"temperature": 0, "repetition_penalty": 0.2}, {"repetition_penalty": 0.2}),
        ({"top_k": 1}, {}),
        ({"top_p": 1e-6}, {}),
        ({"min_p": 1}, {}),
    ],
)
def test_the_native_backend_picks_the_tokens_that_transformers_own_loop_does(
    checkpoint, ours, theirs
):
    reference = AutoModelForCausalLM.from_pretrained(checkpoint).generate(
        torch.tensor([PROMPT]), max_new_tokens=12, do_sample=False, **theirs
    )
    assert tokens(native(checkpoint), **ours) == reference[0, 2:].tolist()


def test_a_seed_repeats_under_concurrent_calls(checkpoint):
    model = native(checkpoint)
    with ThreadPoolExecutor(4) as pool:
        a, b, c, d = pool.map(lambda seed: tokens(model, seed=seed), [1, 2, 1, 2])
    assert a == c != b == d


def test_tune_speak_export_and_reopen(checkpoint, tmp_path):
    model, target = native(checkpoint), [2060, 2070, 2080]
    network, ids = model.load_for_training(), torch.tensor([[*PROMPT, *target, STOP]])
    optimizer = torch.optim.AdamW(network.parameters(), lr=0.005)
    for _ in range(200):
        optimizer.zero_grad()
        network(input_ids=ids, labels=ids).loss.backward()
        optimizer.step()
    assert model.generate("Hi", temperature=0).audio.tolist() == target
    assert network.training
    for folder in (
        model.save_pretrained(tmp_path / "a"),
        model.export_native_pretrained(tmp_path / "b"),
    ):
        assert {"model.safetensors", "tokenizer.json", "config.json"} <= {
            file.name for file in folder.iterdir()
        }
        reopened = AutoModelForTextToSpeech.from_pretrained(folder)
        assert [chunk.audio[0] for chunk in reopened.stream("Hi", temperature=0)] == target


def test_an_export_outlasts_its_source_and_a_failed_one_spoils_nothing(
    checkpoint, tmp_path, monkeypatch
):
    shutil.copytree(checkpoint, tmp_path / "source")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "codec").mkdir()
    model = native("source", codec_name_or_path="codec")
    monkeypatch.chdir(tmp_path.parent)
    network, out = model.load_for_training(), tmp_path / "out"
    network.save_pretrained(out, max_shard_size="100KB")
    shutil.rmtree(tmp_path / "source")
    saved = {file.name: file.read_bytes() for file in model.save_pretrained(out).iterdir()}
    assert {name for name in saved if "safetensors" in name or "tokenizer" in name} == {
        "model.safetensors",
        "tokenizer.json",
        "tokenizer_config.json",
    }
    assert json.loads(saved["config.json"])["voicehub"]["codec"] == str(tmp_path / "codec")
    monkeypatch.setattr(
        network,
        "save_pretrained",
        lambda folder: (folder / "config.json").open("x").close() or 1 / 0,
    )
    with pytest.raises(ZeroDivisionError):
        model.save_pretrained(out)
    assert {file.name: file.read_bytes() for file in out.iterdir()} == saved
    with pytest.warns(VoiceHubWarning, match="not the tuning"):
        model.save_pretrained(tmp_path / "name", include_native_export=False)


def test_damaged_weights_name_their_checkpoint(checkpoint, tmp_path):
    shutil.copytree(checkpoint, tmp_path, dirs_exist_ok=True)
    (tmp_path / "model.safetensors").write_bytes(
        (checkpoint / "model.safetensors").read_bytes()[:5000]
    )
    with pytest.raises(InvalidInputError, match="may be damaged"):
        native(tmp_path).load()


def test_the_optimization_config_takes_effect(checkpoint, monkeypatch):
    graphs, compile_ = [], torch.compile
    monkeypatch.setattr(
        torch,
        "compile",
        lambda model, **given: compile_(
            model, backend=lambda graph, _: graphs.append(graph) or graph, **given
        ),
    )
    config = TTSOptimizationConfig(dtype="bfloat16", attn_implementation="eager", compile=True)
    model = native(checkpoint, optimization_config=config)
    assert len(tokens(model)) == 12
    network, usual = model.load_for_training(), native(checkpoint).load_for_training()
    assert (network.dtype, network.config._attn_implementation, bool(graphs)) == (
        torch.bfloat16,
        "eager",
        True,
    )
    assert (usual.dtype, usual.config._attn_implementation) == (torch.float32, "sdpa")
    with pytest.raises(RuntimeError, match="before loading"):
        model.set_optimization_config(TTSOptimizationConfig())
    with pytest.raises(InvalidInputError, match="dtype"):
        native(checkpoint, optimization_config=TTSOptimizationConfig(dtype="int3"))


@pytest.mark.parametrize("dtype", ["bfloat16", torch.bfloat16], ids=["name", "object"])
def test_dtype_is_a_setting_of_the_native_model_alone(checkpoint, dtype):
    model = native(checkpoint, dtype=dtype)
    assert (len(tokens(model)), model.settings) == (12, {"dtype": "bfloat16"})
    assert model.load_for_training().dtype == torch.bfloat16
    with pytest.raises(InvalidInputError, match="not both"):
        native(checkpoint, dtype=dtype, optimization_config=TTSOptimizationConfig(dtype="float32"))
    with pytest.raises(LLMBackendCompatibilityError, match="dtype"):
        native(checkpoint, dtype=dtype).set_llm_backend("vllm", endpoint="http://127.0.0.1:9")


@pytest.mark.parametrize(
    ("device", "stored", "default"),
    [
        ("cpu", torch.bfloat16, "float32"),
        ("cuda:1", torch.float32, "bfloat16"),
        ("cuda", None, "bfloat16"),
        ("cuda", torch.float16, "auto"),
        ("mps", torch.float32, "auto"),
    ],
)
def test_float32_weights_are_halved_on_cuda(device, stored, default):
    assert local.default_dtype(device, str(stored)) == default


def test_weights_halved_by_default_are_trained_and_exported_whole(
    checkpoint, tmp_path, monkeypatch
):
    stored = AutoModelForCausalLM.from_pretrained(checkpoint).lm_head.weight
    monkeypatch.setattr(local, "default_dtype", lambda *_: "bfloat16")  # as on CUDA
    model = native(checkpoint).load()
    assert model._bound().adapter.target.language_model._model.dtype == torch.bfloat16
    exported = AutoModelForCausalLM.from_pretrained(model.save_pretrained(tmp_path / "export"))
    network = model.load_for_training()
    assert torch.equal(exported.lm_head.weight, stored)
    assert torch.equal(network.lm_head.weight, stored)
    assert model.load_for_training() is network
    assert tokens(model, temperature=0) == tokens(
        native(checkpoint, dtype="float32"), temperature=0
    )


def test_native_and_external_do_not_mix(checkpoint, tmp_path):
    with pytest.raises(RuntimeError, match="optimization"):
        native(checkpoint, optimization_config=TTSOptimizationConfig()).set_llm_backend(
            "vllm", endpoint="http://127.0.0.1:1"
        )
    with pytest.raises(RuntimeError, match="before loading"):
        native(checkpoint).load().set_llm_backend("vllm", endpoint="http://127.0.0.1:1")
    with pytest.raises(LLMBackendCompatibilityError):
        get_llm_backend_support("plain", "native")
    with FakeEngine() as engine, engine.model(str(checkpoint), "plain") as external:
        for attempt in (
            external.load_for_training,
            lambda: external.save_pretrained(tmp_path),
            external.load().clear_llm_backend,
        ):
            with pytest.raises(RuntimeError, match=r"external backend|Cannot detach"):
                attempt()


def test_an_unloaded_external_model_can_go_native(checkpoint):
    model = AutoModelForTextToSpeech.from_pretrained(
        checkpoint, model_type="plain", llm_backend_config={"endpoint": "http://127.0.0.1:1"}
    )
    model.clear_llm_backend()
    assert tokens(model, temperature=0) == tokens(native(checkpoint), temperature=0)


def test_a_checkpoint_without_its_weights_is_refused(tmp_path):
    with pytest.raises(OSError, match="safetensors"):
        native(write_checkpoint(tmp_path, SIZE, hidden_size=32, num_attention_heads=2)).load()
