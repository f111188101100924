"""`POST /v1/audio/speech`, in OpenAI's shape."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from voicehub_audio.internal import FORMATS
from voicehub_server.errors import GatewayError
from voicehub_server.models.catalog import Catalog
from voicehub_server.routes.engine_fields import translated, with_extra_params
from voicehub_server.routes.kokoro_fields import with_kokoro_fields
from voicehub_server.service import Service
from voicehub_server.speech import Speech
from voicehub_server.web.request import Request
from voicehub_server.web.route import Route


class SpeechRequest(BaseModel):
    """Any other field is an option of the model's family: see /v1/audio/models."""

    model_config = ConfigDict(extra="allow", strict=True)

    input: str = Field(description="The text.", examples=["Good morning."])
    model: str = Field("default", description="One of /v1/models. OpenAI's names mean the default.")
    voice: str = Field("default", description="One of /v1/audio/voices, or one of OpenAI's.")
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm", "ulaw", "alaw"] = "mp3"
    speed: float = Field(1, ge=0.25, le=4, description="The pitch is kept.")
    volume_multiplier: float = Field(1, ge=0, le=10, description="Above 1, loud speech may clip.")
    sample_rate: int | None = Field(
        None,
        ge=8000,
        le=48000,
        description="By default 24000 for pcm, 8000 for ulaw and alaw, and else the model's.",
    )
    stream_format: Literal["audio", "sse"] = "audio"
    stream: bool = Field(True, description="False waits for the end, and sends a finished file.")

    @field_validator("voice", mode="before")
    @classmethod
    def _by_id(cls, voice: object) -> object:
        """OpenAI's clients may give a voice as {"id": name}."""
        return voice.get("id") if isinstance(voice, dict) else voice


def speech_of(fields: dict[str, Any], catalog: Catalog) -> Speech:
    """The speech that a request's fields ask for."""
    try:
        asked = SpeechRequest.model_validate(translated(fields, catalog))
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        name = str(problem["loc"][0])
        if problem["type"] == "missing":
            raise GatewayError(400, "input is missing: it holds the text.", name) from None
        raise GatewayError(400, f"{name}{problem['msg'].removeprefix('Input')}.", name) from None
    options = with_extra_params(asked.model_extra or {}, SpeechRequest.model_fields)
    if may_be_untimed := options.get("word_timings") == "auto":
        options["word_timings"] = True
    speech = Speech(
        asked.input,
        asked.model,
        asked.voice,
        options,
        asked.speed,
        asked.response_format,
        asked.sample_rate,
        "whole" if not asked.stream and asked.stream_format == "audio" else asked.stream_format,
        optional={"word_timings": ""} if may_be_untimed else {},
        volume=asked.volume_multiplier,
    )
    return with_kokoro_fields(speech)


def route(service: Service) -> Route:
    """The speech route."""

    async def create_speech(request: Request) -> Speech:
        """Speak a text."""
        return speech_of(await request.json(), request.caller.catalog)

    body = SpeechRequest.model_json_schema()
    body["properties"]["input"]["maxLength"] = service.settings.max_text_chars
    media_types = [*(format.media_type for format in FORMATS.values()), "text/event-stream"]
    replies: dict[str, Any] = {media_type: {} for media_type in media_types}
    return Route("POST", "/v1/audio/speech", create_speech, body=body, replies=replies)
