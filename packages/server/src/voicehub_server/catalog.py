"""What a caller's model and voice names mean."""

import re
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from voicehub import AutoModelForTextToSpeech, ConfigFile, InvalidInputError, TTSModel
from voicehub_server.admission import check_name
from voicehub_server.errors import GatewayError, quoted
from voicehub_server.served import ServedModel
from voicehub_server.settings import Settings, choices

STOCK_MODELS = ("tts-1", "tts-1-hd", "gpt-4o-mini-tts")
STOCK_VOICES = (
    *("alloy", "ash", "ballad", "cedar", "coral", "echo", "fable"),
    *("marin", "nova", "onyx", "sage", "shimmer", "verse"),
)
_STOCK_MODEL = re.compile(rf"(?:{'|'.join(STOCK_MODELS)})(?:-[\d-]+)?|default|")  # with a date too
_MOST_FORWARDED = 32


@dataclass(frozen=True)
class Choice:
    """A model, with the config file's options for it or for one of its voices."""

    name: str
    served: ServedModel
    model: TTSModel
    options: Mapping[str, Any]


class Catalog:
    def __init__(
        self, models: Mapping[str, TTSModel], config: ConfigFile | None, settings: Settings
    ) -> None:
        self.models: dict[str, ServedModel] = {}
        self.voices: dict[str, Choice] = {}
        for name, model in models.items():
            options, presets = _configured(config, name, model)
            served = ServedModel(name, model, settings, options, presets)
            self.models[name] = served
            self.voices |= {v: Choice(v, served, model, preset) for v, preset in presets.items()}
        whole = [Choice(m.name, m, m.model, m.options) for m in self.models.values()]
        self.default = whole[0]
        #: Everything that `model` can name. Voices are here for clients that list only models.
        self.choices = [*whole, *self.voices.values()]
        self._by_voice = {name.casefold(): choice for name, choice in self.voices.items()}
        self._by_name = {choice.name.casefold(): choice for choice in self.choices}
        self._by_checkpoint = {c.model.checkpoint.casefold(): c for c in reversed(whole)}
        self._route = self.models.get(settings.unknown_models or "")
        self._forwarded: OrderedDict[str, Choice] = OrderedDict()
        if self._route and not self._route.model.uses_llm_speech_backend:
            problem = "it must name a model on an engine's speech route."
            place = ("server", "unknown_models")
            raise config.error(place, problem) if config else InvalidInputError(problem)

    def resolve(self, model: str | None, voice: str | None) -> tuple[Choice, str | None]:
        """What speaks, and the `voice` option for it, if the caller chose one of the engine's."""
        model, voice = "" if model is None else model, "" if voice is None else voice
        choice = self._named(model)
        check_name(voice, "voice")
        key = voice.casefold()
        preset, stock = self._by_voice.get(key), key in ("", "default", *STOCK_VOICES)
        if preset is None:
            # A server of OpenAI's own shape needs some voice, and has no default to give.
            needed = choice.model.llm_backend.value == "openai" and "voice" not in choice.options
            return choice, voice if not stock or (needed and key in STOCK_VOICES) else None
        if stock and choice.name in self.voices:  # clients send some voice, whatever the model
            return choice, None
        if preset.served is choice.served:
            return replace(preset, model=choice.model), None
        if _STOCK_MODEL.fullmatch(model.casefold()):
            return preset, None
        if stock:
            return choice, None
        problem = f"The voice {preset.name} belongs to the model {preset.served.name}."
        raise GatewayError(400, problem, "voice")

    def _named(self, model: str) -> Choice:
        check_name(model, "model")
        key = model.casefold()
        if choice := self._by_name.get(key):
            return choice
        if _STOCK_MODEL.fullmatch(key):
            return self.default
        if choice := self._by_checkpoint.get(key):
            return choice
        if self._route:
            return self._forward(self._route, model)
        names = [*(choice.name for choice in self.choices), *STOCK_MODELS]
        raise GatewayError(
            400, f"There is no model {quoted(model)}.{choices(model, names)}", "model"
        )

    def _forward(self, route: ServedModel, upstream: str) -> Choice:
        """The route's engine, limits and defaults, asked for another model."""
        if upstream not in self._forwarded:
            backend = route.model.llm_backend_config
            model = AutoModelForTextToSpeech.from_pretrained(
                route.model.checkpoint,
                model_type=route.model.model_type,
                llm_backend_config=backend and replace(backend, model=upstream),
            )
            self._forwarded[upstream] = Choice(route.name, route, model, route.options)
        self._forwarded.move_to_end(upstream)
        if len(self._forwarded) > _MOST_FORWARDED:
            self._forwarded.popitem(last=False)[1].model.close()
        return self._forwarded[upstream]

    async def aclose(self) -> None:
        for choice in (*self.choices, *self._forwarded.values()):
            await choice.model.aclose()


def _configured(
    config: ConfigFile | None, name: str, model: TTSModel
) -> tuple[Mapping[str, Any], dict[str, Any]]:
    """The config file's options for this model, and for each of its voices."""
    if config is None or name not in (*config.models, *config.voices):
        return {}, {}
    voices = (voice for voice, owner in config.voices.items() if owner == name)
    return config.options(name, model), {voice: config.options(voice, model) for voice in voices}
