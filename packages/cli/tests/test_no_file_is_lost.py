import json
from pathlib import Path

import pytest

from voicehub_testing import Reply, tone_wav


@pytest.fixture
def request_file(voicehub, engine, monkeypatch):
    monkeypatch.chdir(voicehub.folder)

    def write(name="host.json", **keys):
        model = {"model": "acme/one", "backend": "vllm", "endpoint": engine.endpoint}
        Path(name).write_text(json.dumps(model | {"text": "Hello."} | keys))
        return name

    return write


def clips():
    return sorted(path.name for path in Path().glob("*.wav"))


def test_a_request_named_like_its_clip_gets_another_name_and_keeps_it(voicehub, request_file):
    Path("host.wav").write_bytes(tone_wav())
    name = request_file(options={"reference_audio": "host.wav", "reference_text": "Hi."})
    voicehub("run", name)
    voicehub("run", name, "--overwrite")
    assert (clips(), Path("host.wav").read_bytes()) == (["host-2.wav", "host.wav"], tone_wav())
    assert "would be replaced" in voicehub("run", name, "-o", "host.wav", status=2)[1]


def test_a_request_replaces_its_own_speech_and_no_other(voicehub, engine, request_file):
    voicehub("run", request_file())
    engine.fail(Reply.error(400, "no"), times=1)
    voicehub("run", request_file(), status=1)
    voicehub("run", request_file(text="Hello again."))
    assert clips() == ["host.wav"]
    Path("host.wav").write_bytes(mine := Path("host.wav").read_bytes()[:-2] + b"\1\1")
    voicehub("run", request_file())
    assert (clips(), Path("host.wav").read_bytes()) == (["host-2.wav", "host.wav"], mine)


def test_a_report_replaces_neither_a_file_of_the_users_nor_an_input(voicehub, request_file):
    Path("a.report.json").write_text("mine")
    assert "--overwrite" in voicehub("run", request_file(output="a.wav"), status=2)[1]
    name = request_file("t.json", output="a.wav", text_file="a.report.json")
    Path(name).write_text(Path(name).read_text().replace('"text": "Hello.", ', ""))
    assert "would be replaced" in voicehub("run", name, "--overwrite", status=2)[1]
    assert (clips(), Path("a.report.json").read_text()) == ([], "mine")


def test_a_requests_output_is_no_address(voicehub, request_file):
    assert "local path" in voicehub("run", request_file(output="s3://b/a.wav"), status=2)[1]


def test_two_commands_in_one_folder_each_keep_their_speech(voicehub, engine, request_file):
    commands = [voicehub.start("say", *engine.flags) for _ in range(2)]
    for command in commands:
        command.stdin.write(b"Hello.")
    for command in commands:
        command.communicate()
    assert clips() == ["speech-2.wav", "speech.wav"]
