"""Streaming SNAC at its real size, with random weights, on one thread."""

import time
from collections.abc import Callable, Iterator
from statistics import median

import numpy as np

from benchmarks.harness import Row

FRAMES = 117  # 10 s
REAL_SIZE = {
    "sampling_rate": 24000,
    "encoder_dim": 48,
    "encoder_rates": [2, 4, 8, 8],
    "decoder_dim": 1024,
    "decoder_rates": [8, 8, 4, 2],
    "attn_window_size": None,
    "vq_strides": [4, 2, 1],
}


def snac() -> Iterator[Row]:
    import torch
    from snac import SNAC
    from torch.nn.utils import parametrize

    from voicehub_orpheus.codec import Snac
    from voicehub_orpheus.frames import LEVELS, FrameDecoder, frame_ids

    torch.set_num_threads(1)
    torch.manual_seed(0)
    frames = np.random.default_rng(0).integers(0, 4096, (FRAMES, 7)).tolist()

    def build(noise: bool) -> SNAC:
        model = SNAC(**REAL_SIZE, noise=noise).eval()
        for module in list(model.modules()):  # the peer gets its weight norm folded too
            if parametrize.is_parametrized(module):
                parametrize.remove_parametrizations(module, "weight")
        return model

    @torch.inference_mode()
    def whole(model: SNAC, frames: list[list[int]]) -> np.ndarray:
        codes = torch.tensor(frames)
        return (
            model.decode([codes[:, list(slots)].reshape(1, -1) for slots in LEVELS])
            .flatten()
            .numpy()
        )

    def ours(codec: Snac) -> np.ndarray:
        decoder = FrameDecoder(codec.stream(0), stream=True)
        parts = [audio for token in frame_ids(frames) for audio in decoder.feed(token)]
        return np.concatenate([audio.samples for audio in [*parts, *decoder.finish()]])

    model, quiet = build(noise=True), build(noise=False)
    codec = Snac(model)
    decoders: dict[str, Callable[[], object]] = {
        "VoiceHub": lambda: ours(codec),
        "sliding window": lambda: [
            whole(model, frames[i : i + 4])[2048:4096] for i in range(FRAMES - 3)
        ],
        "whole clip": lambda: whole(model, frames),
    }
    rounds: dict[str, list[float]] = {name: [] for name in decoders}
    for _ in range(4):
        for name, decode in decoders.items():
            start = time.process_time()
            decode()
            rounds[name].append((time.process_time() - start) / (FRAMES * 2048 / 24000))
    cost = {name: median(times[1:]) for name, times in rounds.items()}
    ratio = cost["VoiceHub"] / cost["sliding window"]
    figures = ", ".join(f"{name} {value:.3f}" for name, value in cost.items())
    figures += f" CPU s per s of audio; {1 / cost['VoiceHub']:.1f} real-time streams a core"
    yield "SNAC stream, CPU", f"{ratio:.2f}x a sliding window", "0.33x", ratio <= 1 / 3, figures
    error = float(np.abs(ours(Snac(quiet)) - whole(quiet, frames)).max())
    yield (
        "SNAC stream, largest error",
        f"{error:.0e}",
        "1e-04",
        error < 1e-4,
        "against the whole clip, noise off",
    )
