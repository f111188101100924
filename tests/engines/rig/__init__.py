"""Both Omni engines' own HTTP code on a CPU, with a tone generator in place of the model.

This shows what each engine accepts, refuses, passes to its model and sends back. It cannot show
how a checkpoint sounds, or its true rate and speakers. The seams that it uses are private to the
engines, so their versions are pinned, each in an environment of its own.
"""

import json
import re
import shlex
from contextlib import contextmanager
from itertools import dropwhile
from pathlib import Path

import httpx

from ...environments import environment, started
from .checkpoints import CHECKPOINTS

HERE = Path(__file__).parent


@contextmanager
def running(backend, folder):
    """Start the engine for every checkpoint. Gives a `Served` for each, by key."""
    python = environment(HERE / f"{backend}.txt", "--no-deps", torch=backend == "vllm")
    arguments, ready = [HERE / f"serve_{backend}.py", folder], re.compile(r"PORTS (.*)\n").search
    with (
        started(python, arguments, folder / "engine.log", ready) as ports,
        httpx.Client(timeout=60, trust_env=False) as http,
    ):
        yield {key: Served(backend, key, port, http) for key, port in json.loads(ports[1]).items()}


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

    def parse(self, command):
        """What the engine's own command line makes of a launch command."""
        words = list(dropwhile(re.compile(r"[A-Z_]+=").match, shlex.split(command)))
        return self.http.post(f"{self.endpoint}/rig/launch", json=words).json()

    def post(self, **body):
        """A request that goes around VoiceHub."""
        return self.http.post(f"{self.endpoint}/v1/audio/speech", json={"input": "Hello.", **body})
