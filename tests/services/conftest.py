"""The real Triton server, from NVIDIA's wheel, started by the command that `doctor` prints."""

import json
import shlex
import shutil
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.environments import environment, free_port, started
from voicehub import AutoModelForTextToSpeech

HERE = Path(__file__).parent
_SHELL = "import os, sys; os.chdir(sys.argv[1]); os.execv('/bin/sh', ['sh', '-c', sys.argv[2]])"
_MODELS = "model_repo_cosyvoice3_copy"


def write_program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@contextmanager
def serve_triton(folder, *flags):
    python = environment(HERE / "triton-server.txt", torch=False)
    home = next(python.parents[1].glob("lib/*/site-packages/pytriton/tritonserver"))
    stubs = home / "python_backend_stubs" / "{}.{}".format(*sys.version_info)
    if not (home / "backends/python/triton_python_backend_stub").exists():
        shutil.copytree(stubs, home / "backends/python", dirs_exist_ok=True)
    for name in ("cosyvoice3", "whole"):
        shutil.copytree(HERE / "cosyvoice3", folder / _MODELS / name)
    config = folder / _MODELS / "whole/config.pbtxt"
    config.write_text(config.read_text().replace("decoupled: true", "decoupled: false"))
    port = free_port()
    (log := folder / "model.jsonl").touch()

    def notes():
        return [json.loads(line) for line in log.read_text().split("\n")[:-1]]

    def wait_for(**facts):
        give_up = time.monotonic() + 8
        while not any(facts.items() <= note.items() for note in notes()):
            assert time.monotonic() < give_up, f"The model never noted {facts}."
            time.sleep(0.01)

    # The wheel keeps its backends apart, and the language model needs a GPU.
    triton = [
        *(home / "bin/tritonserver", f"--backend-directory={home / 'backends'}", *flags),
        f"--backend-config=python,shm-region-prefix-name=voicehub-{port}-",
    ]
    write_program(folder / "tritonserver", f'exec {shlex.join(map(str, triton))} "$@"')
    write_program(folder / "mpirun", 'echo "language model: $*"')
    endpoint = f"http://127.0.0.1:{port}"
    model = AutoModelForTextToSpeech.from_pretrained(
        model_type="cosyvoice", llm_backend="triton", llm_backend_config={"endpoint": endpoint}
    )
    try:
        with started(
            python,
            ["-c", _SHELL, folder, model.launch_command()],
            folder / "triton.log",
            lambda output: "Started GRPCInferenceService" in output,
            PATH=f"{folder}:{python.parent}:/usr/bin:/bin",
            LD_LIBRARY_PATH=f"{sys.base_prefix}/lib",
            MODEL_LOG=str(log),
        ):
            yield SimpleNamespace(port=port, endpoint=endpoint, notes=notes, wait_for=wait_for)
    finally:  # a killed server leaves its shared memory behind
        for region in Path("/dev/shm").glob(f"voicehub-{port}-*"):
            region.unlink()


@pytest.fixture(scope="session")
def triton_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with serve_triton(folder) as server:
        yield server, folder


@pytest.fixture
def triton(triton_server, monkeypatch):
    server, folder = triton_server
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    return server
