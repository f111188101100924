"""What only VoiceHub's own packages share. It may change in any release."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub("voicehub_narrate", __file__)
