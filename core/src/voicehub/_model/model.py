"""The model: one checkpoint on one backend, safe to share between threads and tasks."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from voicehub._adapter import Audio, EngineInfo
from voicehub._checker import Checker, as_checker
from voicehub._config.generation import TTSGenerationConfig
from voicehub._dispatch.call import Call, Text
from voicehub._dispatch.threads import in_thread, run_blocking
from voicehub._hints import listing
from voicehub._model.lifecycle import Lifecycle
from voicehub._model.output import TTSOutput
from voicehub._schema.options import PER_CALL
from voicehub._schema.validate import canonical, merge
from voicehub.errors import InvalidInputError, LLMBackendRequestError, VoiceHubWarning

if TYPE_CHECKING:
    from voicehub._audio.files import OutputFile
    from voicehub._model.plan import Plan
    from voicehub._model.stream import AsyncSpeechStream, SpeechStream

GenerationConfig = TTSGenerationConfig | Mapping[str, Any] | None
#: Told how many of the text's characters have been spoken. It must return quickly.
Progress = Callable[[int], object] | None


def _as_options(config: GenerationConfig) -> Mapping[str, Any]:
    if isinstance(config, TTSGenerationConfig):
        return config.to_dict()
    if not isinstance(config, Mapping | None):
        raise InvalidInputError("generation_config must be a TTSGenerationConfig or a mapping.")
    return config or {}


class TTSModel(Lifecycle):
    """What `AutoModelForTextToSpeech` returns."""

    def __init__(
        self, checkpoint: str, model_type: str, device: str = "auto", codec: str | None = None
    ) -> None:
        super().__init__(checkpoint, model_type, device, codec)
        #: The weakest defaults. Those that the pairing does not take are left out, with a warning.
        self.generation_config = TTSGenerationConfig()
        # Defaults from a config file, which are checked like a call's own options.
        self._options: Mapping[str, Any] = {}

    def generate(
        self,
        text: Text,
        *,
        generation_config: GenerationConfig = None,
        on_progress: Progress = None,
        check: Checker | str | None = None,
        **options: Any,
    ) -> TTSOutput:
        """All of the speech, or an error that says why. `output_file=` saves it too.

        With `check`, a take that does not say its text is redone.
        """
        call, file = self._call(text, generation_config, options, stream=False, check=check)
        output = run_blocking(_collect(call, on_progress))
        return _saved(output, file) if file else output

    __call__ = generate

    async def agenerate(
        self,
        text: Text,
        *,
        generation_config: GenerationConfig = None,
        on_progress: Progress = None,
        check: Checker | str | None = None,
        **options: Any,
    ) -> TTSOutput:
        call, file = self._call(text, generation_config, options, stream=False, check=check)
        output = await _collect(call, on_progress)
        return await in_thread(partial(_saved, output, file), guarded=True) if file else output

    def stream(
        self, text: Text, *, generation_config: GenerationConfig = None, **options: Any
    ) -> SpeechStream:
        """Speech as it is made. `text` may be a sync or async iterable, such as an LLM's tokens."""
        from voicehub._dispatch.run import Run
        from voicehub._model.stream import SpeechStream

        return SpeechStream(Run(self._call(text, generation_config, options, stream=True)[0]))

    def astream(
        self, text: Text, *, generation_config: GenerationConfig = None, **options: Any
    ) -> AsyncSpeechStream:
        from voicehub._dispatch.run import Run
        from voicehub._model.stream import AsyncSpeechStream

        return AsyncSpeechStream(Run(self._call(text, generation_config, options, stream=True)[0]))

    def plan(
        self, text: str, *, generation_config: GenerationConfig = None, **options: Any
    ) -> Plan:
        """Check a call as `generate` would and read its clips, but send nothing."""
        from voicehub._model.plan import Plan

        if not isinstance(text, str):
            raise InvalidInputError("Only a whole text can be planned: give a string.")
        return Plan(self._call(text, generation_config, options, stream=False)[0], text)

    def _call(
        self,
        text: Text,
        config: GenerationConfig,
        options: Mapping[str, Any],
        *,
        stream: bool,
        check: Checker | str | None = None,
    ) -> tuple[Call, OutputFile | None]:
        from voicehub._audio.files import OutputFile

        merged = merge([self._defaults(), self._options, _as_options(config), options])
        path = merged.pop("output_file", None)
        if path is not None and (stream or not isinstance(path, str | os.PathLike)):
            raise InvalidInputError("output_file is a path, and only generate takes it.")
        call = Call(self._bound(), text, merged, stream, as_checker(check))
        return call, None if path is None else OutputFile(path)

    def _defaults(self) -> dict[str, Any]:
        defaults = canonical(_as_options(self.generation_config))
        taken = (
            {*self.support.schema["properties"], "output_file"} - set(PER_CALL) if defaults else ()
        )
        if dropped := [name for name in defaults if name not in taken]:
            message = f"{self.support.label} takes no default for {listing(dropped)}."
            warnings.warn(message, VoiceHubWarning, stacklevel=4)
        return {name: value for name, value in defaults.items() if name in taken}

    def list_voices(self) -> list[str]:
        """The names that `voice` takes: the engine's list, or else the family's."""
        return run_blocking(self._bound().list_voices())

    def upload_voice(
        self,
        name: str,
        reference_audio: str | bytes | os.PathLike[str],
        *,
        consent: str,
        reference_text: str | None = None,
        description: str | None = None,
    ) -> None:
        """Store a voice on the engine, replacing any of that name. It is checked first."""
        session = self._bound()
        clip = session.clips.load(reference_audio)
        flow = session.adapter.upload_voice(
            name, clip, consent=consent, transcript=reference_text, description=description
        )
        run_blocking(session.change_voices(flow))

    def delete_voice(self, name: str) -> None:
        session = self._bound()
        run_blocking(session.change_voices(session.adapter.delete_voice(name)))

    def probe(self) -> EngineInfo:
        """Ask what is serving at the endpoint, and whether it matches this model."""
        session = self._bound()
        return run_blocking(session.consult(session.adapter.probe))

    def launch_command(self) -> str | None:
        """The shell command that starts the right engine, in that engine's own environment."""
        return self._bound().adapter.launch_command()


async def _collect(call: Call, on_progress: Progress) -> TTSOutput:
    from voicehub._audio.pcm import join
    from voicehub._dispatch.run import Run

    run, parts = Run(call), []
    try:
        while chunk := await run.next():
            parts.append(Audio(chunk.audio, chunk.sample_rate))
            if on_progress:
                on_progress(chunk.span[1])
    except LLMBackendRequestError as error:
        if error.audio is not None and error.sample_rate:
            parts.append(Audio(error.audio, error.sample_rate))
        if parts:
            error.audio, error.sample_rate = join(parts).samples, parts[0].sample_rate
        raise
    finally:
        await run.aclose()
    audio = join(parts)
    return TTSOutput(audio.samples, audio.sample_rate, metadata=run.metadata)


def _saved(output: TTSOutput, file: OutputFile) -> TTSOutput:
    output.file_path = file.write(Audio(output.audio, output.sample_rate))
    return output
