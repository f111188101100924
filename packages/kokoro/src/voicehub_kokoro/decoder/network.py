"""StyleTTS 2's decoder and its iSTFTNet vocoder, under the names that the makers' graph has."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voicehub.plugin import Samples
from voicehub_kokoro.decoder.engine import Statistics, Work
from voicehub_kokoro.decoder.repeats import Repeats

#: The decoder's blocks. The last doubles the rate.
BLOCKS = ("encode", "decode.0", "decode.1", "decode.2", "decode.3")
#: By how much each of the vocoder's stages raises the rate.
STAGES = (10, 6)
#: The samples that a spectrum is of, and those from one to the next.
WINDOW, HOP = 20, 5
_EPSILON = 1e-5
# For each stage, how many rows to either side of it a row of noise depends on.
_NOISE_REACH = (37, 60)


def residual_blocks(stage: int) -> list[str]:
    """The one that shapes the source, and the three that work side by side."""
    sides = (f"generator/resblocks.{3 * stage + side}" for side in range(3))
    return [f"generator/noise_res.{stage}", *sides]


class Network:
    """One utterance's pass. `given` has what the text side made of it, and some constants."""

    def __init__(self, layers: Mapping[str, Any], given: Mapping[str, Samples], work: Work) -> None:
        self._layers, self._given, self._work = layers, given, work

    def sound(self) -> Samples:
        x, source = self._decode(), self._given["source"]
        for stage in range(len(STAGES)):
            x = self._stage(stage, x, source)
        spectra = self._work.run(self._layers["generator/conv_post"], x, scale=1 / 3)
        return self._from_spectra(spectra)

    def _rows(self, name: str) -> Samples:
        return np.ascontiguousarray(self._given[name][0].T)

    def _styled(self, norm: str, statistics: Statistics) -> dict[str, Any]:
        """The scale and shift that normalise each channel, and then give it the voice's style."""
        (gain, offset), (mean, variance) = self._given[norm].reshape(2, -1), statistics
        scale = (1 + gain) / np.sqrt(variance + _EPSILON)
        return {"scale": scale, "shift": offset - scale * mean}

    def _decode(self) -> Samples:
        first, *others = BLOCKS
        frames = self._rows("frames")
        x = self._block(first, frames)
        for name in others:  # each sees the text, the pitch and the energy again
            x = self._block(name, np.hstack([x, self._rows("text"), frames[:, -2:]]))
        return x

    def _block(self, name: str, x: Samples) -> Samples:
        work, layers = self._work, self._layers
        shortcut = work.run(layers[f"{name}/conv1x1"], x)
        style = self._styled(f"{name}/norm1", work.measure(x))
        if name == BLOCKS[-1]:
            x, shortcut, style = self._doubled(x, **style), shortcut.repeat(2, 0), {}
        x, statistics = work.run_measured(layers[f"{name}/conv1"], x, **style)
        style = self._styled(f"{name}/norm2", statistics)
        return work.run(layers[f"{name}/conv2"], x, **style, add=[shortcut]) * np.float32(0.5**0.5)

    def _doubled(self, x: Samples, scale: Any, shift: Any) -> Samples:
        """The activation, and a transposed convolution of each channel by itself."""
        x = (x * scale + shift).astype(np.float32)
        x = np.maximum(x, 0.2 * x)
        before, own, after = self._given["pool"]
        doubled: Samples = np.stack([x * own, x * after], 1) + self._given["pool_bias"]
        doubled[:-1, 1] += x[1:] * before
        return doubled.reshape(2 * len(x), -1)

    def _stage(self, stage: int, x: Samples, source: Samples) -> Samples:
        """The sum of three blocks. The next layer's scale makes it their mean."""
        work, rate, is_last = self._work, STAGES[stage], stage == len(STAGES) - 1
        raised = work.run(self._layers[f"generator/ups.{stage}"], x, scale=1 / 3 if stage else 1)
        raised = raised.reshape(len(raised) * rate, -1)
        x = raised[rate // 2 - is_last : -rate // 2]
        if is_last:  # it has one more row, by reflection
            x[0] = x[2]
        else:  # a convolution with a stride is one over rows laid side by side
            edge = STAGES[-1] // 2
            source = np.pad(source, ((edge, edge - 1), (0, 0))).reshape(len(x) + 1, -1)
        x += self._noise(stage, source)
        statistics, (total, *spare) = work.measure(x), (work.empty(*x.shape) for _ in range(3))
        for side, name in enumerate(residual_blocks(stage)[1:]):
            self._residual(name, x, statistics, spare, total, add=[total] if side else [])
        return total

    def _noise(self, stage: int, source: Samples) -> Samples:
        work, repeats = self._work, Repeats(source, _NOISE_REACH[stage])
        layer = self._layers[f"generator/noise_convs.{stage}"]
        x, own = work.run_measured(layer, repeats.shortened(source))
        name, statistics = residual_blocks(stage)[0], repeats.statistics(x, own)
        self._residual(name, x, statistics, [work.empty(*x.shape), x], x, repeats=repeats)
        return repeats.restored(x)

    def _residual(
        self,
        name: str,
        x: Samples,
        statistics: Statistics,
        spare: Sequence[Samples],
        out: Samples,
        add: Sequence[Samples] = (),
        repeats: Repeats | None = None,
    ) -> None:
        """Three times, `x += second(first(x))`. The sum, with `add`, is left in `out`."""

        def run(half: int, step: int, x: Samples, into: Samples, *add: Samples) -> Samples:
            nonlocal statistics
            layer = self._layers[f"{name}/convs{half}.{step}"]
            style = self._styled(f"{name}/adain{half}.{step}", statistics)
            y, own = self._work.run_measured(layer, x, **style, add=add, out=into)
            statistics = repeats.statistics(y, own) if repeats else own
            return y

        inner, running = spare
        for step in (0, 1):
            x = run(2, step, run(1, step, x, inner), running, x)
        run(2, 2, run(1, 2, x, inner), out, x, *add)

    def _from_spectra(self, x: Samples) -> Samples:
        bins = WINDOW // 2 + 1
        size, phase = np.exp(x[:, :bins]), np.sin(x[:, bins:])
        spectra = np.hstack([size * np.cos(phase), size * np.sin(phase)])
        samples = self._work.run(self._layers["generator/istft/stft"], spectra).ravel()
        # The export evens out the overlap of windows only within the first.
        window = self._given["window"]
        samples[:WINDOW] /= np.where(window > np.finfo(np.float32).tiny, window, 1)
        return samples[WINDOW // 2 : -WINDOW // 2] * np.float32(WINDOW / HOP)
