"""For plugins: everything that a family, a hook or a command builds on.

Importing this loads neither numpy nor an HTTP client, so a record may import it freely.
"""

from lazy_loader import attach_stub

__getattr__, __dir__, __all__ = attach_stub("voicehub", __file__)
