"""Books and tables, spoken as jobs that resume and whose words can be checked."""

from lazy_loader import attach_stub

# The names are in __init__.pyi. Every command loads this package, and must not pay for its parsers.
__getattr__, __dir__, __all__ = attach_stub(__name__, __file__)
