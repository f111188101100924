"""One client's connection, through which every protocol speaks."""

import asyncio
import time
from collections.abc import Awaitable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from voicehub_server.errors import GatewayError, hung_up
from voicehub_server.journal import Entry
from voicehub_server.keys.quotas import Charge
from voicehub_server.keys.ring import UNNAMED, Key
from voicehub_server.keys.slots import Turn
from voicehub_server.models.admission import written_names
from voicehub_server.models.catalog import Catalog
from voicehub_server.models.served import ServedModel
from voicehub_server.models.voice_list import ListedVoice, all_voices
from voicehub_server.service import Service
from voicehub_server.speaking.arriving import ArrivingText
from voicehub_server.speaking.speaker import Speaker
from voicehub_server.speech import Listener, Part, Speech


class Caller:
    """A connected client. Get one from `Gateway.caller`, or as a request's or socket's `caller`.

    Its speeches have the checks, limits, queue, metrics and log line of an HTTP request.
    """

    def __init__(self, service: Service, method: str, opening: Entry) -> None:
        self._service, self._method, self._route = service, method, opening.route
        #: The record of the request that made the connection.
        self._opening, self._admitted = opening, UNNAMED
        #: Whether the client has hung up or stopped reading.
        self.gone = False
        self._plays_until = 0.0

    def admit(self, key: Key, scopes: Collection[str] = ("speak",)) -> None:
        """The gateway calls this with the key that the client gave, which needs one of `scopes`."""
        self._admitted = key
        self._opening.key = self.key.name
        self.key.require(scopes)

    @property
    def key(self) -> Key:
        """The client's key as it is now. Its `name` is empty unless it is a named one.

        Raises:
            GatewayError: 401 if a reload has removed it, and 403 if the client needs one.
        """
        return self._service.keys.current(self._admitted)

    @property
    def catalog(self) -> Catalog:
        """For the gateway's own routes: the models and voices that the client may use."""
        return self._service.catalog.seen_by(self.key)

    @property
    def models(self) -> Mapping[str, ServedModel]:
        """Those of `Gateway.models` that the client may use."""
        return self.catalog.models

    async def voices(self) -> list[ListedVoice]:
        """As `Gateway.voices`, but those that this client may use, its own among them."""
        self.key.require(("speak", "voices"))
        return await all_voices(self.catalog)

    def check(self, speech: Speech) -> None:
        """Refuse a speech's names, format and options before its text is known.

        Raises:
            GatewayError: The error that `speak` would raise for them.
        """
        with self._explained(speech):
            entry = Entry(self._method, self._route)
            Speaker(replace(speech, text=ArrivingText(0)), self.key, entry, self._service).models()

    async def speak(self, speech: Speech, listener: Listener) -> None:
        """Speak, and await `listener` with each `Part` of the audio.

        Cancel the task to stop the engine and free the slot. Arriving text that ends with no words,
        as a chat model's turn may, gives one empty last part.

        Raises:
            GatewayError: Any failure, in words that the client may see. The status is 499 if
                `listener` raised `OSError`, and 408 if it stalled.
        """
        entry = Entry(self._method, self._route, key=self._opening.key)
        with self._service.recorded(entry):
            if self._service.draining:
                raise GatewayError(503, "The gateway is shutting down. Connect again.")
            await self._speak(
                speech, lambda part: self.write(listener(part)), entry, may_be_wordless=True
            )

    async def _speak(
        self, speech: Speech, listener: Listener, entry: Entry, *, may_be_wordless: bool
    ) -> None:
        async def deliver(part: Part) -> None:
            self._plays_until = max(self._plays_until, time.monotonic()) + part.seconds
            await listener(part)

        with self._explained(speech):
            speaker = Speaker(speech, self.key, entry, self._service)
            await speaker.speak(deliver, may_be_wordless=may_be_wordless)

    async def warm_up(self, model: ServedModel, text: str = "") -> None:
        """Load a model, or have it speak `text` to no one, within the client's limits."""
        (key := self.key).require(["speak"])
        self.catalog.check_allowed(model.name, "model")
        if not text.strip():
            if not (key.name and model.ready):  # loading speaks too, outside of the key's limits
                await model.preload()
            return
        charge, spoken = Charge(self._service.quotas, key), 0
        try:
            await charge.take(len(text))
            await model.warm_up_in(Turn(key.slots, model.slots, key=key.name), text, {})
            self._opening.characters = spoken = len(text)
        finally:
            await charge.settle(spoken)

    async def write(self, writing: Awaitable[None]) -> None:
        """Await a write to the client, with a timeout, since a stalled one would keep its slot.

        The client has time to play the audio that it was sent, and then `idle_seconds`.

        Raises:
            GatewayError: 408 if the write timed out, and 499 if it raised `OSError`.
        """
        unplayed = max(self._plays_until - time.monotonic(), 0)
        try:
            async with asyncio.timeout(unplayed + self._service.settings.idle_seconds):
                await writing
        except TimeoutError:
            self.gone = True
            raise GatewayError(408, "The caller stopped reading.") from None
        except OSError:
            self.gone = True
            raise hung_up() from None

    @contextmanager
    def _explained(self, speech: Speech) -> Iterator[None]:
        """Raise any failure as a `GatewayError` that names options as the client wrote them."""
        try:
            yield
        except Exception as cause:
            error = self._service.explain(cause)
            error.rename(written_names(speech.options) | dict(speech.field_names))
            raise error from error.__cause__


class RequestCaller(Caller):
    """An HTTP client. Its speech is part of the request, and shares the request's log line."""

    def __init__(self, service: Service, entry: Entry) -> None:
        super().__init__(service, entry.method, entry)

    async def speak(self, speech: Speech, listener: Listener) -> None:
        """As `Caller.speak`, but wordless text is a 400, and the app times each write itself."""
        await self._speak(speech, listener, self._opening, may_be_wordless=False)
