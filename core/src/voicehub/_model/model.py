"""The model: one checkpoint on one backend, safe to share between threads and tasks."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from voicehub._config.generation import TTSGenerationConfig
from voicehub._contract.adapter import Adapter
from voicehub._contract.messages import EngineInfo
from voicehub._dispatch.call import NO_TEXT, CheckedCall, Text
from voicehub._dispatch.pipeline import Pipeline
from voicehub._dispatch.supervisor import Supervisor
from voicehub._dispatch.threads import UNTIL_DONE, in_thread, run_blocking
from voicehub._files import Inputs
from voicehub._hints import listing
from voicehub._media.audio.files import OutputFile
from voicehub._model.output import TTSOutput
from voicehub._model.plan import Plan
from voicehub._model.stream import AsyncSpeechStream, SpeechStream
from voicehub._model.training import Trainable
from voicehub._schema.options import PER_CALL
from voicehub._schema.validate import canonical, merge
from voicehub._types import Samples, Word
from voicehub._warnings import collecting, warn
from voicehub.errors import InvalidInputError, LLMBackendRequestError

GenerationConfig = TTSGenerationConfig | Mapping[str, Any] | None
Progress = Callable[[int], object] | None


def _as_options(config: GenerationConfig) -> Mapping[str, Any]:
    if isinstance(config, TTSGenerationConfig):
        return config.to_dict()
    if not isinstance(config, Mapping | None):
        raise InvalidInputError("generation_config must be a TTSGenerationConfig or a mapping.")
    return config or {}


class TTSModel(Trainable):
    """One checkpoint on one backend, as `AutoModelForTextToSpeech` returns it."""

    def generate(
        self,
        text: Text,
        *,
        generation_config: GenerationConfig = None,
        on_progress: Progress = None,
        **options: Any,
    ) -> TTSOutput:
        """All of the speech, or an error that says why.

        Args:
            text: Of any length: a string, or a sync or async iterable of strings.
            generation_config: Defaults for `options`.
            on_progress: Told how many characters have been spoken. It must return quickly.
            **options: Those of `support.schema`, and `output_file` to save the speech too. `check`
                takes a checker, its name or False: a take that does not say its text is redone.

        Raises:
            InvalidInputError: The text or a clip is unusable.
            LLMBackendCompatibilityError: This pairing would refuse or ignore an option.
            LLMBackendRequestError: The engine failed, or its speech was wrong after retries.
        """
        call, inputs, path = self._call(text, generation_config, options, stream=False)
        output = run_blocking(_collect(Pipeline(call), inputs, on_progress))
        if path:
            output.save(path)
        return output

    __call__ = forward = generate

    async def agenerate(
        self,
        text: Text,
        *,
        generation_config: GenerationConfig = None,
        on_progress: Progress = None,
        supervisor: Supervisor | None = None,
        **options: Any,
    ) -> TTSOutput:
        """`generate`, on the caller's event loop. Cancelling it ends the engine's work."""
        call, inputs, path = self._call(text, generation_config, options, stream=False)
        output = await _collect(Pipeline(call, supervisor), inputs, on_progress)
        if path:
            await in_thread(partial(output.save, path), exit_wait=UNTIL_DONE)
        return output

    def stream(
        self, text: Text, *, generation_config: GenerationConfig = None, **options: Any
    ) -> SpeechStream:
        """`generate`'s speech in chunks, as it is made. Iterating raises its request errors.

        With `check`, a piece is handed over only once it has passed.
        """
        call, *_ = self._call(text, generation_config, options, stream=True)
        return SpeechStream(Pipeline(call))

    def astream(
        self,
        text: Text,
        *,
        generation_config: GenerationConfig = None,
        supervisor: Supervisor | None = None,
        **options: Any,
    ) -> AsyncSpeechStream:
        """`stream`, on the caller's event loop."""
        whole = bool(supervisor and supervisor.whole)
        call, *_ = self._call(text, generation_config, options, stream=True, whole=whole)
        return AsyncSpeechStream(Pipeline(call, supervisor))

    def plan(
        self, text: str | None = None, *, generation_config: GenerationConfig = None, **options: Any
    ) -> Plan:
        """Check a call as `generate` would and read its clips, but send nothing.

        With no text, only the options are checked.
        """
        if not isinstance(text, str | None):
            raise InvalidInputError("Only a whole text can be planned: give a string.")
        whole = NO_TEXT if text is None else text
        return Plan(self._call(whole, generation_config, options, stream=False)[0])

    def inputs(self, options: Mapping[str, Any]) -> Inputs:
        """The files that a call with these options reads, the model's own among them."""
        own = [self._config_path, self._location, f"{self._location}.json"]
        if self._location and os.access(self._location, os.F_OK):
            own += [*Path(self._location).glob("*.json")]
        return Inputs(own, self.options, options)

    def _call(
        self,
        text: Text,
        config: GenerationConfig,
        options: Mapping[str, Any],
        stream: bool,
        whole: bool = False,
    ) -> tuple[CheckedCall, Inputs, str | None]:
        context = collecting({})
        merged = merge([context.run(self._defaults), self.options, _as_options(config), options])
        path = merged.pop("output_file", None)
        if path is not None and (stream or not isinstance(path, str | os.PathLike)):
            raise InvalidInputError("output_file is a path, and only generate takes it.")
        call = context.run(CheckedCall, self._bound(), text, merged, stream and not whole)
        inputs = Inputs(merged)
        return call, inputs, None if path is None else OutputFile(path, inputs).path

    def _defaults(self) -> dict[str, Any]:
        if not (defaults := canonical(_as_options(self.generation_config))):
            return {}
        taken = {*self.support.schema["properties"], "output_file"} - set(PER_CALL)
        if dropped := [name for name in defaults if name not in taken]:
            warn(f"{self.support.label} takes no default for {listing(dropped)}.")
        return {name: value for name, value in defaults.items() if name in taken}

    def list_voices(self) -> list[str]:
        """The names that `voice` takes: the engine's list, or else the family's."""
        return run_blocking(self.alist_voices())

    async def alist_voices(self, *, cached: bool = False) -> list[str]:
        """`list_voices`, for async code. With `cached`, an answer of the last 30 s will do."""
        return await self._bound().list_voices(cached=cached)

    def upload_voice(
        self,
        name: str,
        reference_audio: str | bytes | os.PathLike[str],
        *,
        consent: str,
        reference_text: str | None = None,
        description: str | None = None,
        overwrite: bool = False,
    ) -> None:
        """Store a voice on the engine. One of that name is replaced only with `overwrite`."""
        backend = self._bound()
        clip = backend.clips.load(reference_audio)
        upload = partial(backend.adapter.upload_voice, name, clip, consent=consent)
        upload = partial(upload, transcript=reference_text, description=description)
        run_blocking(backend.change_voices(partial(upload, overwrite=overwrite)))

    def delete_voice(self, name: str) -> None:
        """Remove a stored voice from the engine."""
        backend = self._bound()
        run_blocking(backend.change_voices(partial(backend.adapter.delete_voice, name)))

    def probe(self) -> EngineInfo:
        """Ask what is serving at the endpoint, and whether it matches this model."""
        return run_blocking(self.aprobe())

    async def aprobe(self) -> EngineInfo:
        """`probe`, for async code."""
        backend = self._bound()
        return await backend.consult(backend.adapter.probe)

    def launch_command(self) -> str | None:
        """The shell command that starts the right engine, in that engine's own environment."""
        return self._bound().adapter.launch_command()


def adapter_of(model: TTSModel) -> Adapter:
    return model._bound().adapter


def check_options(model: TTSModel, options: Mapping[str, Any]) -> None:
    """Raise what `plan` would for these options, but read no clip."""
    model._call(NO_TEXT, None, options, stream=False)


async def _collect(pipeline: Pipeline, inputs: Inputs, on_progress: Progress) -> TTSOutput:
    rate = 0
    speech: bytearray | memoryview = bytearray()
    words: list[Word] = []
    try:
        while chunk := await pipeline.next():
            speech, rate = _extended(speech, chunk.audio), chunk.sample_rate
            words += chunk.words
            if on_progress:
                on_progress(chunk.span[1])
    except LLMBackendRequestError as error:
        if rate:
            speech = speech if error.audio is None else _extended(speech, error.audio)
            error.audio, error.sample_rate = np.frombuffer(speech, np.float32), rate
        raise
    finally:
        await pipeline.aclose()
    audio = np.frombuffer(speech, np.float32)
    output = TTSOutput(audio, rate, None, pipeline.metadata, tuple(words))
    output._inputs = inputs
    return output


def _extended(speech: bytearray | memoryview, samples: Samples) -> bytearray | memoryview:
    """One growing buffer, since joining chunks would need twice the memory. One is not copied."""
    more = np.ascontiguousarray(samples, np.float32).data
    if not speech:
        return more
    speech = speech if isinstance(speech, bytearray) else bytearray(speech)
    speech += more
    return speech
