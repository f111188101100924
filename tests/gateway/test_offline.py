"""The manual's recipe for a machine with no network: here, a network namespace with no route."""

import fcntl
import json
import os
import select
import shlex
import shutil
import socket
import struct
import subprocess
import sys
import threading
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest
from huggingface_hub import hf_hub_download
from packages.kokoro.tests.kokoro_folder import kokoro_folder

from tests import docs

from .processes import gateway

PAGE = "docs/guides/offline.md"
TEXT = "The train leaves at nine."
_SET_FLAGS, _UP = 0x8914, 1  # SIOCSIFFLAGS and IFF_UP


class Hub(BaseHTTPRequestHandler):
    """Serves the files that other tests keep, so that `pull` can fill an empty cache quickly."""

    def do_HEAD(self):
        _, owner, name, _, _, file = self.path.split("/", 5)
        is_kokoro = name.startswith("Kokoro")
        path = (
            kokoro_folder("model") / file if is_kokoro else hf_hub_download(f"{owner}/{name}", file)
        )
        self.send_response(200)
        self.send_header("X-Repo-Commit", "c" * 40)
        self.send_header("ETag", f'"{sha1(self.path.encode()).hexdigest()}"')
        self.send_header("Content-Length", str(Path(path).stat().st_size))
        self.end_headers()
        return Path(path)

    def do_GET(self):
        if "/resolve/" not in self.path:
            return self.send_error(404)
        with self.do_HEAD().open("rb") as file:
            return shutil.copyfileobj(file, self.wfile)


def voicehub(*words, **variables):
    command = [sys.executable, "-m", "voicehub_cli", *words]
    return subprocess.run(command, env=os.environ | variables, text=True, stdout=subprocess.PIPE)


def of_the_page(part):
    """The variables and the arguments of one of its commands."""
    words = shlex.split(docs.command(PAGE, part), comments=True)
    at = words.index("voicehub")
    return dict(word.split("=") for word in words[:at]), words[at + 1 :]


def test_after_pull_the_gateway_speaks_and_checks_with_no_network(tmp_path, monkeypatch):
    if not shutil.which("unshare") or subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("This machine allows no network namespace.")
    kokoro_folder("model")
    (tmp_path / "voicehub.yaml").write_text(docs.blocks(PAGE, "yaml")[0])
    monkeypatch.chdir(tmp_path)
    home, pull = of_the_page("voicehub pull  ")
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        stand_in = home | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        try:
            before = voicehub("pull", "--verify", "--json", **stand_in)
            assert (before.returncode, set(json.loads(before.stdout).values())) == (1, {"missing"})
            assert voicehub(*pull, **stand_in).returncode == 0
        finally:
            hub.shutdown()
    assert set(json.loads(before.stdout)) == {"main", "spare", "john", "the checker align"}
    paths = os.pathsep.join([str(docs.ROOT), os.environ.get("PYTHONPATH", "")])
    command = ["unshare", "-rn", sys.executable, "-m", __name__]
    subprocess.run(command, env=os.environ | home | {"PYTHONPATH": paths}, check=True)


def with_no_route():
    """Stricter than the recipe: nothing says that it is offline, and the hub would never answer."""
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    assert not Path("/proc/net/route").read_text().splitlines()[1:]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        os.environ["HF_ENDPOINT"] = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert voicehub(*of_the_page("--verify")[1]).returncode == 0
        with (
            gateway(Path.cwd()) as process,
            httpx.Client(base_url=process.url, trust_env=False, timeout=120) as http,
        ):
            for name, model in (("main", "main"), ("spare", "spare"), ("john", "spare")):
                body = {"model": name, "input": TEXT, "response_format": "pcm"}
                reply = http.post("/v1/audio/speech", json=body)
                assert reply.headers["x-voicehub-model"] == model
                assert 0.8 < len(reply.content) / 48000 < 4
            said = voicehub("say", TEXT, "-m", "john", "--check", "--word-timings", "--json")
            assert json.loads(said.stdout)["checked"]
            assert not select.select([silent], [], [], 0)[0], "Something asked the hub."
            voices = http.get("/v1/audio/voices?model=spare").json()["voices"]
    on_disk = {"default", "john", "en_US-john-medium", "en_US-ljspeech-medium"}
    assert {voice["id"] for voice in voices} == on_disk
    assert voicehub("doctor").returncode == 0
    assert voicehub("doctor", HF_HOME="empty").returncode == 1


if __name__ == "__main__":
    with_no_route()
