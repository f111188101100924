import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    LLMBackendCompatibilityError,
    LLMBackendConfig,
    LLMBackendSupport,
    TTSOptimizationConfig,
)
from voicehub.plugin import Adapter, Audio
from voicehub_testing import Fault

ELSEWHERE = {"endpoint": "http://127.0.0.1:1"}


def test_a_backend_can_be_set_later_and_cleared(connect):
    engine, template = connect()
    model = AutoModelForTextToSpeech.from_pretrained("acme/x", model_type=template.model_type)
    assert (model.llm_backend, model.llm_backend_config, model.is_loaded) == ("native", None, False)
    with pytest.raises(
        LLMBackendCompatibilityError, match=r"no verified native backend.*Available backends: vllm"
    ):
        model.generate("Hi.")
    assert model.set_llm_backend("vllm", endpoint=engine.endpoint) is model
    assert (model.uses_llm_speech_backend, model.uses_llm_token_backend) == (True, False)
    assert len(model("Hi.").audio) == len(engine.speech("Hi."))
    with pytest.raises(RuntimeError, match="before loading"):
        model.set_llm_backend("vllm", ELSEWHERE)
    assert model.clear_llm_backend() == LLMBackendConfig(
        "vllm", engine.endpoint, "speech", "acme/x"
    )
    assert (model.llm_backend, model.llm_backend_transport, model.clear_llm_backend()) == (
        "native",
        "auto",
        None,
    )
    assert model.set_llm_backend("vllm", ELSEWHERE).load().is_loaded


def test_the_backend_cannot_change_under_a_request(connect):
    engine, model = connect()
    engine.fail(Fault.HANG)
    with model.stream("Hi.") as stream:
        threading.Thread(target=list, args=[stream]).start()
        engine.wait_until(lambda: engine.spoken)
        for change in (model.clear_llm_backend, lambda: model.set_llm_backend("vllm", ELSEWHERE)):
            with pytest.raises(RuntimeError, match="requests are active"):
                change()
    assert model.clear_llm_backend().endpoint == engine.endpoint


def test_an_external_model_refuses_what_only_a_native_one_can_do(connect, tmp_path):
    _, model = connect()
    for attempt in (
        model.load_for_training,
        lambda: model.set_optimization_config(TTSOptimizationConfig(compile=True)),
        lambda: model.set_inference_strategy("compile"),
        lambda: model.export_native_pretrained(tmp_path),
        lambda: model.save_pretrained(tmp_path),
    ):
        with pytest.raises(RuntimeError, match="external backend"):
            attempt()
    assert model.set_inference_strategy("eager") is model
    assert not list(tmp_path.iterdir())


def test_conflicts_inside_from_pretrained_are_value_errors(connect, tmp_path):
    _, template = connect()
    (tmp_path / "model_state.pt").touch()
    for change, reason in (
        ({"optimization_config": TTSOptimizationConfig()}, "optimization_config"),
        ({"inference_strategy": "compile"}, "eager"),
        ({"pretrained_model_name_or_path": tmp_path}, "trainer state"),
        ({"llm_backend_config": LLMBackendConfig("sglang", **ELSEWHERE)}, "its config says sglang"),
        ({"llm_backend_config": {"endpiont": "x"}}, "Did you mean 'endpoint'"),
        ({"llm_backend_config": None}, "needs an endpoint"),
    ):
        usual = {
            "pretrained_model_name_or_path": "x",
            "llm_backend": "vllm",
            "llm_backend_config": ELSEWHERE,
        }
        with pytest.raises(ValueError, match=reason):
            AutoModelForTextToSpeech.from_pretrained(
                model_type=template.model_type, **usual | change
            )


def test_a_saved_model_reopens_and_holds_no_backend_setting(connect, tmp_path):
    engine, model = connect(config={"api_key": "SECRET"})
    model.save_pretrained(tmp_path, include_native_export=False)
    saved = (tmp_path / "config.json").read_text()
    assert "SECRET" not in saved
    assert engine.endpoint not in saved
    again = AutoModelForTextToSpeech.from_pretrained(tmp_path)
    assert (again.checkpoint, again.model_type, again.llm_backend) == (
        "acme/sample",
        model.model_type,
        "native",
    )
    (tmp_path / "config.json").write_text('{"model_type": "llama"}')
    with pytest.raises(FileExistsError):
        model.save_pretrained(tmp_path, include_native_export=False)


def test_a_token_backend_loads_once_and_then_cannot_be_detached(register):
    loads = []

    class Codec(Adapter):
        def load(self, options):
            time.sleep(0.05)
            loads.append(self.target.device)

        def start(self, job):
            yield Audio(np.ones(len(job.text), np.float32), 10)

    register(
        LLMBackendSupport("coded", "vllm", ["tokens"], "tokens", "engine", "any", adapter=Codec)
    )
    model = AutoModelForTextToSpeech.from_pretrained(
        "x", model_type="coded", device="cpu", llm_backend_config=ELSEWHERE
    )
    assert (model.uses_llm_token_backend, loads) == (True, [])
    with ThreadPoolExecutor(8) as pool:
        assert [len(output.audio) for output in pool.map(model, ["Hello"] * 8)] == [5] * 8
    assert loads == ["cpu"]
    with pytest.raises(RuntimeError, match="Cannot detach"):
        model.clear_llm_backend()
