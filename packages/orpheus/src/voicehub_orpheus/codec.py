"""SNAC: loading it, encoding a clip, and starting streams."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file

from voicehub import InvalidInputError, LLMBackendCompatibilityError
from voicehub.plugin import Samples, checkpoint_file, torch_device
from voicehub_orpheus.frames import CODES, FRAME_SAMPLES, LEVELS, SAMPLE_RATE, SLOTS, Frame
from voicehub_orpheus.layers import State, snac, streaming


class Snac:
    def __init__(self, model: Any, device: str = "cpu") -> None:
        shape = (
            model.sampling_rate,
            model.codebook_size,
            list(model.vq_strides),
            4 * model.hop_length,
        )
        if shape != (SAMPLE_RATE, CODES, [4, 2, 1], FRAME_SAMPLES) or model.attn_window_size:
            raise LLMBackendCompatibilityError(
                "Orpheus needs the 24 kHz SNAC, and this is another."
            )
        self._model, self._device = model.to(device).eval().requires_grad_(False), device
        self._decoder = streaming(model.decoder.model)
        # Each code's latent vector, worked out once.
        self._latents = [
            level.out_proj(level.codebook.weight.T[None])[0].T.contiguous()
            for level in model.quantizer.quantizers
        ]

    @classmethod
    def load(cls, name: str, device: str) -> Snac:
        device = torch_device(device)
        config = checkpoint_file(name, "config.json")
        weights = checkpoint_file(name, "model.safetensors") or checkpoint_file(
            name, "pytorch_model.bin"
        )
        if config is None or weights is None:
            raise InvalidInputError(f"The codec {name} must have a config.json and its weights.")
        try:
            model = snac.SNAC(**json.loads(config.read_bytes()))
            model.load_state_dict(_tensors(weights))
        except Exception as error:  # torch, pickle and safetensors share no narrower base
            reason = str(error).partition("\n")[0][:200]
            raise InvalidInputError(
                f"{name} is not a SNAC codec that loads safely: {reason}"
            ) from error
        return cls(model, device)

    @torch.inference_mode()
    def encode(self, samples: Samples) -> list[Frame]:
        levels = self._model.encode(torch.from_numpy(samples).to(self._device)[None, None])
        frames = torch.zeros(levels[0].shape[1], SLOTS, dtype=torch.long)
        for slots, codes in zip(LEVELS, levels, strict=True):
            frames[:, list(slots)] = codes.view(-1, len(slots)).cpu()
        return frames.tolist()

    def stream(self, seed: int) -> SnacStream:
        return SnacStream(self, State(seed))

    @torch.inference_mode()
    def decode(self, frames: Sequence[Frame], state: State) -> Samples:
        codes = torch.tensor(frames, dtype=torch.long, device=self._device).view(-1, SLOTS)
        # Four steps to a frame; a coarser level holds its code over several of them.
        levels = [
            table[codes[:, list(slots)].repeat_interleave(4 // len(slots), dim=1).flatten()]
            for slots, table in zip(LEVELS, self._latents, strict=True)
        ]
        return np.asarray(
            self._decoder(levels[0] + levels[1] + levels[2], state)[:, 0].cpu().numpy()
        )


def _tensors(path: Path) -> Any:
    if path.suffix == ".safetensors":
        return load_file(path)
    return torch.load(path, map_location="cpu", weights_only=True)  # a pickle may run no code


class SnacStream:
    """One request's decoding. Its parts add up to the whole-clip decode, to the last sample."""

    def __init__(self, codec: Snac, state: State) -> None:
        self._codec, self._state = codec, state

    def decode(self, frames: Sequence[Frame], *, last: bool) -> Samples:
        self._state.last = last
        return self._codec.decode(frames, self._state)
