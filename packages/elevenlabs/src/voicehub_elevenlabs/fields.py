"""From a request's fields to a `Speech`.

A setting that would change the words, and cannot be honoured, is refused. One that would only
colour the voice gives a warning, since LiveKit cannot set a speed without sending two of those.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from voicehub_server import Gateway, GatewayError, Speech

Model = TypeVar("Model", bound=BaseModel)

KEY_HEADER = "xi-api-key"
#: LiveKit's default voice, and what Pipecat puts in the path when it was given none.
_DEFAULT_VOICES = ("hpp4J3VqNfWAUOO0d1Us", "None")
#: What clients send unasked, and needs no answer: with any value, and with this value.
_ALWAYS_SENT = ("enable_logging", "previous_text", "try_trigger_generation")
_SENT_BY_DEFAULT = {
    "inactivity_timeout": "180",
    "generation_config": {"chunk_length_schedule": [50]},
}
_FIELD_NAMES = {"language": "language_code", "spoken_forms": "apply_text_normalization"}
_OPTIONAL = {
    "language": "language_code was ignored: the model takes none, or not this one.",
    "seed": "seed was ignored: the model takes none, or not this one.",
    "word_timings": "The timings are estimated: neither the model nor an aligner timed the words.",
}
_MOST_NAMED = 10


class VoiceSettings(BaseModel):
    """Any other setting gives a warning."""

    model_config = ConfigDict(extra="allow")

    speed: float | None = Field(default=None, ge=0.25, le=4)


class Fields(BaseModel):
    """A request's query and body together. Any other field gives a warning."""

    model_config = ConfigDict(extra="allow", protected_namespaces=())

    output_format: str = Field(
        "mp3_44100_128",
        pattern=r"^(mp3|opus|pcm|wav|ulaw|alaw)_[0-9]{4,5}(_[0-9]{1,3})?$",
        examples=["pcm_16000", "ulaw_8000"],
    )
    model_id: str | None = None
    language_code: str | None = None
    seed: int | None = None
    voice_settings: VoiceSettings | None = None
    apply_text_normalization: Literal["auto", "on", "off"] | None = None
    pronunciation_dictionary_locators: list[Any] | None = None
    # The gateway's own, which decide what is said. The model checks their values.
    text_format: str | None = None
    lexicon: dict[str, Any] | None = None
    unreadable: str | None = None


def parsed(model: type[Model], fields: Mapping[str, Any]) -> Model:
    """The fields as a `model`, or a 400 that names the first wrong one."""
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        name = ".".join(map(str, problem["loc"]))
        if name == "output_format":
            examples = "mp3_44100_128, opus_48000_64, pcm_16000, wav_24000, ulaw_8000 or alaw_8000"
            raise GatewayError(400, f"output_format must be written as {examples}.", name) from None
        raise GatewayError(400, f"{name}: {problem['msg']}.", name) from None


def speech_of(gateway: Gateway, voice: str, fields: Mapping[str, Any], *, timed: bool) -> Speech:
    """The speech that is asked for, with no text yet. `timed` adds words, if the model has them."""
    asked = parsed(Fields, fields)
    if asked.pronunciation_dictionary_locators:
        problem = "ElevenLabs' pronunciation dictionaries are not here. Use the config's lexicon."
        raise GatewayError(400, problem, "pronunciation_dictionary_locators")
    codec, rate, *kilobits = asked.output_format.split("_")
    model, settings = asked.model_id or "", asked.voice_settings or VoiceSettings()
    return Speech(
        "",
        None if model.startswith("eleven_") and not _configured(gateway, model) else model,
        None if voice in _DEFAULT_VOICES and not _configured(gateway, voice) else voice,
        {
            "spoken_forms": {"on": True, "off": False}.get(asked.apply_text_normalization or ""),
            "language": asked.language_code,
            "seed": asked.seed,
            "word_timings": timed or None,
            **asked.model_dump(include={"text_format", "lexicon", "unreadable"}),
        },
        speed=settings.speed or 1,
        format=codec,
        sample_rate=int(rate),
        bit_rate=1000 * int(kilobits[0]) if kilobits else None,
        field_names=_FIELD_NAMES,
        warnings=[*_ignored({**(settings.model_extra or {}), **(asked.model_extra or {})})],
        optional=_OPTIONAL,
    )


def _configured(gateway: Gateway, name: str) -> bool:
    known = (own for model in gateway.models.values() for own in (model.name, *model.presets))
    return name.casefold() in map(str.casefold, known)


def _ignored(extra: Mapping[str, Any]) -> Iterator[str]:
    names = [
        repr(name[:40])
        for name, value in extra.items()
        if name not in _ALWAYS_SENT
        and value is not False
        and value not in (None, "", "false", [], {}, _SENT_BY_DEFAULT.get(name))
    ]
    if names:
        more = ", ..." if len(names) > _MOST_NAMED else ""
        yield f"These settings have no effect here: {', '.join(names[:_MOST_NAMED])}{more}."
