"""A graph that runs on one thread or on several, as each step asks."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from voicehub.plugin import End, OnnxSession
from voicehub_phonemes.runtime.cores import usable_cores
from voicehub_phonemes.runtime.devices import provider_of, unusable


class Session(OnnxSession):
    """One of a `Prepared`'s graphs. Any number of threads may run it at once."""

    def __init__(self, graph: bytes, device: str) -> None:
        if device == "cpu":
            self._open(graph, usable_cores())
            return
        provider = provider_of(device)
        try:
            self._open(graph, 1, provider=provider)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise unusable(device, str(error).strip().rstrip(".")) from error
        # Without its libraries a provider is left out, and the CPU would do the work.
        if provider[0] not in self._session.get_providers():
            raise unusable(device, f"{provider[0]} did not start")
        self._session.disable_fallback()

    def run(self, inputs: Mapping[str, Any], end: End, threads: int = 1) -> list[Any]:
        """The graph's outputs. `threads` is from `take_cores`. At `end`, it stops and raises."""
        return super().run(inputs, end)


class StoredSession(Session):
    """A session's threads are fixed, so a crowd gets a second one, which maps the same weights."""

    def __init__(self, file: Path) -> None:
        self._file, self._lock, self._threads = file, threading.Lock(), usable_cores()
        self._single: OnnxSession | None = None
        self._open(str(file), self._threads, _settings(optimise=False))

    def run(self, inputs: Mapping[str, Any], end: End, threads: int = 1) -> list[Any]:
        single = self._single_threaded() if threads == 1 < self._threads else None
        return OnnxSession.run(single or self, inputs, end)

    def _single_threaded(self) -> OnnxSession | None:
        with self._lock, suppress(Exception):  # if the cache has dropped the file, the pool serves
            self._single = self._single or _SingleThreaded(self._file, _settings(optimise=False))
        return self._single


class _SingleThreaded(OnnxSession):
    def __init__(self, source: Path, settings: Any) -> None:
        self._open(str(source), 1, settings)


def optimise(source: Path, target: Path) -> None:
    """Write the graph as onnxruntime would run it on this CPU, with its weights beside it."""
    settings = _settings(optimise=True)
    settings.optimized_model_filepath = str(target)
    for name, value in {
        "optimized_model_external_initializers_file_name": f"{target.stem}.weights",
        "optimized_model_external_initializers_min_size_in_bytes": "1024",
        "disable_prepacking": "1",
    }.items():
        settings.add_session_config_entry(f"session.{name}", value)
    _SingleThreaded(source, settings)


def _settings(*, optimise: bool) -> Any:
    import onnxruntime

    settings = onnxruntime.SessionOptions()
    if not optimise:
        settings.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return settings
