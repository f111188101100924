"""From a `Speech` to its bytes. Every route that speaks goes through here."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable
from contextlib import aclosing
from functools import partial

from voicehub import LLMBackendRequestError
from voicehub.plugin import Audio
from voicehub_audio import Encoder
from voicehub_server.admission import admitted
from voicehub_server.batches import in_batches
from voicehub_server.catalog import Catalog
from voicehub_server.errors import GatewayError
from voicehub_server.journal import Entry
from voicehub_server.settings import Settings
from voicehub_server.speech import Speech

#: What clients take raw PCM to be, since it has no header.
PCM_RATE = 24000
#: The most audio in one event or message. Clients bound the size of both.
MESSAGE_BYTES = 24000
_PART_SECONDS = 10

#: Given bytes, and the seconds of speech that went into them.
Listener = Callable[[bytes, float], Awaitable[None]]


class Speaker:
    """One request. Making it refuses all that can be refused without the engine."""

    def __init__(self, speech: Speech, entry: Entry, catalog: Catalog, settings: Settings) -> None:
        self._speech, self._entry = speech, entry
        self._choice, voice = catalog.resolve(speech.model, speech.voice)
        served = self._choice.served
        entry.model = served.name
        if isinstance(speech.text, str):
            check_length(len(speech.text), settings)
            entry.text.append(speech.text)
        elif not isinstance(speech.text, AsyncIterable):
            raise GatewayError(400, "The text must be a string.", "input")
        if type(speech.speed) not in (int, float) or not 0.25 <= speech.speed <= 4:
            raise GatewayError(400, "speed must be a number from 0.25 to 4.", "speed")
        options = {**speech.options, "voice": voice} if voice else speech.options
        self._options = admitted(options, served.schemas, settings.reference_domains)
        rate = speech.sample_rate
        self.encoder = Encoder(
            speech.format,
            sample_rate=PCM_RATE if rate is None and speech.format == "pcm" else rate,
            speed=speech.speed,
            streamed=speech.delivery != "whole",
        )
        entry.format = speech.format
        self._unsent_seconds = 0.0
        # It starts no work until it is read.
        self._stream = self._choice.model.astream(
            speech.text, generation_config=self._choice.options, **self._options
        )

    async def speak(self, listener: Listener) -> None:
        """Give `listener` all of the bytes, or raise. Its first call means that there is audio."""
        entry, served = self._entry, self._choice.served
        if served.failed:
            await served.preload()
        arrived = entry.elapsed()
        async with served.slots.hold():
            entry.queue_seconds = entry.elapsed() - arrived
            if self._speech.delivery == "whole":
                await self._generate()
            else:
                await self._relay(listener)
        served.reason = None
        await self._hand_over(await self._encode(self.encoder.finish), listener)

    async def _relay(self, listener: Listener) -> None:
        try:
            async with self._stream as stream, aclosing(in_batches(stream)) as batches:
                async for audio in batches:
                    await self._hand_over(await self._feed(audio), listener)
        finally:
            self._entry.metadata = self._stream.metadata

    async def _generate(self) -> None:
        """Nothing is handed over early, so a take that goes wrong can still be redone."""
        try:
            output = await self._choice.model.agenerate(
                self._speech.text, generation_config=self._choice.options, **self._options
            )
        except LLMBackendRequestError as error:
            self._entry.metadata = {"retries": error.retries}
            raise
        self._entry.metadata = output.metadata
        # In parts, so that other callers get their turns, and a hang-up stops the encoder too.
        for start in range(0, len(output.audio), step := _PART_SECONDS * output.sample_rate):
            await self._feed(Audio(output.audio[start : start + step], output.sample_rate))
            await asyncio.sleep(0)

    async def _feed(self, audio: Audio) -> bytes:
        self._unsent_seconds += len(audio.samples) / audio.sample_rate / self._speech.speed
        return await self._encode(partial(self.encoder.feed, audio))

    async def _hand_over(self, data: bytes, listener: Listener) -> None:
        if data:
            entry = self._entry
            entry.first_audio_seconds = entry.first_audio_seconds or entry.elapsed()
            seconds, self._unsent_seconds = self._unsent_seconds, 0
            await listener(data, seconds)

    async def _encode(self, step: Callable[[], bytes]) -> bytes:
        return await asyncio.to_thread(step) if self.encoder.computes else step()


def check_length(characters: int, settings: Settings) -> None:
    if characters > settings.max_text_chars:
        problem = f"The text is longer than the limit of {settings.max_text_chars} characters."
        raise GatewayError(400, f"{problem} Send it in parts.", "input")


def in_messages(data: bytes) -> list[bytes]:
    return [data[start : start + MESSAGE_BYTES] for start in range(0, len(data), MESSAGE_BYTES)]
