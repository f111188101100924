"""One API for open text-to-speech models: all of the speech you asked for, or an error."""

from lazy_loader import attach_stub

from voicehub._siblings import refuse_mixed_builds

refuse_mixed_builds()

# The names are in the .pyi beside each public module. Each is imported when it is first used, so
# that listing capabilities pays for no numpy, asyncio or pydantic.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
