"""With SOULX_CHECKOUT naming the makers' repository, `endpoint` is also their own server.

That needs fastapi, uvicorn, python-multipart, scipy and torch.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from fake_soulx import FakeSoulX

from voicehub_testing import Server

CHECKOUT = os.environ.get("SOULX_CHECKOUT")


@pytest.fixture(scope="session", params=["fake", "own routes"] if CHECKOUT else ["fake"])
def endpoint(request, tmp_path_factory):
    if request.param == "fake":
        with Server(FakeSoulX()) as server:
            yield server.endpoint
        return
    with subprocess.Popen(
        [sys.executable, Path(__file__).with_name("own_routes.py")],
        cwd=tmp_path_factory.mktemp("soulx"),
        env=os.environ | {"PYTHONPATH": CHECKOUT},
        stdout=subprocess.PIPE,
    ) as process:
        try:
            yield f"http://127.0.0.1:{int(process.stdout.readline())}"
        finally:
            process.kill()


@pytest.fixture(autouse=True)
def quick_polls(monkeypatch):
    monkeypatch.setattr("voicehub_soulx.replies.POLL_SECONDS", 0.01)
