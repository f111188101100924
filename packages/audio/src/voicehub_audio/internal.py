"""What only VoiceHub's own packages share. It may change in any release, and no family uses it."""

from lazy_loader import attach_stub

# The names are in internal.pyi. WAV and PCM must not pay for importing PyAV.
__getattr__, __dir__, __all__ = attach_stub("voicehub_audio", __file__)
