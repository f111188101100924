"""The base of adapters that run a speech model's own torch code in this process."""

from voicehub_native.adapter import NativeAdapter
from voicehub_native.hub import HubAdapter

__all__ = ["HubAdapter", "NativeAdapter"]
