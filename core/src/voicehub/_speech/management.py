"""The routes beside speech: listing and storing voices, and asking what is being served."""

import re
import shlex
from collections.abc import Generator
from typing import Any
from urllib.parse import quote, urlsplit

from voicehub._adapter import Clip, EngineInfo, Query, Target
from voicehub._config.backend import LLMBackendConfig
from voicehub._hints import listing
from voicehub._speech.dialects import STORED_VOICE_LIMITS
from voicehub.errors import InvalidInputError, LLMBackendRequestError

_VOICES = "/v1/audio/voices"
#: The backend for each `owned_by` in a list of models.
_OWNERS = {"vllm": "vllm", "sglang": "sglang", "sglang-omni": "sglang"}


def list_voices() -> Generator[Query, Any, list[str]]:
    answer = yield Query(_VOICES)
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
    name: str, clip: Clip, fields: dict[str, str | None]
) -> Generator[Query, Any, None]:
    """Everything is checked first, because vLLM-Omni drops the old voice before it checks."""
    import numpy as np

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
    samples = np.frombuffer(clip.wav, "<i2", offset=44)
    length = len(samples) / int.from_bytes(clip.wav[24:28], "little")
    if not limits.min_seconds <= length <= limits.max_seconds:
        raise InvalidInputError(
            f"A stored voice's clip must last {limits.min_seconds} to {limits.max_seconds} s, "
            f"and this one lasts {length:.2f} s."
        )
    if not samples.any():
        raise InvalidInputError("The clip is silent.")
    form = {"name": name, **{key: value for key, value in fields.items() if value}}
    yield Query(
        _VOICES, "POST", form=form, files=[("audio_sample", ("voice.wav", clip.wav, "audio/wav"))]
    )


def delete_voice(name: str) -> Generator[Query, Any, None]:
    if not name.strip(". ") or "/" in name:
        raise InvalidInputError(f"{name!r} is not the name of a stored voice.")
    yield Query(f"{_VOICES}/{quote(name, safe='')}", "DELETE")


def probe(config: LLMBackendConfig, *, voices: bool = False) -> Generator[Query, Any, EngineInfo]:
    answer = yield Query("/v1/models")
    cards = answer.get("data") if isinstance(answer, dict) else None
    cards = [card for card in cards if isinstance(card, dict)] if isinstance(cards, list) else []
    models = tuple(str(card.get("id")) for card in cards)
    owner = str(cards[0].get("owned_by", "unknown")) if cards else "unknown"
    problems, backend = [], _OWNERS.get(owner)
    if config.model not in models:
        problems.append(f"It does not serve {config.model}. It serves: {listing(models)}.")
    if backend not in (None, config.backend) and config.backend in _OWNERS.values():
        problems.append(f"It is another engine: use the backend {backend}.")
    if voices:
        try:
            yield Query(_VOICES)
        except LLMBackendRequestError as error:
            problems.append(f"Its speech routes do not answer. Is it an Omni build? {error}")
    return EngineInfo(owner, models, tuple(problems), backend)


def launch_command(template: str, target: Target) -> str:
    url = urlsplit(target.config.endpoint or "")
    local = url.hostname in ("127.0.0.1", "localhost", "::1")
    host, port = url.hostname if local else "0.0.0.0", url.port or 8000
    return template.format(checkpoint=shlex.quote(target.checkpoint), host=host, port=port)
