"""Each way to run a voice, against its own graph on onnxruntime."""

import json

import numpy as np
import onnxruntime
import pytest
from tiny_voice import write_voice

from voicehub import (
    AutoModelForTextToSpeech,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    OptionalDependencyError,
)
from voicehub.plugin import End
from voicehub_kernels import find_kernel
from voicehub_piper.level import Level
from voicehub_piper.voices import REPOSITORY, voices_of
from voicehub_piper.work import Work

STEADY = {"noise_scale": 0, "noise_w_scale": 0}
TEXT = "The rain has stopped at last."
#: The tiny voice is brisk, and its sound is noise.
TINY = {**STEADY, "min_audio_seconds": 0}


@pytest.fixture(scope="module")
def default():
    return voices_of(REPOSITORY).find(None)


@pytest.fixture
def tiny(default, tmp_path):
    settings = json.loads(default[1].read_bytes())
    return lambda name="tiny", **unusual: write_voice(
        tmp_path / f"{name}.onnx", settings, **unusual
    )


@pytest.fixture
def unscaled(monkeypatch):
    monkeypatch.setattr(Level, "scale", lambda _, samples, count: samples[:count])


def voice_of(model, **options):
    return model._bound().adapter._voice(options)


def decibels(model, graph, **options):
    """How far below the graph's own speech our difference from it lies."""
    voice, ours = voice_of(model), model.generate(TEXT, **options).audio
    inputs = voice._inputs(voice.reader.ids(voice.reader.phonemize(TEXT)[0]), options)
    theirs = onnxruntime.InferenceSession(str(graph)).run(None, inputs)[0].ravel()
    inner = slice(300, -300)  # a take's ends are faded
    error = np.linalg.norm((ours - theirs)[inner])
    return 20 * np.log10(np.linalg.norm(theirs[inner]) / max(error, 1e-12))


@pytest.mark.parametrize("path", ["", "none"])
def test_the_default_voice_is_exact_and_says_what_made_it(default, unscaled, monkeypatch, path):
    monkeypatch.setenv("VOICEHUB_KERNEL", path)
    model = AutoModelForTextToSpeech.from_pretrained(default[0])
    assert decibels(model, default[0], **STEADY) > 80
    facts = model.generate("Hi.").metadata
    compute = "onnxruntime" if path else f"kernel ({find_kernel().name})"
    assert (facts["compute"], facts["device"], facts["precision"]) == (compute, "cpu", "exact")
    assert bool(voice_of(model)._flow) == (not path)


@pytest.mark.parametrize(
    ("path", "unusual", "flow", "compute"),
    [
        ("", {}, True, "kernel"),
        ("portable", {}, True, "kernel (portable)"),
        ("none", {}, False, "onnxruntime"),
        ("", {"gate": "Softsign"}, False, "kernel"),
        ("", {"groups": 2}, True, "onnxruntime"),
    ],
)
def test_each_speaker_is_exact_and_an_unusual_part_is_left_to_onnxruntime(
    tiny, unscaled, monkeypatch, path, unusual, flow, compute
):
    monkeypatch.setenv("VOICEHUB_KERNEL", path)
    model = AutoModelForTextToSpeech.from_pretrained(graph := tiny(**unusual))
    assert min(decibels(model, graph, speaker_id=n, **TINY) for n in range(3)) > 80
    assert bool(voice_of(model)._flow) == flow
    assert voice_of(model).path.startswith(compute)


def test_int8_is_near_the_exact_speech_and_never_taken_for_it(tiny, unscaled, monkeypatch):
    monkeypatch.setenv("VOICEHUB_KERNEL", "portable-int8")
    graph = tiny()
    for precision, least, most in [("int8", 25, 60), ("exact", 80, 300)]:
        model = AutoModelForTextToSpeech.from_pretrained(graph, precision=precision)
        assert least < decibels(model, graph, **TINY) < most
        assert model.generate(TEXT, **TINY).metadata["precision"] == precision
    monkeypatch.setenv("VOICEHUB_KERNEL", "portable")  # which gains nothing from it
    model = AutoModelForTextToSpeech.from_pretrained(graph, precision="int8")
    assert model.generate(TEXT, **TINY).metadata["precision"] == "exact"


def test_one_thread_and_several_give_the_same_samples(default, monkeypatch):
    def speak(threads):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        model = AutoModelForTextToSpeech.from_pretrained(default[0])
        assert model.plan().concurrency == threads
        return model.generate(TEXT, **STEADY).audio

    np.testing.assert_array_equal(speak(1), speak(3))


def test_a_second_start_neither_builds_the_voice_nor_measures_its_level(tiny, monkeypatch):
    graph = tiny()
    first = AutoModelForTextToSpeech.from_pretrained(graph).generate(TEXT, **TINY)
    monkeypatch.setattr("voicehub_piper.building.build", None)
    monkeypatch.setattr("voicehub_piper.voice.LoadedVoice._peak", lambda *_: 1 / 0)
    second = AutoModelForTextToSpeech.from_pretrained(graph).generate(TEXT, **TINY)
    np.testing.assert_array_equal(first.audio, second.audio)


def test_the_kernel_stops_between_layers_when_the_take_ends(tiny):
    voice, end = voice_of(AutoModelForTextToSpeech.from_pretrained(tiny())), End()
    tensors = voice._encode(voice._inputs([1, 20, 2], {}), end, 1)
    end.reach()
    with pytest.raises(LLMBackendRequestError, match="cancelled"):
        voice._decoder.decode(tensors, 0, 8, end, 1)


@pytest.mark.parametrize(("megabytes", "kept"), [(None, "bcdefa"), (0, "a")])
def test_voices_stay_loaded_as_far_as_their_memory_allows(tiny, tmp_path, megabytes, kept):
    for name in "abcdef":
        tiny(name)
    settings = {"model_type": "piper", "resident_mb": megabytes}
    model = AutoModelForTextToSpeech.from_pretrained(tmp_path, **settings)
    for name in "abcdefa":
        model.generate("Hi.", voice=name, **TINY)
    assert "".join(model._bound().adapter._loaded) == kept


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"device": "mps"}, "cpu, cuda, cuda:N or coreml, not on mps"),
        ({"device": "cuda:x"}, "not on cuda:x"),
        ({"device": "cuda", "precision": "int8"}, "int8 only on the CPU"),
        ({"precision": "fp16"}, "precision must .*int8"),
        ({"resident_mb": -1}, "resident_mb must"),
        ({"dtype": "float16"}, "does not take the option 'dtype'"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused(settings, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        AutoModelForTextToSpeech.from_pretrained(model_type="piper", **settings).load()


@pytest.mark.parametrize(("device", "package"), [("cuda:1", "-gpu"), ("coreml", " for macOS")])
def test_a_missing_provider_names_its_package(monkeypatch, device, package):
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: ["CPUExecutionProvider"])
    with pytest.raises(OptionalDependencyError, match=f"{device} cannot .* onnxruntime{package}"):
        AutoModelForTextToSpeech.from_pretrained(model_type="piper", device=device).load()


@pytest.mark.parametrize("outcome", ["starts", "is left out", "raises"])
def test_a_gpu_gets_every_graph_or_its_failure_is_an_error(tiny, monkeypatch, outcome):
    asked, cuda = [], "CUDAExecutionProvider"

    class StandIn(onnxruntime.InferenceSession):
        def __init__(self, graph, settings, providers, **_):
            asked.extend(providers)
            if outcome == "raises":
                raise RuntimeError("CUDA failure 100: no CUDA-capable device is detected")
            super().__init__(graph, settings, ["CPUExecutionProvider"])

        def get_providers(self):
            return [cuda] * (outcome == "starts") + ["CPUExecutionProvider"]

    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: [cuda])
    monkeypatch.setattr(onnxruntime, "InferenceSession", StandIn)
    model = AutoModelForTextToSpeech.from_pretrained(tiny(), device="cuda:1")
    if outcome == "starts":
        facts = model.generate(TEXT, **TINY).metadata
        assert (facts["compute"], facts["device"]) == ("onnxruntime", "cuda:1")
        assert asked == [(cuda, {"device_id": 1})] * 2
    else:
        with pytest.raises(OptionalDependencyError, match=r"cuda:1 cannot .*onnxruntime-gpu"):
            model.generate(TEXT, **TINY)


def test_memory_is_reused_only_once_no_view_of_it_is_left():
    with Work() as work:
        view = work.empty(8, 4)[2:].ravel()
        address, other = view.ctypes.data - 32, work.empty(8, 4)
        assert not np.shares_memory(view, other)
        del view
        assert work.empty(4, 4).ctypes.data == address
