"""The settings of the conformance kit, and the helpers that call the family under test."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from os import PathLike
from types import MappingProxyType
from typing import Any

import numpy as np
import pytest

import voicehub
from voicehub.internal import CONTROLS, adapter_of, get_family
from voicehub.plugin import Samples
from voicehub_testing.conformance.wire import Wire
from voicehub_testing.engine import FakeEngine
from voicehub_testing.replies import Reply
from voicehub_testing.server import Request


class Subject:
    """The family under test. A subclass of `FamilyConformance` sets these attributes."""

    #: The family, which must be installed. All else is optional.
    model_type: str
    #: The backends to check. By default, all that the family has a record for.
    backends: Sequence[str] = ()
    #: The checkpoint to load. By default, the family's own.
    checkpoint: str | PathLike[str] | None = None
    #: The options of each kind of call; between them they must admit every option. A `checkpoint`
    #: among them picks a variant, and a `text` replaces ours.
    calls: Sequence[Mapping[str, Any]] = ({},)
    #: Two or more values for any option whose schema does not suggest good ones.
    values: Mapping[str, Sequence[Any]] = MappingProxyType({})
    #: Options that no call here can exercise, each with the reason.
    untestable: Mapping[str, str] = MappingProxyType({})
    #: The checks that the subclass replaces or sets to None, by name, each with the reason.
    overridden: Mapping[str, str] = MappingProxyType({})
    #: What the checks ask the model to say.
    text = "The ferry leaves at six."
    #: For a token family: its codec, and what the engine answers, the stop token included.
    codec: str | PathLike[str] | None = None
    tokens: Sequence[int] = ()
    #: False if a stream is bare samples, where only a broken connection shows a cut.
    marks_its_end = True
    #: For a protocol other than HTTP: the URL of an engine that you run, as `tcp://127.0.0.1:9`.
    #: The two checks that spoil an HTTP reply are then skipped.
    endpoint: str | None = None

    def answer(self, request: Request) -> Reply | None:
        """The engine's reply. Override this for an HTTP protocol of your own."""
        return self._engine.answer(request)

    def effect(self, audio: Samples) -> object:
        """What an option must change: the request, or the audio if there is no HTTP request."""
        return self._wire.sent() if self._over_http else audio.tobytes()

    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        """Run each check for each backend, and the check of options for each option."""
        records = voicehub.list_llm_backend_support(model_type=self.model_type)
        schemas = {r.backend.value: r.schema for r in records}
        backends = list(self.backends or schemas)
        if "option" in metafunc.fixturenames:
            pairs = [
                (b, o) for b in backends for o in schemas[b]["properties"] if o not in CONTROLS
            ]
            metafunc.parametrize(("backend", "option"), pairs)
        elif "backend" in metafunc.fixturenames:
            metafunc.parametrize("backend", backends)

    @pytest.fixture
    def _rig(self, backend: str) -> Iterator[None]:
        with self._rigged(backend):
            yield

    @contextmanager
    def _rigged(self, backend: str) -> Iterator[None]:
        self._backend, self._over_http = backend, backend != "native" and not self.endpoint
        schemes = voicehub.get_llm_backend_support(self.model_type, backend)[0].schemes
        if self._over_http and "http" not in schemes:
            problem = f"Run an engine, and set `endpoint` to its {schemes[0]}:// URL."
            pytest.fail(problem, pytrace=False)
        with ExitStack() as self._stack, warnings.catch_warnings():
            warnings.simplefilter("ignore", voicehub.VoiceHubWarning)
            self._engine = self._stack.enter_context(FakeEngine(backend))
            self._engine.tokens = list(self.tokens)
            self._wire = self._stack.enter_context(Wire(self.answer))
            yield

    def _need_http(self) -> None:
        if not self._over_http:
            pytest.skip("There is no HTTP reply to spoil.")

    def _need_native(self) -> None:
        if self._backend != "native":
            pytest.skip("The engine is not in this process.")

    def _own_voices(self, model: voicehub.TTSModel) -> Sequence[str]:
        """The family's own voices. An engine's list would be the fake one's."""
        voices = adapter_of(model).preset_voices
        if not voices and self._backend == "native":
            with suppress(voicehub.VoiceHubError):
                return model.list_voices()
        return voices

    def _open(
        self, call: Mapping[str, Any], device: str = "auto", **config: Any
    ) -> voicehub.TTSModel:
        if self._backend != "native":
            config |= {"endpoint": self.endpoint or self._wire.endpoint, "timeout": 60}
        default = self.checkpoint or get_family(self.model_type).default_checkpoint
        model = voicehub.AutoModelForTextToSpeech.from_pretrained(
            call.get("checkpoint", default),
            model_type=self.model_type,
            device=device,
            codec_name_or_path=self.codec,
            llm_backend=self._backend,
            llm_backend_config=config,
        )
        return self._stack.enter_context(model)

    def _arguments(self, model: voicehub.TTSModel, call: Mapping[str, Any]) -> dict[str, Any]:
        steady = {"seed": 1} if model.uses_llm_token_backend else {}  # else the core draws one
        # A stand-in engine's reply need not be as long or as loud as speech, or say the text.
        lenient = {"min_audio_seconds": 0, "check": False}
        if model.support.needs_voice and not call and (voices := self._own_voices(model)):
            call = {"voice": voices[0]}
        arguments = {"text": self.text, "max_retries": 0, **lenient, **steady, **call}
        return {name: value for name, value in arguments.items() if name != "checkpoint"}

    def _accepted(self, **config: Any) -> Iterator[tuple[voicehub.TTSModel, dict[str, Any]]]:
        """A model and the arguments for each of `calls` that this backend takes."""
        refusals = []
        for call in self.calls:
            try:
                model = self._open(call, **config)
                model.plan(**(arguments := self._arguments(model, call)))
            except voicehub.LLMBackendCompatibilityError as refusal:
                refusals.append(str(refusal))
            else:
                yield model, arguments
        assert len(refusals) < len(self.calls), f"Set `calls` to one that works: {refusals}"

    @staticmethod
    def _speak(model: voicehub.TTSModel, arguments: Mapping[str, Any], stream: bool) -> Samples:
        if stream:
            return np.concatenate([chunk.audio for chunk in model.stream(**arguments)])
        return model.generate(**arguments).audio
