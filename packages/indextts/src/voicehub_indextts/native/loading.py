"""From a checkpoint's name and a device's to the makers' model."""

import re
import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

from voicehub import InvalidInputError, LLMBackendCompatibilityError, OptionalDependencyError
from voicehub.plugin import Document, torch_device
from voicehub_indextts.native.quiet import printing_to

INSTALL = (
    "Install the makers' checkout (github.com/index-tts/index-tts) in this environment; they "
    "publish no package. Or use the omnirt backend."
)


def device_name(device: str) -> str:
    """The device as torch spells it."""
    found = re.fullmatch(r"(?:npu|ascend)(:\d+)?", device := device.strip().lower())
    return f"npu{found[1] or ':0'}" if found else device


def load_makers_model(checkpoint: str, device: str) -> Any:
    with printing_to(sys.stderr):
        if device.startswith("npu"):
            _need("torch_npu", "An Ascend device", "Install it, and source CANN's set_env.sh.")
        makers = _need("indextts.infer_v2", "The native backend of indextts", INSTALL)
        device, folder = torch_device(device), _folder(checkpoint)
        return makers.IndexTTS2(
            cfg_path=str(_config(folder)),
            model_dir=str(folder),
            device=device,
            use_fp16=device.startswith(("cuda", "npu")),
            use_cuda_kernel=False,  # compiled at each start, and for CUDA alone
        )


def _need(module: str, feature: str, remedy: str) -> Any:
    try:
        # The makers' module silences every UserWarning of the process, ours too.
        with warnings.catch_warnings(action="ignore"):
            return import_module(module)
    except (ImportError, OSError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise OptionalDependencyError(f"{feature} needs {module} ({reason}). {remedy}") from error


def _folder(checkpoint: str) -> Path:
    if Path(checkpoint).is_dir():
        return Path(checkpoint)
    if not re.fullmatch(r"\w[\w.-]*/[\w.-]+", checkpoint):
        raise FileNotFoundError(f"There is no folder {checkpoint}.")
    hub = _need("huggingface_hub", "Downloading", "Install it, or name a local folder.")
    try:
        return Path(hub.snapshot_download(checkpoint))
    except Exception as error:  # the hub's errors differ with its HTTP client and version
        raise OSError(
            f"Could not get {checkpoint} ({type(error).__name__}). Check the name and the "
            "network, or name a local folder."
        ) from error


def _config(folder: Path) -> Path:
    """The makers load weights that do not fit without an error, so the version is checked."""
    path = folder / "config.yaml"
    if not path.is_file():
        raise InvalidInputError(f"{folder} is not an IndexTTS-2 checkpoint: it has no config.yaml.")
    config = Document(path).data
    version = config.get("version") if isinstance(config, dict) else None
    if str(version) not in ("2", "2.0"):
        raise LLMBackendCompatibilityError(
            f"indextts runs IndexTTS-2 only, and {path} has version {version}."
        )
    return path
