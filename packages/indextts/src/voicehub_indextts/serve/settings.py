"""What each of OmniRT's variables means here. The defaults are those of OmniRT's service."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voicehub import AutoModelForTextToSpeech, InvalidInputError, TTSModel, VoiceHubError
from voicehub.plugin import warn
from voicehub_indextts.model import CHECKPOINT, SAMPLE_RATE, SERVICE_RATE
from voicehub_indextts.native.loading import Setup, device_name
from voicehub_indextts.options import NATIVE_OPTIONS, VOICE_NAME, ignored
from voicehub_indextts.serve.variables import PREFIX, Variables, absolute
from voicehub_indextts.wire import KEYS, streaming_mode

_ROOTS = ("OMNIRT_LOCAL_AUDIO_MODEL_ROOT", "OPENTALKING_LOCAL_AUDIO_MODEL_ROOT")
#: Every option that the service also has, but the emotion, which only a request can set.
_OPTIONS = {
    key.upper(): name
    for key, name in KEYS.items()
    if name in NATIVE_OPTIONS["properties"] and not name.startswith(("emo_", "use_"))
}
#: Variables that can have only one value here: its type, the value, and why.
_FIXED = {
    "PRELOAD": ("boolean", True, "the model is always loaded at the start"),
    "SAMPLE_RATE": ("integer", SERVICE_RATE, f"the routes always send {SERVICE_RATE} Hz"),
    "MODEL_SAMPLE_RATE": ("integer", SAMPLE_RATE, f"IndexTTS-2 speaks at {SAMPLE_RATE} Hz"),
    "CHUNK_MS": ("number", None, "audio is sent as soon as it is made"),
    "WARMUP_MAX_CHUNKS": ("integer", None, "all of the warm-up text is spoken"),
}
#: The four models that IndexTTS2 loads beside its own, by their keys in its `aux_paths`:
#: the variable, the usual folders under the model root, and a file that the folder must hold.
_AUXILIARY = {
    "w2v_bert": ("W2V_BERT_DIR", ["facebook__w2v-bert-2.0"], "preprocessor_config.json"),
    "semantic_codec": (
        "MASKGCT_DIR",
        ["amphion__MaskGCT", "amphion__MaskGCT-ms"],
        "semantic_codec/model.safetensors",
    ),
    "campplus": ("CAMPPLUS_DIR", ["funasr__campplus"], "campplus_cn_common.bin"),
    "bigvgan": ("BIGVGAN_DIR", ["nvidia__bigvgan_v2_22khz_80band_256x"], "bigvgan_generator.pt"),
}
_GIVEN_AS_FILES = ("semantic_codec", "campplus")


def read_settings(environment: Mapping[str, str]) -> tuple[dict[str, Any], Setup]:
    """Translate the variables, and warn of each one that has no effect.

    Returns:
        The gateway's config file as data, and the settings that a config file cannot hold.

    Raises:
        InvalidInputError: A variable's value cannot be used. The message names the variable.
    """
    variables = Variables(environment)
    roots = (environment.get(name, "").strip() for name in _ROOTS)
    root = next((absolute(root) for root in roots if root), None)
    name = variables.get("MODEL") or CHECKPOINT
    entry: dict[str, Any] = {
        "model_type": "indextts",
        "checkpoint": _checkpoint(variables, root, name),
        "device": _device(variables),
    }
    with variables.blaming("MODEL"):  # nothing is loaded: this model only checks values
        model = AutoModelForTextToSpeech.from_pretrained(
            entry["checkpoint"], model_type="indextts", llm_backend="native"
        )
    options = _options(variables, model)
    entry["options"] = options | _default_voice(variables, model)
    voices = _voices(variables, root, model)
    arguments = _arguments(variables, entry["device"]) | _auxiliary(variables, root)
    setup = Setup(arguments, options, variables.get("WARMUP_TEXT"))
    _warn_of_the_rest(variables)
    return {"models": {name: entry}, "voices": voices}, setup


def _checkpoint(variables: Variables, root: Path | None, name: str) -> str:
    folder = variables.path("MODEL_DIR") or (root and root / name.replace("/", "__"))
    if folder and not folder.is_dir():
        raise InvalidInputError(f"There is no folder {folder}. Set {PREFIX}MODEL_DIR to the model.")
    return str(folder or name)


def _device(variables: Variables) -> str:
    device = (variables.get("DEVICE") or "auto").lower()
    if device in ("npu", "ascend"):
        return f"npu:{variables.get('NPU_INDEX', 'integer') or 0}"
    variables.ignore("NPU_INDEX", f"unless {PREFIX}DEVICE is npu or ascend")
    return device_name(device)


def _check(model: TTSModel, name: str, value: Any) -> None:
    """Check one option alone. Errors that name no option come from rules about the others."""
    try:
        model.plan(generation_config={name: value})
    except VoiceHubError as error:
        if error.option or name == "reference_audio":
            raise


def _options(variables: Variables, model: TTSModel) -> dict[str, Any]:
    options = {}
    for variable, name in _OPTIONS.items():
        value = variables.get(variable, NATIVE_OPTIONS["properties"][name]["type"])
        if value is not None:
            options[name] = streaming_mode(value) if name == "streaming_mode" else value
            with variables.blaming(variable):
                _check(model, name, options[name])
    windowed = options.setdefault("streaming_mode", "token_window") == "token_window"
    reasons = ignored(options, service=False)
    for variable, name in _OPTIONS.items():
        if name in reasons:
            variables.ignore(variable, reasons[name])
    return {
        "max_text_tokens_per_segment": 80 if windowed else 24,
        "quick_streaming_tokens": 4,
        "interval_silence_ms": 0,
        **options,
    }


def _default_voice(variables: Variables, model: TTSModel) -> dict[str, str]:
    if (clip := variables.path("PROMPT_AUDIO")) is None:
        warn(f"{PREFIX}PROMPT_AUDIO is not set, so each request must name a voice.")
        return {}
    with variables.blaming("PROMPT_AUDIO"):
        _check(model, "reference_audio", clip)
    return {"reference_audio": str(clip)}


def _voices(variables: Variables, root: Path | None, model: TTSModel) -> dict[str, Any]:
    """The voices folder, as the config file's voices. A clone wins over a system voice."""
    folder = variables.path("VOICES_DIR") or (root and root / "voices")
    if not folder or not folder.is_dir():
        variables.ignore("VOICES_DIR", f"here: there is no folder {folder}")
        return {}
    clips = {
        clip.parent.name: clip
        for kind in ("system", "clones")
        for clip in sorted(folder.glob(f"{kind}/*/prompt.wav"))
        if re.match(VOICE_NAME, clip.parent.name)
    }
    voices = {}
    for name, clip in clips.items():
        try:
            _check(model, "reference_audio", clip)
        except (VoiceHubError, OSError) as error:  # one user's bad clip must not stop the service
            warn(f"The voice {name} is left out: {error}")
        else:
            voices[name] = {"options": {"reference_audio": str(clip)}}
    return voices


def _arguments(variables: Variables, device: str) -> dict[str, Any]:
    """Arguments of IndexTTS2's constructor, which the variables name in capitals."""
    switches = ("use_fp16", "use_cuda_kernel", "use_deepspeed")
    arguments = {name: variables.get(name.upper(), "boolean") for name in switches}
    if arguments["use_cuda_kernel"] and not device.startswith(("cuda", "auto")):
        variables.ignore("USE_CUDA_KERNEL", f"on the device {device}")
        arguments["use_cuda_kernel"] = None
    if arguments["use_fp16"] and device == "cpu":
        variables.ignore("USE_FP16", "on the device cpu")
        arguments["use_fp16"] = None
    if config := variables.path("CFG_PATH"):
        if not config.is_file():
            raise InvalidInputError(f"{PREFIX}CFG_PATH: there is no file {config}.")
        arguments["cfg_path"] = str(config)
    return {name: value for name, value in arguments.items() if value is not None}


def _auxiliary(variables: Variables, root: Path | None) -> dict[str, Any]:
    """IndexTTS2 takes local copies of all four models, or else downloads all four."""
    paths, missing = {}, []
    for key, (variable, usual, file) in _AUXILIARY.items():
        given = variables.path(variable)
        folders = [given] if given else [root / name for name in usual] if root else []
        if folder := next((folder for folder in folders if (folder / file).is_file()), None):
            paths[key] = str(folder / file if key in _GIVEN_AS_FILES else folder)
        else:
            missing.append(f"{PREFIX}{variable} with {file}")
    if not missing:
        return {"aux_paths": paths}
    for variable, _, _ in _AUXILIARY.values():
        variables.ignore(variable, f"until all four models are local. Needed: {', '.join(missing)}")
    return {}


def _warn_of_the_rest(variables: Variables) -> None:
    runtime = variables.get("RUNTIME")
    if runtime and runtime.lower() not in ("1", "true", "yes", "on", "opentalking"):
        variables.ignore("RUNTIME", "here: this command always runs the model")
    for variable, (kind, value, reason) in _FIXED.items():
        if variables.get(variable, kind) != value:
            variables.ignore(variable, f"here: {reason}")
    for variable in variables.unread():
        variables.ignore(variable, "here: it is not a known variable")
