"""Several threads in one layer, several callers of one layer, and cancelling."""

import ctypes
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from reference import normal

from voicehub import LLMBackendRequestError
from voicehub.plugin import End
from voicehub_kernels import Workspace


def bits(layer, x, threads):
    with Workspace(threads) as work:
        result, moments = work.run_measured(layer, x, add=(x,))
    return [array.tobytes() for array in (result, *moments)]


@pytest.mark.parametrize(("taps", "dilation", "points"), [(11, 5, 32), (5, 1, 16), (5, 3, 0)])
def test_the_number_of_threads_changes_no_bit(each_kernel, taps, dilation, points):
    random = np.random.default_rng(0)
    weight, x = normal(random, 64, 64, taps), normal(random, 2501, 64)
    layer = each_kernel.convolution(weight, dilation=dilation, points=points, slope=0.1)
    assert bits(layer, x, 1) == bits(layer, x, 2) == bits(layer, x, 5)


def test_callers_that_share_a_layer_get_what_they_would_alone(kernel):
    random = np.random.default_rng(0)
    layer = kernel.convolution(normal(random, 64, 64, 7), snake=normal(random, 64))
    inputs = [normal(random, 1000 + 97 * index, 64) for index in range(24)]
    with ThreadPoolExecutor(6) as callers:
        together = list(callers.map(lambda x: bits(layer, x, 2), inputs))
    assert together == [bits(layer, x, 1) for x in inputs]


def test_helpers_start_only_for_a_large_layer_and_end_with_the_workspace(kernel):
    layer, before = kernel.convolution(np.ones((64, 64, 7))), threading.active_count()
    with Workspace(threads=2) as work:
        work.run(layer, np.ones((200, 64), np.float32))
        assert threading.active_count() == before
        work.run(layer, np.ones((2000, 64), np.float32))
        assert threading.active_count() == before + 1
    assert threading.active_count() == before


def test_the_library_is_of_the_kind_that_releases_the_gil(kernel):
    assert type(kernel.library) is ctypes.CDLL


def test_the_end_of_the_take_stops_the_next_layer(kernel):
    layer, x = kernel.convolution([[[2]]]), np.ones((4, 1), np.float32)
    with Workspace(end=(end := End())) as work:
        out = work.run(layer, x)
        end.reach()
        with pytest.raises(LLMBackendRequestError, match="cancelled"):
            work.run(layer, x, scale=5, out=out)
    assert (out == 2).all()
