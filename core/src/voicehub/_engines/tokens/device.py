"""For plugins that use torch. The core itself never calls this, and does not depend on torch."""

from importlib import import_module

from voicehub.errors import InvalidInputError


def torch_device(device: str) -> str:
    """The device that `from_pretrained(device=...)` means, once it is known to work."""
    torch = import_module("torch")
    if device == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.empty(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InvalidInputError(f"The device {device!r} cannot be used: {reason}") from None
    return device
