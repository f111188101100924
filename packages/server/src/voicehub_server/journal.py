"""What is kept of each request: its metrics, and one log line without its text."""

import json
import logging
import os
import time
from collections.abc import Iterable, Mapping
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

from voicehub_server.errors import GatewayError, log
from voicehub_server.served import ServedModel

_SECONDS = (0.005, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 2, 5, 10, 30, 60)
_FACTORS = (0.01, 0.025, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75, 1, 1.5, 2, 5)
_POLLED = ("/health", "/ready", "/metrics")
_ECHO_CHARS = 10


@dataclass
class Entry:
    """One request, filled in as it goes."""

    method: str
    #: A known path, or "other": a caller's own words reach neither the log nor a label.
    route: str
    id: str = field(default_factory=lambda: os.urandom(8).hex())
    start: float = field(default_factory=time.perf_counter)
    #: How it ended, which for a broken stream is not the 200 that it began with.
    status: int = 200
    reason: str = ""
    model: str = ""
    format: str = ""
    #: Held only to be kept out of `reason`.
    text: list[str] = field(default_factory=list)
    queue_seconds: float | None = None
    first_audio_seconds: float | None = None
    metadata: Mapping[str, Any] = field(default_factory=dict)

    def elapsed(self) -> float:
        return time.perf_counter() - self.start

    def failed(self, error: GatewayError, cause: Exception) -> None:
        self.status = error.status
        if error.status >= 500:  # the caller's own mistakes are told to the caller alone
            self.reason = without_echoes(str(cause)[:1000], "".join(self.text))


def without_echoes(message: str, text: str) -> str:
    """An engine's reason may quote the text, whole or in part."""
    text = " ".join(text.split())
    size, kept = min(len(text), _ECHO_CHARS), list(message)
    for start in range(len(message) - size + 1):
        if message[start : start + size] in text:
            kept[start : start + size] = "*" * size
    return "".join(kept)


class Journal:
    def __init__(self, models: Iterable[ServedModel]) -> None:
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        by_model: dict[str, Any] = {"namespace": "voicehub", "registry": self._registry}
        self._requests = Counter(
            "requests", "Requests, by how they ended.", ["route", "model", "status"], **by_model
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
        states = {
            "active": Gauge("active_requests", "Requests that hold a slot.", **by_model),
            "queued": Gauge("queued_requests", "Requests that wait for one.", **by_model),
            "concurrency": Gauge("slots", "The concurrency limit.", **by_model),
            "ready": Gauge("ready", "1 once the model is loaded.", **by_model),
        }
        for served in models:
            for metric in (
                self._first_audio,
                self._queue,
                self._factor,
                self._audio,
                self._retries,
            ):
                metric.labels(served.name)
            for state, gauge in states.items():
                gauge.labels(served.name).set_function(partial(getattr, served, state))

    def metrics(self) -> str:
        return generate_latest(self._registry).decode()

    def write(self, entry: Entry) -> None:
        self._requests.labels(entry.route, entry.model, entry.status).inc()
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
        "model": entry.model,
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
