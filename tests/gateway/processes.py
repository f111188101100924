"""Real processes, on loopback."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import yaml

CUSTOM_VOICE = "Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice"


def until(condition, process, seconds=240):
    give_up = time.monotonic() + seconds
    while not (result := condition()):
        assert process.poll() is None
        assert time.monotonic() < give_up
        time.sleep(0.05)
    return result


def answers(url):
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).status_code == 200


@contextmanager
def running(command, log, **variables):
    with (
        log.open("w") as output,
        subprocess.Popen(
            command, cwd=log.parent, stdout=output, stderr=output, env=os.environ | variables
        ) as process,
    ):
        try:
            yield process
        finally:
            process.kill()
            print(log.read_text()[-3000:])


@contextmanager
def gateway(folder, config=None, under=(), flags=(), **variables):
    """`voicehub serve`, run `under` a command, once it is ready. It has a `url` and a `log`."""
    folder.mkdir(exist_ok=True)
    if config:
        (folder / "voicehub.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command, log = [sys.executable, "-m", "voicehub_cli", "serve", "--port", "0"], folder / "log"
    with running([*under, *command, *flags], log, **variables) as process:
        process.log = log
        process.url = until(lambda: re.search(r"Playground: (\S+)", log.read_text()), process)[1]
        until(lambda: answers(f"{process.url}/ready"), process)
        yield process


def on(endpoint, checkpoint=CUSTOM_VOICE):
    """A config file's entry for a model."""
    return {"checkpoint": checkpoint, "backend": "vllm", "endpoint": endpoint}
