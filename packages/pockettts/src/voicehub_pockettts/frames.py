"""Running the makers' two loops, of which one draws frames and the other decodes them."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from importlib import import_module
from queue import Queue
from threading import Event
from typing import Any

from voicehub.plugin import Samples


def stream(
    model: Any, voice: Any, tokens: Any, budget: int, tail: int
) -> Generator[Samples, None, None]:
    """The sound of at most `budget` frames, of which `tail` follow the end mark.

    The makers' own method takes no budget, and leaves a thread running when the other one fails.
    """
    state, stop = deepcopy(voice), Event()
    model._expand_kv_cache(state, model._flow_lm_current_end(state) + tokens.shape[1] + budget)
    model._run_flow_lm_and_increment_step(state, text_tokens=tokens)
    stride = int(model.mimi.encoder_frame_rate / model.mimi.frame_rate)
    frames, sounds = Queue[Any](), Queue[tuple[str, Any]]()
    with ThreadPoolExecutor(2, "voicehub-pockettts") as pool:
        drawing = pool.submit(model._autoregressive_generation, state, budget, tail, frames, stop)
        drawing.add_done_callback(lambda _: frames.put(None))  # also if it raised
        pool.submit(model._decode_audio_worker, frames, sounds, budget * stride, stride)
        try:
            while (result := sounds.get())[0] == "chunk":
                yield result[1][0, 0].numpy()
        finally:
            stop.set()
    drawing.result()
    if result[0] == "error":
        raise result[1]


@contextmanager
def one_thread() -> Iterator[None]:
    """One thread for each of torch's operations, as the makers choose, and then as it was."""
    torch = import_module("torch")
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)
