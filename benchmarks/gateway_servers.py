"""The gateway and the LiteLLM proxy, each one process with its usual log and a key."""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from tests.environments import environment, free_port

from benchmarks.harness import BODY, CHECKPOINT

KEY = "sk-benchmark-0123456789abcdef"
OTHER_KEY = "sk-benchmark-fedcba9876543210"
HEADERS = {"content-type": "application/json", "authorization": f"Bearer {KEY}"}
# LiteLLM would fetch each of these at start.
_LOCAL = (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
    "AUTOROUTER_PRESETS",
)


class Server:
    """One kept-alive connection to it, and the use that its process makes of the machine."""

    def __init__(self, port: int, pid: int = 0) -> None:
        self.port, self._proc = port, Path(f"/proc/{pid}")
        self.connection = HTTPConnection("127.0.0.1", port, timeout=60)

    def ask(self, **fields: Any) -> Any:
        self.connection.request(
            "POST", "/v1/audio/speech", json.dumps(BODY | fields).encode(), HEADERS
        )
        return self.connection.getresponse()

    def speak(self, **fields: Any) -> bytes:
        reply = self.ask(**fields)
        data = reply.read()
        assert reply.status == 200, data
        return data

    def cpu_seconds(self) -> float:
        user, system = (self._proc / "stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def megabytes(self) -> float:
        return int((self._proc / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextmanager
def _started(command: list[Any], config: dict[str, Any], **variables: str) -> Iterator[Server]:
    port = free_port()
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        Path(folder, "config.yaml").write_text(json.dumps(config))
        flags = ["--config", "config.yaml", "--host", "127.0.0.1", "--port", str(port)]
        streams = {"stdout": log, "stderr": log, "cwd": folder, "env": os.environ | variables}
        with subprocess.Popen([*command, *flags], **streams) as process:
            try:
                for _ in range(1500):
                    assert process.poll() is None, Path(log.name).read_text()[-3000:]
                    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                        break
                    time.sleep(0.2)
                with closing((server := Server(port, process.pid)).connection):
                    yield server
            finally:
                process.kill()


def voicehub(endpoint: str, **server: Any) -> Any:
    """`KEY` is a named key, with limits that are counted but never reached."""
    model = {"checkpoint": CHECKPOINT, "backend": "vllm", "endpoint": endpoint}
    command = [sys.executable, "-m", "voicehub_cli", "serve"]
    team = {"env": "TEAM_KEY", "models": ["main"], "concurrency": 256, "chars_per_day": 10**9}
    keys = {"team": team, "other": {"env": "OTHER_KEY"}}
    config = {"models": {"main": model}, "server": {"keys": keys, **server}}
    return _started(command, config, TEAM_KEY=KEY, OTHER_KEY=OTHER_KEY)


def with_fallback(endpoint: str, spare: str) -> Any:
    place = {"checkpoint": CHECKPOINT, "backend": "vllm"}
    models = {"main": place | {"endpoint": endpoint}, "spare": place | {"endpoint": spare}}
    config = {"models": models, "server": {"models": {"main": {"fallback": "spare"}}}}
    command = [sys.executable, "-m", "voicehub_cli", "serve"]
    return _started(command, config, VOICEHUB_SERVER_KEYS=KEY)


def litellm(endpoint: str) -> Any:
    python = environment(Path(__file__).with_name("gateway_litellm.txt"), torch=False)
    upstream = {"model": f"openai/{CHECKPOINT}", "api_base": f"{endpoint}/v1", "api_key": "none"}
    config = {
        "model_list": [{"model_name": CHECKPOINT, "litellm_params": upstream}],
        "litellm_settings": {"telemetry": False},
        "general_settings": {"master_key": KEY},
    }
    quiet = {f"LITELLM_LOCAL_{name}": "True" for name in _LOCAL}
    quiet |= {"LITELLM_TELEMETRY_DISABLED": "true", "DO_NOT_TRACK": "1"}
    return _started([python.with_name("litellm")], config, **quiet)
