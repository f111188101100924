"""No command reports a fault as a success, and each one passes on every warning."""

import json
import subprocess
import sys

import numpy as np
import pytest
import soundfile

from voicehub_testing import Fault

TEXT = "The ferry leaves at half past six, and it will not wait for anyone who is late."
ADAPTER = """
from voicehub.plugin import SpeechAdapter
class Adapter(SpeechAdapter):
    def check(self, options):
        super().check(options)
        if "seed" in options:
            self.warn("may ignore the seed.")
    def start(self, job):
        if "seed" in job.options:
            self.warn("may mumble.")
        return super().start(job)
"""
# One process runs all of the commands, since starting one takes longer than a command does.
PROGRAM = """
import json, pathlib, sys
from voicehub._dispatch import retry
from voicehub_cli import main
retry.FIRST_WAIT = 0.001
statuses = [main(command) for command in json.loads(sys.argv[1])]
pathlib.Path("statuses").write_text(json.dumps(statuses))
"""


@pytest.fixture(autouse=True)
def adapter(voicehub):
    path = voicehub.plugins / "sample_plugin.py"
    path.write_text(ADAPTER + path.read_text().replace('"acme/*"', '"acme/*", adapter=Adapter'))


def speak_in_every_way(voicehub, engine, timeout):
    """Gives each command's exit status, and the PCM that `say -o -` wrote."""
    request = {"text": TEXT, "model": "acme/one", "backend": "vllm", "endpoint": engine.endpoint}
    for name, stream in (("whole", False), ("streamed", True)):
        written = json.dumps(request | {"stream": stream, "timeout": timeout})
        (voicehub.folder / f"{name}.json").write_text(written)
    say = ["say", TEXT, *engine.flags, "--timeout", str(timeout)]
    generate = ["generate", "--task", "text2audio", "--model", "acme-speech", "--prompt", TEXT]
    generate += ["--server-url", engine.endpoint, "--timeout", str(timeout), "--output-dir", "."]
    commands = [say, [*say, "-o", "-"], ["run", "whole.json"], ["run", "streamed.json"]]
    commands += [generate, [*generate, "--stream", "true"]]
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, json.dumps(commands)],
        **{"cwd": voicehub.folder, "env": voicehub.env, "capture_output": True, "timeout": 200},
    )
    assert done.returncode == 0, done.stderr.decode()
    return json.loads((voicehub.folder / "statuses").read_text()), done.stdout[44:]


@pytest.mark.parametrize("fault", [f for f in Fault if f is not Fault.IGNORES_STREAM], ids=str)
def test_a_fault_is_exit_1_with_a_failed_report_and_no_audio_file(voicehub, engine, fault):
    engine.fail(fault)
    statuses, _ = speak_in_every_way(voicehub, engine, 0.3 if fault is Fault.HANG else 60)
    assert statuses == [1] * 6
    assert list(voicehub.folder.glob("*.wav")) == []
    reports = [json.loads(path.read_text()) for path in voicehub.folder.glob("*.report.json")]
    assert [(report["ok"], report["outputs"]) for report in reports] == [(False, [])] * 4


def test_an_engine_that_only_ignores_streaming_gives_all_of_the_speech(voicehub, engine):
    engine.fail(Fault.IGNORES_STREAM)
    statuses, piped = speak_in_every_way(voicehub, engine, 60)
    takes = [soundfile.read(path, dtype="float32")[0] for path in voicehub.folder.glob("*.wav")]
    takes.append(np.frombuffer(piped, "<i2") / 32768)
    assert statuses == [0] * 6
    assert [np.array_equal(take, engine.speech(TEXT)) for take in takes] == [True] * 6


def shown(err):
    lines = (line.partition("warning: ") for line in err.splitlines())
    return [message for _, found, message in lines if found]


@pytest.mark.parametrize("filters", ["default", "always", "ignore", "error"])
def test_say_gives_each_warning_once(voicehub, engine, filters):
    voicehub.env["PYTHONWARNINGS"] = f"{filters}::UserWarning"
    (voicehub.folder / "old.txt").write_text(f"Café olé. {TEXT * 8}", "cp1252")
    out, err = voicehub("say", "-f", "old.txt", "--seed", "1", "--json", *engine.flags)
    encoding, seed, mumble = warnings = json.loads(out)["warnings"]
    assert ("is a guess" in encoding, "seed" in seed, "mumble" in mumble) == (True, True, True)
    assert (shown(err), len(engine.spoken) > 1) == (warnings, True)


def test_a_pipe_gets_its_warnings_on_stderr(voicehub, engine):
    _, err = voicehub("say", TEXT * 8, "--seed", "1", "-o", "-", *engine.flags)
    assert [message.split()[-1] for message in shown(err)] == ["seed.", "mumble."]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("command", [["run"], ["generate", "--config"]], ids=" ".join)
@pytest.mark.parametrize("fails", [False, True])
def test_a_report_lists_each_warning_once(voicehub, engine, command, stream, fails):
    engine.fail(Fault.ECHOES_KEY, times=99 * fails)
    config = {"server_url": engine.endpoint, "seed": 1, "sample_rate": 8000, "stream": stream}
    request = {"task": "text2audio", "model": "acme-speech", "inputs": {"prompt": TEXT * 8}}
    (voicehub.folder / "a.json").write_text(json.dumps(request | {"config": config}))
    out, err = voicehub(*command, "a.json", "--json", status=int(fails))
    [saved] = (voicehub.folder / "outputs").glob("*.report.json")
    report = json.loads(out)
    assert report == json.loads(saved.read_text())
    endings = [message.split()[-1] for message in report["warnings"]]
    assert (report["version"], endings) == (1, ["seed.", "mumble.", *([] if fails else ["Hz."])])
    assert shown(err) == report["warnings"]
    assert fails or report["metadata"]["warnings"] == report["warnings"]
