"""What only VoiceHub's own packages share. It may change in any release, and no family uses it."""

from voicehub_phonemes.english import is_heteronym

__all__ = ["is_heteronym"]
