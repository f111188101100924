"""The layers as their definitions give them, in float64, and seeded cases to compare."""

import numpy as np

from voicehub_kernels import Workspace

#: Decibels between a result and its error.
FLOORS = {"exact": 110, "int8": 30}


def normal(random, *shape):
    return random.standard_normal(shape, np.float32)


def decibels(result, expected, least_power=0):
    assert result.shape == expected.shape
    power = max(np.mean(expected**2), least_power)
    return 10 * np.log10(power / (np.mean((result - expected) ** 2) + 1e-30))


def activate(x, slope=1.0, snake=None):
    x = x.astype(np.float64)
    return np.where(x < 0, x * slope, x) if snake is None else x + np.sin(snake * x) ** 2 / snake


def convolve(x, weight, dilation, padding):
    x = np.pad(x.astype(np.float64), [padding, (0, 0)])
    rows = len(x) - (weight.shape[2] - 1) * dilation
    return sum(x[tap * dilation :][:rows] @ weight[:, :, tap].T for tap in range(weight.shape[2]))


def upsample(x, weight, stride, padding):
    full = np.zeros(((len(x) - 1) * stride + weight.shape[2], weight.shape[1]))
    for tap in range(weight.shape[2]):
        full[tap::stride][: len(x)] += x @ weight[:, :, tap]
    return full[padding[0] : len(full) - padding[1]]


def some_channels(random):
    return int(random.choice([random.integers(1, 100), 16, 32, 64, 96]))


def check_convolution(kernel, seed):
    random = np.random.default_rng(seed)
    inputs, outputs = some_channels(random), some_channels(random)
    taps, dilation = int(random.integers(1, 13)), int(random.choice([1, 1, 2, 3, 5, 12]))
    points = int(random.choice([size for size in (0, 8, 16, 32) if not 0 < size < taps]))
    reach = (taps - 1) * dilation
    padding = tuple(random.integers(0, reach + 3, 2).tolist())
    rows = max(reach - sum(padding), 0) + int(random.integers(1, random.choice([4, 60, 1500])))
    activation = {"slope": random.uniform(-1, 2)}
    if random.random() < 0.5:
        activation = {"snake": normal(random, inputs) * 3}
    weight, bias = normal(random, outputs, inputs, taps), normal(random, outputs)
    x, scale, shift = normal(random, rows, inputs), normal(random, inputs), normal(random, inputs)

    expected = convolve(activate(x * scale + shift, **activation), weight, dilation, padding) + bias
    add = [normal(random, *expected.shape[random.integers(2) :]) for _ in range(random.integers(3))]
    expected += sum(add)
    out = add[-1] if add and add[-1].ndim == 2 else None
    layer = kernel.convolution(
        weight, bias, dilation=dilation, padding=padding, points=points, **activation
    )
    with Workspace(threads=int(random.integers(1, 4))) as work:
        result, (mean, variance) = work.run_measured(
            layer, x, scale=scale, shift=shift, add=add, out=out
        )
    floor = FLOORS["int8" if layer.layout.method == "quantized" else "exact"]
    # A few rows may see only padding, and have no power of their own.
    assert decibels(result, expected, least_power=inputs * taps) > floor, (seed, layer.layout)
    spread = result.std(dtype=np.float64)
    np.testing.assert_allclose(mean, result.mean(0, np.float64), atol=1e-5 * spread)
    np.testing.assert_allclose(variance, result.var(0, np.float64), rtol=1e-4, atol=1e-9)
    return layer.layout.method


def check_transposed(kernel, seed):
    random = np.random.default_rng(seed)
    inputs, outputs = some_channels(random), some_channels(random)
    stride, taps = int(random.integers(1, 11)), int(random.integers(1, 22))
    padding = tuple(random.integers(0, (taps + 1) // 2, 2).tolist())
    weight, bias = normal(random, inputs, outputs, taps), normal(random, outputs)
    x = normal(random, random.integers(1, 250), inputs)
    layer = kernel.transposed(weight, bias, stride=stride, padding=padding, slope=0.1)
    with Workspace() as work:
        result = work.run(layer, x, scale=0.5)
    expected = upsample(activate(x / 2, 0.1), weight, stride, padding) + bias
    assert decibels(result, expected) > FLOORS[kernel.precision], (seed, layer.layout)


def check_kernel(kernel, cases):
    methods = {check_convolution(kernel, seed) for seed in range(cases)}
    assert methods == {"spectral", "quantized" if kernel.precision == "int8" else "direct"}
    for seed in range(cases // 4):
        check_transposed(kernel, seed)
