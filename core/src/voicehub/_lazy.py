"""Public names whose modules are imported on first use."""

from collections.abc import Callable, Mapping
from importlib import import_module


def lazy_names(module: str, homes: Mapping[str, str]) -> Callable[[str], object]:
    """A `__getattr__` for `module` that finds each name in its home inside `voicehub`."""

    def find(name: str) -> object:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return getattr(import_module(f"voicehub.{homes[name]}"), name)

    return find
