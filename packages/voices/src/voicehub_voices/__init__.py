"""A voice as a value, the folder of stored voices, and what a voice's name means."""

from voicehub_voices.library import ConfigVoice, NamedVoices, first_to_clone
from voicehub_voices.store import VoiceStore
from voicehub_voices.stored import StoredVoice, clones

__all__ = ["ConfigVoice", "NamedVoices", "StoredVoice", "VoiceStore", "clones", "first_to_clone"]
