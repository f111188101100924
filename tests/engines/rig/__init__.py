"""Both Omni engines' own HTTP code on a CPU, with a tone generator in place of the model.

This shows what each engine accepts, refuses, passes to its model and sends back. It cannot show
how a checkpoint sounds, or its true rate and speakers. The seams that it uses are private to the
engines, so their versions are pinned, each in an environment of its own.
"""

import hashlib
import json
import os
import subprocess
import sys
import time
import venv
from contextlib import contextmanager
from pathlib import Path

import httpx

from .checkpoints import CHECKPOINTS

HERE = Path(__file__).parent
TORCH = "torch==2.13.0"
_ENVIRONMENT = {
    "VLLM_TARGET_DEVICE": "cpu",
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "OMP_NUM_THREADS": "1",
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONPATH": "",
}


def install(backend):
    """The engine's environment, built once for each set of pins and kept in the user's cache."""
    from uv import find_uv_bin

    pins = HERE / f"{backend}.txt"
    key = hashlib.sha1(pins.read_bytes() + f"{TORCH}{sys.version}".encode()).hexdigest()[:10]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "voicehub-tests" / f"{backend}-{key}"
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        venv.create(folder, clear=True, symlinks=True, with_pip=backend == "vllm")
        if backend == "vllm":  # pip, because it knows which build of torch this machine prefers
            subprocess.run(
                [python, "-m", "pip", "install", "-q", "--no-compile", TORCH], check=True
            )
        uv = [find_uv_bin(), "pip", "install", "-q", "--no-config", "--no-deps", "-p", python]
        subprocess.run([*uv, "-r", pins], check=True)
        for library in folder.glob("lib/*/site-packages/torchaudio/lib/*.so"):
            library.unlink()  # built for CUDA, and not needed
        (folder / "ready").touch()
    return python


@contextmanager
def running(backend, folder):
    """Start the engine for every checkpoint. Gives a `Served` for each, by key."""
    python, log = install(backend), folder / "engine.log"
    environment = (
        os.environ | _ENVIRONMENT | {"PYTHONPYCACHEPREFIX": str(python.parents[1] / "pyc")}
    )
    command = [python, HERE / f"serve_{backend}.py", folder]
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=output, stderr=output
        ) as process,
        httpx.Client(timeout=60, trust_env=False) as http,
    ):
        try:
            give_up = time.monotonic() + 600
            while "PORTS {" not in (printed := log.read_text()) or not printed.endswith("\n"):
                assert process.poll() is None, printed
                assert time.monotonic() < give_up, printed
                time.sleep(0.2)
            ports = json.loads(printed.partition("PORTS ")[2].partition("\n")[0])
            yield {key: Served(backend, key, port, http) for key, port in ports.items()}
        finally:
            process.kill()


class Served:
    """One checkpoint on one running engine."""

    def __init__(self, backend, key, port, http):
        self.backend, self.checkpoint, self.http = backend, CHECKPOINTS[key], http
        self.endpoint = f"http://127.0.0.1:{port}"

    def model(self, **config):
        from voicehub import AutoModelForTextToSpeech

        return AutoModelForTextToSpeech.from_pretrained(
            self.checkpoint.name,
            llm_backend=self.backend,
            llm_backend_config={"endpoint": self.endpoint, **config},
        )

    def reset(self, script=None):
        self.http.post(f"{self.endpoint}/rig", json={"script": script}).raise_for_status()

    def calls(self):
        """What the model was given since the last reset."""
        return self.http.get(f"{self.endpoint}/rig").json()

    def post(self, **body):
        """A request that goes around VoiceHub."""
        return self.http.post(f"{self.endpoint}/v1/audio/speech", json={"input": "Hello.", **body})
