"""Keeps the model resident, and gives it one request at a time."""

import threading
from collections.abc import Callable, Container, Generator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.util import find_spec
from queue import SimpleQueue
from typing import Any, ClassVar

import numpy as np

from voicehub import options as o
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
from voicehub_indextts.native.loading import INSTALL, Setup, device_name, load_makers_model
from voicehub_text import Alphabet


def _reads(tokenizer: Any, character: str) -> bool:
    """Whether it has a token, as it is or in the words that the makers' normaliser gives it."""

    def knows(tokens: list[str]) -> bool:
        return bool(tokens) and tokenizer.unk_token_id not in tokenizer.convert_tokens_to_ids(
            tokens
        )

    # An ASCII sign is read with its figure, and not alone.
    return character.isascii() or knows([character]) or knows(tokenizer.tokenize(f"1{character}"))


class Native(IndexTTS):
    """The adapter for an `IndexTTS2` in this process, which runs on one worker thread."""

    sample_rate = SAMPLE_RATE
    # IndexTTS2 would silently truncate a longer clip.
    clip_limits = ClipLimits(min_seconds=0.5, max_seconds=15, urls=False)
    #: Replaced by `serve-text2audio`, whose process holds no other model.
    setup: ClassVar[Setup] = Setup()
    takes_settings: ClassVar[Options] = {
        "dtype": o.text("The language model's type.", enum=["float32", "float16"]),
        "revision": o.REVISION,
    }

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._device = device_name(target.device)
        self._thread = ThreadPoolExecutor(1, "voicehub-indextts")
        self._speaking = threading.Lock()
        self._engine: Engine
        self._alphabet: Alphabet | None = None

    def check(self, options: dict[str, Any]) -> None:
        """Also require a reference clip, and refuse a seed that would not hold."""
        super().check(options)
        if "reference_audio" not in options:
            self.refuse("has no voice of its own. Give reference_audio, a clip of up to 15 s.")
        if "seed" in options and options.get("use_random"):
            self.refuse("cannot seed the draw of use_random. Leave one of the two out.")

    def is_default(self, name: str, value: Any) -> bool:
        """Whether a variable of `serve-text2audio` set this option."""
        return bool(self.setup.options.get(name) == value)

    def load(self, options: Options) -> None:
        """Load the model, and warm it up unless the waiting request will do that."""
        dtype = self.model_settings.get("dtype")
        model = load_makers_model(
            self.target.location, self._device, dtype, self.setup.arguments, self.revision
        )
        self._engine = Engine(model)
        self._alphabet = Alphabet(partial(_reads, model.tokenizer))
        if text := self.setup.warm_up_text:
            self._warm_up(text, {**self.setup.options, **options})
        elif not options:
            self._warm_up("Hello.", {"max_new_tokens": 16})

    def alphabet(self, options: Options) -> Container[str] | None:
        """The characters that its tokenizer has, once that is loaded."""
        return self._alphabet

    def probe(self) -> EngineInfo:
        """Report whether index-tts can be imported. Nothing is loaded."""
        missing = () if find_spec("indextts") else (f"The indextts module is missing. {INSTALL}",)
        return EngineInfo(self.target.support.engine, (self.target.checkpoint,), missing)

    def _warm_up(self, text: str, options: Options) -> None:
        """Run each network once, so that no caller waits for the device's first-use set-up."""
        pcm = pcm16((np.sin(np.arange(SAMPLE_RATE) / 20) / 4).astype(np.float32))
        tone = Clip("", wav_header(SAMPLE_RATE, len(pcm)) + pcm)
        job = Job(text, {"reference_audio": tone, **options})
        self._thread.submit(self._speak, job, lambda _: None).result()

    def _speak(self, job: Job, put: Callable[[Said], None]) -> None:
        with self._speaking:  # a thread from before `close` may still be at work
            self._engine.speak(job, put)

    def close(self) -> None:
        """Release the worker thread. The model stays loaded."""
        self._thread = ThreadPoolExecutor(1, "voicehub-indextts")  # the old thread exits when idle

    def start(self, job: Job) -> Generator[Audio | Report, None, None]:
        """Queue one piece for the worker thread, and yield its audio as it is made."""
        # Unbounded, so that a slow listener never holds the model. It holds one piece at most.
        said: SimpleQueue[Said | None] = SimpleQueue()
        speaking = self._thread.submit(self._speak, job, said.put)
        speaking.add_done_callback(lambda _: said.put(None))
        job.end.then(speaking.cancel)  # drops a piece that is still queued
        while (item := said.get()) is not None:
            yield item
        speaking.result()
