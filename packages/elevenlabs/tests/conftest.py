import json
import re
import socket
import string
import threading
from base64 import b64decode
from contextlib import contextmanager

import httpx
import numpy as np
import pytest
import uvicorn
import yaml
from websockets.sync.client import connect

import voicehub
from voicehub import options
from voicehub.plugin import Adapter, Audio
from voicehub_server import Gateway
from voicehub_testing import FakeEngine

KEY = {"xi-api-key": "sesame"}
QWEN = "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"


class Metronome(Adapter):
    """Gives each word half a second, and says it from 0.1 s to 0.4 s of that."""

    def times_words(self, options):
        return True

    def alphabet(self, options):
        return string.printable

    def start(self, job):
        if "Crash" in job.text:
            raise voicehub.LLMBackendRequestError("It crashed.")
        for beat, word in enumerate(re.finditer(r"\S+", job.text)):
            if job.word_timings:
                yield voicehub.Word(word[0], word.span(), beat / 2 + 0.1, beat / 2 + 0.4)
            yield Audio(np.pad(np.sin(np.arange(7200, dtype="f") / 8) / 2, 2400), 24000)


@pytest.fixture(scope="session")
def engine():
    with FakeEngine("sglang") as engine:
        yield engine


@pytest.fixture(scope="session")
def paced():
    with FakeEngine("sglang", real_time_factor=1, voices=["ryan", "aiden"]) as engine:
        yield engine


@pytest.fixture(scope="session")
def vllm():
    with FakeEngine() as engine:
        yield engine


@pytest.fixture(scope="session")
def gateway(tmp_path_factory, engine, paced, vllm):
    """It has the key `sesame`. `main` and `paced` give no timings, and `timed` does."""
    record = ("metronome", "native", ("speech",), "speech", "numpy", "any")
    voicehub.register_llm_backend_support(
        voicehub.LLMBackendSupport(*record, options=options.schema(), adapter=Metronome)
    )
    # In Korean, so that no aligner offers to time it.
    qwen = {"checkpoint": QWEN, "backend": "sglang", "options": {"language": "Korean"}}
    config = {
        "models": {
            "main": qwen | {"endpoint": engine.endpoint},
            "paced": qwen | {"endpoint": paced.endpoint},
            "timed": {"checkpoint": "tick", "model_type": "metronome"},
            "spared": {"checkpoint": "tick", "model_type": "metronome"},
            "failing": {"checkpoint": "tick", "model_type": "metronome"},
            "on-vllm": qwen | {"backend": "vllm", "endpoint": vllm.endpoint},
        },
        "server": {
            "models": {
                "spared": {"ignore_options": ["word_timings"]},
                "failing": {"fallback": "main"},
            }
        },
        "voices": {"21m00Tcm4TlvDq8ikWAM": {"options": {"voice": "vivian"}}},
    }
    path = tmp_path_factory.mktemp("gateway") / "voicehub.yaml"
    path.write_text(yaml.safe_dump(config, sort_keys=False))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VOICEHUB_SERVER_KEYS", "sesame")
        app = Gateway(config=path, max_text_chars=2000)
    server = uvicorn.Server(uvicorn.Config(app, ws="websockets-sansio", log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as bound:
        app.address = "{}:{}".format(*bound.getsockname())
        (thread := threading.Thread(target=server.run, args=([bound],))).start()
        yield app
        server.should_exit = True
        thread.join()


@pytest.fixture(scope="session")
def http(gateway):
    url = f"http://{gateway.address}"
    with httpx.Client(base_url=url, headers=KEY, timeout=30, trust_env=False) as client:
        yield client


@pytest.fixture
def session(gateway):
    @contextmanager
    def opened(route="multi-stream-input", voice="default", headers=KEY, **query):
        query = httpx.QueryParams({"output_format": "pcm_24000", **query})
        url = f"ws://{gateway.address}/v1/text-to-speech/{voice}/{route}?{query}"
        with connect(url, additional_headers=headers, proxy=None, max_queue=None) as socket:
            socket.tell = lambda **fields: socket.send(json.dumps(fields))
            socket.next = lambda: json.loads(socket.recv(20))
            yield socket

    return opened


def samples(pcm):
    return np.frombuffer(pcm, "<i2") / 32768


def audio_of(messages, key="audio"):
    return samples(b"".join(b64decode(message.get(key) or "") for message in messages))


def word_starts(characters, starts):
    """As a client finds them: only a space ends a word."""
    words = re.finditer(r"([^ ]+) ", "".join(characters))
    return [(word[1], round(starts[word.start()], 3)) for word in words]
