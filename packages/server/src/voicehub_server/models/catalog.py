"""Resolves the model and voice names in a request."""

import re
from collections import OrderedDict
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from typing import Any

from voicehub import (
    AutoModelForTextToSpeech,
    ConfigFile,
    InvalidInputError,
    LLMBackend,
    TTSModel,
    UnknownModelError,
)
from voicehub.internal import get_family
from voicehub.plugin import suggest
from voicehub_server.errors import GatewayError, quoted
from voicehub_server.keys.ring import Key
from voicehub_server.models.admission import check_name
from voicehub_server.models.idle import unload
from voicehub_server.models.served import ServedModel
from voicehub_server.settings import Settings
from voicehub_voices import StoredVoice, Voice, VoiceLibrary
from voicehub_voices.internal import cloned

#: OpenAI's names. Its clients send them whatever the server is, so they mean the defaults.
STOCK_MODELS = ("tts-1", "tts-1-hd", "gpt-4o-mini-tts")
STOCK_VOICES = (
    *("alloy", "ash", "ballad", "cedar", "coral", "echo", "fable"),
    *("marin", "nova", "onyx", "sage", "shimmer", "verse"),
)
_STOCK_MODEL = re.compile(rf"(?:{'|'.join(STOCK_MODELS)})(?:-[\d-]+)?|default|")  # with a date too
_MOST_FORWARDED = 32
#: OmniRT's id for any model on vLLM-Omni's speech route.
_VLLM_OMNI_PROVIDER = "vllm-omni-speech"


@dataclass(frozen=True)
class Choice:
    """What a name stands for: a served model, in its own voice or in a named one."""

    name: str
    served: ServedModel
    voice: Voice

    @property
    def is_forwarded(self) -> bool:
        """Whether the served model's engine is asked for another model."""
        return self.voice.model is not self.served.model

    @property
    def is_recording(self) -> bool:
        """Whether the caller chose a clip by its name: a stored voice, or such a one of the config.

        OpenAI's names choose nothing, since its clients must always send one.
        """
        clips = ("reference_audio", "references")
        own = any(
            self.voice.options.get(k) not in (None, self.served.options.get(k)) for k in clips
        )
        return bool(self.voice.stored) or (own and self.name.casefold() not in STOCK_VOICES)


class Catalog:
    """The served models, and the voices on them: the config file's, and the stored ones."""

    def __init__(
        self, models: Mapping[str, TTSModel], config: ConfigFile | None, settings: Settings
    ) -> None:
        self._unknown_models = settings.unknown_models
        self._offer(
            {name: ServedModel(name, each, config, settings) for name, each in models.items()}
        )
        reserved = (*self.models, *STOCK_MODELS, *STOCK_VOICES)
        #: What a voice's name means: a voice of the config, or a stored one.
        self.named = VoiceLibrary(config, settings.voices_dir, any_case=True, reserved=reserved)
        #: The model of each voice of the config, for one that is served in that model's place.
        self._model_of = config.voices if config else {}
        self._views: dict[str, Catalog] = {}
        #: In a key's view, the names and checkpoints of what it may not use.
        self._withheld: set[str] = set()
        self._forwarded: OrderedDict[str, Choice] = OrderedDict()
        if self._route and not self._route.model.uses_llm_speech_backend:
            problem = "it must name a model on an engine's speech route."
            place = ("server", "unknown_models")
            raise config.error(place, problem) if config else InvalidInputError(problem)

    def _offer(self, models: dict[str, ServedModel]) -> None:
        self.models = models
        #: The config file's voices.
        self.voices = {
            name: Choice(name, served, Voice(served.model, options))
            for served in self.models.values()
            for name, options in served.presets.items()
        }
        self._whole = whole = [Choice(m.name, m, m.voice) for m in self.models.values()]
        self.default = whole[0]
        #: Everything that `model` can name. Voices are here for clients that list only models.
        self.choices = [*whole, *self.voices.values()]
        self._by_name = {choice.name.casefold(): choice for choice in self.choices}
        self._by_checkpoint = {c.served.model.checkpoint.casefold(): c for c in reversed(whole)}
        self._route = self.models.get(self._unknown_models or "")

    def seen_by(self, key: Key) -> "Catalog":
        """The catalog with only the models and the stored voices that this key may use."""
        if key.name and key.name not in self._views:
            allowed = key.rules.models
            models = {
                name: served
                for name, served in self.models.items()
                if allowed is None or self._model_of.get(name, name) in allowed
            }
            if not models:
                raise GatewayError(403, f"None of the models of the key {key.name} is served here.")
            view = copy(self)
            view._offer(models)
            view.named = self.named.owned_by(key.name, key.lenders)
            view._withheld = self._names() - view._names()
            self._views[key.name] = view
        return self._views.get(key.name, self)

    def _names(self) -> set[str]:
        return {*self._by_name, *self._by_checkpoint}

    def check_allowed(self, name: str, param: str) -> None:
        """Raise a 403 for a model, or a voice of one, that is served but not to this key."""
        if name.casefold() in self._withheld:
            raise GatewayError(403, f"This key may not use {quoted(name)}. See /v1/models.", param)

    def resolve(self, model: str | None, voice: str | None) -> tuple[Choice, str | None]:
        """The model to use, and its `voice` option if the caller named one of the engine's."""
        model, voice = "" if model is None else model, "" if voice is None else voice
        choice = self._named(model)
        check_name(voice, "voice")
        key, named = voice.casefold(), self.named.find(voice) if voice else None
        if isinstance(named, StoredVoice):
            is_any = choice.voice.stored or _STOCK_MODEL.fullmatch(model.casefold())
            return _cloning(named, self._whole if is_any else [choice]), None
        if not named and _STOCK_MODEL.fullmatch(model.casefold()):
            if ":" in voice:
                self.check_allowed(voice.partition(":")[0], "voice")
            for name in self.models:  # a listed id, from a client that can choose only a voice
                if voice[: len(name) + 1].casefold() == f"{name}:".casefold():
                    return self.resolve(name, voice[len(name) + 1 :])
        preset = self.voices.get(named.name) if named else None
        stock = key in ("", "default", *STOCK_VOICES)
        if preset is None:
            if named and not stock:
                self.check_allowed(named.name, "voice")
            # Some servers have no default voice, so OpenAI's names are passed on to them.
            has_voice = "voice" in choice.voice.options or choice.voice.stored
            needed = choice.voice.model.support.needs_voice and not has_voice
            return choice, voice if not stock or (needed and key in STOCK_VOICES) else None
        # `model` named a voice, and clients always add one.
        if stock and (choice.name in self.voices or choice.voice.stored):
            return choice, None
        if preset.served is choice.served:
            return replace(preset, voice=replace(preset.voice, model=choice.voice.model)), None
        if _STOCK_MODEL.fullmatch(model.casefold()):
            return preset, None
        if stock:
            return choice, None
        problem = f"The voice {preset.name} belongs to the model {preset.served.name}."
        raise GatewayError(400, problem, "voice")

    def find(self, model: str) -> Choice | None:
        """The model or voice that a name, one of OpenAI's names or a checkpoint stands for."""
        key = model.casefold()
        if choice := self._by_name.get(key):
            return choice
        choice = self.default if _STOCK_MODEL.fullmatch(key) else self._by_checkpoint.get(key)
        if not choice and isinstance(stored := self.named.find(model), StoredVoice):
            # For a client that can send only OpenAI's names as its voice.
            return replace(_cloning(stored, self._whole), name=stored.name)
        return choice

    def model_of_provider(self, provider: Any, model: Any) -> str:
        """The `model` for a request that has OmniRT's `omnirt_model`.

        `provider` is a served model's name, or OmniRT's id for a kind of model. `model` may choose
        among the served models of that kind.
        """
        check_name(provider, "omnirt_model")
        check_name(model, "model")
        self.check_allowed(provider, "omnirt_model")
        kinds = {name: _providers(served) for name, served in self.models.items()}
        names = [name for name, kind in kinds.items() if provider.casefold() in kind]
        if not names:
            known = dict.fromkeys(name for kind in kinds.values() for name in kind)
            problem = f"No model here is {quoted(provider)}.{suggest(provider, known)}"
            raise GatewayError(400, problem, "omnirt_model")
        if (key := model.casefold()) not in self._by_name:
            if _STOCK_MODEL.fullmatch(key) or key == provider.casefold():
                return names[0]
            for name in names:
                if self.models[name].model.checkpoint.casefold() == key:
                    return name
        if self._named(model).served.name not in names:
            problem = f"The model {quoted(model)} is not one of {provider}'s: {', '.join(names)}."
            raise GatewayError(400, problem, "model")
        return str(model)

    def _named(self, model: str) -> Choice:
        check_name(model, "model")
        if choice := self.find(model):
            return choice
        self.check_allowed(model, "model")
        if self._route:
            return self._forward(self._route, model)
        names = [*(choice.name for choice in self.choices), *STOCK_MODELS]
        raise GatewayError(
            400, f"There is no model {quoted(model)}.{suggest(model, names)}", "model"
        )

    def _forward(self, route: ServedModel, upstream: str) -> Choice:
        """Ask the engine of `route` for another model, under that entry's limits and options."""
        if upstream not in self._forwarded:
            backend = route.model.llm_backend_config
            model = AutoModelForTextToSpeech.from_pretrained(
                route.model.checkpoint,
                model_type=route.model.model_type,
                llm_backend_config=backend and replace(backend, model=upstream),
            )
            self._forwarded[upstream] = Choice(route.name, route, Voice(model, route.options))
        self._forwarded.move_to_end(upstream)
        if len(self._forwarded) > _MOST_FORWARDED:
            self._forwarded.popitem(last=False)[1].voice.model.close()
        return self._forwarded[upstream]

    async def aclose(self, keeping: "Catalog | None" = None) -> None:
        """End the probes, and close and unload each model that is not one of `keeping`'s too."""
        kept = [choice.voice.model for choice in keeping.choices] if keeping else []
        timers = [served.idle for served in keeping.models.values()] if keeping else []
        for served in self.models.values():
            await served.health.aclose()
            if served.idle not in timers:
                served.idle.set(None)
        for choice in (*self.choices, *self._forwarded.values()):
            if choice.voice.model not in kept:
                await choice.voice.model.aclose()
        if keeping:
            unload(*(served.model for served in self.models.values() if served.model not in kept))


def _providers(served: ServedModel) -> list[str]:
    """The values of `omnirt_model` that choose this model."""
    model = served.model
    names = [served.name.casefold()]
    if model.llm_backend is LLMBackend.VLLM and model.uses_llm_speech_backend:
        names.append(_VLLM_OMNI_PROVIDER)
    with suppress(UnknownModelError):  # a model that was registered in code has no family
        names += [alias.name for alias in get_family(model.model_type).request_aliases]
    return names


def _cloning(stored: StoredVoice, choices: list[Choice]) -> Choice:
    """The first of `choices` that clones, in this voice."""
    voice = cloned(stored, (choice.voice for choice in choices))
    return next(replace(each, voice=voice) for each in choices if each.voice.model is voice.model)
