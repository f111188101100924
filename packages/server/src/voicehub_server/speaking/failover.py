"""Gets a speech's audio from the model that was asked for or, if that fails, from its fallbacks."""

from collections.abc import AsyncGenerator, Iterator, Mapping
from contextlib import aclosing, suppress
from dataclasses import replace
from typing import Any

from voicehub import (
    AudioChunk,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    OptionalDependencyError,
    VoiceHubError,
)
from voicehub.internal import shifted
from voicehub_server.errors import CheckerError, GatewayError, blames_caller
from voicehub_server.journal import Entry
from voicehub_server.keys.ring import Key
from voicehub_server.models.admission import admitted, canonical_name
from voicehub_server.models.catalog import Choice
from voicehub_server.models.fallbacks import fallbacks_of, is_replica
from voicehub_server.service import Service
from voicehub_server.speaking.attempt import Attempt
from voicehub_server.speaking.dropping import cure, drops
from voicehub_server.speaking.replay import Replay
from voicehub_server.speech import Speech
from voicehub_text import UnreadableTextError
from voicehub_voices import Voice

_SUMMED = ("audio_seconds", "pieces", "retries", "input_tokens", "output_tokens", "audio_tokens")
#: Another model may still speak after these: its engine may be well, and its voice read the text.
_RECOVERABLE = (LLMBackendRequestError, LLMBackendCompatibilityError, UnreadableTextError)


class Failover:
    """One speech's models. The constructor checks the caller's options against the first."""

    def __init__(
        self, choice: Choice, speech: Speech, key: Key, entry: Entry, service: Service
    ) -> None:
        self._asked, self._key, self._entry = choice, key, entry
        self._domains = service.settings.reference_domains
        allowed = service.catalog.seen_by(key).models
        #: The models that are yet to be tried.
        self._rest = [c for c in fallbacks_of(choice, service.catalog) if c.served.name in allowed]
        #: The models whose engines turned out to have no word timings.
        self._untimed: set[str] = set()
        if (self._rest or speech.optional) and not isinstance(speech.text, str):
            speech = replace(speech, text=Replay(speech.text))
        self._speech = speech
        self._spoken_to = 0
        #: The model that gave the first audio.
        self._began: str | None = None
        self._past: list[Attempt] = []
        #: Each model that was left: its name, what it did, the reason, and where in the text.
        self._changes: list[tuple[str, str, str, int]] = []
        #: The last model to take over at each of those places.
        self._took_over: dict[int, str] = {}
        #: The last failure that was an engine's fault.
        self._failure: VoiceHubError | None = None
        self._refusals: list[str] = []
        #: Whether a fallback has had a turn, or a failed aligner has cost the word timings.
        self.made_do = False
        self._attempt = self._attempt_on(choice)

    @property
    def voice(self) -> Voice:
        """That of the model whose turn it is, with the caller's options."""
        return self._attempt.voice

    @property
    def metadata(self) -> dict[str, Any]:
        """As `TTSOutput.metadata`, over all attempts. `model` names the one that began."""
        metadata, past = self._attempt.metadata, [attempt.metadata for attempt in self._past]
        for name in _SUMMED if past else ():
            if counts := [each[name] for each in (*past, metadata) if name in each]:
                metadata = {**metadata, name: sum(counts)}
        heard = [text for each in past if each["audio_seconds"] for text in each["warnings"]]
        warnings = dict.fromkeys([*heard, *self._change_warnings(), *metadata["warnings"]])
        model = self._began or self._attempt.choice.served.name
        return {**metadata, "warnings": list(warnings), "model": model}

    async def chunks(self) -> AsyncGenerator[AudioChunk, None]:
        """The audio. A fallback goes on after the last piece that was handed over whole."""
        try:
            self._pass_over()
            while True:
                before = sum(attempt.metadata["audio_seconds"] for attempt in self._past)
                try:
                    async with aclosing(self._attempt.chunks()) as chunks:
                        async for chunk in chunks:
                            self._spoken_to = chunk.span[1]
                            self._began = self._began or self._attempt.choice.served.name
                            words = before and shifted(chunk.words, before)
                            yield replace(chunk, words=words) if words else chunk
                    return
                except _RECOVERABLE as error:
                    self._recover(error)
                except (OptionalDependencyError, CheckerError) as error:
                    self._go_on_untimed(error)
        finally:
            attempts = (*self._past, self._attempt)
            waits = [each.turn.waited for each in attempts if each.turn.waited is not None]
            self._entry.queue_seconds = sum(waits) if waits else None
            self._entry.metadata = self.metadata
            if isinstance(self._speech.text, Replay):
                await self._speech.text.aclose()

    def _go_on_untimed(self, error: VoiceHubError) -> None:
        """Some engines tell only when asked that they have no word timings, before any audio."""
        choice = self._attempt.choice
        if "word_timings" not in self._speech.optional or choice.served.name in self._untimed:
            raise error
        self._untimed.add(choice.served.name)
        self.made_do |= isinstance(error, CheckerError)
        self._past.append(self._attempt)
        self._attempt = self._attempt_on(choice)

    def _pass_over(self) -> None:
        """A model that is down is tried last."""
        if self._rest and not self._asked.served.up:
            self._rest.insert(0, self._asked)
            self._move_on("is down")

    def _recover(self, error: VoiceHubError) -> None:
        """Turn to the next model. Raises if the error does not allow it, or there is none."""
        failed = self._attempt.choice
        if failed.is_forwarded:
            raise error
        if blames_caller(error):
            if failed is self._asked or self._attempt.metadata["audio_seconds"]:
                raise error
            # The request may be fine for the model that it named.
            self._note_refusal(failed, error)
            if self._move_on("refused the request"):
                return
        else:
            failed.served.health.failed(error)
            self._failure = error
            in_mid_piece = getattr(error, "discard", False) and not self._attempt.holds_back
            if not in_mid_piece and self._move_on("failed", f" {error}"):
                self._entry.note(error)
                return
        error = self._failure or error
        error.args = (" ".join([str(error), *self._refusals]),)
        raise error

    def _note_refusal(self, choice: Choice, refusal: VoiceHubError) -> None:
        self._refusals.append(f"The fallback {choice.served.name} refuses this request: {refusal}")

    def _move_on(self, event: str, reason: str = "") -> bool:
        """Make the next attempt, on a model that is up if one is. False if all refuse."""
        left = self._attempt
        self._rest.sort(key=lambda choice: not choice.served.up)
        while self._rest:
            name = (choice := self._rest.pop(0)).served.name
            try:
                self._attempt = self._attempt_on(choice)
            except VoiceHubError as refusal:
                self._note_refusal(choice, refusal)
                continue
            self._past.append(left)
            self.made_do = True
            self._entry.fallback = "" if choice is self._asked else name
            self._changes.append((left.choice.served.name, event, reason, self._spoken_to))
            self._took_over[self._spoken_to] = name
            return True
        return False

    def _change_warnings(self) -> Iterator[str]:
        for left, event, reason, at in self._changes:
            if (speaker := self._took_over[at]) != left:
                place = f"from character {at}" if at else "instead"
                yield f"The model {left} {event}, so {speaker} spoke {place}.{reason}"

    def _attempt_on(self, choice: Choice) -> Attempt:
        """With as many of the caller's options as the model takes, if the rest may be dropped."""
        served, optional = choice.served, self._speech.optional
        given = {k: v for k, v in self._speech.options.items() if v not in (None, "")}
        if not is_replica(choice, self._asked):  # its voices have other names
            given = {k: v for k, v in given.items() if canonical_name(k) != "voice"}
        ignored = self._asked.served.ignored | served.ignored
        untimed = served.name in self._untimed
        *fewer, most = drops(given, served.schemas, ignored, optional, untimed=untimed)
        for dropped in fewer:
            with suppress(LLMBackendCompatibilityError, OptionalDependencyError):
                return self._attempt_without(dropped, given, choice)
        try:
            return self._attempt_without(most, given, choice)
        except (GatewayError, LLMBackendCompatibilityError) as error:
            kept = {name: value for name, value in given.items() if name not in most}
            if name := self._option_to_drop(error, kept, choice):
                error.args = (f"{error} {cure(name, served.name)}",)
            raise

    def _option_to_drop(
        self, error: VoiceHubError, given: Mapping[str, Any], choice: Choice
    ) -> str | None:
        """The option that the model has no use for, if that is why it refuses."""
        if isinstance(error, GatewayError):
            unknown = {canonical_name(name) for name in given} - choice.served.schemas.keys()
            return error.param if error.param in unknown - {"voice", "references"} else None
        if error.option:  # a wrong value, which the caller should mend
            return None
        for name in given:
            with suppress(VoiceHubError):
                if canonical_name(name) != "voice" and self._attempt_without([name], given, choice):
                    return name
        return None

    def _attempt_without(
        self, dropped: list[str], given: Mapping[str, Any], choice: Choice
    ) -> Attempt:
        kept = {name: value for name, value in given.items() if name not in dropped}
        optional, served = self._speech.optional, choice.served
        warnings = (optional.get(n, f"The model {served.name} ignored {n}.") for n in dropped)
        return Attempt(
            choice,
            replace(self._speech, options=admitted(kept, served.schemas, self._domains)),
            key=self._key,
            request_id=self._entry.id,
            start=self._spoken_to,
            patient=not any(other.served.up for other in self._rest),
            warnings=[warning for warning in warnings if warning],
        )
