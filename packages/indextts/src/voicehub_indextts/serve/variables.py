"""Reads the `OMNIRT_INDEXTTS_*` variables, and names each one in its own errors and warnings."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from voicehub import InvalidInputError, VoiceHubError
from voicehub.plugin import warn

PREFIX = "OMNIRT_INDEXTTS_"
_TYPES: dict[str, tuple[type, str]] = {
    "string": (str, "text"),
    "integer": (int, "a whole number"),
    "number": (float, "a number"),
    "boolean": (bool, "1 or 0"),
}


class Variables:
    """The variables that are set, by their names without the prefix. A blank one is unset."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self._values = {
            name.removeprefix(PREFIX): value.strip()
            for name, value in environment.items()
            if name.startswith(PREFIX) and value.strip()
        }
        self._read: set[str] = set()

    def get(self, name: str, kind: str = "string") -> Any:
        """The value as this JSON Schema type, or None if the variable is unset."""
        self._read.add(name)
        if name not in self._values:
            return None
        python_type, wanted = _TYPES[kind]
        try:
            return TypeAdapter(python_type).validate_python(self._values[name])
        except ValidationError:
            problem = f"{PREFIX}{name} must be {wanted}, not {self._values[name]!r}."
            raise InvalidInputError(problem) from None

    def path(self, name: str) -> Path | None:
        """The value as an absolute path, or None if the variable is unset."""
        return absolute(value) if (value := self.get(name)) else None

    def unread(self) -> list[str]:
        """The variables that are set, and that nothing has asked for."""
        return sorted(self._values.keys() - self._read)

    def ignore(self, name: str, reason: str) -> None:
        """Warn that a variable has no effect, if it is set. `reason` continues that sentence."""
        self._read.add(name)
        if name in self._values:
            warn(f"{PREFIX}{name} has no effect {reason}.")

    @contextmanager
    def blaming(self, name: str) -> Iterator[None]:
        """Put the variable's name before the message of any expected error."""
        try:
            yield
        except (VoiceHubError, OSError) as error:
            raise InvalidInputError(f"{PREFIX}{name}: {error}") from None


def absolute(path: str) -> Path:
    """A path from the environment, where no shell may have expanded its `~`."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111 - pathlib's can raise
