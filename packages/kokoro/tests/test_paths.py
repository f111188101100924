"""Each way to run a graph, on a tiny one. tests/test_kokoro_exact.py has the makers' own."""

import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import onnx
import onnxruntime
import pytest
from kokoro_folder import kokoro_folder
from tiny_kokoro import write_graph

from voicehub import AutoModelForTextToSpeech, OptionalDependencyError
from voicehub.plugin import End
from voicehub_kernels import find_kernel
from voicehub_kokoro.decoder import export
from voicehub_kokoro.decoder.network import Network
from voicehub_kokoro.graph import Graph

load = AutoModelForTextToSpeech.from_pretrained
TEXT = "It is late. Go on home."


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny") / "Kokoro-82M"
    for name in ("voices/af_heart.bin", "tokenizer.json"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(kokoro_folder() / name, folder / name)
    (folder / "onnx").mkdir()
    return folder, export.structure(write_graph(folder / "onnx/model.onnx"))


@pytest.fixture
def folder(made, monkeypatch):
    monkeypatch.setattr(export, "KNOWN", made[1])
    monkeypatch.setenv("VOICEHUB_CACHE_DIR", str(made[0].parent / "cache"))
    return made[0]


@pytest.fixture(params=["", "portable", "none"])
def path(request, monkeypatch):
    """The name under which it runs."""
    monkeypatch.setenv("VOICEHUB_KERNEL", request.param)
    return "onnxruntime (tiled)" if request.param == "none" else f"kernel ({find_kernel().name})"


def inputs_of(phonemes):
    random = np.random.default_rng(phonemes)
    ids = np.array([[0, *random.integers(0, 4, phonemes), 0]], np.int64)  # each 0 is silence
    style = random.normal(0, 0.3, (1, 256)).astype(np.float32)
    return {"input_ids": ids, "style": style, "speed": np.ones(1, np.float32)}


def decibels(graph, file, phonemes):
    """How far below the file's own sound our difference from it lies."""
    theirs = onnxruntime.InferenceSession(file).run(None, inputs_of(phonemes))[0].ravel()
    error = np.linalg.norm(graph.run(inputs_of(phonemes), End())[0] - theirs)
    return 20 * np.log10(np.linalg.norm(theirs) / max(error, 1e-12))


@pytest.mark.parametrize("phonemes", [1, 23])
def test_each_path_gives_the_sound_of_the_graph(folder, path, phonemes):
    graph = Graph(file := folder / "onnx/model.onnx")
    assert graph.path == path
    assert decibels(graph, file, phonemes) > 80


def test_a_stream_equals_the_whole_and_the_metadata_names_the_path(folder, path):
    output = load(folder).generate(TEXT)
    streamed = np.concatenate([chunk.audio for chunk in load(folder).stream(TEXT)])
    np.testing.assert_array_equal(streamed, output.audio)
    facts = [output.metadata[name] for name in ("compute", "device", "precision")]
    assert facts == [path, "cpu", "exact"]


def test_callers_at_once_and_any_number_of_threads_get_the_same_samples(folder, path, monkeypatch):
    def speak(phonemes):
        return graph.run(inputs_of(phonemes), End())[0]

    lengths = [9, 30, 5, 30]
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    graph = Graph(folder / "onnx/model.onnx")
    alone = np.concatenate([*map(speak, lengths)])
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    graph = Graph(folder / "onnx/model.onnx")
    np.testing.assert_array_equal(np.concatenate([*map(speak, lengths)]), alone)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(np.concatenate([*pool.map(speak, lengths)]), alone)


def test_two_callers_are_in_the_decoder_at_the_same_time(folder, monkeypatch):
    def meet(network):
        both.wait(60)
        return sound(network)

    both, sound = threading.Barrier(2), Network.sound
    monkeypatch.setattr(Network, "sound", meet)
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr("voicehub_kokoro.graph.take_cores", lambda _: nullcontext(1))
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(load(folder).generate, ["Go on home."] * 2)
    np.testing.assert_array_equal(first.audio, second.audio)


def test_a_cancel_stops_it_before_the_next_layer(folder, path, monkeypatch):
    def cancel(*arguments):
        norms.append(arguments)
        if len(norms) == 20:
            end.reach()
        return styled(*arguments)

    end, norms, styled = End(), [], Network._styled
    monkeypatch.setattr(Network, "_styled", cancel)
    with pytest.raises(Exception, match=r"cancelled|terminate"):
        Graph(folder / "onnx/model.onnx").run(inputs_of(5), end)
    assert len(norms) == 20


def test_int8_is_near_the_exact_sound_and_is_named_only_where_it_ran(folder, monkeypatch):
    monkeypatch.setenv("VOICEHUB_KERNEL", "portable-int8")
    graph = Graph(file := folder / "onnx/model.onnx", precision="int8")
    assert 20 < decibels(graph, file, 3) < 60
    assert load(folder, precision="int8").generate("Hi.").metadata["precision"] == "int8"
    assert decibels(Graph(file), file, 3) > 80  # the cache keeps the two apart
    monkeypatch.setenv("VOICEHUB_KERNEL", "none")
    assert load(folder, precision="int8").generate("Hi.").metadata["precision"] == "exact"


def test_a_graph_of_another_structure_runs_whole(folder, tmp_path):
    write_graph(file := tmp_path / "other.onnx", last_slope=0.3)
    graph = Graph(file, precision="int8")
    assert (graph.path, graph.precision) == ("onnxruntime", "exact")
    assert decibels(graph, file, 5) > 80


def test_a_graph_with_other_weights_is_cut_and_gives_its_own_sound(folder, tmp_path):
    model = onnx.load(folder / "onnx/model.onnx")
    for tensor in (t for t in model.graph.initializer if t.dims[2:] == [7]):
        tensor.raw_data = (onnx.numpy_helper.to_array(tensor) / 2).tobytes()
    onnx.save(model, file := tmp_path / "trained.onnx")
    graph = Graph(file)
    assert graph.path.startswith("kernel")
    assert decibels(graph, file, 5) > 80 > decibels(graph, folder / "onnx/model.onnx", 5)


@pytest.mark.parametrize("kernel", ["", "none"])
def test_a_later_start_does_not_import_onnx(folder, monkeypatch, kernel):
    monkeypatch.setenv("VOICEHUB_KERNEL", kernel)
    path = Graph(file := folder / "onnx/model.onnx").path
    program = (
        "import pathlib, sys; from voicehub_kokoro.graph import Graph\n"
        "print(Graph(pathlib.Path(sys.argv[1])).path, 'onnx' in sys.modules)"
    )
    said = subprocess.check_output([sys.executable, "-c", program, file], text=True)
    assert said.strip() == f"{path} False"


def test_another_device_is_given_the_whole_graph_and_a_missing_one_is_an_error(folder, monkeypatch):
    with pytest.raises(OptionalDependencyError, match="onnxruntime-gpu"):
        load(folder, device="cuda").generate("Hi.")
    cpu = ("CPUExecutionProvider", {})  # it stands in for the GPU's
    for module in ("adapter", "runtime.session"):
        monkeypatch.setattr(f"voicehub_phonemes.{module}.provider_of", lambda _: cpu)
    output = load(folder, device="cuda").generate("Hi.")
    assert (output.metadata["compute"], output.metadata["device"]) == ("onnxruntime", "cuda")
    np.testing.assert_allclose(output.audio, load(folder).generate("Hi.").audio, atol=0.01)
