"""Backends, their settings and the registry of pairings."""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub("voicehub", __file__)
