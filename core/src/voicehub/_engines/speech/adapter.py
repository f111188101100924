"""The adapter for any model behind `/v1/audio/speech`. Families subclass it to add their rules."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

from voicehub._contract.adapter import Adapter, Target
from voicehub._contract.messages import Conversation, EngineInfo, Exchange, Flow, Job, Query
from voicehub._engines.common.probe import launch_command, probe
from voicehub._engines.speech import voices
from voicehub._engines.speech.dialects import DIALECTS, PLAIN
from voicehub._hints import listing
from voicehub._media.audio.clip import Clip
from voicehub._plugins.discovery import type_key
from voicehub._registry.records import LLMBackendSupport
from voicehub._types import Options
from voicehub.errors import LLMBackendRequestError

_FIELDS = {
    "mode": "task_type",
    "instruct": "instructions",
    "reference_audio": "ref_audio",
    "reference_text": "ref_text",
}


def speech_record(
    model_type: str, backend: str, checkpoint_family: str, **fields: Any
) -> LLMBackendSupport:
    """The record of a pairing on the speech transport. `fields` are `LLMBackendSupport`'s."""
    engine = "the native backend" if backend == "native" else DIALECTS.get(backend, PLAIN).engine
    fields.setdefault("needs_voice", backend == "openai")  # that API has no default voice
    return LLMBackendSupport(
        model_type, backend, ("speech",), "speech", engine, checkpoint_family, **fields
    )


class SpeechAdapter(Adapter):
    """Sends each option as the field of that name, in the dialect of the backend."""

    #: Channels of the model's output. Only needed where a stream does not say.
    channels = 1
    #: False for a model that the engine cannot stream. It is then streamed piece by piece.
    streams = True
    #: A take of this many tokens may have met a limit of the engine's, which it would not report.
    token_ceiling: int | None = None
    #: Whether a clip is useless without its transcript.
    needs_transcript = False
    #: Whether the model can speak with a voice that is stored on the engine.
    stores_voices = True
    #: Added to the engine's launch command.
    launch_flags = ""
    _assumed_rate: int | None = None  # `default_sample_rate` of `LLMServingClient.synthesize`

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.backend = target.support.backend.value
        self._dialect = DIALECTS.get(self.backend, PLAIN)
        if self.clip_limits is Adapter.clip_limits:
            self.clip_limits = self._dialect.clip_limits
        self._properties = target.support.schema["properties"]
        self._defaults = target.support.defaults
        self.install_commands = (*self._dialect.install, *self.install_commands)

    def check(self, options: dict[str, Any]) -> None:
        if self.checks_voice and options.get("voice", "").lower() == "default":
            del options["voice"]
        cloning = "reference_audio" in options
        if self.checks_voice and cloning and "voice" in options:
            self.refuse("would ignore voice beside reference_audio. Give one of them.")
        if "reference_text" in options and not cloning:
            self.refuse("takes reference_text only with reference_audio.")
        if cloning and self.needs_transcript and "reference_text" not in options:
            self.refuse("needs reference_text, the exact words of reference_audio.")
        if (mode := options.pop("mode", "auto")).strip().lower() != "auto":
            options["mode"] = self._task(mode)
        if "duration_tokens" in options and "token_count" in options:
            self.refuse("would ignore duration_tokens beside token_count. Give one of them.")

    def invents_voice(self, options: Options) -> bool:
        return self.holds_voice and not {"voice", "reference_audio", "references"} & set(options)

    def _task(self, mode: str) -> str:
        support = self.target.support
        defaults = (support.task_type_without_reference, support.task_type_with_reference)
        names = [*(task for _, task in support.task_type_aliases), *filter(None, defaults)]
        spellings = (*zip(names, names, strict=True), *support.task_type_aliases)
        tasks = {type_key(spelling): task for spelling, task in spellings}
        if tasks and type_key(mode) not in tasks:
            self.refuse(f"has no mode {mode!r}. It has: {listing(sorted(set(names)))}.")
        return tasks.get(type_key(mode), mode)

    def only(self, options: Options, accepted: set[str], who: str) -> None:
        """Refuse the options that one variant of the family would ignore."""
        accepted = accepted & set(self._properties)
        if ignored := sorted(set(options) - accepted):
            names = listing(sorted(accepted))
            self.refuse(f"does not take {listing(ignored)} for {who}. Accepted: {names}.")

    def defaults(self, options: Options) -> dict[str, Any]:
        """Options that are sent unasked: the schema's defaults, and the record's task."""
        support = self.target.support
        cloning = "reference_audio" in options
        task = support.task_type_with_reference if cloning else support.task_type_without_reference
        return {**self._defaults, "mode": task} if task else dict(self._defaults)

    def fields(self, options: Options) -> dict[str, Any]:
        """These options as the engine's request fields."""
        body: dict[str, Any] = {}
        for name, value in options.items():
            if name == "top_k" and value == 0:
                value = self._dialect.top_k_off
            if name in self._dialect.nested:
                body.setdefault("extra_params", {})[name] = value
            elif name != "stream_format":
                body[_FIELDS.get(name, name)] = value.url if isinstance(value, Clip) else value
        if self.target.support.reference_format == "references" and "ref_audio" in body:
            transcript = {"text": body.pop("ref_text")} if "ref_text" in body else {}
            body["references"] = [{"audio_path": body.pop("ref_audio"), **transcript}]
        return body

    def _body(self, job: Job) -> dict[str, Any]:
        config, body = self.target.config, dict[str, Any]()
        unasked = self.fields(self.defaults(job.options))
        for layer in (unasked, config.extra_body, self.fields(job.options)):
            for name, value in layer.items():
                nested = name == "extra_params" and isinstance(value, dict)
                body[name] = {**(body.get(name) or {}), **value} if nested else value
        named = {"model": config.model} if config.model else {}
        return body | named | {"input": job.text, "response_format": "wav"}

    def start(self, job: Job) -> Exchange | Conversation:
        from voicehub._engines.speech.replies import SPEECH_PATH, read_speech

        body, dialect = self._body(job), self._dialect
        pace_streams = dialect.streams_speed or body.get("speed", 1) == 1
        streamed = job.stream and self.streams and pace_streams
        form = job.options.get("stream_format", next(iter(dialect.stream_fields)))
        if streamed and form == "websocket":
            return self._conversation(body, job)
        if streamed:
            body |= dialect.stream_fields[form]
        elif dialect is not PLAIN:
            body["stream"] = False
        budget = min(filter(None, (body.get("max_new_tokens"), self.token_ceiling)), default=None)
        ask = streamed and dialect.keeps_outcomes
        reader = partial(read_speech, budget=budget, ask_outcome=ask, rate=self._assumed_rate)
        return Exchange(SPEECH_PATH, json=body, reader=reader, streamed=streamed)

    def _conversation(self, body: dict[str, Any], job: Job) -> Conversation:
        from voicehub._engines.speech.websocket import conversation

        asked = {**self.target.config.extra_body, **self.fields(job.options)}
        if dropped := [name for name in self._dialect.websocket_drops if name in asked]:
            names = [*asked.get("extra_params", ()), *(n for n in dropped if n != "extra_params")]
            self.refuse(f"drops {listing(names)} on a WebSocket. Use stream_format='sse'.")
        whole = self.invents_voice(job.options) or {"token_count", "duration_tokens"} & set(asked)
        if whole and (cuts := self._dialect.websocket_cuts) and re.search(cuts, job.text):
            self.refuse("restarts voice and length at each full stop. Use stream_format='sse'.")
        if self._dialect.websocket_format_known:
            return conversation(body, None)
        if self.sample_rate is None:
            self.refuse("misstates its sample rate on a WebSocket. Use stream_format='sse'.")
        return conversation(body, (self.sample_rate, self.channels))

    def list_voices(self) -> Flow[list[str]]:
        return voices.list_voices()

    def upload_voice(
        self,
        name: str,
        clip: Clip,
        *,
        consent: str,
        transcript: str | None,
        description: str | None,
        overwrite: bool = False,
    ) -> Flow[None]:
        if not self.stores_voices or self._dialect is PLAIN:
            self.refuse("cannot speak with a stored voice on this checkpoint.")
        if self.needs_transcript and not (transcript or "").strip():
            self.refuse("needs reference_text, the exact words of the clip.")
        if name.lower() in map(str.lower, self.preset_voices):
            self.refuse(f"already has a built-in voice {name!r}.")
        fields = {"consent": consent, "ref_text": transcript, "speaker_description": description}
        return voices.upload_voice(name, clip, fields, overwrite=overwrite)

    def delete_voice(self, name: str) -> Flow[None]:
        return voices.delete_voice(name)

    def probe(self) -> Flow[EngineInfo]:
        """Ask for the engine's models, and see that an Omni engine has its speech routes."""
        engine = yield from probe(self.target.config)
        try:
            if self._dialect is not PLAIN:
                yield Query(voices.VOICES_PATH)
        except LLMBackendRequestError as error:
            problem = f"Its speech routes do not answer. Is it an Omni build? {error}"
            return replace(engine, problems=(*engine.problems, problem))
        return engine

    def launch_command(self) -> str | None:
        if self._dialect.launch is None:
            return None
        name_flag = "--model-name" if self.backend == "sglang" else "--served-model-name"
        command = launch_command(self._dialect.launch, self.target, name_flag)
        return f"{command} {self.launch_flags}".strip()
