"""One-to-many extension points, carried by pluggy."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING, Any

import pluggy

from voicehub._registry.plugins import GROUP, load_all
from voicehub._registry.records import Family

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

    from voicehub._adapter import Audio
    from voicehub._checker import Checker
    from voicehub._config.generation import TTSOptimizationConfig
    from voicehub._tokens.request import LanguageModel

hookimpl = pluggy.HookimplMarker(GROUP)
_hookspec = pluggy.HookspecMarker(GROUP)


class Hooks:
    @_hookspec(firstresult=True)
    def voicehub_decode_audio(self, data: bytes, max_seconds: float) -> Audio | None:
        """Decode a file that soundfile cannot, stopping soon after `max_seconds`; else None."""

    @_hookspec(firstresult=True)
    def voicehub_encode_audio(self, audio: Audio, suffix: str) -> bytes | None:
        """Encode a whole file in the format of `suffix` (such as ".m4a"); else None."""

    @_hookspec(firstresult=True)
    def voicehub_language_model(
        self, checkpoint: str, device: str, optimization: TTSOptimizationConfig
    ) -> LanguageModel | None:
        """The native backend of the token families. It loads nothing until it is told to."""

    @_hookspec
    def voicehub_checkers(self) -> Mapping[str, Callable[..., Checker]] | None:
        """Checkers by name, each as a function of its settings."""


@cache
def plugin_manager() -> pluggy.PluginManager:
    """The manager, with every hook plugin that loads."""
    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(Hooks)
    for plugin in load_all():
        if plugin.problem is None and not isinstance(plugin.value, Family):
            try:
                manager.register(plugin.value, plugin.name)
            except Exception as error:
                manager.set_blocked(plugin.name)
                plugin.fail(error)
    return manager


def call_hook(name: str, **arguments: Any) -> list[Any]:
    """What each plugin's hook of this name returns, if not None.

    A package defines a hook by calling it. A plugin that raises becomes a listed problem.
    """
    caller = getattr(plugin_manager().hook, name, None)
    plugins, results = {plugin.name: plugin for plugin in load_all()}, []
    for hook in caller.get_hookimpls() if caller else ():
        try:
            results.append(hook.function(*(arguments[wanted] for wanted in hook.argnames)))
        except Exception as error:
            plugins[hook.plugin_name].fail(error)
    return [result for result in results if result is not None]


def plugin_problems() -> dict[str, str]:
    """Why each plugin that failed to load did so, by name."""
    plugin_manager()
    return {plugin.name: plugin.problem for plugin in load_all() if plugin.problem}
