"""What only VoiceHub's own packages share. It may change in any release."""

from voicehub_voices.choice import MODEL_SETTINGS
from voicehub_voices.key import digest, weights_of
from voicehub_voices.library import cloned
from voicehub_voices.stored import clones

__all__ = ["MODEL_SETTINGS", "cloned", "clones", "digest", "weights_of"]
