"""What needs no maker's package. tests/native runs each family's own classes."""

import threading
from dataclasses import replace

import numpy as np
import pytest

import voicehub
from voicehub import AutoModelForTextToSpeech, LLMBackendCompatibilityError, OptionalDependencyError
from voicehub.plugin import Audio, Report, speech_record
from voicehub_native import NativeAdapter, loading
from voicehub_native.shaping import at_rate, at_speed
from voicehub_native.turns import run_ahead

RECORD = speech_record(
    "acme", "native", "Acme", adapter=NativeAdapter, extra="acme-native", extra_modules=("json",)
)


@pytest.fixture
def acme(monkeypatch):
    """A model whose record and adapter have these attributes, beside transformers 5.27.1."""
    monkeypatch.setattr(loading, "version", lambda _: "5.27.1")

    def make(extra_modules=("json",), dtype=None, **attributes):
        adapter = type("Acme", (NativeAdapter,), attributes)
        voicehub.register_llm_backend_support(speech_record("acme", "vllm", "Acme"))
        record = replace(RECORD, adapter=adapter, extra_modules=extra_modules)
        voicehub.register_llm_backend_support(record)
        return AutoModelForTextToSpeech.from_pretrained("acme/x", model_type="acme", dtype=dtype)

    yield make
    for backend in ("vllm", "native"):
        voicehub.unregister_llm_backend_support("acme", backend)


def test_without_the_extra_the_refusal_names_it_and_an_engine_still_works(acme):
    model = acme(extra_modules=("json", "no_such_makers"))
    message = "install VoiceHub's acme-native extra, or give an .* Available backends: vllm\\."
    for kind in (OptionalDependencyError, LLMBackendCompatibilityError):
        with pytest.raises(kind, match=message):
            model.generate("Hello.")
    assert model.set_llm_backend("vllm", endpoint="http://127.0.0.1:9").plan("Hello.")


def test_a_family_with_no_engine_is_not_told_to_use_one():
    voicehub.register_llm_backend_support(replace(RECORD, model_type="solo", extra_modules=("no",)))
    try:
        with pytest.raises(OptionalDependencyError, match=r"extra\. Available backends: none"):
            AutoModelForTextToSpeech.from_pretrained("solo/x", model_type="solo").generate("Hi.")
    finally:
        voicehub.unregister_llm_backend_support("solo", "native")


def test_a_clash_of_versions_says_what_to_do(acme):
    model = acme(makers_module="json", transformers_versions="==4.57.*")
    message = r"needs transformers==4\.57\.\*, .* has 5\.27\.1.*acme-native extra in an environment"
    with pytest.raises(OptionalDependencyError, match=message) as refusal:
        model.generate("Hello.")
    assert model.probe().problems == (str(refusal.value),)


@pytest.mark.parametrize(
    ("given", "on_a_cpu", "on_a_gpu"), [(None, "float32", "float16"), ("bfloat16",) * 3]
)
def test_the_dtype_is_the_users_or_else_the_makers_on_a_gpu(acme, given, on_a_cpu, on_a_gpu):
    adapter = acme(dtype=given, gpu_dtype="float16")._bound().adapter
    assert (adapter.dtype("cpu"), adapter.dtype("cuda:1")) == (on_a_cpu, on_a_gpu)


def test_an_unknown_dtype_is_refused_before_anything_loads(acme):
    with pytest.raises(voicehub.VoiceHubError, match=r"dtype .*bfloat16"):
        acme(dtype="int3").plan("Hello.")


def test_a_broken_import_names_its_cause_and_prints_nothing(acme, tmp_path, monkeypatch, capsys):
    (tmp_path / "broken.py").write_text("print('Welcome'); raise OSError('no libcudart')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(OptionalDependencyError, match=r"no libcudart.*acme-native extra"):
        acme(makers_module="broken").load()
    assert capsys.readouterr().out == ""


def test_a_vendors_record_with_no_extra_is_sent_to_its_plugin():
    with pytest.raises(OptionalDependencyError, match="Install its plugin again"):
        loading.import_makers(replace(RECORD, extra=None), "no_such_makers")


@pytest.mark.parametrize(
    ("shape", "value", "length", "rate"),
    [(at_speed, 2, 12000, 24000), (at_speed, 0.25, 96000, 24000), (at_rate, 8000, 8000, 8000)],
)
def test_shaping_keeps_the_pitch_the_end_and_the_report(shape, value, length, rate):
    tone = np.sin(np.arange(24000) * 2 * np.pi * 440 / 24000).astype(np.float32)
    report = Report(output_tokens=7)
    first, *rest = shape([report, *(Audio(part, 24000) for part in np.split(tone, 10))], value)
    sound = np.concatenate([audio.samples for audio in rest])
    assert (first, len(sound), {audio.sample_rate for audio in rest}) == (report, length, {rate})
    assert np.abs(np.fft.rfft(sound)).argmax() * rate / length == pytest.approx(440, abs=3)


def test_work_goes_on_without_its_reader_and_its_failure_comes_last():
    finished = threading.Event()

    def make():
        yield from (1, 2, 3)
        finished.set()
        raise MemoryError

    made = run_ahead(make)
    assert (next(made), finished.wait(60), next(made), next(made)) == (1, True, 2, 3)
    with pytest.raises(MemoryError):
        next(made)
