"""Every path that this CPU has, against numpy."""

import numpy as np
import pytest
from reference import activate, check_kernel, decibels, normal

from voicehub_kernels import find_kernel


def test_random_layers_agree_with_numpy(each_kernel):
    check_kernel(each_kernel, cases=60)


@pytest.mark.parametrize("alpha", [1e-6, -1e-3, 0.5, 40])
def test_snake_keeps_its_digits_for_any_alpha(kernel, work, alpha):
    x = normal(np.random.default_rng(0), 500, 16) * 5
    layer = kernel.convolution(np.eye(16)[:, :, None], snake=np.full(16, alpha))
    np.testing.assert_allclose(work.run(layer, x), activate(x, snake=alpha), rtol=1e-6, atol=1e-7)


def test_snake_with_an_alpha_of_zero_changes_nothing(kernel, work):
    x = normal(np.random.default_rng(0), 10, 3)
    assert (work.run(kernel.convolution(np.eye(3)[:, :, None], snake=[0, 0, 0]), x) == x).all()


def test_a_large_mean_does_not_swallow_a_small_variance(kernel, work):
    x = 1000 + normal(np.random.default_rng(0), 5000, 19) / 100
    _, fused = work.run_measured(kernel.convolution(np.eye(19)[:, :, None]), x)
    for mean, variance in (fused, work.measure(x)):
        np.testing.assert_allclose(mean, x.mean(0, np.float64), rtol=1e-9)
        np.testing.assert_allclose(variance, x.var(0, np.float64), rtol=1e-3)


def test_the_default_padding_keeps_the_length_and_centres_the_taps(kernel, work):
    x = normal(np.random.default_rng(0), 100, 1)
    layer = kernel.convolution([[[0, 0, 1, 0, 0]]], dilation=3)
    np.testing.assert_allclose(work.run(layer, x), x, atol=1e-5)


@pytest.fixture
def int8(monkeypatch):
    monkeypatch.setenv("VOICEHUB_KERNEL", "portable-int8")
    return find_kernel("int8")


def test_int8_follows_the_level_from_loud_to_quiet(int8, kernel, work):
    random = np.random.default_rng(0)
    x, weight = normal(random, 2000, 32), normal(random, 32, 32, 3)
    x[1000:] /= 1000
    rough, exact = (work.run(each.convolution(weight), x) for each in (int8, kernel))
    assert 30 < decibels(rough[1500:], exact[1500:]) < 60


def test_int8_gives_silence_for_silence(int8, work):
    layer = int8.convolution(normal(np.random.default_rng(0), 8, 8, 3))
    assert abs(work.run(layer, np.zeros((50, 8), np.float32))).max() < 1e-12


@pytest.mark.parametrize(("taps", "exact"), [(3, True), (7, False)])
def test_int8_leaves_exact_layers_and_long_ones_in_float(int8, kernel, work, taps, exact):
    random = np.random.default_rng(0)
    x, weight = normal(random, 200, 32), normal(random, 32, 32, taps)
    ours, theirs = (work.run(each.convolution(weight, exact=exact), x) for each in (int8, kernel))
    assert decibels(ours, theirs) > 110


def test_int8_cannot_overflow_its_sums(int8, work):
    x = np.ones((12, 30_000), np.float32)
    x[0] = -1  # which makes every other byte 255
    result = work.run(int8.convolution(np.ones((1, 30_000, 3)), points=0), x)
    np.testing.assert_allclose(result[5], 90_000, rtol=1e-4)
