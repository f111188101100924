"""Speaks one `Speech`: checks it, gets its audio from a model, and encodes that."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Mapping
from contextlib import aclosing
from functools import lru_cache, partial
from typing import Any

from voicehub import FLUSH, NothingToSayError, OptionalDependencyError
from voicehub.plugin import Audio
from voicehub_audio import Encoder
from voicehub_server.errors import GatewayError, log
from voicehub_server.journal import Entry
from voicehub_server.models.admission import check_length
from voicehub_server.service import Service
from voicehub_server.speaking.batches import in_batches
from voicehub_server.speaking.failover import Failover
from voicehub_server.speaking.speech import Listener, Part, Speech
from voicehub_server.speaking.timeline import Timeline
from voicehub_voices import StoredVoice

#: Raw PCM has no header, and OpenAI's clients assume this rate.
_PCM_RATE = 24000
_ENCODE_SECONDS = 10
_SILENCE_SECONDS = 0.2


class Speaker:
    """One speech. The constructor raises every error that needs no request to the engine."""

    def __init__(self, speech: Speech, entry: Entry, service: Service) -> None:
        self._speech, self._entry, self._service = speech, entry, service
        self._choice, voice = service.catalog.resolve(speech.model, speech.voice)
        served, settings = self._choice.served, service.settings
        entry.model = served.name
        self._text = speech.text
        if isinstance(speech.text, str):
            check_length(len(speech.text), settings.max_text_chars)
            entry.text.append(speech.text)
        elif isinstance(speech.text, AsyncIterable):
            self._text = self._limited(speech.text)
        else:
            raise GatewayError(400, "The text must be a string.", "input")
        if type(speech.speed) not in (int, float) or not 0.25 <= speech.speed <= 4:
            raise GatewayError(400, "speed must be a number from 0.25 to 4.", "speed")
        if self._choice.is_recording:
            StoredVoice.check_beside(speech.options)
        options = {**speech.options, "voice": voice} if voice else speech.options
        rate = speech.sample_rate
        self._encoder = Encoder(
            speech.format,
            sample_rate=_PCM_RATE if rate is None and speech.format == "pcm" else rate,
            speed=speech.speed,
            streamed=speech.delivery != "whole",
            bit_rate=speech.bit_rate,
        )
        self._timeline = Timeline(speech.speed)
        entry.format = speech.format
        self._unsent_seconds = 0.0
        self._nothing: NothingToSayError | None = None
        try:
            self._models = Failover(
                self._choice, self._text, options, speech.optional, entry, service
            )
        except OptionalDependencyError as error:  # for an option of the caller's
            raise GatewayError(400, str(error)) from None
        except NothingToSayError as error:
            if self._is_blank():
                raise
            self._nothing = error

    async def speak(self, listener: Listener, *, may_be_wordless: bool = False) -> None:
        """Give `listener` all of the audio, or raise.

        With `may_be_wordless`, arriving text that ends with no words gives one empty last part.
        """
        entry = self._entry
        try:
            if self._nothing:
                raise self._nothing
            await (self._generate() if self._speech.delivery == "whole" else self._relay(listener))
        except OptionalDependencyError as error:
            if self._speech.options.get("word_timings"):  # only its engine could tell it has none
                raise GatewayError(400, str(error)) from None
            raise
        except NothingToSayError as error:
            if not (may_be_wordless and isinstance(self._text, AsyncIterable)):
                await self._silence(error, listener)
            elif not self._is_blank():
                entry.metadata = {**entry.metadata, "warnings": [str(error)]}
        data = await self._encode(self._encoder.finish)
        await listener(self._part(data, entry.metadata, last=True))

    def _is_blank(self) -> bool:
        return not "".join(self._entry.text).strip()

    async def _silence(self, nothing: NothingToSayError, listener: Listener) -> None:
        """Agents send `---` as a sentence, and an error would end their answer."""
        import numpy as np

        if self._is_blank():
            raise nothing
        rate = self._choice.model.sample_rate or _PCM_RATE
        self._entry.metadata = {"audio_seconds": _SILENCE_SECONDS, "warnings": [str(nothing)]}
        silence = Audio(np.zeros(round(_SILENCE_SECONDS * rate), np.float32), rate)
        if data := await self._feed(silence):
            await listener(self._part(data, self._entry.metadata))

    async def _limited(self, text: AsyncIterable[str]) -> AsyncIterator[str]:
        """Arriving text, held to `max_text_chars` in all and `idle_seconds` between pieces."""
        settings, pieces, length = self._service.settings, aiter(text), 0
        while True:
            try:
                async with asyncio.timeout(settings.idle_seconds):
                    piece = await anext(pieces)
            except StopAsyncIteration:
                break
            except TimeoutError:
                problem = f"No more text came for {settings.idle_seconds:g} s"
                raise GatewayError(408, f"{problem}, and the text was not ended.") from None
            if not isinstance(piece, str):
                raise GatewayError(400, "The text must be a string.", "input")
            check_length(length := length + len(piece), settings.max_text_chars)
            if piece or piece is FLUSH:  # other empty ones only keep the speech open
                self._entry.text.append(piece)
                yield piece

    async def _relay(self, listener: Listener) -> None:
        try:
            async with aclosing(in_batches(self._models.chunks())) as batches:
                async for audio in batches:
                    self._timeline.add(audio.chunks)
                    data, begun = await self._feed(audio), self._entry.first_audio_seconds
                    if data or (begun and self._timeline.has_words):
                        await listener(self._part(data, self._models.metadata))
        finally:
            self._entry.metadata = self._models.metadata

    async def _generate(self) -> None:
        """Make all of the audio before any is sent, so that a bad take can still be redone."""
        try:
            output = await self._models.output()
        finally:
            self._entry.metadata = self._models.metadata
        self._timeline.add_words(output.words)
        # Encoded in steps, so that other requests run meanwhile and a hang-up stops the encoder.
        for start in range(0, len(output.audio), step := _ENCODE_SECONDS * output.sample_rate):
            await self._feed(Audio(output.audio[start : start + step], output.sample_rate))
            await asyncio.sleep(0)

    async def _feed(self, audio: Audio) -> bytes:
        self._unsent_seconds += len(audio.samples) / audio.sample_rate / self._speech.speed
        return await self._encode(partial(self._encoder.feed, audio))

    async def _encode(self, step: Callable[[], bytes]) -> bytes:
        return await asyncio.to_thread(step) if self._encoder.computes else step()

    def _part(self, data: bytes, metadata: Mapping[str, Any], *, last: bool = False) -> Part:
        entry = self._entry
        if first := bool(data) and entry.first_audio_seconds is None:
            entry.first_audio_seconds = entry.elapsed()
        seconds, self._unsent_seconds = self._unsent_seconds, 0
        warnings = [self._service.explain.redact(text) for text in metadata.get("warnings", ())]
        for warning in (*self._speech.warnings, *warnings) if first else ():
            if warning in (*self._speech.warnings, *self._speech.optional.values()):
                _log_once(warning)
        words, pieces = self._timeline.take(last=last)
        return Part(
            data=data,
            seconds=seconds,
            media_type=self._encoder.media_type,
            sample_rate=self._encoder.sample_rate,
            first=first,
            last=last,
            metadata={
                "model": entry.model,
                **metadata,
                "warnings": [*self._speech.warnings, *warnings],
            },
            words=words,
            pieces=pieces,
            begun_to=self._timeline.begun_to,
        )


@lru_cache(256)
def _log_once(warning: str) -> None:
    """Many clients show no warning, so their users must be able to find it in the log."""
    log.warning("warning: %s", warning)
