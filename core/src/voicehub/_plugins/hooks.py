"""One-to-many extension points, carried by pluggy. Each hook's spec lives with its caller."""

from collections.abc import Callable
from functools import cache, partial
from types import SimpleNamespace
from typing import Any, TypeVar

import pluggy

from voicehub._plugins.discovery import GROUP, installed, is_family, load_all, type_key

Spec = TypeVar("Spec", bound=Callable[..., Any])

hookimpl = pluggy.HookimplMarker(GROUP)
"""Marks a plugin's function as its implementation of the hook of that name."""

_specs: Any = SimpleNamespace()


def hookspec(spec: Spec, *, _first: bool = False) -> Spec:
    """Declare a hook for `call_hook`. Plugins may take any of this function's arguments."""
    setattr(_specs, spec.__name__, pluggy.HookspecMarker(GROUP)(spec, firstresult=_first))
    plugin_manager.cache_clear()
    return spec


#: For a hook that is called on `plugin_manager().hook`, and stops at the first answer.
first_result_spec = partial(hookspec, _first=True)


@cache
def plugin_manager() -> pluggy.PluginManager:
    """The manager, with every hook plugin that loads and agrees with the specs."""
    manager, plugins = pluggy.PluginManager(GROUP), load_all()
    manager.add_hookspecs(_specs)
    for plugin in plugins:
        if plugin.value is not None and not is_family(plugin.value):
            try:
                manager.register(plugin.value, plugin.name)
            except Exception as error:
                manager.set_blocked(plugin.name)
                plugin.fail(error)
    return manager


def call_hook(spec: Callable[..., Any], **arguments: Any) -> list[Any]:
    """What each plugin's implementation of the hook `spec` returns, if not None.

    A plugin that raises is left out, and `voicehub doctor` lists it.
    """
    name, manager = spec.__name__, plugin_manager()
    impls = getattr(manager.hook, name).get_hookimpls() if hasattr(manager.hook, name) else []
    wrappers = [impl for impl in impls if impl.wrapper or impl.hookwrapper]

    def only(chosen: list[pluggy.HookImpl]) -> pluggy.HookCaller:
        return manager.subset_hook_caller(name, [i.plugin for i in impls if i not in chosen])

    def alone(impl: pluggy.HookImpl) -> Any:
        try:
            return next(iter(only([impl])(**arguments)), None)
        except Exception as error:
            installed()[type_key(impl.plugin_name)].fail(error)

    # Cached, so that no plugin runs twice if a wrapper fails.
    calls = [cache(partial(alone, impl)) for impl in impls if impl not in wrappers]
    if wrappers:
        try:
            extra = [lambda call=call: call() for call in reversed(calls)]
            return list(only(wrappers).call_extra(extra, arguments))
        except Exception as error:
            for wrapper in wrappers:
                installed()[type_key(wrapper.plugin_name)].fail(error)
    return [result for call in calls if (result := call()) is not None]


def plugin_problems() -> dict[str, str]:
    """Why each plugin that failed to load did so, by name."""
    plugin_manager()
    return {plugin.name: plugin.problem for plugin in load_all() if plugin.problem}
