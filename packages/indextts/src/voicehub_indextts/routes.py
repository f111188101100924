"""The routes of OmniRT's IndexTTS service, so that its clients can use the gateway.

Only the gateway's hook imports this, so the package does not depend on the gateway.
"""

import time
from collections.abc import Mapping
from typing import Any

from voicehub import LLMBackend
from voicehub_indextts.model import SAMPLE_RATE, SERVICE_RATE
from voicehub_indextts.options import NATIVE_DEFAULTS, implied
from voicehub_indextts.wire import KEYS, PATHS, drop_ignored
from voicehub_server import Gateway, GatewayError, Request, ServedModel, Speech

Fields = dict[str, Any]

_SCHEMA = {"adapter_schema": "text2audio.service.v1"}
_HEADERS = {
    "content-type": f"audio/L16; rate={SERVICE_RATE}; channels=1",
    "x-audio-sample-rate": str(SERVICE_RATE),
    "x-omnirt-adapter-schema": _SCHEMA["adapter_schema"],
    "x-omnirt-model": "indextts",
}
# OmniRT's service accepts these fields, and IndexTTS-2 does not read them.
_UNUSED = ("model", "stream", "reference_text")
_FIELD_NAMES = {"input": "text"} | {name: key for key, name in KEYS.items() if name != key}
_PCM: dict[str, Fields] = {"audio/L16": {}}


def add_routes(gateway: Gateway) -> None:
    """Add `/v1/text2audio/*`, and the service's short paths if an IndexTTS model is served."""
    models = {name: m for name, m in gateway.models.items() if m.model.model_type == "indextts"}
    routes = _Routes(models)
    gateway.add_endpoint("GET", "/v1/text2audio/models", routes.models)
    gateway.add_endpoint("GET", "/v1/text2audio/health", routes.health, public=True)
    gateway.add_endpoint("GET", "/v1/text2audio/metrics", routes.metrics, scopes=["metrics"])
    gateway.add_endpoint("POST", "/v1/text2audio/warmup", routes.warmup)
    gateway.add_endpoint("POST", "/v1/text2audio/stream", routes.stream, replies=_PCM)
    gateway.add_endpoint("POST", "/v1/text2audio/indextts", routes.indextts, replies=_PCM)
    if models:  # these paths are generic, so they are claimed only when they are needed
        gateway.add_endpoint("GET", "/models", routes.models)
        gateway.add_endpoint("GET", "/healthz", routes.healthz, public=True)
        gateway.add_endpoint("POST", "/warmup", routes.warmup)


class _Routes:
    def __init__(self, models: Mapping[str, ServedModel]) -> None:
        self._models = models
        self._first = next(iter(models.values()), None)

    async def models(self, request: Request) -> Fields:
        """IndexTTS's status and settings, as OmniRT's service gives them."""
        first = self._first and request.caller.models.get(self._first.name)
        status = self._readiness() | (_settings(first) if first else {})
        return {**_SCHEMA, "models": ["indextts"], "statuses": [status]}

    async def health(self, _: Request) -> Fields:
        """Whether IndexTTS is ready."""
        status = self._readiness()
        return {**_SCHEMA, "ok": status["connected"], "statuses": [status]}

    async def healthz(self, _: Request) -> Fields:
        """Whether the gateway is alive."""
        return {"ok": True}

    async def metrics(self, request: Request) -> Fields:
        """IndexTTS's status, with a count of the models that are ready."""
        [status] = (await self.models(request))["statuses"]
        counts = {"model_count": 1, "ready_count": int(status["connected"])}
        return {**_SCHEMA, **counts, "statuses": [status], "timestamp": time.time()}

    async def warmup(self, request: Request) -> Fields:
        """Load IndexTTS, and speak `text` as a warm-up."""
        fields = await request.json()
        served, text, start = self._named(fields), fields.get("text") or "", time.perf_counter()
        if not isinstance(text, str) or len(text) > 300:
            raise GatewayError(400, "text must be a string of 300 characters at most.", "text")
        await request.caller.warm_up(served, text)
        elapsed = round((time.perf_counter() - start) * 1000, 3)
        return {"ok": True, "model": fields.get("model", "indextts"), "elapsed_ms": elapsed}

    async def stream(self, request: Request) -> Speech:
        """IndexTTS's speech as 16 kHz PCM, with its settings under `config`."""
        served = self._named(fields := await request.json())
        if fields.pop("audio_format", None) not in (None, "pcm_s16le"):
            raise GatewayError(400, "audio_format must be pcm_s16le.", "audio_format")
        if not isinstance(config := fields.pop("config", None) or {}, dict):
            raise GatewayError(400, "config must be an object.", "config")
        profile = fields.pop("speaker_profile", None)
        fields["voice"] = fields.get("voice") or profile
        return _speech(served, _given(config) | _given(fields))

    async def indextts(self, request: Request) -> Speech:
        """IndexTTS's speech as 16 kHz PCM, with its settings beside `text`."""
        fields = await request.json()
        # On this route `model` is usually a checkpoint's name, which OmniRT's service ignores.
        return _speech(
            self._models.get(str(fields.get("model"))) or self._named({}), _given(fields)
        )

    def _named(self, fields: Fields) -> ServedModel:
        name = fields.get("model") or "indextts"
        if served := self._models.get(str(name)):
            return served
        if name != "indextts":
            raise GatewayError(404, "Unknown text2audio model. Name indextts.", "model")
        if self._first is None:
            raise GatewayError(503, "IndexTTS runtime is disabled: no such model is configured.")
        return self._first

    def _readiness(self) -> Fields:
        ready = bool(self._first and self._first.ready)
        reason = "runtime" if ready else "runtime_not_ready" if self._first else "runtime_disabled"
        return {"id": "indextts", "ready": ready, "connected": ready, "reason": reason}


def _given(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value not in (None, "")}


def _speech(served: ServedModel, fields: Fields) -> Speech:
    for name in PATHS:
        if name in fields:
            problem = f"{name} names a file on the server, which a caller cannot do."
            raise GatewayError(400, f"{problem} Name one of the config file's voices.", name)
    text, voice = fields.pop("text", ""), fields.pop("voice", None)
    options = {KEYS.get(key, key): value for key, value in fields.items() if key not in _UNUSED}
    presets = {name.casefold(): preset for name, preset in served.presets.items()}
    dropped = drop_ignored(
        options,
        presets.get(str(voice).casefold(), served.options),
        service=served.model.llm_backend is not LLMBackend.NATIVE,
    )
    return Speech(
        text,
        model=served.name,
        voice=voice,
        options=options,
        format="pcm",
        sample_rate=SERVICE_RATE,
        headers=_HEADERS | ({"x-voicehub-ignored": ", ".join(dropped)} if dropped else {}),
        field_names=_FIELD_NAMES,
    )


def _settings(served: ServedModel) -> Fields:
    """The model's settings in the shape of OmniRT's status, but without any file path."""
    native = served.model.llm_backend is LLMBackend.NATIVE
    known = {**served.model.support.defaults, **served.options}
    known |= implied(known, service=not native)
    if native:  # a service behind the gateway has settings of its own
        known = {**NATIVE_DEFAULTS, **known}
    private = (*PATHS, "voice", "emo_text")
    status = {
        key: known[name] for key, name in KEYS.items() if name in known and key not in private
    }
    status |= {"model": served.name, "streaming": True}
    status |= {"sample_rate": SERVICE_RATE, "model_sample_rate": SAMPLE_RATE}
    if mode := known.get("streaming_mode"):
        windowed = mode == "token_window"
        status |= {"streaming_granularity": mode, "model_internal_streaming": windowed}
        status |= {"streaming_experimental": windowed}
    if native:
        status |= {"device": served.model.device, "voices": list(served.presets)}
    return status
