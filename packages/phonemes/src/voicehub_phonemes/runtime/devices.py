"""A device's name, as one of onnxruntime's providers."""

import re
from typing import Any

from voicehub import LLMBackendCompatibilityError, OptionalDependencyError

#: Each kind of device: its provider, and how to get that.
_PROVIDERS = {
    "cuda": (
        "CUDAExecutionProvider",
        "It needs an NVIDIA GPU, CUDA, cuDNN and the package onnxruntime-gpu. Run: "
        "pip uninstall -y onnxruntime && pip install --force-reinstall onnxruntime-gpu",
    ),
    "coreml": ("CoreMLExecutionProvider", "It needs a Mac, and the package onnxruntime for macOS."),
}


def provider_of(device: str) -> tuple[str, dict[str, Any]]:
    """The provider of a device other than the CPU, with its options."""
    if not re.fullmatch(r"cuda(:[0-9]{1,3})?|coreml", device):
        raise LLMBackendCompatibilityError(
            f"This model runs on the device cpu, cuda, cuda:N or coreml, not on {device}."
        )
    import onnxruntime

    kind, _, number = device.partition(":")
    if (name := _PROVIDERS[kind][0]) not in onnxruntime.get_available_providers():
        raise unusable(device, f"the installed onnxruntime has no {name}")
    return name, {"device_id": int(number)} if number else {}


def unusable(device: str, reason: str) -> OptionalDependencyError:
    remedy = _PROVIDERS[device.partition(":")[0]][1]
    return OptionalDependencyError(f"The device {device} cannot be used: {reason}. {remedy}")
