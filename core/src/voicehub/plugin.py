"""For plugins: everything that a family, a hook or a command builds on.

Importing this loads neither numpy nor an HTTP client, so a record may import it freely.
"""

from lazy_loader import attach_stub

# Importing these declares the core's hooks, so that a plugin is held to them as soon as it loads.
from voicehub._contract import checker, text_stage  # noqa: F401

__getattr__, __dir__, __all__ = attach_stub("voicehub", __file__)
