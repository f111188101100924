"""OpenAI's speech request."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from voicehub_server.errors import GatewayError
from voicehub_server.speech import Speech


class SpeechRequest(BaseModel):
    """Any other field is an option of the model's family: see /v1/audio/models."""

    model_config = ConfigDict(extra="allow", strict=True)

    input: str = Field(description="The text.", examples=["Good morning."])
    model: str = Field("default", description="One of /v1/models. OpenAI's names mean the default.")
    voice: str = Field("default", description="One of /v1/audio/voices. Likewise.")
    response_format: Literal["mp3", "opus", "aac", "flac", "wav", "pcm"] = "mp3"
    speed: float = Field(1, ge=0.25, le=4, description="The pitch is kept.")
    sample_rate: int | None = Field(
        None, ge=8000, le=48000, description="By default 24000 for pcm, and else the model's."
    )
    stream_format: Literal["audio", "sse"] = "audio"
    stream: bool = Field(True, description="False waits for the end, and sends a finished file.")

    @field_validator("voice", mode="before")
    @classmethod
    def _by_id(cls, voice: object) -> object:
        """OpenAI's clients may give a voice as {"id": name}."""
        return voice.get("id") if isinstance(voice, dict) else voice


def speech_of(fields: Mapping[str, Any]) -> Speech:
    try:
        asked = SpeechRequest.model_validate({k: v for k, v in fields.items() if v is not None})
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        name = str(problem["loc"][0])
        if problem["type"] == "missing":
            raise GatewayError(400, "input is missing: it holds the text.", name) from None
        raise GatewayError(400, f"{name}{problem['msg'].removeprefix('Input')}.", name) from None
    return Speech(
        asked.input,
        asked.model,
        asked.voice,
        asked.model_extra or {},
        asked.speed,
        asked.response_format,
        asked.sample_rate,
        "whole" if not asked.stream and asked.stream_format == "audio" else asked.stream_format,
    )


async def create_speech(fields: dict[str, Any]) -> Speech:
    """Speak a text."""
    return speech_of(fields)
