"""A voice as a value, the folder of stored voices, and what a voice's name means."""

from voicehub_voices.choice import ModelChoice
from voicehub_voices.library import VoiceLibrary
from voicehub_voices.store import VoiceStore
from voicehub_voices.stored import StoredVoice
from voicehub_voices.voice import Voice

__all__ = ["ModelChoice", "StoredVoice", "Voice", "VoiceLibrary", "VoiceStore"]
