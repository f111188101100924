import io
import json
import os
import re
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import av
import httpx
import numpy as np
import pytest
import yaml
from websockets.sync.client import connect

from voicehub_testing import FakeEngine

CUSTOM_VOICE = "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"


class Running:
    """`voicehub serve` in a process of its own."""

    def __init__(self, process, log):
        self.process, self._log = process, log
        self.url = self.wait_for(r"Playground: (\S+)")[1]
        self.http = httpx.Client(base_url=self.url, timeout=30, trust_env=False)

    @property
    def log(self):
        return self._log.read_text()

    def wait_for(self, pattern):
        give_up = time.monotonic() + 60
        while not (found := re.search(pattern, self.log)):
            assert time.monotonic() < give_up, self.log
            assert self.process.poll() is None or re.search(pattern, self.log), self.log
            time.sleep(0.01)
        return found

    def speak(self, text="Hello there.", **fields):
        return self.http.post("/v1/audio/speech", json=self._body(text, fields))

    def stream(self, text="Hello there.", **fields):
        return self.http.stream("POST", "/v1/audio/speech", json=self._body(text, fields))

    def _body(self, text, fields):
        return {"input": text, "response_format": "pcm", **fields}

    def metric(self, name, **labels):
        lines = self.http.get("/metrics").text.splitlines()
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        return sum(
            float(line.split()[-1])
            for line in lines
            if line.startswith(f"voicehub_{name}{{") and all(label in line for label in wanted)
        )


def entry(engine, checkpoint=CUSTOM_VOICE, **keys):
    """A config file's entry for a model on this engine."""
    return {"checkpoint": checkpoint, "backend": engine.dialect, "endpoint": engine.endpoint} | keys


@contextmanager
def serving(folder, config, *flags, **variables):
    (folder / "voicehub.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command = [sys.executable, "-m", "voicehub_cli", "serve", "--port", "0", *flags]
    paths = os.pathsep.join([str(Path(__file__).parent / "plugin"), *sys.path])
    variables = os.environ | {"PYTHONPATH": paths} | variables
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, stderr=log, env=variables) as process,
    ):
        try:
            running = Running(process, folder / "log")
            with running.http:
                yield running
            assert "Traceback" not in running.log
        finally:
            process.kill()


@pytest.fixture
def serve(tmp_path):
    with ExitStack() as stack:
        yield lambda *args, **variables: stack.enter_context(serving(tmp_path, *args, **variables))


@pytest.fixture(scope="session")
def engine():
    with FakeEngine() as engine:
        yield engine


@pytest.fixture(scope="session")
def paced():
    """Speaks no faster than it is heard."""
    with FakeEngine(real_time_factor=1) as engine:
        yield engine


@pytest.fixture(scope="session")
def gateway(tmp_path_factory, engine, paced):
    with FakeEngine("sglang", sample_rate=44100, channels=2) as stereo:
        config = {
            "models": {
                "main": entry(engine, api_key_env="ENGINE_KEY", options={"voice": "ryan"}),
                "paced": entry(paced),
                "narrow": entry(paced),
                "hasty": entry(engine, timeout=0.3),
                "cloner": entry(engine, "Qwen/Qwen3-TTS-12Hz-1.7B-Base"),
                "fish": entry(stereo, "fishaudio/s2-pro"),
            },
            "voices": {
                "narrator": {"options": {"voice": "vivian", "instruct": "Calm."}},
                "nova": {"options": {"voice": "vivian"}},
            },
            "server": {
                "max_body_bytes": 500_000,
                "max_text_chars": 5000,
                "reference_domains": ["clips.example", "*.cdn.example"],
                "models": {"narrow": {"concurrency": 1, "queue": 1}},
            },
        }
        with serving(tmp_path_factory.mktemp("gateway"), config, ENGINE_KEY="sk-engine") as running:
            yield running


def samples(pcm):
    return np.frombuffer(pcm, "<i2") / 32768


def decode(data):
    with av.open(io.BytesIO(data)) as file:
        frames, floats = list(file.decode(audio=0)), av.AudioResampler("flt")
        parts = [part.to_ndarray()[0] for frame in frames for part in floats.resample(frame)]
        return np.concatenate(parts), frames[0].sample_rate, file.format.name


def refusal(reply, status=400):
    assert reply.status_code == status, reply.text[:300]
    error = reply.json()["error"]
    assert set(error) == {"message", "type", "param", "code"}
    return error["message"]


def session(gateway):
    return connect(f"ws{gateway.url[4:]}/v1/audio/speech/stream", proxy=None, max_queue=None)


def send(socket, kind, **fields):
    socket.send(json.dumps({"type": kind, **fields}))


def hear(socket):
    """The audio of one utterance, and the event that ends it. session.done follows audio.done."""
    audio = b""
    while True:
        if isinstance(message := socket.recv(20), bytes):
            audio += message
        elif (event := json.loads(message))["type"] != "audio.start":
            if event["type"] == "audio.done":
                assert event["total_bytes"] == len(audio)
                assert json.loads(socket.recv(20)) == {
                    "type": "session.done",
                    "utterance_index": event["utterance_index"],
                    "total_sentences": 1 if audio else 0,
                }
            return audio, event
