"""For plugins: the options that families share, as JSON Schema, and builders for their own."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub("voicehub", __file__)
