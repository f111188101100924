"""Reference clips: from whatever the caller has to what the engine takes."""

import base64
import binascii
import os
import re
import threading
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

import numpy as np

from voicehub._hints import shorten
from voicehub._media.audio.clip import Clip, ClipLimits
from voicehub._media.audio.pcm import AudioError, pcm16, resample, seconds
from voicehub._media.audio.wav import decode_clip, wav_header
from voicehub._types import Audio
from voicehub.errors import InvalidInputError, LLMBackendCompatibilityError

MAX_SOURCE_BYTES = 64 * 2**20
_CACHE_BYTES = 128 * 2**20
_SILENT = 4e-4  # from trough to peak: -74 dBFS
_BREAKS = dict.fromkeys(b"\r\n")
_TOO_LARGE = f"The reference clip is larger than the limit of {MAX_SOURCE_BYTES // 2**20} MiB."


class ClipCache:
    """Prepares each clip once. Keyed by content, since a path can come to hold another voice."""

    def __init__(self, limits: ClipLimits, label: str) -> None:
        self._limits, self._label = limits, label
        self._clips: OrderedDict[bytes, Clip] = OrderedDict()
        self._lock = threading.Lock()

    def load(self, source: str | bytes | os.PathLike[str] | Clip) -> Clip:
        if isinstance(source, Clip):  # it may have been made for another engine's limits
            source = source.wav or source.url
        if isinstance(source, str) and re.match(r"https?://", source, re.IGNORECASE):
            if not self._limits.urls:
                raise LLMBackendCompatibilityError(
                    f"{self._label} needs a local clip: no URL is fetched. Download it first."
                )
            return Clip(_checked_url(source))
        data = _read(source)
        with self._lock:
            if data not in self._clips:
                try:
                    audio = _audible(decode_clip(data, self._limits.max_seconds))
                except AudioError as error:
                    problem = f"The reference clip{_named(source)} {error}."
                    raise InvalidInputError(problem) from None
                self._clips[data] = self.from_audio(audio)
            self._clips.move_to_end(data)
            clip = self._clips[data]
            while sum(len(k) + 2 * len(v.url) for k, v in self._clips.items()) > _CACHE_BYTES:
                self._clips.popitem(last=False)
        return clip

    def from_audio(self, audio: Audio) -> Clip:
        """Mono 16-bit WAV within the limits. Never shortened: its transcript would be wrong."""
        limits, length = self._limits, seconds(audio)
        if length > limits.max_seconds:
            raise LLMBackendCompatibilityError(
                f"The reference clip is too long: {self._label} takes {limits.max_seconds:g} s at "
                "most. Cut it at a pause, and cut its transcript to match."
            )
        if length < limits.min_seconds:
            raise LLMBackendCompatibilityError(
                f"The reference clip is too short: it lasts {length:.2f} s, and {self._label} "
                f"needs {limits.min_seconds:g} s at least."
            )
        rate = min(max(audio.sample_rate, limits.min_sample_rate), 48000)
        if 44 + 2 * rate * length > limits.max_bytes:
            rate = min(rate, 24000)
        if 44 + 2 * rate * length > limits.max_bytes:
            raise LLMBackendCompatibilityError(
                f"The reference clip is too large: {self._label} takes "
                f"{limits.max_bytes / 2**20:g} MiB at most. Use a shorter one."
            )
        pcm = pcm16(resample(audio, rate).samples)
        wav = wav_header(rate, len(pcm)) + pcm
        return Clip("data:audio/wav;base64," + base64.b64encode(wav).decode(), wav)

    def from_take(self, take: Audio) -> Clip:
        """A clip of the engine's own speech, with silence added if it is too short."""
        missing = round(self._limits.min_seconds * take.sample_rate) + 1 - len(take.samples)
        return self.from_audio(Audio(np.pad(take.samples, (0, max(missing, 0))), take.sample_rate))


def read_clip(source: str | bytes | os.PathLike[str], limits: ClipLimits, label: str) -> Clip:
    """Read and check a clip as a call would. An error says that `label` has these limits."""
    return ClipCache(limits, label).load(source)


def _audible(audio: Audio) -> Audio:
    if not np.isfinite(audio.samples).all():
        raise AudioError("holds samples that are not numbers")
    if np.ptp(audio.samples) < _SILENT:
        raise AudioError("is silent")
    return audio


def _named(source: object) -> str:
    inline = isinstance(source, bytes) or str(source)[:5].lower() == "data:"
    return "" if inline else f" {shorten(str(source), 200)}"


def _checked_url(url: str) -> str:
    with suppress(ValueError):
        if urlsplit(url).hostname and url.isprintable():
            return url
    raise InvalidInputError("The reference clip's URL is not a valid HTTP(S) URL.")


def _read(source: str | bytes | os.PathLike[str]) -> bytes:
    if isinstance(source, str) and (local := re.match("file://(?:localhost)?(/.*)", source, re.I)):
        source = Path(url2pathname(local[1]))
    if isinstance(source, bytes):
        data = source
    elif isinstance(source, str) and source[:5].lower() == "data:":
        data = _from_data_url(source)
    elif isinstance(source, str) and (re.match(r"\w+://", source) or not source.strip()):
        raise InvalidInputError(
            "A reference clip is a path, bytes, or an HTTP(S), data or file URL."
        )
    elif isinstance(source, str) and len(source) > 4096:
        raise InvalidInputError("That is no path. Before base64, put data:audio/wav;base64,")
    else:
        with Path(source).expanduser().open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > MAX_SOURCE_BYTES:
                raise InvalidInputError(_TOO_LARGE)
            data = file.read(size or MAX_SOURCE_BYTES + 1)  # a pipe has no size
    if len(data) > MAX_SOURCE_BYTES:
        raise InvalidInputError(_TOO_LARGE)
    return data


def _from_data_url(url: str) -> bytes:
    # Browsers label WebM as video, and what they do not know as application/octet-stream.
    head = re.match(r"data:(?:audio/|video/|application/o)[^,]{1,100};base64,", url, re.IGNORECASE)
    if head is None:
        raise InvalidInputError("A reference data URL must begin like data:audio/wav;base64,")
    if (len(url) - head.end()) * 3 // 4 > MAX_SOURCE_BYTES + 2:
        raise InvalidInputError(_TOO_LARGE)
    try:
        # The base64 command breaks its lines.
        return binascii.a2b_base64(url[head.end() :].translate(_BREAKS), strict_mode=True)
    except ValueError:
        raise InvalidInputError("The reference data URL is not valid base64.") from None
