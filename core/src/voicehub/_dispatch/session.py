"""A model's tie to one backend: what all of its calls share."""

from __future__ import annotations

import json
import pkgutil
import re
import threading
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import cached_property, partial
from itertools import count
from typing import TYPE_CHECKING, Any, TypeVar, cast

from voicehub._adapter import Adapter, Flow, Options, Query, Target
from voicehub._config.security import redact
from voicehub._dispatch.retry import MAX_RETRIES, back_off, deadline
from voicehub._dispatch.threads import in_thread
from voicehub._dispatch.turnstile import Turnstile
from voicehub._hints import listing, nearest, shorten
from voicehub._schema.validate import ClipSource, Validator
from voicehub.errors import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    PluginError,
    VoiceHubError,
)

if TYPE_CHECKING:
    from voicehub._audio.clips import ClipCache
    from voicehub._dispatch.http import Engine

T = TypeVar("T")

_NO_SUCH_ROUTE = (200, 400, 404, 405, 501)
_VOICES_SECONDS = 30


def _adapter_class(target: Target) -> type[Adapter]:
    support = target.support
    if support.adapter is None and target.config.transport == "tokens":
        raise LLMBackendCompatibilityError(
            f"{support.label} has no adapter. The tokens transport needs one for its codec."
        )
    adapter = support.adapter or "voicehub._speech.adapter:SpeechAdapter"
    try:
        return pkgutil.resolve_name(adapter) if isinstance(adapter, str) else adapter
    except (Exception, SystemExit) as error:
        raise PluginError(f"The adapter of {support.label} failed to load: {error!r}") from error


class Session:
    def __init__(self, target: Target) -> None:
        self.support, self.config = target.support, target.config
        self.adapter = _adapter_class(target)(target)
        self.loaded = False
        #: The calls in progress.
        self.active: set[object] = set()
        #: The rate of the last reply.
        self.sample_rate: int | None = None
        self._load_lock = threading.Lock()
        self._turnstile = Turnstile()
        self._voices: list[str] | None = None
        self._voices_expire = 0.0

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.support)

    @cached_property
    def engine(self) -> Engine:
        from voicehub._dispatch.http import Engine

        return Engine(self.config)

    @cached_property
    def clips(self) -> ClipCache:
        from voicehub._audio.clips import ClipCache

        return ClipCache(self.adapter.clip_limits, self.support.label)

    def load(self, options: Options) -> None:
        with self._load_lock:
            if not self.loaded:
                try:
                    self.adapter.load(options)
                except (VoiceHubError, OSError):
                    raise
                except Exception as error:
                    reason = shorten(" ".join(repr(error).split()), 300)
                    problem = f"{self.adapter.target.checkpoint} failed to load, and may be damaged"
                    raise InvalidInputError(f"{problem}: {reason}") from error
                self.loaded = True

    def turn(self) -> AbstractAsyncContextManager[None]:
        """The right to send a request."""
        return self._turnstile.turn() if self.adapter.exclusive else nullcontext()

    async def prepare(self, options: dict[str, Any]) -> dict[str, Any]:
        """Do what must precede the first request of a call, and return its final options."""
        if any(isinstance(value, ClipSource | list) for value in options.values()):
            options = await in_thread(lambda: self.with_clips(options))
        if not self.loaded:
            await in_thread(lambda: self.load(options))
        if self.adapter.checks_voice and "voice" in options:
            await self._check_voice(options["voice"])
        confirm = partial(self.adapter.confirm, options)
        await self.follow(await in_thread(confirm) if self.adapter.computes else confirm())
        return options

    def with_clips(self, options: Options) -> dict[str, Any]:
        ready = {}
        for name, value in options.items():
            try:
                ready[name] = self._read(value)
            except VoiceHubError as error:
                error.option = name
                raise
        return ready

    def _read(self, value: Any) -> Any:
        if isinstance(value, ClipSource):
            return self.clips.load(value.source)
        if isinstance(value, Mapping):
            return self.with_clips(value)
        return [self._read(item) for item in value] if isinstance(value, list) else value

    async def _check_voice(self, voice: str) -> None:
        """Some engines ignore a voice that they do not have, and answer in another one."""
        if voice.lower() in map(str.lower, self.adapter.preset_voices):
            return
        if time.monotonic() > self._voices_expire or not self._lists(voice):
            await self.list_voices()
        if not self._lists(voice):
            voices = self._voices or []
            self.adapter.refuse(
                f"has no voice {voice!r}.{nearest(voice, voices)} It has: {listing(voices)}."
            )

    def _lists(self, voice: str) -> bool:
        """Whether the engine lists the voice, or has no list and so must judge for itself."""
        return self._voices is None or voice.lower() in map(str.lower, self._voices)

    async def list_voices(self) -> list[str]:
        try:
            self._voices = await self.consult(self.adapter.list_voices)
        except LLMBackendRequestError as error:
            if error.status_code not in _NO_SUCH_ROUTE:
                raise
            self._voices = None
        self._voices_expire = time.monotonic() + _VOICES_SECONDS
        return list(self.adapter.preset_voices if self._voices is None else self._voices)

    async def change_voices(self, flow: Flow[None]) -> None:
        try:
            await self.follow(flow)
        finally:
            self._voices_expire = 0

    async def consult(self, question: Callable[[], Flow[T]]) -> T:
        """The answer of an adapter's method that may block on a connection of its own."""
        try:
            return await self.follow(await in_thread(question))
        except LLMBackendRequestError as error:
            self.scrub(error)
            raise

    async def follow(self, flow: Flow[T]) -> T:
        """Make each query that `flow` yields. A failure is raised inside it."""
        if not isinstance(flow, Generator):
            return flow
        try:
            query = next(flow)
            while True:
                try:
                    answer = await self.ask(query)
                except LLMBackendRequestError as error:
                    query = flow.throw(self.scrub(error))
                else:
                    query = flow.send(answer)
        except StopIteration as end:
            return cast(T, end.value)

    async def ask(self, query: Query) -> Any:
        async with deadline(self.config.timeout) as timeout:
            for retries in count():
                try:
                    async with self.engine.call(query) as reply:
                        body = await reply.read_all()
                    break
                except LLMBackendRequestError as error:
                    safe = query.method == "GET" and retries < MAX_RETRIES
                    if not (safe and await back_off(error, retries, timeout)):
                        raise
        try:
            return json.loads(body or "null")
        except (ValueError, RecursionError):
            message = f"The answer to {query.path} is not JSON."
            raise LLMBackendRequestError(message, status_code=200) from None

    def scrub(self, error: LLMBackendRequestError) -> LLMBackendRequestError:
        """Make an engine's words fit to show: no secret, no control character, one short line."""
        secrets = [self.config.api_key or "", *self.config.headers.values()]
        message = re.sub(r"base64,[\w+/=]{64,}", "base64,...", redact(str(error), secrets))
        message = "".join(char if char.isprintable() else " " for char in message[:4000])
        error.args = (shorten(" ".join(message.split()), 700),)
        if any(secrets):  # the errors beneath it are not scrubbed
            error.__cause__ = error.__context__ = None
        return error

    def close(self) -> None:
        self.adapter.close()
        if "engine" in vars(self):
            self.engine.close()

    async def aclose(self) -> None:
        if "engine" in vars(self):
            await self.engine.aclose()
        self.close()
