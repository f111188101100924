"""The cache of prepared models, with a graph of one product."""

import os
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper

from voicehub.plugin import End
from voicehub_phonemes import Parts, prepare
from voicehub_phonemes.runtime import cache as cache_module

ROWS = np.random.default_rng(0).normal(size=(3, 64)).astype(np.float32)


def build(file, log):
    """A graph that multiplies by the number in the file."""
    with log.open("a") as built:
        built.write("+")
    factor = float(file.read_text())
    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"])],
        "product",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, 64])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.eye(64, dtype="f") * factor, "w")],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 15)])
    arrays = {"odd": np.arange(3, dtype=np.uint8), "rows": ROWS.T * factor}
    return Parts({"product": model}, arrays, {"factor": factor})


class Model:
    def __init__(self, folder):
        self.file, self._log = Path(folder, "model"), Path(folder, "log")
        self.graphs = Path(folder, "cache", "graphs")

    def load(self, factor=2, **settings):
        prepared = prepare(self.file, partial(build, log=self._log), **settings)
        for threads in (2, 1):
            (result,) = prepared.sessions["product"].run({"x": ROWS}, End(), threads)
            np.testing.assert_array_equal(result, ROWS * factor)
        np.testing.assert_array_equal(prepared.arrays["rows"], ROWS.T * factor)
        assert prepared.facts == {"factor": factor}
        return prepared

    @property
    def builds(self):
        return len(self._log.read_text())

    @property
    def entries(self):
        return [path for path in self.graphs.iterdir() if path.is_dir()]


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setenv("VOICEHUB_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    (model := Model(tmp_path)).file.write_text("2")
    return model


def test_a_model_is_built_once_and_its_figures_are_measured_once(model):
    assert model.load().remember("level", lambda: 0.25) == 0.25
    again = model.load()
    assert (again.remember("level", lambda: 1), model.builds) == (0.25, 1)
    assert again.arrays["rows"].ctypes.data % 64 == 0


def test_a_file_that_changed_but_kept_its_size_and_time_is_built_again(model):
    model.load()
    before = model.file.stat()
    model.file.write_text("3")
    os.utime(model.file, ns=(before.st_atime_ns, before.st_mtime_ns))
    model.load(3)


def test_another_variant_onnxruntime_or_cpu_has_its_own_entry(model, monkeypatch):
    model.load()
    model.load(variant="int8")
    monkeypatch.setattr(onnxruntime, "__version__", "0.1")
    model.load()
    monkeypatch.setattr(np, "show_config", lambda _: {"SIMD Extensions": {"found": ["NEW"]}})
    model.load()
    assert model.builds == len(model.entries) == 4


@pytest.mark.parametrize("name", ["index", "arrays", "0.onnx", "0.weights", "*.figure"])
@pytest.mark.parametrize("damage", ["bit", "cut", "gone"])
def test_a_damaged_entry_is_mended(model, name, damage):
    model.load().remember("level", lambda: 0.25)
    (file,) = model.entries[0].glob(name)
    data = bytearray(file.read_bytes())
    file.unlink()
    data[-1] ^= 1
    if damage != "gone":
        file.write_bytes(data if damage == "bit" else data[:-1])
    assert model.load().remember("level", lambda: 0.5) == 0.5
    builds = model.builds
    assert (model.load().remember("level", lambda: 1), model.builds) == (0.5, builds)


def test_a_read_only_cache_serves_what_it_has_and_the_rest_is_built_in_memory(model, monkeypatch):
    def refuse(*_, **__):
        raise OSError(30, "Read-only file system")

    model.load()
    for call in ("os.utime", "pathlib.Path.mkdir", "pathlib.Path.write_bytes"):
        monkeypatch.setattr(call, refuse)
    assert (model.load().remember("level", lambda: 0.5), model.builds) == (0.5, 1)
    assert model.load(variant="new").remember("level", lambda: 0.5) == 0.5
    assert (model.builds, len(model.entries)) == (2, 1)


def test_a_cache_folder_that_cannot_exist_stops_nothing(model, monkeypatch):
    monkeypatch.setenv("VOICEHUB_CACHE_DIR", str(model.file / "cache"))
    assert model.load().size > 64 * 64 * 4


def test_a_bad_model_raises_its_own_error_and_leaves_no_entry(model):
    model.file.write_text("two")
    with pytest.raises(ValueError, match="two"):
        model.load()
    assert model.entries == []


def test_the_entry_that_went_unused_longest_is_dropped_and_nothing_else(model, monkeypatch):
    monkeypatch.setattr(cache_module, "_MOST_BYTES", 2.5 * model.load(variant="a").size)
    (model.graphs / "mine").mkdir()
    for variant in "baca":
        for entry in model.entries:  # the file system's clock may be coarse
            os.utime(entry, (0, entry.stat().st_mtime - 10))
        model.load(variant=variant)
    assert (model.builds, len(model.entries)) == (3, 3)
    assert (model.graphs / "mine").is_dir()


def test_a_loaded_model_outlives_its_entry(model):
    prepared = prepare(model.file, partial(build, log=model.file.with_name("log")))
    shutil.rmtree(model.graphs, ignore_errors=True)
    (result,) = prepared.sessions["product"].run({"x": ROWS}, End(), 1)
    np.testing.assert_array_equal(result, ROWS * 2)


def test_processes_that_start_together_build_once_whatever_a_killed_one_left(model):
    (model.graphs / "unfinished").mkdir(parents=True)
    (model.graphs / "unfinished" / "0.source").write_text("half")
    program = "import sys, test_cache; test_cache.Model(sys.argv[1]).load()"
    command = [sys.executable, "-c", program, model.file.parent]
    children = [subprocess.Popen(command, cwd=Path(__file__).parent) for _ in range(2)]
    assert [child.wait(120) for child in children] == [0, 0]
    assert model.builds == len(model.entries) == 1
