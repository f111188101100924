"""SNAC's decoder, layer by layer, in a form that takes its input in parts.

Each layer keeps just what its next output needs from earlier input, so nothing is computed
twice. Signals are (time, channels): a pointwise convolution is then a plain matrix product, and
a part is a contiguous slice. Layers are shared; what they remember lives in a `State`.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # its torch.jit.script
    import snac

__all__ = ["State", "snac", "streaming"]


class State:
    def __init__(self, seed: int) -> None:
        #: Whether the input ends with this part.
        self.last = False
        self.memory: dict[object, Any] = {}
        self.seeds = np.random.SeedSequence(seed)


Layer = Callable[[Tensor, State], Tensor]


class _Pointwise:
    def __init__(self, conv: Any) -> None:
        self.weight, self.bias = conv.weight[:, :, 0].T.contiguous(), conv.bias

    def __call__(self, x: Tensor, state: State) -> Tensor:
        return torch.addmm(self.bias, x, self.weight)


class _Convolution:
    """Its zero padding comes before the first part and after the last."""

    def __init__(self, conv: Any) -> None:
        self.weight = conv.weight[:, :, None].contiguous(memory_format=torch.channels_last)
        self.bias, self.groups = conv.bias, conv.groups
        self.dilation, self.padding = conv.dilation[0], conv.padding[0]

    def __call__(self, x: Tensor, state: State) -> Tensor:
        before = state.memory.get(self)
        parts = [x.new_zeros(self.padding, x.shape[1]) if before is None else before, x]
        x = torch.cat([*parts, x.new_zeros(self.padding, x.shape[1])] if state.last else parts)
        state.memory[self] = x[-2 * self.padding :].clone()
        if len(x) <= 2 * self.padding:
            return x.new_zeros(0, len(self.weight))
        image = x[None, None].permute(0, 3, 1, 2)  # channels last, with no copy
        y = functional.conv2d(image, self.weight, self.bias, 1, 0, (1, self.dilation), self.groups)
        return y[0, :, 0].T


class _Upsampling:
    """A transposed convolution whose kernel is two strides: each step overlaps only the next."""

    def __init__(self, conv: Any) -> None:
        self.stride, self.padding, self.channels = (
            conv.stride[0],
            conv.padding[0],
            conv.out_channels,
        )
        self.trailing = self.stride - self.padding + conv.output_padding[0]
        now, later = conv.weight.permute(0, 2, 1).chunk(2, dim=1)
        self.weight = torch.cat([later, now]).flatten(1)
        self.bias = conv.bias.repeat(self.stride)

    def __call__(self, x: Tensor, state: State) -> Tensor:
        if not len(x) and not state.last:
            return x.new_zeros(0, self.channels)
        before, zero = state.memory.get(self), x.new_zeros(1, x.shape[1])
        x = torch.cat([zero if before is None else before, x, *([zero] if state.last else [])])
        state.memory[self] = x[-1:].clone()
        pairs = torch.cat([x[:-1], x[1:]], dim=1)
        y = torch.addmm(self.bias, pairs, self.weight).view(-1, self.channels)
        end = len(y) - self.stride + self.trailing if state.last else len(y)
        return y[self.padding if before is None else 0 : end]


class _Snake:
    def __init__(self, snake: Any) -> None:
        self.alpha = snake.alpha.flatten()
        self.inverse = (self.alpha + 1e-9).reciprocal()

    def __call__(self, x: Tensor, state: State) -> Tensor:
        wave = (x * self.alpha).sin_().square_()
        return torch.addcmul(x, wave, self.inverse, out=wave)


class _Noise:
    def __init__(self, block: Any) -> None:
        self.weight = block.linear.weight[:, :, 0].T.contiguous()

    def __call__(self, x: Tensor, state: State) -> Tensor:
        # numpy's draws, unlike torch's, are the same however many are asked for at a time.
        if self not in state.memory:
            state.memory[self] = np.random.default_rng(state.seeds.spawn(1)[0])
        noise = torch.from_numpy(state.memory[self].standard_normal((len(x), 1), np.float32))
        shaped = x @ self.weight
        return torch.addcmul(x, shaped, noise.to(x.device), out=shaped)


class _Residual:
    """The inner layers answer late, so the input waits for them."""

    def __init__(self, unit: Any) -> None:
        self.inner = streaming(unit.block)

    def __call__(self, x: Tensor, state: State) -> Tensor:
        y = self.inner(x, state)
        waiting = state.memory.get(self, x[:0])
        old = min(len(waiting), len(y))
        y[:old] += waiting[:old]
        y[old:] += x[: len(y) - old]
        state.memory[self] = torch.cat([waiting[old:], x[len(y) - old :]])
        return y


def streaming(module: Any) -> Layer:
    """The streaming form of one of the decoder's modules."""
    match module:
        case nn.Sequential():
            layers = [streaming(part) for part in module]

            def in_turn(x: Tensor, state: State) -> Tensor:
                for layer in layers:
                    x = layer(x, state)
                return x

            return in_turn
        case snac.layers.DecoderBlock():
            return streaming(module.block)
        case snac.layers.ResidualUnit():
            return _Residual(module)
        case snac.layers.NoiseBlock():
            return _Noise(module)
        case snac.layers.Snake1d():
            return _Snake(module)
        case nn.ConvTranspose1d():
            return _Upsampling(module)
        case nn.Conv1d():
            return _Pointwise(module) if module.kernel_size == (1,) else _Convolution(module)
        case nn.Tanh():
            return lambda x, _: x.tanh()
    raise TypeError(f"SNAC's decoder has a layer with no streaming form: {type(module).__name__}")
