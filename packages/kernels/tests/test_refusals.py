"""Nothing that would take the C code outside an array reaches it."""

import json

import numpy as np
import pytest

from voicehub_kernels import find_kernel

WEIGHT = np.ones((4, 4, 3))
X = np.ones((10, 4), np.float32)
BLOCK = np.ones((11, 4), np.float32)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": X.astype(float)}, "x must be an array of float32"),
        ({"x": X.astype(">f4")}, "x must be an array of float32"),
        ({"x": X[::2]}, "x must be contiguous"),
        ({"x": X.ravel()}, "rows, channels"),
        ({"x": X[:0]}, "not empty"),
        ({"x": X.reshape(8, 5)}, "4 channels, not 5"),
        ({"scale": [1, 2, 3]}, "scale must be a number, or 4"),
        ({"shift": X}, "shift must be a number, or 4"),
        ({"out": BLOCK}, r"the shape \(10, 4\)"),
        ({"out": np.frombuffer(X.tobytes(), np.float32).reshape(10, 4)}, "writable"),
        ({"out": X}, "overlap"),
        ({"add": X}, "tuple"),
        ({"add": (X, X, X)}, "at most two"),
        ({"add": (BLOCK,)}, "add must have the shape"),
        ({"add": (BLOCK[1:],), "out": BLOCK[:10]}, "out itself, or apart"),
        ({"add": (BLOCK[0],), "out": BLOCK[:10]}, "out itself, or apart"),
    ],
)
def test_a_wrong_array_is_refused(kernel, work, arguments, message):
    with pytest.raises(ValueError, match=message):
        work.run(kernel.convolution(WEIGHT), **{"x": X} | arguments)


def test_too_few_rows_for_the_taps_are_refused(kernel, work):
    with pytest.raises(ValueError, match="at least 11 rows, not 10"):
        work.run(kernel.convolution(WEIGHT, dilation=5, padding=(0, 0)), X)


def test_a_transposed_layer_refuses_what_it_would_ignore(kernel, work):
    layer = kernel.transposed(WEIGHT, stride=2)
    with pytest.raises(ValueError, match="neither add nor out"):
        work.run(layer, X, add=(X,))
    with pytest.raises(ValueError, match="measured after"):
        work.run_measured(layer, X)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weight": np.ones((4, 4))}, "three dimensions"),
        ({"weight": np.ones((4, 0, 3))}, "inputs must be"),
        ({"weight": np.ones((4, 4, 9)), "points": 8}, "no fewer than the 9 taps"),
        ({"points": 12}, "points must be"),
        ({"bias": [1, 2]}, "bias must have 4"),
        ({"snake": [1]}, "snake must have 4"),
        ({"dilation": 0}, "dilation must be"),
        ({"dilation": 2**40}, "dilation must be"),
        ({"padding": (-1, 3)}, "left must be"),
    ],
)
def test_a_wrong_layer_is_refused(kernel, arguments, message):
    with pytest.raises(ValueError, match=message):
        kernel.convolution(**{"weight": WEIGHT} | arguments)


def test_a_stored_layer_runs_from_a_mapped_file(each_kernel, work, tmp_path):
    layer = each_kernel.convolution(WEIGHT, [1, 2, 3, 4], dilation=np.int64(2), snake=[1, 2, 3, 4])
    np.save(tmp_path / "packed.npy", layer.packed)
    mapped = np.load(tmp_path / "packed.npy", mmap_mode="r")
    restored = each_kernel.restore(json.loads(json.dumps(layer.facts)), mapped)
    assert restored.packed is mapped
    assert (work.run(restored, X) == work.run(layer, X)).all()


@pytest.mark.parametrize(
    "change", [{"outputs": 400}, {"points": 32}, {"panel": 2}, {"method": "new"}, {"new": 1}]
)
def test_facts_that_do_not_fit_the_stored_weights_are_refused(kernel, change):
    layer = kernel.convolution(WEIGHT)
    with pytest.raises(ValueError, match=r"do not fit|no method|not a layer's"):
        kernel.restore(layer.facts | change, layer.packed)


def test_an_exact_kernel_refuses_a_layer_stored_in_int8(monkeypatch):
    monkeypatch.setenv("VOICEHUB_KERNEL", "portable-int8")
    layer = find_kernel("int8").convolution(WEIGHT)
    with pytest.raises(ValueError, match="8 bits"):
        find_kernel().restore(layer.facts, layer.packed)
