"""One served model: its loading, its readiness and its concurrency limit."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from voicehub import (
    ConfigFile,
    LLMBackend,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    NothingToSayError,
    TTSModel,
)
from voicehub.internal import adapter_of, as_checker
from voicehub.plugin import Audio, Supervisor
from voicehub_server.errors import log
from voicehub_server.keys.slots import QUEUE, Slots, Turn
from voicehub_server.models.admission import admitted, callers_options, canonical_name
from voicehub_server.models.health import Health, answers, is_about_voice
from voicehub_server.models.idle import IdleTimer
from voicehub_server.settings import Settings
from voicehub_text import UnreadableTextError
from voicehub_voices import Voice
from voicehub_voices.internal import weights_of

_GREETING = "Hello."
#: From a voice that reads no Latin letters, which is no sign of a fault.
_UNGREETED = (UnreadableTextError, NothingToSayError)
#: Long enough that `auto` can tell its language.
_ENGLISH = "This is the first of the takes."
# An engine batches and queues requests itself, so this default only protects the gateway.
_ENGINE_CONCURRENCY = 256
_PROBE_SECONDS = 30
_LOAD_ERRORS = (ValueError, ImportError, OSError, LLMBackendRequestError)


class ServedModel:
    """A model with its config, limits and state. The gateway makes one for each of `models`."""

    def __init__(
        self, name: str, model: TTSModel, config: ConfigFile | None, settings: Settings
    ) -> None:
        #: The name that callers use.
        self.name = name
        #: The model itself. Calling it directly bypasses the queue and the metrics.
        self.model = model
        #: For the cache: files that are replaced later do not change a model that is loaded.
        self.weights = weights_of(model)
        #: The config file's default options for it.
        self.options: Mapping[str, Any] = {"text_format": settings.text_format}
        #: The config file's voices on this model, each with all of its options.
        self.presets: Mapping[str, Mapping[str, Any]] = {}
        if config and name in (*config.models, *config.voices):
            voices = (voice for voice, owner in config.voices.items() if owner == name)
            self.presets = {v: {**self.options, **config.options(v, model)} for v in voices}
            self.options = {**self.options, **config.options(name, model)}
        self.voice = Voice(model, self.options)
        #: The schema of each option that a caller may set.
        self.schemas = callers_options(model.support)
        #: Why it is not ready, in words that a caller may see.
        self.reason: str | None = "It is loading."
        #: Whether loading failed. The next request then tries again.
        self.failed = False
        self._domains = settings.reference_domains
        self._native = model.llm_backend is LLMBackend.NATIVE
        speaking, pieces = self._voices_that_speak()
        self._sample = next(iter(speaking.values()), None)
        #: The voices, its own among them, that are yet to speak in this process.
        self.cold = speaking if self._native else {}
        #: The names of those that failed to.
        self.missing: set[str] = set()
        #: Its entry in the `server:` section.
        self.rules = rules = settings.rules_of(name, config)
        self.ignored = {canonical_name(option) for option in rules.ignore_options}
        self.health = Health(name, model, self._probe if rules.fallback else None)
        self.idle = IdleTimer(name, model, rules.keep_alive)
        #: The checker that the config asks for. With none, whole replies get the default one.
        self.checker = as_checker(self.options.get("check") if rules.check is None else rules.check)
        #: The most requests that it works on at once.
        self.concurrency = rules.concurrency or self._concurrency(settings.concurrency, pieces)
        queue = next(size for size in (rules.queue, settings.queue, QUEUE) if size is not None)
        self.slots = Slots(self.concurrency, queue, settings.queue_seconds)
        self._listing: asyncio.Task[list[str]] | None = None

    def _voices_that_speak(self) -> tuple[dict[str, Voice], int]:
        """Those of its voices that need no clip from a caller, and the first one's concurrency."""
        found, pieces = {}, []
        for name, options in {self.name: self.options, **self.presets}.items():
            voice = Voice(self.model, options)
            try:  # each is planned, so that a bad clip fails early
                pieces.append(voice.plan().concurrency)
                found[name] = voice
            except LLMBackendCompatibilityError as error:
                if "reference_audio" in options:
                    raise LLMBackendCompatibilityError(f"{name}: {error}") from None
        return found, next(iter(pieces), 1)

    def _concurrency(self, asked: int | None, pieces: int) -> int:
        """The gateway-wide limit `asked` does not apply to a model that speaks serially."""
        adapter = adapter_of(self.model)
        if adapter.exclusive or adapter.concurrency == 1 or (self._native and pieces == 1):
            return 1
        return asked or (pieces if self._native else _ENGINE_CONCURRENCY)

    @property
    def ready(self) -> bool:
        """Whether it is loaded and, if it runs in this process, warm. No engine is asked."""
        return self.reason is None

    @property
    def up(self) -> bool:
        """False from a failure of its engine, or of its loading, until it is found well."""
        return self.health.up and not self.failed

    @property
    def active(self) -> int:
        """How many requests hold a slot."""
        return self.slots.active

    @property
    def queued(self) -> int:
        """How many requests wait for a slot."""
        return self.slots.queued

    async def preload(self) -> None:
        """Load the model and its checker, and warm up each voice that runs in this process."""
        try:
            await self.load_checker()
            if self._native and self._sample is not None:
                await self._warm_voices(self.cold or {self.name: self._sample})
            else:
                with self.idle.in_use():
                    await self.model.aload()
        except _LOAD_ERRORS as error:
            self.failed = True  # and the operator's problem, so a caller must not get a 400
            raise LLMBackendRequestError(str(error)) from error
        self.reason, self.failed = None, False

    async def _warm_voices(self, voices: Mapping[str, Voice]) -> None:
        """A voice fails alone, unless none can speak, or the fault is not the voice's."""
        failures = []
        with self.idle.in_use():
            for name, voice in list(voices.items()):
                try:
                    with suppress(*_UNGREETED):  # with no slot, which a download would hold
                        await voice.agenerate(_GREETING, check=False)
                        self.spoke()
                except _LOAD_ERRORS as error:
                    if not (name in self.cold and (self.ready or is_about_voice(error))):
                        raise
                    failures.append((name, error))
                    self.missing.add(name)
                else:
                    self.reason, self.failed = None, False
                    self.cold.pop(name, None)
                    self.missing.discard(name)
        if not self.ready:
            raise failures[0][1]
        for name, failure in failures:
            log.error("The voice %s failed to load, and will be tried again: %s", name, failure)

    async def load_checker(self) -> None:
        """A checker loads at its first take, which would use up `first_audio_seconds`."""
        if self.checker:
            silence = Audio(np.zeros(16000, np.float32), 16000)
            language = self._sample.language if self._sample else None
            await asyncio.to_thread(self.checker.check, silence, _ENGLISH, language)

    async def warm_up(self, text: str = _GREETING, /, **options: Any) -> dict[str, Any]:
        """Speak a text through the queue, discard the audio, and return the metadata."""
        return await self.warm_up_in(Turn(self.slots), text, options)

    async def warm_up_in(self, turn: Turn, text: str, options: Mapping[str, Any]) -> dict[str, Any]:
        """`warm_up` in a caller's own turn. A route calls `Caller.warm_up`, which uses this."""
        options = admitted(options, self.schemas, self._domains)
        voice = self._sample or Voice(self.model)
        with self.idle.in_use():
            async with turn:
                output = await voice.agenerate(text, check=False, **options)
        self.spoke()
        return output.metadata

    async def load_new_voices(self, old: ServedModel) -> None:
        """Warm up the voices that a reload adds to a model that it keeps."""
        await self.load_checker()
        same = {old.name, *(n for n, v in old.presets.items() if v == self.presets.get(n))}
        new = {name: voice for name, voice in self.cold.items() if name not in same}
        due = {name: voice for name, voice in self.cold.items() if name in same & old.cold.keys()}
        if new and old.ready:
            self.cold, self.reason = new, None
            await self.preload()
            self.require_voices()
        self.cold, self.missing = due | new, old.missing & due.keys()

    def require_voices(self) -> None:
        """Raise if a voice failed to load."""
        if self.missing:
            raise LLMBackendRequestError(f"The voice {min(self.missing)} failed to load.")

    def replace(self, old: ServedModel) -> None:
        """Take the place of the model that had this name before a reload."""
        if old.slots.limits == self.slots.limits:
            self.slots = old.slots
        if old.model is self.model:
            self.reason, self.failed, self.weights = old.reason, old.failed, old.weights
            self.idle.set(None)
            self.idle = old.idle  # it knows of the speech in progress
            self.idle.set(self.rules.keep_alive)
            if not old.health.up:
                self.health.failed()

    def spoke(self) -> None:
        """Note that it has given audio."""
        self.reason = None
        self.health.succeeded()

    async def _probe(self) -> None:
        """Speak, since a stuck engine may still list its models. With no voice to use, ask."""
        seconds = self.rules.first_audio_seconds or _PROBE_SECONDS
        if self._sample is None:
            await answers(self.model, seconds)
            return
        with suppress(*_UNGREETED), self.idle.in_use():
            stream = self._sample.astream(
                _GREETING, check=False, supervisor=Supervisor(patient=False)
            )
            async with stream, asyncio.timeout(seconds) as clock:
                async for _ in stream:
                    clock.reschedule(asyncio.get_running_loop().time() + _PROBE_SECONDS)

    async def voices(self) -> list[str]:
        """The engine's voices, or else the family's. A list under 30 s old is reused.

        Callers share one query, which goes on if they give up, so a slow engine is listed later.
        """
        if self._listing is None or self._listing.done():
            self._listing = asyncio.create_task(self.model.alist_voices(cached=True))
            # A failure that no caller stayed for is not an error to log.
            self._listing.add_done_callback(lambda task: task.cancelled() or task.exception())
        return list(await asyncio.shield(self._listing))
