"""Each engine gets an environment of its own, kept in the user's cache, and runs on loopback."""

import hashlib
import os
import random
import socket
import subprocess
import sys
import time
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

TORCH = "torch==2.13.0"
QUIET = {
    "VLLM_TARGET_DEVICE": "cpu",
    "VLLM_NO_USAGE_STATS": "1",
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_OFFLINE": "1",
    "OMP_NUM_THREADS": "1",
    "PYTHONDONTWRITEBYTECODE": "",
    "PYTHONPATH": "",
}


def environment(pins, *flags, torch):
    """The Python of an environment with these requirements, built once for each set of them."""
    from uv import find_uv_bin

    files = [pins, *(flag for flag in flags if isinstance(flag, Path))]
    key = hashlib.sha1(b"".join(map(Path.read_bytes, files)) + f"{TORCH}{sys.version}".encode())
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = cache / "voicehub-tests" / f"{pins.stem}-{key.hexdigest()[:10]}"
    python = folder / "bin" / "python"
    if not (folder / "ready").exists():
        venv.create(folder, clear=True, symlinks=True, with_pip=torch)
        if torch:  # pip, because it knows which build of torch this machine prefers
            subprocess.run(
                [python, "-m", "pip", "install", "-q", "--no-compile", TORCH], check=True
            )
        uv = [find_uv_bin(), "pip", "install", "-q", "--no-config", "-p", python]
        subprocess.run([*uv, *flags, "-r", pins], check=True)
        for library in folder.glob("lib/*/site-packages/torchaudio/lib/*.so"):
            library.unlink()  # built for CUDA, and not needed
        (folder / "ready").touch()
    return python


def free_port():
    """Below those that the kernel gives out, so that no suite takes it while a server starts."""
    for port in random.SystemRandom().sample(range(20000, 32000), 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("No port is free.")


@contextmanager
def started(python, arguments, log, ready, **variables):
    """Run an engine. Gives what `ready(output so far)` returns, once that is anything."""
    variables = (
        os.environ | QUIET | {"PYTHONPYCACHEPREFIX": str(python.parents[1] / "pyc")} | variables
    )
    streams = {"stdin": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with (
        log.open("w") as output,
        subprocess.Popen(
            [python, *arguments], env=variables, stdout=output, process_group=0, **streams
        ) as process,
    ):
        try:
            give_up = time.monotonic() + 600
            while not (result := ready(log.read_text())):
                assert process.poll() is None, log.read_text()[-5000:]
                assert time.monotonic() < give_up, log.read_text()[-5000:]
                time.sleep(0.2)
            yield result
        finally:
            if process.poll() is None:
                os.killpg(process.pid, 9)  # the group that it leads, with its workers
