"""The routes that list, store and delete an engine's voices."""

import re
from collections.abc import Generator
from typing import Any
from urllib.parse import quote

from voicehub._contract.messages import Query
from voicehub._engines.speech.dialects import STORED_VOICE_LIMITS
from voicehub._media.audio.clip import Clip
from voicehub.errors import InvalidInputError, LLMBackendRequestError

VOICES_PATH = "/v1/audio/voices"


def list_voices() -> Generator[Query, Any, list[str]]:
    answer = yield Query(VOICES_PATH)
    voices = answer.get("voices") if isinstance(answer, dict) else answer
    if not isinstance(voices, list):
        raise LLMBackendRequestError("The engine's list of voices is not a list.", status_code=200)
    stored = answer.get("uploaded_voices") if isinstance(answer, dict) else None
    voices = voices + stored if isinstance(stored, list) else voices
    names = (v.get("id") or v.get("name") if isinstance(v, dict) else v for v in voices)
    by_key: dict[str, str] = {}
    for name in filter(None, names):
        by_key.setdefault(str(name).lower(), str(name))
    return list(by_key.values())


def upload_voice(
    name: str, clip: Clip, fields: dict[str, str | None], *, overwrite: bool
) -> Generator[Query, Any, None]:
    """Everything is checked first, because vLLM-Omni drops the old voice before it checks."""
    limits = STORED_VOICE_LIMITS
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name) or name.lower() == "default":
        raise InvalidInputError(
            "A stored voice's name is up to 64 letters, digits, '_', '.' and '-'. It starts with "
            "a letter or digit, and is not 'default'."
        )
    if not 0 < len((fields["consent"] or "").strip()) <= 128:  # it becomes part of a file name
        raise InvalidInputError("consent names the speaker's permission, in 1 to 128 characters.")
    if clip.wav is None:
        raise InvalidInputError("A stored voice needs a local clip: VoiceHub fetches no URL.")
    length = (len(clip.wav) - 44) / 2 / int.from_bytes(clip.wav[24:28], "little")
    if not limits.min_seconds <= length <= limits.max_seconds:
        raise InvalidInputError(
            f"A stored voice's clip must last {limits.min_seconds} to {limits.max_seconds} s, "
            f"and this one lasts {length:.2f} s."
        )
    if not overwrite and name.lower() in map(str.lower, (yield from list_voices())):
        raise InvalidInputError(f"The voice {name} exists already. To replace it, set overwrite.")
    fields = {"name": name, **fields, "overwrite": "true" if overwrite else None}
    form = {key: value for key, value in fields.items() if value}
    sample = "audio_sample", ("voice.wav", clip.wav, "audio/wav")
    yield Query(VOICES_PATH, "POST", form=form, files=[sample])


def delete_voice(name: str) -> Generator[Query, Any, None]:
    if not name.strip(". ") or "/" in name:
        raise InvalidInputError(f"{name!r} is not the name of a stored voice.")
    yield Query(f"{VOICES_PATH}/{quote(name, safe='')}", "DELETE")
