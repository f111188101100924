"""Each request's metrics and log line. Neither holds the text."""

import json
import logging
import os
import time
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    generate_latest,
)

from voicehub import WrongWordsError
from voicehub_server.errors import GatewayError, log
from voicehub_server.models.served import ServedModel

_SECONDS = (0.005, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 2, 5, 10, 30, 60)
_FACTORS = (0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 5)
_POLLED = ("/health", "/ready", "/metrics")
_ECHO_CHARS = 10


#: The id that the caller gave the request or WebSocket in progress.
callers_id: ContextVar[str | None] = ContextVar("callers_id", default=None)


@dataclass(eq=False)
class Entry:
    """The facts about one request, filled in as it runs."""

    method: str
    #: The route's path template, or "other". A caller's own path reaches no log and no label.
    route: str
    id: str = field(default_factory=lambda: callers_id.get() or os.urandom(8).hex())
    start: float = field(default_factory=time.perf_counter)
    #: The final status. For a broken stream it is the failure's, not the 200 that was sent.
    status: int = 200
    reason: str = ""
    #: The name of the caller's key, if it has one.
    key: str = ""
    model: str = ""
    #: The model that took over from it.
    fallback: str = ""
    #: `hit` or `miss`, if the gateway has a cache.
    cache: str = ""
    format: str = ""
    #: Kept to count its characters, and to remove quotations of it from `reason`.
    text: list[str] = field(default_factory=list)
    #: How much of it was spoken, as a quota counts.
    characters: int = 0
    queue_seconds: float | None = None
    first_audio_seconds: float | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)

    def elapsed(self) -> float:
        """Seconds since the request arrived."""
        return time.perf_counter() - self.start

    def failed(self, error: GatewayError) -> None:
        """Record a failure, with its reason if the operator is the one who can mend it."""
        self.status = error.status
        if error.status >= 500 or error.status == 403:
            self.note(error.__cause__ or error)

    def note(self, error: BaseException) -> None:
        """Keep an engine's reason for the log."""
        if isinstance(error, WrongWordsError):  # it names single words, and what was heard
            self.reason = "The checker heard wrong words."
        else:
            self.reason = without_echoes(str(error)[:1000], "".join(self.text))


def without_echoes(message: str, text: str) -> str:
    """Star out the parts of an engine's message that quote the text."""
    text = " ".join(text.split())
    size, kept = min(len(text), _ECHO_CHARS), list(message)
    for start in range(len(message) - size + 1):
        if message[start : start + size] in text:
            kept[start : start + size] = "*" * size
    return "".join(kept)


class Journal:
    """A gateway's Prometheus registry and request log."""

    def __init__(self, models: Iterable[ServedModel]) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        by_model: dict[str, Any] = {"namespace": "voicehub", "registry": self._registry}
        self._requests = Counter(
            "requests",
            "Requests, by how they ended.",
            ["route", "model", "status", "key"],
            **by_model,
        )
        self._characters = Counter("characters", "Text spoken.", ["model", "key"], **by_model)
        self._fallbacks = Counter(
            "fallbacks", "Speeches that a fallback took over.", ["model", "fallback"], **by_model
        )
        self._cached = Counter(
            "cache", "Speeches, by hit or miss.", ["model", "result"], **by_model
        )
        by_model["labelnames"] = ["model"]
        self._first_audio = Histogram(
            "first_audio_seconds", "From arrival to audio.", buckets=_SECONDS, **by_model
        )
        self._queue = Histogram("queue_seconds", "Waits for a slot.", buckets=_SECONDS, **by_model)
        self._factor = Histogram(
            "real_time_factor", "Seconds taken for one of speech.", buckets=_FACTORS, **by_model
        )
        self._audio = Counter("audio_seconds", "Speech made.", **by_model)
        self._retries = Counter("retries", "Engine requests that were made again.", **by_model)
        self._states = {
            "active": Gauge("active_requests", "Requests that hold a slot.", **by_model),
            "queued": Gauge("queued_requests", "Requests that wait for one.", **by_model),
            "concurrency": Gauge("slots", "The concurrency limit.", **by_model),
            "ready": Gauge("ready", "1 once the model is loaded.", **by_model),
            "up": Gauge("up", "0 while the model or its engine is known to fail.", **by_model),
        }
        self.watch(models)

    def watch(self, models: Iterable[ServedModel]) -> None:
        """Make the gauges show these models, and no others."""
        for gauge in self._states.values():
            gauge.clear()
        for served in models:
            for metric in (
                self._first_audio,
                self._queue,
                self._factor,
                self._audio,
                self._retries,
            ):
                metric.labels(served.name)
            for state, gauge in self._states.items():
                gauge.labels(served.name).set_function(partial(getattr, served, state))

    def metrics(self) -> str:
        """The metrics, in Prometheus's text format."""
        return generate_latest(self._registry).decode()

    def write(self, entry: Entry) -> None:
        """Count and log a finished request."""
        self._requests.labels(entry.route, entry.model, entry.status, entry.key).inc()
        if entry.characters:
            self._characters.labels(entry.model, entry.key).inc(entry.characters)
        if entry.fallback:
            self._fallbacks.labels(entry.model, entry.fallback).inc()
        if entry.cache:
            self._cached.labels(entry.model, entry.cache).inc()
        made = entry.metadata
        if entry.queue_seconds is not None:
            self._queue.labels(entry.model).observe(entry.queue_seconds)
            self._audio.labels(entry.model).inc(made.get("audio_seconds", 0))
            self._retries.labels(entry.model).inc(made.get("retries", 0))
        if entry.first_audio_seconds is not None:
            self._first_audio.labels(entry.model).observe(entry.first_audio_seconds)
        if entry.status == 200 and "real_time_factor" in made:
            self._factor.labels(entry.model).observe(made["real_time_factor"])
        level = logging.DEBUG if entry.route in _POLLED else logging.INFO
        if log.isEnabledFor(level):
            log.log(level, _line(entry))


def _line(entry: Entry) -> str:
    facts = {
        "id": entry.id,
        "method": entry.method,
        "route": entry.route,
        "status": entry.status,
        "key": entry.key,
        "model": entry.model,
        "fallback": entry.fallback,
        "cache": entry.cache,
        "format": entry.format,
        "chars": sum(map(len, entry.text)) or None,
        "queue_s": entry.queue_seconds,
        "first_audio_s": entry.first_audio_seconds,
        "audio_s": entry.metadata.get("audio_seconds"),
        "retries": entry.metadata.get("retries") or None,
        "total_s": entry.elapsed(),
        "reason": entry.reason and json.dumps(entry.reason),
    }
    return " ".join(
        f"{name}={value:.3f}" if isinstance(value, float) else f"{name}={value}"
        for name, value in facts.items()
        if value not in (None, "")
    )
