"""The commands, on a service that has none of OpenAI's routes to be recognised by."""

import json
import subprocess
import sys

import soundfile
from fake_service import Deployment, FakeService, speech

from voicehub_testing import Server


def test_doctor_and_say_need_only_the_endpoint(tmp_path):
    def voicehub(*arguments):
        model = ["--model-type", "indextts", "--endpoint", server.endpoint]
        command = [sys.executable, "-m", "voicehub_cli", *arguments, *model]
        return subprocess.run(command, cwd=tmp_path, stdout=subprocess.PIPE, check=True).stdout

    with Server(FakeService(Deployment(tmp_path))) as server:
        [finding] = json.loads(voicehub("doctor", "--json"))["models"]
        voicehub("say", "Hello.", "--voice", "ada", "-o", "hello.wav")
    assert "token_window streaming, 16000 Hz" in finding["engine"]
    assert (soundfile.read(tmp_path / "hello.wav", dtype="int16")[0] == speech("Hello.")).all()
