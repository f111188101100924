"""What only VoiceHub's own packages share. It may change in any release, and no family uses it."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub("voicehub_text", __file__)
