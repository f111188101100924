"""What only VoiceHub's own packages share. It may change in any release, and no family uses it."""

from voicehub_audio.encoder import Encoder
from voicehub_audio.formats import FORMATS
from voicehub_audio.tempo import Tempo

__all__ = ["FORMATS", "Encoder", "Tempo"]
