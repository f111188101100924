"""A model's tie to one backend: what all of its calls share."""

from __future__ import annotations

import socket
import threading
import time
from collections.abc import Callable, Generator, Mapping
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, TypeVar

from voicehub._config.backend import secrets_of
from voicehub._contract.adapter import Adapter
from voicehub._contract.messages import Flow
from voicehub._dispatch.fair_lock import FairLock
from voicehub._dispatch.threads import in_thread
from voicehub._hints import listing, nearest, place_of, shorten
from voicehub._schema.validate import ClipSource, Validator
from voicehub._security.redaction import scrub
from voicehub._types import Options
from voicehub.errors import InvalidInputError, LLMBackendRequestError, VoiceHubError

if TYPE_CHECKING:
    from voicehub._dispatch.http import HttpClient
    from voicehub._media.audio.clip_cache import ClipCache

T = TypeVar("T")

_NO_SUCH_ROUTE = (200, 400, 404, 405, 501)
_VOICES_SECONDS = 30
# Long enough for native code to finish reading a model, and no wait for a whole download.
_LOAD_EXIT_WAIT = 10


class BoundBackend:
    def __init__(self, adapter: Adapter) -> None:
        self.adapter = adapter
        self.support, self.config = adapter.target.support, adapter.target.config
        self.loaded = False
        #: The calls in progress.
        self.active: set[object] = set()
        #: The rate of the last reply.
        self.sample_rate: int | None = None
        self._load_lock = threading.Lock()
        self._request_lock = FairLock()
        self._voices: list[str] | None = None
        self._voices_expire = 0.0

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.support.schema, self.support.label, self.support.native_only_options)

    @cached_property
    def http(self) -> HttpClient:
        from voicehub._dispatch.http import HttpClient

        return HttpClient(self.config)

    @cached_property
    def clips(self) -> ClipCache:
        from voicehub._media.audio.clip_cache import ClipCache

        return ClipCache(self.adapter.clip_limits, self.support.label)

    async def load(self, options: Options) -> None:
        if not self.loaded:
            await in_thread(partial(self.load_now, options), exit_wait=_LOAD_EXIT_WAIT)

    def load_now(self, options: Options) -> None:
        with self._load_lock:
            try:
                if not self.loaded:
                    self.adapter.load(options)
            except (VoiceHubError, OSError):
                raise
            except Exception as error:
                problem = f"{self.adapter.target.checkpoint} failed to load, and may be damaged"
                raise InvalidInputError(f"{problem}: {self.plugin_failure(error)}") from error
            self.loaded = True

    def plugin_failure(self, error: Exception) -> LLMBackendRequestError:
        """The error to show for an adapter's own exception. It names the plugin and its line."""
        packages = {kind.__module__.partition(".")[0] for kind in type(self.adapter).__mro__}
        place, reason = place_of(error, packages - {"voicehub"}), shorten(repr(error), 300)
        failure = LLMBackendRequestError(f"{self.support.label} failed in {place}: {reason}")
        failure.retry_after = 0 if isinstance(error, ConnectionError) else None
        return self.scrub(failure)

    def scrub(self, error: LLMBackendRequestError) -> LLMBackendRequestError:
        return scrub(error, secrets_of(self.config))

    def right_to_send(self) -> AbstractAsyncContextManager[None]:
        return self._request_lock.held() if self.adapter.exclusive else nullcontext()

    async def prepare(self, options: dict[str, Any]) -> dict[str, Any]:
        """Do what must precede the first request of a call, and return its final options."""
        if any(isinstance(value, ClipSource | list) for value in options.values()):
            options = await in_thread(lambda: self.with_clips(options))
        await self.load(options)
        if self.adapter.checks_voice and "voice" in options:
            await self._check_voice(options["voice"])
        await self.consult(partial(self.adapter.confirm, options), blocks=self.adapter.computes)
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
        await self.list_voices(cached=self._lists(voice))
        if (voices := self._voices) is not None and not self._lists(voice):
            self.adapter.refuse(
                f"has no voice {voice!r}.{nearest(voice, voices)} It has: {listing(voices)}."
            )

    def _lists(self, voice: str) -> bool:
        """Whether the engine lists the voice, or has no list and so must judge for itself."""
        return self._voices is None or voice.lower() in map(str.lower, self._voices)

    async def list_voices(self, *, cached: bool) -> list[str]:
        if not cached or time.monotonic() > self._voices_expire:
            try:
                self._voices = await self.consult(self.adapter.list_voices)
            except LLMBackendRequestError as error:
                if error.status_code not in _NO_SUCH_ROUTE:
                    raise
                self._voices = None
            self._voices_expire = time.monotonic() + _VOICES_SECONDS
        return list(self.adapter.preset_voices if self._voices is None else self._voices)

    async def change_voices(self, change: Callable[[], Flow[None]]) -> None:
        try:
            await self.consult(change)
        finally:
            self._voices_expire = 0

    async def consult(self, method: Callable[[], Flow[T]], *, blocks: bool = True) -> T:
        """The result of an adapter's method, with the queries that it yields answered."""
        try:
            flow = await in_thread(method, exit_wait=_LOAD_EXIT_WAIT) if blocks else method()
            return await self.http.follow(flow) if isinstance(flow, Generator) else flow
        except LLMBackendRequestError as error:
            self.scrub(error)
            raise
        except Exception as error:
            from_socket = isinstance(error, ConnectionError | TimeoutError | socket.gaierror)
            if isinstance(error, VoiceHubError | Warning | OSError) and not from_socket:
                raise  # an OSError is about the caller's own files
            raise self.plugin_failure(error) from None

    def close(self) -> None:
        self.adapter.close()
        if "http" in vars(self):
            self.http.connections.close()

    async def aclose(self) -> None:
        if "http" in vars(self):
            await self.http.connections.aclose()
        self.close()
