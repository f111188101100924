"""The tiled layers and the skipping of repeats, against plain numpy on random shapes."""

import numpy as np
import pytest

from voicehub.plugin import End
from voicehub_kokoro.decoder.engine import Layer
from voicehub_kokoro.decoder.repeats import Repeats
from voicehub_kokoro.decoder.tiled import Tiled
from voicehub_phonemes import Session


def convolved(x, weight, padding, dilation=1):
    reach = (weight.shape[2] - 1) * dilation
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, (padding, (0, 0))), reach + 1, 0)
    return np.einsum("tik,oik->to", windows[..., ::dilation], weight)


@pytest.fixture(scope="module")
def work():
    graphs = Tiled().graphs().items()
    sessions = {name: Session(graph.SerializeToString(), "cpu") for name, graph in graphs}
    with Tiled().work(sessions, End(), 1) as work:
        yield work


@pytest.mark.parametrize("seed", range(36))
def test_a_tiled_layer_is_its_activation_and_convolution(work, seed):
    def noise(*shape):
        return random.normal(size=shape).astype(np.float32)

    random, taps = np.random.default_rng(seed), (1, 2, 3, 4, 7, 11)[seed % 6]
    channels = 520 if seed < 3 else random.integers(1, 9)
    dilation, rows = int(random.choice([1, 3, 5])), random.choice([1, 2, 61, 1200, 6001])
    left = int(random.integers((taps - 1) * dilation + 1))
    padding, snake = (left, (taps - 1) * dilation - left), noise(channels) if seed % 5 else None
    layer = Layer(noise(3, channels, taps), noise(3), padding, dilation, 0.2, snake)
    x, scale, shift, out = noise(rows, channels), noise(channels), noise(channels), noise(rows, 3)
    v = x.astype(float) * scale + shift
    active = np.maximum(v, 0.2 * v) if snake is None else v + np.sin(snake * v) ** 2 / snake
    expected = convolved(active, layer.weight, padding, dilation) + layer.bias + out
    packed = Tiled().unpack(*Tiled().pack(layer))
    _, statistics = work.run_measured(packed, x, scale=scale, shift=shift, add=[out], out=out)
    np.testing.assert_allclose(out, expected, atol=1e-4 * abs(expected).max())
    np.testing.assert_allclose(statistics, (out.mean(0), out.var(0)), rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("seed", range(30))
def test_work_on_shortened_rows_is_restored_to_that_on_all(seed):
    random, reach = np.random.default_rng(seed), seed % 5
    runs = random.choice([1, 2, 2 * reach + 1, 2 * reach + 2, 40], random.integers(1, 7))
    rows = random.normal(size=(len(runs), 2)).repeat(runs, 0)
    weight, repeats = random.normal(size=(3, 2, 2 * reach + 1)), Repeats(rows, reach)
    short = convolved(repeats.shortened(rows), weight, (reach, reach))
    whole = convolved(rows, weight, (reach, reach))
    assert len(short) == np.minimum(runs, 2 * reach + 1).sum()
    np.testing.assert_allclose(repeats.restored(short), whole)
    statistics = repeats.statistics(short, (short.mean(0), short.var(0)))
    np.testing.assert_allclose(statistics, (whole.mean(0), whole.var(0)), atol=1e-9)
