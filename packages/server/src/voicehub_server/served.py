"""One model of the gateway: resident, limited, and ready or not."""

from __future__ import annotations

import asyncio
import pkgutil
import time
from collections.abc import Mapping
from typing import Any

from voicehub import LLMBackend, LLMBackendCompatibilityError, LLMBackendRequestError, TTSModel
from voicehub.plugin import Adapter
from voicehub_server.admission import admitted, callers_options
from voicehub_server.settings import Limits, Settings
from voicehub_server.slots import Slots
from voicehub_server.tasks import in_thread

_GREETING = "Hello."
# An engine batches and queues for itself. The limit only has to keep one gateway from drowning.
_ENGINE_CONCURRENCY = 256
_QUEUE = 64
_VOICES_SECONDS = 30


class ServedModel:
    """Made by the gateway, for `Gateway.models`."""

    def __init__(
        self,
        name: str,
        model: TTSModel,
        settings: Settings,
        options: Mapping[str, Any],
        presets: Mapping[str, Mapping[str, Any]],
    ) -> None:
        self.name, self.model = name, model
        #: The config file's defaults.
        self.options = options
        #: The config file's voices on this model, each with all of its options.
        self.presets = presets
        #: The schema of each option that a caller may set.
        self.schemas = callers_options(model.support)
        #: Why it is not ready, in words that a caller may see.
        self.reason: str | None = "It is loading."
        #: Whether its files or settings were refused, so that a request must load it first.
        self.failed = False
        self._domains = settings.reference_domains
        self._native = model.llm_backend is LLMBackend.NATIVE
        self._sample, pieces = self._first_that_speaks({name: options, **presets})
        own = settings.models.get(name, Limits())
        #: The most requests that it works on at once.
        self.concurrency = own.concurrency or self._concurrency(settings.concurrency, pieces)
        queue = next(size for size in (own.queue, settings.queue, _QUEUE) if size is not None)
        self.slots = Slots(self.concurrency, queue, settings.queue_seconds)
        self._voices: asyncio.Future[list[str]] | None = None
        self._voices_expire = 0.0

    def _first_that_speaks(
        self, candidates: Mapping[str, Mapping[str, Any]]
    ) -> tuple[Mapping[str, Any] | None, int]:
        """Options that need nothing from a caller, and how many pieces they make at once."""
        found = []
        for name, options in candidates.items():  # all, so that a bad clip stops the start
            try:
                plan = self.model.plan(_GREETING, generation_config=options)
            except LLMBackendCompatibilityError as error:
                if "reference_audio" in options:
                    raise LLMBackendCompatibilityError(f"{name}: {error}") from None
            else:
                found.append((options, plan.concurrency))
        return found[0] if found else (None, 1)

    def _concurrency(self, asked: int | None, pieces: int) -> int:
        """What is `asked` of all models does not raise one that speaks a request at a time."""
        # The class is asked, since a plan may need a caller's clip, and follows the config file.
        adapter = self.model.support.adapter or Adapter
        adapter = pkgutil.resolve_name(adapter) if isinstance(adapter, str) else adapter
        if adapter.concurrency == 1 or adapter.exclusive or (self._native and pieces == 1):
            return 1
        return asked or (pieces if self._native else _ENGINE_CONCURRENCY)

    @property
    def ready(self) -> bool:
        """Whether it is loaded and, if it runs in this process, warm. No engine is asked."""
        return self.reason is None

    @property
    def active(self) -> int:
        return self.slots.active

    @property
    def queued(self) -> int:
        return self.slots.queued

    async def preload(self) -> None:
        """Do what the first caller would otherwise wait for."""
        try:
            if self._native and self._sample is not None:
                await self.warm_up()
            else:
                await in_thread(self.model.load)
        except ValueError as error:  # bad input, but the operator's and not a caller's
            self.failed = True
            raise LLMBackendRequestError(str(error)) from error
        self.reason, self.failed = None, False

    async def warm_up(self, text: str = _GREETING, /, **options: Any) -> dict[str, Any]:
        """Speak, in turn with the callers, and keep only the metadata."""
        options = admitted(options, self.schemas, self._domains)
        async with self.slots.hold():
            output = await self.model.agenerate(text, generation_config=self._sample, **options)
        self.reason = None
        return output.metadata

    async def voices(self) -> list[str]:
        """The engine's list, or else the family's. Callers share one question and its answer."""
        if self._voices is None or (self._voices.done() and time.monotonic() > self._voices_expire):
            self._voices = asyncio.ensure_future(in_thread(self.model.list_voices))
            self._voices.add_done_callback(self._voices_answered)
            self._voices_expire = float("inf")
        return await asyncio.shield(self._voices)

    def _voices_answered(self, answer: asyncio.Future[list[str]]) -> None:
        failed = answer.cancelled() or answer.exception()
        self._voices_expire = time.monotonic() + (1 if failed else _VOICES_SECONDS)
