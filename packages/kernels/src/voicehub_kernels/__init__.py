"""A compiled 1-D convolution for vocoders, fused with the steps before and after it."""

from lazy_loader import attach_stub

# The names are in __init__.pyi. Every command loads `hooks`, and must not pay for numpy.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
