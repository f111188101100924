"""The meter, on signals whose loudness and true peak follow from ITU-R BS.1770."""

import numpy as np
import pytest

from voicehub_audio.internal import loudness


@pytest.mark.parametrize("rate", [22050, 48000])
def test_a_sine_of_one_kilohertz_measures_three_under_its_peak_whatever_silence_follows(rate):
    sine = (0.1 * np.sin(np.arange(10 * rate) * 2 * np.pi * 997 / rate)).astype("f4")
    found = loudness.measure([*np.array_split(sine, 7), np.zeros(5 * rate, "f4")], rate)
    assert (found.lufs, found.true_peak) == pytest.approx((-23.01, -20), abs=0.1)


def test_a_peak_between_samples_is_found_also_in_the_last_moment():
    burst = (0.5 * np.sin(np.arange(800) * np.pi / 2 + np.pi / 4) * np.hanning(800)).astype("f4")
    assert np.abs(burst).max() < 0.36
    found = loudness.measure([np.zeros(48000, "f4"), burst], 48000)
    assert found.true_peak == pytest.approx(-6.02, abs=0.2)
