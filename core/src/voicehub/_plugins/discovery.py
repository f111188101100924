"""Plugin discovery. Each entry point loads alone, when first needed, and fails alone."""

import re
import threading
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from voicehub._hints import place_of
from voicehub.errors import PluginError

GROUP = "voicehub"
# Re-entrant, because a plugin may consult the registry while it is being imported.
_lock = threading.RLock()


def type_key(model_type: str) -> str:
    """Model types match in any case, and with or without hyphens and underscores."""
    return re.sub(r"[-_\s]", "", str(model_type).lower())


@dataclass
class Plugin:
    """The entry points of one name, and what came of loading them."""

    name: str
    entry_points: list[EntryPoint]
    #: A `Family`, or a module of hook implementations.
    value: object = None
    problem: str | None = None
    tried: bool = False

    def load(self) -> None:
        with _lock:
            if self.tried:
                return
            self.tried = True
            try:
                self.value = self._import()
            except (Exception, SystemExit) as error:
                self.fail(error)
            except BaseException:
                self.tried = False
                raise

    def fail(self, error: BaseException) -> None:
        sources = " and ".join(
            sorted(e.dist.name if e.dist else e.value for e in self.entry_points)
        )
        self.problem = f"The plugin {self.name!r} from {sources} failed to load: "
        if isinstance(error, PluginError):
            self.problem += str(error)
        else:
            place = place_of(error, [self.entry_points[0].module.partition(".")[0]])
            self.problem += f"{type(error).__name__}: {error}, in {place}"

    def _import(self) -> object:
        if len(self.entry_points) > 1:
            raise PluginError("both claim this name. Uninstall one.")
        value = self.entry_points[0].load()
        if is_family(value):
            if type_key(value.model_type) != type_key(self.name):
                raise PluginError(f"its entry point must be named {value.model_type!r}.")
        elif not any(name.startswith("voicehub_") for name in dir(value)):
            raise PluginError("its entry point names neither a Family nor a module of hooks.")
        return value


def is_family(value: object) -> bool:
    """Told by its shape, because a `Family` names backends, and those are discovered here."""
    return hasattr(value, "model_type") and hasattr(value, "records")


@cache
def installed() -> dict[str, Plugin]:
    """Every plugin by `type_key`, none of them imported."""
    plugins: dict[str, Plugin] = {}
    for entry_point in sorted(entry_points(group=GROUP), key=lambda found: found.name):
        plugin = plugins.setdefault(type_key(entry_point.name), Plugin(entry_point.name, []))
        plugin.entry_points.append(entry_point)
    return plugins


def load_all() -> list[Plugin]:
    for plugin in installed().values():
        plugin.load()
    return list(installed().values())
