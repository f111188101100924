"""The state that all of a gateway's routes and protocols share."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from urllib.parse import urlsplit

from voicehub import ConfigFile, InvalidInputError, TTSModel
from voicehub_server.cache.naming import software
from voicehub_server.cache.sharing import SharedSpeeches
from voicehub_server.cache.store import Store
from voicehub_server.errors import Explainer, log
from voicehub_server.journal import Entry, Journal
from voicehub_server.keys.quotas import Quotas
from voicehub_server.keys.ring import Keyring
from voicehub_server.models.catalog import Catalog
from voicehub_server.models.fallbacks import warn_of_unknown_ignored, with_fallbacks
from voicehub_server.models.reload import reloaded
from voicehub_server.models.served import ServedModel
from voicehub_server.settings import Settings
from voicehub_server.tasks import stop

_RETRY_SECONDS = 30


class Service:
    """The settings, keys, models and metrics of one gateway."""

    def __init__(
        self, models: Mapping[str, TTSModel], config: ConfigFile | None, settings: Settings
    ) -> None:
        self.settings = settings
        self.keys, self.quotas = Keyring(settings), Quotas(settings)
        self.catalog = Catalog(with_fallbacks(models, config, settings), config, settings)
        #: The cache's store, if the gateway has one, and the speeches on their way to or from it.
        self.store, self.shared = _store_of(settings), SharedSpeeches()
        self.journal = Journal(self.catalog.models.values())
        self._hosts = _engine_hosts(self.catalog)
        self.explain = Explainer(self._hosts)
        self.draining = False
        #: The requests and utterances in progress.
        self.in_progress: set[Entry] = set()
        self._loads: list[asyncio.Task[None]] = []
        self._retirements: set[asyncio.Task[None]] = set()

    @contextmanager
    def recorded(self, entry: Entry) -> Iterator[None]:
        """Count and log a request. Any exception inside is raised as a `GatewayError`."""
        self.in_progress.add(entry)
        try:
            yield
        except Exception as cause:
            entry.failed(error := self.explain(cause))
            raise error from error.__cause__
        except asyncio.CancelledError:
            entry.status = 503 if self.draining else 499
            raise
        finally:
            self.in_progress.remove(entry)
            self.journal.write(entry)

    async def ask_engines(self) -> None:
        """Bring each model's `up` up to date."""
        await asyncio.gather(*(each.health.refresh() for each in self.catalog.models.values()))

    @asynccontextmanager
    async def models_loaded(self) -> AsyncIterator[None]:
        """Load the models in the background, so that /ready can answer. Close them on exit."""
        warn_of_unknown_ignored(self.catalog)
        self._loads = [asyncio.create_task(self._load(m)) for m in self.catalog.models.values()]
        try:
            yield
        finally:
            await stop(*self._loads, *self._retirements)
            await self.shared.aclose()
            await self.catalog.aclose()
            await self.quotas.aclose()

    async def reload(
        self, models: Mapping[str, TTSModel], config: ConfigFile | None, settings: Settings
    ) -> None:
        """Change to these, once their models are loaded. After an error, nothing has changed."""
        keys, old = Keyring(settings, self.keys), self.catalog
        if self.keys and not keys:
            raise InvalidInputError("It would leave the gateway with no key. That needs a restart.")
        await asyncio.to_thread(self.quotas.prepare, settings)
        store = await asyncio.to_thread(_store_of, settings)
        new = await reloaded(old, models, config, settings)
        warn_of_unknown_ignored(new)
        for name in new.models.keys() & old.models.keys():
            new.models[name].replace(old.models[name])
        self.settings, self.keys, self.catalog, self.store = settings, keys, new, store
        self._hosts |= _engine_hosts(new)  # the old engines may still fail a speech
        self.explain = Explainer(self._hosts)
        self.journal.watch(new.models.values())
        for load in self._loads:
            load.cancel()
        unready = (served for served in new.models.values() if served.cold or not served.ready)
        self._loads = [asyncio.create_task(self._load(served)) for served in unready]
        retiring = asyncio.create_task(self._retire(old, new, set(self.in_progress)))
        self._retirements.add(retiring)
        retiring.add_done_callback(self._retirements.discard)

    async def _retire(self, old: Catalog, new: Catalog, users: set[Entry]) -> None:
        try:
            while users := users & self.in_progress:
                await asyncio.sleep(1)
        finally:
            await old.aclose(keeping=new)

    async def _load(self, served: ServedModel) -> None:
        start = time.monotonic()
        while served.cold or not served.ready:
            try:
                await served.preload()
            except Exception as error:
                served.reason = f"It failed to load. {self.explain(error)}"
                log.error("%s failed to load, and will be tried again: %s", served.name, error)
            if served.cold or not served.ready:
                await asyncio.sleep(_RETRY_SECONDS)
        seconds, limit = time.monotonic() - start, served.concurrency
        log.info("%s is ready, after %.1f s. Requests at once: %d.", served.name, seconds, limit)


def _store_of(settings: Settings) -> Store | None:
    if not settings.cache:
        return None
    software()  # read now, since an upgrade may replace the files of a gateway that still runs
    return Store(settings.cache)


def _engine_hosts(catalog: Catalog) -> set[str]:
    backends = filter(None, (served.model.llm_backend_config for served in catalog.models.values()))
    return {host for backend in backends if (host := urlsplit(backend.endpoint or "").hostname)}
