"""Which models stand in for one that fails, and with which of its options."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from voicehub import ConfigFile, LLMBackendCompatibilityError, TTSModel
from voicehub.plugin import suggest
from voicehub_server.errors import log
from voicehub_server.models.catalog import Catalog, Choice
from voicehub_server.settings import Settings
from voicehub_voices import Voice
from voicehub_voices.internal import cloned

#: These say how the text is written and what the caller gets back, whichever model speaks.
_CARRIED = ("text_format", "unreadable", "word_timings")


def with_fallbacks(
    models: Mapping[str, TTSModel], config: ConfigFile | None, settings: Settings
) -> dict[str, TTSModel]:
    """These models, and those of the config file that their fallbacks need."""
    served, names = dict(models), list(models)
    for name in names:
        if config and (fallback := settings.rules_of(name, config).fallback):
            owner = config.voices.get(fallback, fallback)
            if owner not in served:
                served[owner] = config.load(owner)
                names.append(owner)
    return served


def warn_of_unknown_ignored(catalog: Catalog) -> None:
    """A misspelt name in `ignore_options` would otherwise first show in an outage."""
    known = {option for served in catalog.models.values() for option in served.schemas}
    for served in catalog.models.values():
        for option in sorted(served.ignored - known) if served.rules.fallback else ():
            problem = f"has {option!r}, which no model here takes.{suggest(option, sorted(known))}"
            log.warning("The ignore_options of %s %s", served.name, problem)


def fallbacks_of(asked: Choice, catalog: Catalog) -> list[Choice]:
    """The model's fallback, then that one's, and so on. A forwarded name has none."""
    chain: list[Choice] = []
    last = asked.served
    while last.rules.fallback and not asked.is_forwarded:
        choice = next(each for each in catalog.choices if each.name == last.rules.fallback)
        if (last := choice.served) in (each.served for each in (asked, *chain)):
            break
        chain.append(replace(choice, voice=_standing_in(choice, asked)))
    return chain


def _standing_in(choice: Choice, asked: Choice) -> Voice:
    """The voice that was asked for if `choice` can keep it, and else its own."""
    wanted = asked.voice
    if wanted is not asked.served.voice and is_replica(choice, asked):
        return choice.voice.with_options(wanted.options)
    voice = choice.voice.with_options({k: v for k, v in wanted.options.items() if k in _CARRIED})
    with suppress(LLMBackendCompatibilityError):
        if wanted.stored and choice.name == choice.served.name:
            return cloned(wanted.stored, [voice])
    return voice


def is_replica(choice: Choice, asked: Choice) -> bool:
    """Whether `choice` can keep the voice that was asked for: it is a model of the same pairing.

    A fallback that is named as a voice speaks in that voice.
    """
    ours, theirs = choice.voice.model, asked.voice.model
    return choice is asked or (
        choice.name == choice.served.name
        and (ours.checkpoint, ours.support.label) == (theirs.checkpoint, theirs.support.label)
    )
