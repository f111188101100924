"""Which model is meant: as plain data, which another process can load too."""

from __future__ import annotations

import os
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import voicehub
from voicehub import InvalidInputError, UnknownModelError, plugin
from voicehub.internal import get_family

_DEFAULT_MODEL_TYPES = ("piper", "kokoro")  # the first that is installed
#: The settings that only some families take, with each one's type and meaning.
MODEL_SETTINGS: dict[str, tuple[type, str]] = {
    "dtype": (str, "float32, bfloat16 or float16, for a torch model in this process"),
    "precision": (str, "exact, the default, or int8 where the CPU gains from it"),
    "resident_mb": (int, "the megabytes of Piper's voices that stay loaded"),
    "revision": (str, "a commit or tag of the checkpoint's repository"),
}


@dataclass(frozen=True)
class ModelChoice:
    """A model, as the command's flags name it. It can be pickled, and holds no secret.

    With no `name` or `model_type` it is the config's first model, or else the one that `endpoint`
    serves, or else Piper or Kokoro. The settings that are given replace the config's.

    Attributes:
        name: A checkpoint, or a model or voice of the config file.
        config: The config file's path.
        api_key_env: The variable that holds the engine's key, if the config names none.
        ask: Whether the endpoint may be asked for the model or backend that is left out.
    """

    name: str | None = None
    model_type: str | None = None
    backend: str | None = None
    endpoint: str | None = None
    codec: str | None = None
    device: str | None = None
    timeout: float | None = None
    config: str | os.PathLike[str] | None = None
    api_key_env: str = "VOICEHUB_API_KEY"
    ask: bool = True
    dtype: str | None = None
    precision: str | None = None
    resident_mb: int | None = None
    revision: str | None = None

    def load(self, config: voicehub.ConfigFile | None = None) -> voicehub.TTSModel:
        """The model, whose weights load on first use. `config` is the file, already read."""
        config = config or (voicehub.ConfigFile(self.config) if self.config else None)
        if config and (entry := self.entry_in(config)):
            # The file's own paths are relative to it, and ours to the working folder.
            is_local = self.codec and Path(self.codec).exists()
            codec = str(Path(self.codec or "").absolute()) if is_local else self.codec
            own = {"model_type": self.model_type, "codec": codec, "device": self.device}
            own |= self._settings()
            return config.load(entry, backend=self.backend, **own, **self._connection())
        try:
            return self._pretrained()
        except UnknownModelError as error:
            if config and config.models and not self.model_type:
                names = ", ".join((*config.models, *config.voices))
                raise UnknownModelError(f"{error} {config.path} names: {names}.") from None
            raise

    def entry_in(self, config: voicehub.ConfigFile) -> str | None:
        """The name of the config's model or voice that this means, if it means one."""
        if self.name or self.model_type:
            return self.name if self.name in (*config.models, *config.voices) else None
        return next(iter(config.models), None)

    def probe(self) -> plugin.EngineInfo:
        """Ask what serves at `endpoint`."""
        with closing(plugin.EngineClient(**self._connection())) as client:
            return client.probe()

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in MODEL_SETTINGS}

    def _connection(self) -> dict[str, Any]:
        key = os.environ.get(self.api_key_env, "").strip() or None
        settings = {"endpoint": self.endpoint, "timeout": self.timeout, "api_key": key}
        return {name: value for name, value in settings.items() if value is not None}

    def _pretrained(self) -> voicehub.TTSModel:
        name, model_type, backend = self.name, self.model_type, self.backend
        if not (name or model_type):
            if self.endpoint:
                name, served_by = self._served()
                backend = backend or served_by
            else:
                model_type = _default_model_type()
        load = partial(
            voicehub.AutoModelForTextToSpeech.from_pretrained,
            name,
            model_type=model_type,
            codec_name_or_path=self.codec,
            device=self.device or "auto",
            **self._settings(),
        )
        settings = self._connection()
        if not self.endpoint:
            settings.pop("api_key", None)
        elif self.ask and not backend and _has_several_engines(load().model_type):
            backend = self.probe().backend
        return load(llm_backend_config={**settings, "backend": backend})

    def _served(self) -> tuple[str, str | None]:
        if not self.ask:
            raise InvalidInputError("Name the model that the endpoint serves.")
        engine = self.probe()
        if len(engine.models) != 1:
            served = ", ".join(engine.models) or "none"
            raise InvalidInputError(f"Name the model with -m. Served: {served}.")
        return engine.models[0], engine.backend


def _default_model_type() -> str:
    for model_type in _DEFAULT_MODEL_TYPES:
        if voicehub.list_llm_backend_support(model_type=model_type):
            return model_type
    raise InvalidInputError("Name a model with -m, or install VoiceHub's piper extra.")


def _has_several_engines(model_type: str) -> bool:
    family = get_family(model_type)
    engines = [record for record in family.records if record.backend != "native"]
    return len(engines) > 1 and not family.default_backend
