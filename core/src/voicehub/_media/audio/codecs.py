"""Formats other than plain WAV: soundfile first, then whatever the hooks provide."""

import io
import re

import numpy as np

from voicehub._media.audio.pcm import AudioError, resample
from voicehub._plugins.hooks import plugin_manager
from voicehub._types import Audio
from voicehub.errors import InvalidInputError, OptionalDependencyError

_SOUNDFILE = {
    ".flac": ("FLAC", "PCM_16"),
    ".ogg": ("OGG", "VORBIS"),
    ".opus": ("OGG", "OPUS"),
    ".mp3": ("MP3", "MPEG_LAYER_III"),
    ".aiff": ("AIFF", "PCM_16"),
}
_RATES = {
    ".opus": (8000, 12000, 16000, 24000, 48000),
    ".mp3": (8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000),
}
# Only these are offered to libsndfile: its MP3 reader takes any bytes, and prints about them.
_SOUNDFILE_MAGIC = re.compile(
    rb"fLaC|OggS|FORM|RIF[FX]|riff|caff|\.snd|ID3|\xff[\xe2-\xe7\xf2-\xf7\xfa-\xff]"
)
_HOOKED = (".m4a", ".aac", ".webm", ".ulaw", ".alaw", ".pcm")
_BLOCK, _MOST_SAMPLES = 2**16, 2**25
_CUT = "is cut short: it is smaller than its header declares"


def decode_other(data: bytes, max_seconds: float) -> Audio:
    """Decode by content. Stops soon after `max_seconds`, so a small file cannot fill memory."""
    if data.startswith(b"OggS") and _ends_inside_a_page(data):
        raise AudioError(_CUT)
    if _SOUNDFILE_MAGIC.match(data) and (audio := _read_with_soundfile(data, max_seconds)):
        return audio
    hook = plugin_manager().hook.voicehub_decode_audio
    if isinstance(audio := hook(data=data, max_seconds=max_seconds), Audio):
        return audio
    if not hook.get_hookimpls():
        raise AudioError(
            "is not WAV, FLAC, Ogg or MP3 audio. For M4A, AAC or WebM, install VoiceHub's "
            "audio package"
        )
    raise AudioError("is not audio in any known format, or is damaged")


def _read_with_soundfile(data: bytes, max_seconds: float) -> Audio | None:
    import soundfile

    try:
        with soundfile.SoundFile(io.BytesIO(data)) as file:
            if re.search(r"(?:data|SSND) : \d+ \(should be", file.extra_info):
                raise AudioError(_CUT)
            # In one read: soundfile seeks between reads, and an MP3 loses samples at each seek.
            most = min(file.frames, round((max_seconds + 1) * file.samplerate))
            if most * file.channels > _MOST_SAMPLES:
                raise AudioError("holds too many samples. Use a shorter one, in mono")
            sound = file.read(most, dtype="float32", always_2d=True)
            # An MP3's length is only a guess, unless it has one of these headers.
            counted = file.format != "MP3" or re.search(rb"Xing|Info", data[:2048])
            if counted and file.frames < 2**40 and most - len(sound) > 0.1 * file.samplerate:
                raise AudioError(_CUT)
            return Audio(sound.mean(axis=1, dtype=np.float32), file.samplerate)
    except soundfile.SoundFileError:
        return None


def _ends_inside_a_page(ogg: bytes) -> bool:
    """Ogg states no total length, but each page states its own."""
    page = ogg[ogg.rfind(b"OggS\0") :]
    return len(page) < 27 or len(page) < 27 + page[26] + sum(page[27 : 27 + page[26]])


def encode_other(audio: Audio, suffix: str) -> bytes:
    """A whole file in the format that `suffix` names."""
    if suffix not in _SOUNDFILE:
        return _encode_with_hook(audio, suffix)
    import soundfile

    rates = _RATES.get(suffix, (audio.sample_rate,))
    audio = resample(audio, next((r for r in rates if r >= audio.sample_rate), rates[-1]))
    container, subtype = _SOUNDFILE[suffix]
    buffer = io.BytesIO()
    with soundfile.SoundFile(buffer, "w", audio.sample_rate, 1, subtype, format=container) as file:
        # libsndfile's Vorbis encoder overflows the stack when given minutes at once.
        for start in range(0, len(audio.samples), _BLOCK):
            file.write(audio.samples[start : start + _BLOCK].clip(-1, 1))
    return buffer.getvalue()


def _encode_with_hook(audio: Audio, suffix: str) -> bytes:
    data: bytes | None = plugin_manager().hook.voicehub_encode_audio(audio=audio, suffix=suffix)
    if data is not None:
        return data
    message = (
        f"Cannot save audio as {suffix or 'a file with no suffix'}. Use .wav, "
        f"{', '.join(_SOUNDFILE)}, or with VoiceHub's audio extra {', '.join(_HOOKED)}."
    )
    raise OptionalDependencyError(message) if suffix in _HOOKED else InvalidInputError(message)
