"""The makers' full graph, on each path. `python -m benchmarks kokoro-exact` has 21 voices."""

import numpy as np
import pytest
from benchmarks.kokoro_exact import TAKES, decibels, graph_inputs, log_mel_distance, makers_takes
from packages.kokoro.tests.kokoro_folder import kokoro_folder

from voicehub.plugin import End
from voicehub_kokoro.graph import Graph


@pytest.fixture(scope="module")
def takes():
    return list(makers_takes(kokoro_folder("model"), TAKES[:2]))


@pytest.mark.parametrize(("kernel", "path"), [("", "kernel"), ("none", "onnxruntime (tiled)")])
def test_kokoro_gives_the_makers_samples_and_durations(takes, monkeypatch, kernel, path):
    monkeypatch.setenv("VOICEHUB_KERNEL", kernel)
    graph = Graph(kokoro_folder("model") / "onnx/model.onnx")
    assert graph.path.startswith(path)
    for take in takes:
        samples, durations = graph.run(take.inputs, End())
        assert decibels(take.samples, samples) > 80
        np.testing.assert_array_equal(durations, take.durations)


def test_kokoro_gives_the_same_take_on_one_core_and_on_eight(monkeypatch):
    inputs, takes = graph_inputs(kokoro_folder("model"), *TAKES[5]), []
    for cores in "18":
        monkeypatch.setenv("OMP_NUM_THREADS", cores)
        takes.append(Graph(kokoro_folder("model") / "onnx/model.onnx").run(inputs, End())[0])
    np.testing.assert_array_equal(*takes)


def test_kokoro_in_int8_is_near_the_makers_sound(takes, monkeypatch):
    monkeypatch.setenv("VOICEHUB_KERNEL", "portable-int8")
    graph = Graph(kokoro_folder("model") / "onnx/model.onnx", precision="int8")
    samples, _ = graph.run(takes[1].inputs, End())
    assert 0.01 < log_mel_distance(takes[1].samples, samples) < 0.4
