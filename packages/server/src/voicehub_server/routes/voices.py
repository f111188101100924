"""Storing and deleting voices, as the clients of OpenAI, vLLM-Omni and SGLang-Omni ask for it."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from pydantic import TypeAdapter, ValidationError

from voicehub import InvalidInputError, VoiceHubError
from voicehub_server.errors import GatewayError, hung_up, quoted
from voicehub_server.models.catalog import Catalog
from voicehub_server.models.voice_list import engine_voices
from voicehub_server.routes.form import read_form
from voicehub_server.routes.listings import LISTING_SECONDS, stored_card
from voicehub_server.routes.schemas import STRING, array_of, as_json, object_of
from voicehub_server.service import Service
from voicehub_server.web.request import Request
from voicehub_server.web.route import Route, Schema
from voicehub_voices import StoredVoice, Voice

_REQUIRED = ("name", "consent", "audio_sample")
_FIELDS: dict[str, Schema] = {
    "name": {**STRING, "description": "What to give as voice.", "examples": ["Ada"]},
    "consent": {
        **STRING,
        "description": "Your record of the speaker's permission.",
        "examples": ["Signed form 7"],
    },
    "audio_sample": {**STRING, "format": "binary", "description": "A recording of 1 to 30 s."},
    "ref_text": {**STRING, "description": "Its exact words. Some models need them."},
    "speaker_description": {**STRING, "description": "A note that is kept with it."},
    "overwrite": {"type": "boolean", "description": "Replace a stored voice of that name."},
    "type": {"enum": ["audio_sample"]},
}
#: OpenAI's and vLLM-Omni's other ways to make a voice.
_NO_RECORDING = ("prompt", "script_hint", "speaker_embedding")
_NAMES = (*_FIELDS, *_NO_RECORDING)
#: The form's name for each argument of `StoredVoice.checked` that has another.
_WRITTEN = {
    "reference_audio": "audio_sample",
    "reference_text": "ref_text",
    "description": "speaker_description",
}
_OFF = "This gateway stores no voices. Start it with --voices-dir, or set voices_dir."
_FORM = {"type": "object", "properties": _FIELDS, "required": _REQUIRED}
_STORED = object_of(id=STRING, name=STRING, object=STRING, models=array_of(STRING))
_DELETED = object_of(id=STRING, object=STRING, deleted={"type": "boolean"})


def routes(service: Service) -> list[Route]:
    """`POST /v1/audio/voices` and `DELETE /v1/audio/voices/{name}`."""
    # Uploads take turns: decoding then leaves the other cores to speech, and the count stays true.
    turn = asyncio.Lock()

    async def create(request: Request) -> dict[str, Any]:
        """Store a voice. One of that name is replaced only with `overwrite`."""
        catalog = request.caller.catalog
        if (store := catalog.named.store) is None:
            raise GatewayError(405, _OFF, headers={"allow": "GET"})
        body, content_type = await request.body(), request.headers.get("content-type", "")
        await _stop_if_gone(request)
        with _in_the_forms_words(service):
            async with turn:
                parts = await asyncio.to_thread(read_form, content_type, body, _NAMES)
                overwrite = _is_true("overwrite", parts.pop("overwrite", b""))
                voice = await asyncio.to_thread(_voice_in, parts)
                models = await asyncio.to_thread(_models_for, voice, catalog)
            await _check_name_is_free(voice.name, service.catalog)
            if await asyncio.to_thread(catalog.named.is_borrowed, voice.name):
                raise _not_its_own(voice.name)
            async with turn:
                await _stop_if_gone(request)
                most = service.settings.max_voices
                replaced = await asyncio.to_thread(store.add, voice, overwrite=overwrite, most=most)
        card = stored_card(voice) | {"models": models}
        if replaced:
            card["warning"] = f"The voice {voice.name} was replaced."
        return card | {"success": True, "voice": card}  # vLLM-Omni's clients read these two

    async def delete(request: Request) -> dict[str, Any]:
        """Delete a stored voice."""
        name, named = request.path_params["name"], request.caller.catalog.named
        if (store := named.store) is None:
            raise GatewayError(404, _OFF)
        with _in_the_forms_words(service):
            if await asyncio.to_thread(named.is_borrowed, name):
                raise _not_its_own(name)
            if not await asyncio.to_thread(store.delete, name):
                raise GatewayError(404, f"The stored voice {quoted(name)} was not found.", "name")
        return {"id": name, "object": "audio.voice.deleted", "deleted": True, "success": True}

    path, form = "/v1/audio/voices", "multipart/form-data"
    route = partial(Route, scopes=["voices"])
    return [
        route("POST", path, create, body=_FORM, body_type=form, replies=as_json(_STORED)),
        route("DELETE", f"{path}/{{name}}", delete, replies=as_json(_DELETED)),
    ]


async def _stop_if_gone(request: Request) -> None:
    """Ask twice: after a large body, uvicorn reads no further until the first time."""
    if await request.is_disconnected():
        raise hung_up()


def _not_its_own(name: str) -> GatewayError:
    problem = (
        f"The voice {quoted(name)} is shared with this key, which cannot replace or delete it."
    )
    return GatewayError(403, problem, "name")


def _is_true(name: str, data: bytes) -> bool:
    try:
        return TypeAdapter(bool).validate_python(data.strip() or False)
    except ValidationError:
        raise GatewayError(400, f"{name} must be true or false.", name) from None


def _voice_in(parts: dict[str, bytes]) -> StoredVoice:
    if parts.pop("type", b"") not in (b"", b"audio_sample") or parts.keys() & set(_NO_RECORDING):
        problem = "A voice is made only from a recording, sent as audio_sample."
        raise GatewayError(400, problem, "audio_sample")
    for name in _REQUIRED:
        if name not in parts:
            raise GatewayError(400, f"{name} is missing. {_FIELDS[name]['description']}", name)
    sample = parts.pop("audio_sample")
    texts = {name: _text(name, data) for name, data in parts.items()}
    return StoredVoice.checked(
        texts["name"],
        sample,
        consent=texts["consent"],
        reference_text=texts.get("ref_text"),
        description=texts.get("speaker_description"),
    )


def _text(name: str, data: bytes) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise GatewayError(400, f"{name} is not UTF-8 text. Save it as UTF-8.", name) from None


def _models_for(voice: StoredVoice, catalog: Catalog) -> list[str]:
    """The models that can speak with this very clip. If there is none, each says why."""
    names, reasons = [], []
    for served in catalog.models.values():
        try:
            Voice(served.model, voice.options(served.model)).plan()
        except VoiceHubError as error:
            reasons.append(str(error.__cause__ or error))
        else:
            names.append(served.name)
    if not names:
        raise InvalidInputError(" ".join(["No model here can use this voice.", *reasons]))
    return names


async def _check_name_is_free(name: str, catalog: Catalog) -> None:
    """A stored voice would take the place of an engine's own, for every caller."""
    models = catalog.models.values()
    lists = await asyncio.gather(*(engine_voices(served, LISTING_SECONDS) for served in models))
    own = {voice.casefold() for voices, _ in lists for voice in voices}
    if catalog.named.is_reserved(name) or name.casefold() in own:
        problem = f"The name {name} belongs to a model or to another voice. Choose another."
        raise GatewayError(400, problem, "name")


@contextmanager
def _in_the_forms_words(service: Service) -> Iterator[None]:
    try:
        yield
    except OSError as cause:
        problem = "The gateway could not write to its folder of voices. Its log says why."
        raise GatewayError(503, problem) from cause
    except GatewayError:
        raise
    except VoiceHubError as cause:
        if cause.option == "overwrite":
            raise GatewayError(409, str(cause), "name") from cause
        error = service.explain(cause)
        error.rename(_WRITTEN)
        raise error from cause
