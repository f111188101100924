"""Making a model from a checkpoint's name."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from voicehub._config.backend import LLMBackendConfig, backend_settings
from voicehub._config.generation import TTSOptimizationConfig
from voicehub._config.names import LLMBackend
from voicehub._hints import listing
from voicehub._model.model import TTSModel
from voicehub._model.saved import TRAINER_STATE, read_mark
from voicehub._registry.lookup import claimant, get_family, get_llm_backend_support
from voicehub._registry.records import Family
from voicehub.errors import InvalidInputError, LLMBackendCompatibilityError


class AutoModelForTextToSpeech:
    """Makes a `TTSModel` of the family that a checkpoint belongs to."""

    @staticmethod
    def from_pretrained(
        pretrained_model_name_or_path: str | os.PathLike[str] | None = None,
        *,
        model_type: str | None = None,
        config: Any = None,
        config_kwargs: Mapping[str, Any] | None = None,
        device: str = "auto",
        codec_name_or_path: str | os.PathLike[str] | None = None,
        lazy_load: bool = True,
        llm_backend: str | None = None,
        llm_backend_config: LLMBackendConfig | Mapping[str, Any] | None = None,
        inference_strategy: str | None = None,
        optimization_config: TTSOptimizationConfig | None = None,
        dtype: Any = None,
        precision: str | None = None,
        resident_mb: int | None = None,
        revision: str | None = None,
    ) -> TTSModel:
        """A model of this checkpoint on this backend. Nothing is contacted until it is used.

        `model_type` may be left out when one installed family claims the checkpoint, and the
        checkpoint when the family has a default one. A family refuses a setting that it lacks.
        """
        given = _values_of(config) | _values_of(config_kwargs)
        checkpoint = _expanded(pretrained_model_name_or_path or given.get("name_or_path") or "")
        codec_name_or_path = codec_name_or_path or given.get("codec_name_or_path")
        has_trainer_state = checkpoint and os.access(Path(checkpoint, TRAINER_STATE), os.F_OK)
        saved = read_mark(Path(checkpoint)) if checkpoint else {}
        checkpoint = saved.get("checkpoint") or checkpoint
        model_type = model_type or given.get("model_type") or saved.get("model_type")
        codec = _expanded(codec_name_or_path) if codec_name_or_path else saved.get("codec")
        settings = backend_settings(llm_backend, llm_backend_config)
        if not (checkpoint or model_type):
            raise InvalidInputError("Name a checkpoint or a model type.")
        backend = settings.get("backend")
        family = get_family(model_type, backend) if model_type else claimant(checkpoint)
        checkpoint = checkpoint or settings.get("model") or family.default_checkpoint or ""
        if not checkpoint:
            raise InvalidInputError(f"{family.model_type} has no default checkpoint. Name one.")

        model = TTSModel(checkpoint, family.model_type, str(device), codec)
        own = {"precision": precision, "resident_mb": resident_mb, "revision": revision}
        own["dtype"] = dtype and str(dtype).removeprefix("torch.")  # torch's own object will do
        model.settings = {name: value for name, value in own.items() if value is not None}
        model.generation_config = given.get("generation_config") or model.generation_config
        if settings:
            settings["backend"] = backend or _backend_for(family, settings)
            # A refused pairing matters more than a missing endpoint, so it is said first.
            if LLMBackend(settings["backend"]) is not LLMBackend.NATIVE:
                get_llm_backend_support(family.model_type, settings["backend"])
            model._bind(LLMBackendConfig(**settings))
        is_optimized = optimization_config is not None or inference_strategy not in (None, "eager")
        if is_optimized and model.llm_backend is not LLMBackend.NATIVE:
            raise InvalidInputError("An engine needs eager inference, and no optimization_config.")
        if has_trainer_state:
            raise InvalidInputError(f"Name an export, not a trainer state ({TRAINER_STATE}).")
        model.set_inference_strategy(inference_strategy)
        if optimization_config is not None:
            model.set_optimization_config(optimization_config)
        return model if lazy_load else model.load()


def _expanded(name: str | os.PathLike[str]) -> str:
    name = os.fspath(name).strip()
    return str(Path(name).expanduser()) if name.startswith("~") else name


def _values_of(config: Any) -> dict[str, Any]:
    """What a model's config can set here. The rest of an object describes its checkpoint."""
    known = ("model_type", "name_or_path", "codec_name_or_path", "generation_config")
    if not isinstance(config, Mapping):
        return {name: getattr(config, name) for name in known if hasattr(config, name)}
    if unused := sorted(map(str, set(config) - set(known))):
        raise LLMBackendCompatibilityError(
            f"The checkpoint decides {listing(unused)}. A config sets only {listing(known)}."
        )
    return dict(config)


def _backend_for(family: Family, settings: Mapping[str, Any]) -> str:
    if "endpoint" not in settings:
        return LLMBackend.NATIVE
    external = [r.backend for r in family.records if r.backend is not LLMBackend.NATIVE]
    if family.default_backend or len(external) <= 1:
        return family.default_backend or next(iter(external), LLMBackend.NATIVE)
    raise InvalidInputError(
        f"Name the backend at that endpoint. {family.model_type} has: {listing(external)}."
    )
