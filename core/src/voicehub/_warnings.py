"""Warnings, which reach both Python's `warnings` and the metadata of the call that caused them."""

import warnings
from contextvars import Context, ContextVar, copy_context

from voicehub.errors import VoiceHubWarning

#: The messages of the call in progress, as an ordered set.
call_warnings: ContextVar[dict[str, None]] = ContextVar("warnings")


def warn(message: str) -> None:
    """Issue a `VoiceHubWarning`, and list it in `metadata["warnings"]` of the call in progress."""
    call_warnings.get({})[message] = None
    warnings.warn(message, VoiceHubWarning, stacklevel=2)


def collecting(messages: dict[str, None]) -> Context:
    """A context in which `warn` adds to these messages."""
    context = copy_context()
    context.run(call_warnings.set, messages)
    return context
