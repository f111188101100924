"""Loads `IndexTTS2` from a checkpoint onto a device."""

import re
import sys
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any

from voicehub import InvalidInputError, LLMBackendCompatibilityError, OptionalDependencyError
from voicehub.plugin import Document, torch_device
from voicehub_indextts.native.quiet import printing_to

INSTALL = (
    "Install the makers' checkout (github.com/index-tts/index-tts) in this environment; they "
    "publish no package. Or use the omnirt backend."
)


@dataclass(frozen=True)
class Setup:
    """The settings of `serve-text2audio` that a config file has no keys for."""

    #: Arguments of the `IndexTTS2` constructor, which replace the usual ones.
    arguments: Mapping[str, Any] = field(default_factory=dict)
    #: The default options. A request may make one of them unused without being refused.
    options: Mapping[str, Any] = field(default_factory=dict)
    #: Spoken once, right after loading.
    warm_up_text: str | None = None


def device_name(device: str) -> str:
    """The device as torch spells it."""
    found = re.fullmatch(r"(?:npu|ascend)(:\d+)?", device := device.strip().lower())
    return f"npu{found[1] or ':0'}" if found else device


def load_makers_model(
    checkpoint: str,
    device: str,
    dtype: str | None,
    arguments: Mapping[str, Any],
    revision: str | None,
) -> Any:
    """Build an `IndexTTS2`. `arguments` replace those that it would be given."""
    with printing_to(sys.stderr):
        if device.startswith("npu"):
            _need("torch_npu", "An Ascend device", "Install it, and source CANN's set_env.sh.")
        makers = _need("indextts.infer_v2", "The native backend of indextts", INSTALL)
        device = torch_device(device)
        has_half = device.startswith(("cuda", "npu"))
        if dtype == "float16" and not has_half:
            raise LLMBackendCompatibilityError(f"indextts runs only in float32 on {device}.")
        folder = _folder(checkpoint, revision)
        settings = {
            "cfg_path": str(folder / "config.yaml"),
            "model_dir": str(folder),
            "device": device,
            "use_fp16": has_half and dtype != "float32",
            "use_cuda_kernel": False,  # it is compiled at each start, and only for CUDA
            **arguments,
        }
        _check_version(Path(settings["cfg_path"]))
        try:
            signature(makers.IndexTTS2).bind_partial(**settings)
        except TypeError as error:
            problem = f"The index-tts checkout is too old: IndexTTS2 {error}. Update it."
            raise OptionalDependencyError(problem) from None
        return makers.IndexTTS2(**settings)


def _need(module: str, feature: str, remedy: str) -> Any:
    try:
        # Importing index-tts adds a filter that hides every UserWarning, ours too.
        with warnings.catch_warnings(action="ignore"):
            return import_module(module)
    except (ImportError, OSError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise OptionalDependencyError(f"{feature} needs {module} ({reason}). {remedy}") from error


def _folder(checkpoint: str, revision: str | None) -> Path:
    if Path(checkpoint).is_dir():
        return Path(checkpoint)
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", checkpoint):
        raise FileNotFoundError(f"There is no folder {checkpoint}.")
    hub = _need("huggingface_hub", "Downloading", "Install it, or name a local folder.")
    try:
        return Path(hub.snapshot_download(checkpoint, revision=revision))
    except Exception as error:  # the hub's errors differ with its HTTP client and version
        raise OSError(
            f"Could not get {checkpoint} ({type(error).__name__}). Check the name and the "
            "network, or name a local folder."
        ) from error


def _check_version(path: Path) -> None:
    """`IndexTTS2` loads another version's weights without an error, so its config is checked."""
    if not path.is_file():
        problem = f"{path.parent} is not an IndexTTS-2 checkpoint: it has no {path.name}."
        raise InvalidInputError(problem)
    config = Document(path).data
    version = config.get("version") if isinstance(config, dict) else None
    if str(version) not in ("2", "2.0"):
        raise LLMBackendCompatibilityError(
            f"indextts runs IndexTTS-2 only, and {path} has version {version}."
        )
