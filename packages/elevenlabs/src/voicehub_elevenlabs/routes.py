"""The four HTTP routes for speech: whole or streamed, and with or without timestamps."""

import json
from base64 import b64encode
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, Literal

from voicehub_elevenlabs.alignment import Alignment, Character, spaced
from voicehub_elevenlabs.fields import KEY_HEADER, Fields, VoiceSettings, speech_of
from voicehub_server import Gateway, GatewayError, Part, Request, Speech, SpeechResponse

_AUDIO: dict[str, Any] = {"audio/*": {}}
_TIMED = {
    "type": "object",
    "properties": {"audio_base64": {"type": "string"}, "alignment": {"type": ["object", "null"]}},
    "required": ["audio_base64", "alignment"],
}


class _TimedFile(SpeechResponse):
    """One JSON object, with all of the audio."""

    media_type = "application/json"

    def __init__(self, speech: Speech) -> None:
        super().__init__(speech)
        self._alignment, self._text = Alignment(), str(speech.text)

    def render_part(self, part: Part) -> bytes:
        characters = self._alignment.add(part, self._text)
        return _line(part.data, characters, warnings=part.metadata["warnings"])


class _TimedLines(_TimedFile):
    """Such an object on each line, as the audio is made."""

    media_type = "application/x-ndjson"

    def render_part(self, part: Part) -> bytes:
        characters = spaced(self._alignment.add(part, self._text))
        last = {"warnings": part.metadata["warnings"]} if part.last else {}
        if part.last:  # Pipecat starts the next request's clock where the last character ends
            characters.append(Character(" ", self._alignment.seconds, self._alignment.seconds))
        *earlier, final = part.messages() or [b""]
        return b"".join(
            [*(_line(audio, []) for audio in earlier), _line(final, characters, **last)]
        )

    def render_error(self, error: GatewayError) -> bytes:
        return _line(b"", [], **error.to_dict())


def _line(audio: bytes, characters: list[Character], **more: Any) -> bytes:
    alignment = {
        "characters": [each.text for each in characters],
        "character_start_times_seconds": [round(each.start, 3) for each in characters],
        "character_end_times_seconds": [round(each.end, 3) for each in characters],
    }
    both = dict.fromkeys(("alignment", "normalized_alignment"), alignment if characters else None)
    return json.dumps({"audio_base64": b64encode(audio).decode(), **both, **more}).encode() + b"\n"


def add_routes(gateway: Gateway) -> None:
    """Add the routes under `/v1/text-to-speech/{voice_id}`."""
    properties = Fields.model_json_schema()["properties"]
    query = {"output_format": properties.pop("output_format")}
    properties |= {
        "text": {"type": "string", "examples": ["Good morning."]},
        "voice_settings": VoiceSettings.model_json_schema() | {"type": ["object", "null"]},
    }
    body = {"title": "ElevenLabsSpeech", "type": "object", "properties": properties}
    for suffix, endpoint, replies in (
        ("", _endpoint(gateway, "whole", SpeechResponse), _AUDIO),
        ("/stream", _endpoint(gateway, "audio", SpeechResponse), _AUDIO),
        ("/with-timestamps", _endpoint(gateway, "whole", _TimedFile), {"application/json": _TIMED}),
        (
            "/stream/with-timestamps",
            _endpoint(gateway, "audio", _TimedLines),
            {"application/x-ndjson": {}},
        ),
    ):
        gateway.add_endpoint(
            "POST",
            f"/v1/text-to-speech/{{voice_id}}{suffix}",
            endpoint,
            key_header=KEY_HEADER,
            query=query,
            body=body | {"required": ["text"]},
            replies=replies,
        )


def _endpoint(
    gateway: Gateway, delivery: Literal["audio", "whole"], response: type[SpeechResponse]
) -> Callable[[Request], Awaitable[SpeechResponse]]:
    async def text_to_speech(request: Request) -> SpeechResponse:
        """Speak a text, in ElevenLabs' API."""
        fields = {**request.query_params, **await request.json()}
        if not isinstance(text := fields.pop("text", None), str):
            raise GatewayError(400, "text must be a string.", "text")
        voice, timed = request.path_params["voice_id"], issubclass(response, _TimedFile)
        speech = speech_of(gateway, voice, fields, timed=timed)
        return response(replace(speech, text=text, delivery=delivery))

    return text_to_speech
