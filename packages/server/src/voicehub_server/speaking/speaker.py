"""Speaks one `Speech`: checks it, gets its audio from a model, and encodes that."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from voicehub import FLUSH, NothingToSayError, OptionalDependencyError
from voicehub.plugin import Audio, Samples
from voicehub_audio.internal import PCM_RATE, Encoder
from voicehub_server.cache.naming import is_cacheable, name_of
from voicehub_server.cache.store import Store
from voicehub_server.errors import GatewayError, log
from voicehub_server.journal import Entry
from voicehub_server.keys.quotas import Charge
from voicehub_server.keys.ring import Key
from voicehub_server.models.admission import check_length
from voicehub_server.service import Service
from voicehub_server.speaking.batches import in_batches
from voicehub_server.speaking.failover import Failover
from voicehub_server.speaking.timeline import Timeline
from voicehub_server.speech import Listener, Part, Speech
from voicehub_voices import StoredVoice

_ENCODE_SECONDS = 10
_SILENCE_SECONDS = 0.2


class Speaker:
    """One speech. The constructor checks its names, its text's length and its format."""

    def __init__(self, speech: Speech, key: Key, entry: Entry, service: Service) -> None:
        self._key, self._entry, self._service = key, entry, service
        entry.key = key.name
        key.require(["speak"])
        self._charge = Charge(service.quotas, key)
        self._choice, voice = service.catalog.seen_by(key).resolve(speech.model, speech.voice)
        entry.model = self._choice.served.name
        if isinstance(text := speech.text, str):
            check_length(len(text), service.settings.max_text_chars)
            entry.text.append(text)
        elif isinstance(text, AsyncIterable):
            text = self._limited(text)
        else:
            raise GatewayError(400, "The text must be a string.", "input")
        if self._choice.is_recording:
            StoredVoice.check_beside(speech.options)
        options = {**speech.options, "voice": voice} if voice else speech.options
        self._speech = replace(speech, text=text, options=options)
        self._encoder = Encoder(
            speech.format,
            sample_rate=speech.sample_rate,
            streamed=speech.delivery != "whole",
            bit_rate=speech.bit_rate,
        )
        self._timeline = Timeline()
        entry.format, self._unsent_seconds = speech.format, 0.0

    def models(self) -> Failover:
        """The models that may speak it. This raises every other error that needs no engine."""
        try:
            return Failover(self._choice, self._speech, self._key, self._entry, self._service)
        except OptionalDependencyError as error:  # for an option of the caller's
            raise GatewayError(400, str(error)) from None

    async def speak(self, listener: Listener, *, may_be_wordless: bool) -> None:
        """Give `listener` all of the audio, or raise.

        With `may_be_wordless`, arriving text that ends with no words gives one empty last part.
        """
        try:
            if (store := self._service.store) and (models := self._models_to_share()):
                await self._speak_shared(store, models, listener)
            else:
                await self._speak(listener, may_be_wordless)
        finally:
            await self._charge.settle(self._entry.characters)

    def _models_to_share(self) -> Failover | None:
        """A hit passes every check that a miss does."""
        if is_cacheable(self._speech, self._choice):
            with suppress(NothingToSayError):
                return self.models()
        return None

    async def _speak_shared(self, store: Store, models: Failover, listener: Listener) -> None:
        entry = self._entry
        naming = partial(name_of, self._speech, self._choice, models.voice, self._key.name)
        make = partial(self._speak, may_be_wordless=False, models=models)

        async def hear(part: Part, is_hit: bool) -> None:
            if is_hit:
                entry.cache, entry.characters = "hit", part.metadata["characters"]
                entry.metadata = {"audio_seconds": part.metadata.get("audio_seconds")}
                entry.first_audio_seconds = entry.first_audio_seconds or entry.elapsed()
                part = replace(part, metadata={**part.metadata, "cache": "hit"})
            await listener(part)

        await self._charge.take(sum(map(len, entry.text)))
        await self._service.shared.speak(store, naming, self._choice.served, make, hear)

    async def _speak(
        self, listener: Listener, may_be_wordless: bool, models: Failover | None = None
    ) -> bool:
        """Have the speech made. True unless something failed, so that it may be kept.

        A shared speech is charged already, and brings the `models` that it was named by. To choose
        them again, after a reload, would show the new catalog to the key as it used to be.
        """
        entry, is_as_asked = self._entry, False
        entry.cache = "miss" if self._service.store else ""
        try:
            if models is None:
                models = self.models()
                if isinstance(self._speech.text, str):
                    await self._charge.take(len(self._speech.text))
            async with aclosing(in_batches(models.chunks())) as batches:
                async for batch in batches:
                    self._timeline.add(batch)
                    samples = np.concatenate([chunk.audio for chunk in batch])
                    data = await self._feed(samples, batch[0].sample_rate)
                    if data or (entry.first_audio_seconds and self._timeline.has_words):
                        await listener(self._part(data, models.metadata))
            is_as_asked = not models.made_do
        except OptionalDependencyError as error:
            if self._speech.options.get("word_timings"):  # only its engine could tell it has none
                raise GatewayError(400, str(error)) from None
            raise
        except NothingToSayError as error:
            is_blank = not "".join(entry.text).strip()
            if not may_be_wordless or isinstance(self._speech.text, str):
                if is_blank:
                    raise
                await self._silence(error, listener)
            elif not is_blank:
                entry.metadata = {**entry.metadata, "warnings": [str(error)]}
        data = await self._encode(self._encoder.finish)
        await listener(self._part(data, entry.metadata, last=True))
        return is_as_asked

    async def _silence(self, nothing: NothingToSayError, listener: Listener) -> None:
        """Agents send `---` as a sentence, and an error would end their answer."""
        rate = self._choice.voice.model.sample_rate or PCM_RATE
        self._entry.metadata = {"audio_seconds": _SILENCE_SECONDS, "warnings": [str(nothing)]}
        if data := await self._feed(np.zeros(round(_SILENCE_SECONDS * rate), np.float32), rate):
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
                await self._charge.take(len(piece))
                self._entry.text.append(piece)
                yield piece

    async def _feed(self, samples: Samples, rate: int) -> bytes:
        """Long audio is encoded in steps, so that others run meanwhile and a hang-up stops it."""
        self._unsent_seconds += len(samples) / rate
        if self._speech.volume != 1:
            samples = samples * np.float32(self._speech.volume)
        data, step = b"", _ENCODE_SECONDS * rate
        for start in range(0, len(samples), step):
            if start:
                await asyncio.sleep(0)
            some = Audio(samples[start : start + step], rate)
            data += await self._encode(partial(self._encoder.feed, some))
        return data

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
        entry.characters = sum(map(len, entry.text)) if last else self._timeline.begun_to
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
                **({"cache": entry.cache} if entry.cache else {}),
                "characters": entry.characters,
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
