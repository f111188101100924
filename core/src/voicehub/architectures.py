"""Architectures that no engine serves, each with its reason."""

from voicehub._registry.architectures import (
    ArchitectureSpec,
    register_architecture_spec,
    unregister_architecture_spec,
)

__all__ = ["ArchitectureSpec", "register_architecture_spec", "unregister_architecture_spec"]
