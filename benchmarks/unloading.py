"""The memory that an idle model gives back, and how long `/health` waits while one loads."""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from signal import SIGHUP
from typing import Any

import httpx
import yaml
from packages.kokoro.tests.kokoro_folder import kokoro_folder
from tests.gateway.processes import gateway, on, until

from benchmarks.gateway_servers import Server
from benchmarks.harness import TEXT, Row


def memory() -> Iterator[Row]:
    """A reload adds the model to a gateway, so its libraries count as the model's memory too."""
    kokoro = {"checkpoint": str(kokoro_folder("model"))}
    for name, entry in (("Piper", {"model_type": "piper"}), ("Kokoro", kokoro)):
        with tempfile.TemporaryDirectory() as folder, redirect_stdout(sys.stderr):
            bare, (loaded, idle, again, last), wait = _measure(Path(folder), entry)
        share = (loaded - idle) / (loaded - bare)
        figures = f"{bare:.0f} MB without it, {loaded:.0f} after speech, {idle:.0f} unloaded"
        yield f"{name}'s memory that is given back", f"{share:.0%}", "80%", share >= 0.8, figures
        share, figures = (again - last) / (again - idle), f"{again:.0f} MB, then {last:.0f}"
        yield "The same for a second load", f"{share:.0%}", "80%", share >= 0.8, figures
        yield f"/health while {name} loads", f"{wait:.2f} s at worst", "1 s", wait < 1, ""


def _measure(folder: Path, entry: dict[str, Any]) -> tuple[float, list[float], float]:
    config: dict[str, Any] = {"models": {"unused": on("http://127.0.0.1:1")}}
    with (
        gateway(folder, config) as process,
        httpx.Client(base_url=process.url, trust_env=False, timeout=120) as http,
    ):
        megabytes = Server(0, process.pid).megabytes
        bare, waits = megabytes(), []
        config["models"]["local"] = entry
        config["server"] = {"models": {"local": {"keep_alive": 3}}}
        (folder / "voicehub.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        process.send_signal(SIGHUP)

        def is_reloaded() -> bool:
            start = time.perf_counter()
            http.get("/health")
            waits.append(time.perf_counter() - start)
            return "Reloaded" in process.log.read_text()

        until(is_reloaded, process)
        body = {"model": "local", "input": TEXT, "response_format": "pcm"}
        sizes = []
        for _ in range(2):
            http.post("/v1/audio/speech", json=body).raise_for_status()
            sizes.append(megabytes())
            until(lambda: process.log.read_text().endswith("next request.\n"), process, 60)
            sizes.append(megabytes())
        return bare, sizes, max(waits)
