"""The adapter for any model behind `/v1/audio/speech`. Families subclass it to add their rules."""

from __future__ import annotations

from functools import partial
from typing import Any

from voicehub._adapter import (
    Adapter,
    Clip,
    Conversation,
    EngineInfo,
    Exchange,
    Flow,
    Job,
    Options,
    Target,
)
from voicehub._hints import listing
from voicehub._registry.records import LLMBackendSupport, type_key
from voicehub._speech import management
from voicehub._speech.dialects import DIALECTS, PLAIN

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
    engine = DIALECTS.get(backend, PLAIN).engine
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

    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self.backend = target.support.backend.value
        self._dialect = DIALECTS.get(self.backend, PLAIN)
        if self.clip_limits is Adapter.clip_limits:
            self.clip_limits = self._dialect.clip_limits
        self._properties = target.support.schema["properties"]
        self._defaults = target.support.defaults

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
        if "mode" in options:
            options["mode"] = self._task(options["mode"])
        if "duration_tokens" in options and "token_count" in options:
            self.refuse("would ignore duration_tokens beside token_count. Give one of them.")

    def invents_voice(self, options: Options) -> bool:
        return self.holds_voice and not {"voice", "reference_audio", "references"} & set(options)

    def _task(self, mode: str) -> str:
        support = self.target.support
        defaults = (support.task_type_without_reference, support.task_type_with_reference)
        names = [*(task for _, task in support.task_type_aliases), *filter(None, defaults)]
        tasks = {
            type_key(a): task
            for a, task in (*zip(names, names, strict=True), *support.task_type_aliases)
        }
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
        return body | {"model": config.model, "input": job.text, "response_format": "wav"}

    def start(self, job: Job) -> Exchange | Conversation:
        from voicehub._speech.replies import SPEECH_PATH, read_speech

        body, dialect = self._body(job), self._dialect
        streamed = (
            job.stream and self.streams and (dialect.streams_speed or body.get("speed", 1) == 1)
        )
        form = job.options.get("stream_format", next(iter(dialect.stream_fields)))
        if streamed and form == "websocket":
            return self._conversation(body, job)
        if streamed:
            body |= dialect.stream_fields[form]
        elif dialect is not PLAIN:
            body["stream"] = False
        reader = partial(
            read_speech,
            budget=min(
                filter(None, (body.get("max_new_tokens"), self.token_ceiling)), default=None
            ),
            ask_outcome=streamed and dialect.keeps_outcomes,
        )
        return Exchange(SPEECH_PATH, json=body, reader=reader, streamed=streamed)

    def _conversation(self, body: dict[str, Any], job: Job) -> Conversation:
        from voicehub._speech.websocket import conversation

        asked = {**self.target.config.extra_body, **self.fields(job.options)}
        if dropped := [name for name in self._dialect.websocket_drops if name in asked]:
            names = [*asked.get("extra_params", ()), *(n for n in dropped if n != "extra_params")]
            self.refuse(f"drops {listing(names)} on a WebSocket. Use stream_format='sse'.")
        if self._dialect.websocket_format_known:
            return conversation(body, None)
        if self.sample_rate is None:
            self.refuse(
                "does not tell its true sample rate on a WebSocket. Use stream_format='sse'."
            )
        return conversation(body, (self.sample_rate, self.channels))

    def list_voices(self) -> Flow[list[str]]:
        return management.list_voices()

    def upload_voice(
        self,
        name: str,
        clip: Clip,
        *,
        consent: str,
        transcript: str | None,
        description: str | None,
    ) -> Flow[None]:
        if not self.stores_voices or self._dialect is PLAIN:
            self.refuse("cannot speak with a stored voice on this checkpoint.")
        if self.needs_transcript and not (transcript or "").strip():
            self.refuse("needs reference_text, the exact words of the clip.")
        if name.lower() in map(str.lower, self.preset_voices):
            self.refuse(f"already has a built-in voice {name!r}.")
        fields = {"consent": consent, "ref_text": transcript, "speaker_description": description}
        return management.upload_voice(name, clip, fields)

    def delete_voice(self, name: str) -> Flow[None]:
        return management.delete_voice(name)

    def probe(self) -> Flow[EngineInfo]:
        return management.probe(self.target.config, voices=self._dialect is not PLAIN)

    def launch_command(self) -> str | None:
        if self._dialect.launch is None:
            return None
        command = management.launch_command(self._dialect.launch, self.target)
        return f"{command} {self.launch_flags}".strip()
