"""A voice: a model, and the options to call it with."""

from __future__ import annotations

from collections.abc import AsyncIterable, Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from numbers import Real
from typing import TYPE_CHECKING, Any

import voicehub
from voicehub import LLMBackendRequestError
from voicehub.internal import merge
from voicehub.options import SPEED
from voicehub_voices.key import sound_key
from voicehub_voices.stored import StoredVoice, clones, refusal

if TYPE_CHECKING:
    from voicehub import AsyncSpeechStream, Plan, SpeechStream, TTSModel, TTSOutput

Text = str | Iterable[str] | AsyncIterable[str]

#: The arguments of a model's calls that are not options.
_KEYWORDS = ("check", "on_progress", "supervisor")


@dataclass(frozen=True)
class Voice:
    """A model, and the options to call it with.

    Its calls take what the model's take, and their options go over the voice's. `speed` is from
    0.25 to 4 on every model: where the model cannot reach it, the speech is stretched.

    Attributes:
        model: Shared by any number of voices, and closed by whoever loaded it.
        options: They go over the model's own defaults.
        stored: The stored voice whose clip is among the options, if one is.
        stretch: Whether to stretch even where the model has a `speed`, which on some engines
            shifts the pitch or stops the streaming.
    """

    model: TTSModel
    options: Mapping[str, Any] = field(default_factory=dict, hash=False)
    stored: StoredVoice | None = field(default=None, kw_only=True)
    stretch: bool = field(default=False, kw_only=True)

    def with_options(self, options: Mapping[str, Any]) -> Voice:
        """This voice with `options` over its own.

        Raises:
            InvalidInputError: It is a stored voice, and they give another clip or voice.
        """
        if self.stored:
            self.stored.check_beside(options)
        return replace(self, options=merge([self.options, options]))

    @cached_property
    def _planned(self) -> tuple[str, str | None]:
        plan = self.plan()  # not kept, since it holds the clip
        return sound_key(self.model, plan.options), plan.language

    @property
    def key(self) -> str:
        """A hash of the model, the options that shape its sound and the content of their clips.

        It leaves out the endpoint, the options that word the text, and `tempo`.
        """
        return self._planned[0]

    @property
    def language(self) -> str | None:
        """The code of the language that it speaks, if that is known."""
        return self._planned[1]

    @property
    def clones(self) -> bool:
        """Whether its model can speak in the voice of a clip."""
        return clones(self.model)

    @property
    def speed(self) -> float:
        """The pace that is heard; 1 is normal."""
        speed = merge([self.model.options, self.options]).get("speed", 1)
        if isinstance(speed, bool) or not isinstance(speed, Real) or not _allows(SPEED, speed):
            raise refusal("speed", f"speed must be a number from 0.25 to 4, not {speed!r}.")
        return float(speed)

    @property
    def tempo(self) -> float:
        """The factor by which the model's audio is stretched; 1 if the model sets the pace."""
        return self.speed if self._stretches else 1.0

    @property
    def model_options(self) -> dict[str, Any]:
        """The options that the model gets: all but a `speed` that it cannot reach."""
        options = dict(self.options)
        if self._stretches:
            del options["speed"]
            if "speed" in self.model.options:  # or the two would multiply
                options["speed"] = 1
        return options

    @property
    def _stretches(self) -> bool:
        if self.options.get("speed") is None:
            return False
        speed, rule = self.speed, self.model.support.schema["properties"].get("speed")
        return self.stretch or not (rule and _allows(rule, speed))

    def plan(self, text: str | None = None, **options: Any) -> Plan:
        """Check a call as `generate` would, but send nothing. With no text, check the options."""
        return self.model.plan(text, generation_config=self.with_options(options).model_options)

    def generate(self, text: Text, **arguments: Any) -> TTSOutput:
        """All of the speech, or an error that says why."""
        call, tempo = self._call(arguments)
        with self._stretching(call, tempo) as finish:
            return finish(self.model.generate(text, **call))

    async def agenerate(self, text: Text, **arguments: Any) -> TTSOutput:
        """`generate`, on the caller's event loop."""
        import asyncio

        call, tempo = self._call(arguments)
        with self._stretching(call, tempo) as finish:
            output = await self.model.agenerate(text, **call)
            return output if tempo == 1 else await asyncio.to_thread(finish, output)

    def stream(self, text: Text, **arguments: Any) -> SpeechStream:
        """`generate`'s speech in chunks, as it is made."""
        call, tempo = self._call(arguments)
        if tempo == 1:
            return self.model.stream(text, **call)
        return voicehub.SpeechStream(self._chunks(text, call, tempo))

    def astream(self, text: Text, **arguments: Any) -> AsyncSpeechStream:
        """`stream`, on the caller's event loop."""
        call, tempo = self._call(arguments)
        if tempo == 1:
            return self.model.astream(text, **call)
        return voicehub.AsyncSpeechStream(self._chunks(text, call, tempo))

    def _call(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], float]:
        """The arguments for the model's call, and the tempo to apply to its audio."""
        keywords = {name: arguments.pop(name) for name in _KEYWORDS if name in arguments}
        voice = self.with_options(arguments)
        options, tempo = voice.model_options, voice.tempo
        if tempo != 1:  # a pause must have the length that was asked for once it is stretched
            own = merge([self.model.options, options]).get("pause_scale", 1)
            options["pause_scale"] = own * tempo
        return {"generation_config": options, **keywords}, tempo

    def _chunks(self, text: Text, call: dict[str, Any], tempo: float) -> Any:
        from voicehub_voices.stretch import StretchedChunks

        return StretchedChunks(self.model.astream(text, **call), tempo)

    @contextmanager
    def _stretching(
        self, call: dict[str, Any], tempo: float
    ) -> Iterator[Callable[[TTSOutput], TTSOutput]]:
        """Yields what finishes a whole call's output. The file is written only by that."""
        if tempo == 1:
            yield lambda output: output
            return
        from voicehub_audio.internal import stretched
        from voicehub_voices.stretch import stretch

        if (path := call["generation_config"].pop("output_file", None)) is not None:
            self.plan(**call["generation_config"], output_file=path)
        try:
            yield partial(stretch, speed=tempo, path=path)
        except LLMBackendRequestError as error:
            if error.audio is not None and error.sample_rate:
                error.audio = stretched(error.audio, error.sample_rate, tempo)
            raise


def _allows(rule: Mapping[str, Any], speed: Any) -> bool:
    in_range = rule.get("minimum", speed) <= speed <= rule.get("maximum", speed)
    return in_range and speed in rule.get("enum", [speed])
