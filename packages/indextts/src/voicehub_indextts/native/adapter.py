"""Keeps the model resident, and gives it one request at a time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from queue import SimpleQueue
from typing import Any

import numpy as np

from voicehub.plugin import (
    Audio,
    Clip,
    ClipLimits,
    EngineInfo,
    Job,
    Options,
    Report,
    Target,
    pcm16,
    wav_header,
)
from voicehub_indextts.model import SAMPLE_RATE, IndexTTS
from voicehub_indextts.native.engine import Engine, Said
from voicehub_indextts.native.loading import INSTALL, device_name, load_makers_model


class Native(IndexTTS):
    sample_rate = SAMPLE_RATE
    # The makers' code would cut a longer clip in silence.
    clip_limits = ClipLimits(min_seconds=0.5, max_seconds=15, urls=False)

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._device = device_name(target.device)
        self._thread = ThreadPoolExecutor(1, "voicehub-indextts")
        self._speaking = threading.Lock()
        self._engine: Engine

    def check(self, options: dict[str, Any]) -> None:
        super().check(options)
        if "reference_audio" not in options:
            self.refuse("has no voice of its own. Give reference_audio, a clip of up to 15 s.")
        if "seed" in options and options.get("use_random"):
            self.refuse("cannot seed the draw of use_random. Leave one of the two out.")

    def load(self, options: Options) -> None:
        self._engine = Engine(load_makers_model(self.target.location, self._device))
        if not options:  # a preload. Otherwise the request that is waiting warms it up.
            self._thread.submit(self._warm_up).result()

    def probe(self) -> EngineInfo:
        missing = () if find_spec("indextts") else (f"The indextts module is missing. {INSTALL}",)
        return EngineInfo(self.target.support.engine, (self.target.checkpoint,), missing)

    def _warm_up(self) -> None:
        """Run each network once, so that no caller waits for the device's first-use set-up."""
        pcm = pcm16((np.sin(np.arange(SAMPLE_RATE) / 20) / 4).astype(np.float32))
        tone = Clip("", wav_header(SAMPLE_RATE, len(pcm)) + pcm)
        job = Job("Hello.", {"reference_audio": tone, "max_new_tokens": 16})
        self._speak(job, lambda _: None)

    def _speak(self, job: Job, put: Callable[[Said], None]) -> None:
        with self._speaking:  # a thread from before `close` may still be at work
            self._engine.speak(job, put)

    def close(self) -> None:
        self._thread = ThreadPoolExecutor(1, "voicehub-indextts")  # the old one ends when idle

    def start(self, job: Job) -> Generator[Audio | Report, None, None]:
        # Unbounded, so that a slow listener never holds the model. It holds one piece at most.
        said: SimpleQueue[Said | None] = SimpleQueue()
        speaking = self._thread.submit(self._speak, job, said.put)
        speaking.add_done_callback(lambda _: said.put(None))
        job.end.then(speaking.cancel)  # if it is still waiting for its turn
        while (item := said.get()) is not None:
            if isinstance(item, str):
                self.warn(item)
            else:
                yield item
        speaking.result()
