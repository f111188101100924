"""StyleTTS 2's decoder and its iSTFTNet vocoder, under the names that the makers' graph has."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from voicehub.plugin import Samples
from voicehub_kokoro.decoder.engine import Statistics, Work

#: The decoder's blocks. The last doubles the rate.
BLOCKS = ("encode", "decode.0", "decode.1", "decode.2", "decode.3")
#: By how much each of the vocoder's stages raises the rate.
STAGES = (10, 6)
#: The samples between two spectra, and the bins of each.
HOP, BINS = 5, 11
_EPSILON = 1e-5


def residual_blocks(stage: int) -> list[str]:
    """The one that shapes the source, and the three that work side by side."""
    sides = (f"generator/resblocks.{3 * stage + side}" for side in range(3))
    return [f"generator/noise_res.{stage}", *sides]


class Network:
    """One utterance's pass. `given` has what the text side made of it, and some constants."""

    def __init__(self, layers: Mapping[str, Any], given: Mapping[str, Samples], work: Work) -> None:
        self._layers, self._given, self._work = layers, given, work

    def sound(self) -> Samples:
        x, source = self._decode(), self._rows("source")
        for stage in range(len(STAGES)):
            x = self._stage(stage, x, source)
        return self._from_spectra(
            self._work.run(self._layers["generator/conv_post"], x, scale=1 / 3)
        )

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
            stride = STAGES[-1]
            source = np.pad(source, ((stride // 2, stride // 2 - 1), (0, 0))).reshape(
                len(x) + 1, -1
            )
        total, *spare = (work.empty(*x.shape) for _ in range(3))
        shaper, *sides = residual_blocks(stage)
        noise = work.run_measured(self._layers[f"generator/noise_convs.{stage}"], source, out=total)
        statistics = self._residual(shaper, *noise, spare, add=[x], out=x)
        for name in sides:
            self._residual(name, x, statistics, spare, [total] * (name != sides[0]), out=total)
        return total

    def _residual(
        self,
        name: str,
        x: Samples,
        statistics: Statistics,
        spare: Sequence[Samples],
        add: Sequence[Samples],
        out: Samples,
    ) -> Statistics:
        run, layers = self._work.run_measured, self._layers
        for step, (more, result) in enumerate([((), spare[1]), ((), spare[1]), (add, out)]):
            style = self._styled(f"{name}/adain1.{step}", statistics)
            inner, statistics = run(layers[f"{name}/convs1.{step}"], x, **style, out=spare[0])
            style = self._styled(f"{name}/adain2.{step}", statistics)
            x, statistics = run(
                layers[f"{name}/convs2.{step}"], inner, **style, add=[x, *more], out=result
            )
        return statistics

    def _from_spectra(self, x: Samples) -> Samples:
        size, phase = np.exp(x[:, :BINS]), np.sin(x[:, BINS:])
        spectra = np.hstack([size * np.cos(phase), size * np.sin(phase)])
        samples = self._work.run(self._layers["generator/istft/stft"], spectra).ravel()
        # The export evens out the overlap of windows only within the first.
        window = self._given["window"]
        samples[: len(window)] /= np.where(window > np.finfo(np.float32).tiny, window, 1)
        edge = len(window) // 2
        return samples[edge:-edge] * np.float32(len(window) / HOP)
