"""A convolution with fewer multiplications, by Winograd's method and the DFT's.

A convolution is a product of polynomials. So evaluate both at some points, multiply the values, and
interpolate. A real point costs one multiplication. A pair of complex ones costs three, but too many
real points would magnify rounding errors.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from voicehub.plugin import Samples


class Transform(NamedTuple):
    """`outputs @ ((taps @ w) * (inputs @ x))` is `np.correlate(x, w)`, for a tile `x`."""

    inputs: Samples
    taps: Samples
    outputs: Samples


@cache
def transform(taps: int, real: int, pairs: int) -> Transform:
    """For tiles of `real + 2 * pairs` inputs."""
    inputs = real + 2 * pairs
    outputs = inputs - taps + 1
    of_taps, of_outputs = _values(taps, real, pairs), _values(outputs, real, pairs)
    # Tap i must meet input i + j, and no other, in output j.
    meetings = np.einsum("pi,pj->ijp", of_taps, of_outputs).reshape(taps * outputs, -1)
    wanted = np.eye(inputs)[np.add.outer(range(taps), range(outputs)).ravel()]
    of_inputs = np.linalg.lstsq(meetings, wanted, rcond=None)[0]
    return Transform(
        *(np.array(m, np.float32, order="C") for m in (of_inputs, of_taps, of_outputs.T))
    )


def _values(terms: int, real: int, pairs: int) -> Samples:
    """Each row takes a polynomial's coefficients to its value at a point, up to a factor."""
    powers = np.arange(terms)
    rows = [np.tan(np.pi * ((point + 0.5) / real - 0.5)) ** powers for point in range(real)]
    # A complex value, on the unit circle, is seen from three directions.
    angles = np.pi * np.arange(1, pairs + 1) / (pairs + 1)
    rows += [np.cos(angle * powers + np.pi * side / 3) for angle in angles for side in range(3)]
    values: Samples = rows / np.linalg.norm(rows, axis=1, keepdims=True)
    return values
