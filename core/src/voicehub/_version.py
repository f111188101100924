"""The version, which the build takes from its commit."""

from importlib.metadata import version

__version__ = version("voicehub-core")
