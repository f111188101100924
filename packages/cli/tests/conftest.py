"""The command is tested with one small family, installed as a vendor's would be."""

import os
import subprocess
import sys

import pytest

from voicehub_testing import FakeEngine

PLUGIN = """
from voicehub.plugin import Family, RequestAlias, speech_record
ALIAS = RequestAlias(
    name="acme-speech", backend="vllm", port=1, recorded=("workers",),
    variables={"endpoint": "ACME_URL"},
    keys={"server_url": "endpoint", "model": "checkpoint", "ref_audio": "reference_audio",
          **{key: key for key in ("api_key", "format", "voice", "seed", "speed", "timeout")},
          "ref_text": "reference_text"})
FAMILY = Family(api=1, model_type="sample", claims="acme/", default_checkpoint="acme/any",
    request_aliases=(ALIAS,), records=tuple(
    speech_record("sample", backend, "acme/*") for backend in ("vllm", "sglang")))
"""
PRESETS = """
from voicehub import options as o
from voicehub.plugin import Family, speech_record
FAMILY = Family(api=1, model_type="presets", claims="presets/", default_checkpoint="presets/a",
    records=(speech_record("presets", "vllm", "presets/*", options=o.schema(voice=o.VOICE)),))
"""


class Shell:
    def __init__(self, folder):
        self.folder, self.plugins = folder / "work", folder / "plugins"
        self.folder.mkdir()
        self.env = {k: v for k, v in os.environ.items() if k != "VOICEHUB_API_KEY"}
        self.env["PYTHONPATH"] = os.pathsep.join([str(self.plugins), *sys.path[1:]])
        self.install("sample", PLUGIN, ":FAMILY")

    def install(self, name, source, attribute=""):
        (info := self.plugins / f"{name}_plugin-1.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}_plugin\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[voicehub]\n{name} = {name}_plugin{attribute}\n")
        (self.plugins / f"{name}_plugin.py").write_text(source)

    def start(self, *arguments, stdout=subprocess.PIPE):
        command = [sys.executable, "-m", "voicehub_cli", *arguments]
        pipes = {"stdin": subprocess.PIPE, "stdout": stdout, "stderr": subprocess.PIPE}
        return subprocess.Popen(command, cwd=self.folder, env=self.env, **pipes)

    def __call__(self, *arguments, stdin=b"", status=0, **settings):
        with self.start(*arguments, **settings) as process:
            out, err = process.communicate(stdin, timeout=120)
        assert (process.returncode, b"Traceback" in err) == (status, False), err.decode()
        return out, err.decode()


@pytest.fixture
def voicehub(tmp_path):
    return Shell(tmp_path)


@pytest.fixture
def engine():
    with FakeEngine(served="acme/one") as engine:
        engine.flags = ["-m", "acme/one", "--backend", "vllm", "--endpoint", engine.endpoint]
        yield engine


@pytest.fixture
def presets(voicehub, engine):
    """The flags of a family that cannot clone, and has no option for speed."""
    voicehub.install("presets", PRESETS, ":FAMILY")
    return ["-m", "presets/a", "--backend", "vllm", "--endpoint", engine.endpoint]
