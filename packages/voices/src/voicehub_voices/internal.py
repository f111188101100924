"""What only VoiceHub's own packages share. It may change in any release."""

from voicehub_voices.key import digest
from voicehub_voices.library import ConfigVoice, cloned, first_to_clone
from voicehub_voices.stored import clones

__all__ = ["ConfigVoice", "cloned", "clones", "digest", "first_to_clone"]
