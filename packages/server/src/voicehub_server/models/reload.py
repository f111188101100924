"""The catalog for a config that was read again. It keeps each model whose entry is the same."""

import asyncio
from collections.abc import Mapping

from voicehub import ConfigFile, TTSModel
from voicehub_server.models.catalog import Catalog
from voicehub_server.models.fallbacks import with_fallbacks
from voicehub_server.models.served import ServedModel
from voicehub_server.settings import Settings


async def reloaded(
    old: Catalog, models: Mapping[str, TTSModel], config: ConfigFile | None, settings: Settings
) -> Catalog:
    """A catalog whose new models are loaded. `old` is not changed."""
    models = await asyncio.to_thread(with_fallbacks, models, config, settings)  # it imports
    draft = await asyncio.to_thread(Catalog, models, config, settings)  # it reads clips
    kept = {
        name: served.model
        for name, served in old.models.items()
        if name in draft.models and _entry(served) == _entry(draft.models[name])
    }
    new = await asyncio.to_thread(Catalog, {**models, **kept}, config, settings)
    try:
        for name, served in new.models.items():
            if name in kept:
                await served.load_new_voices(old.models[name])
            else:
                await served.preload()
                served.require_voices()
    except BaseException:
        await new.aclose(keeping=old)
        raise
    return new


def _entry(served: ServedModel) -> tuple[object, ...]:
    """The options count too, since a model from a config file holds them as its defaults.

    `text_format` does not: the gateway gives it with every call.
    """
    model = served.model
    place = model.device, model.settings, model.codec, model.llm_backend_config
    return model.checkpoint, model.model_type, place, {**served.options, "text_format": None}
