"""The kit passes a sound plugin, and each check fails a plugin that is broken in its way alone."""

import os
import re
import subprocess
import sys

import pytest

PLUGIN = """
import threading
from voicehub import options as o
from voicehub.plugin import Adapter, Audio, Exchange, Family, speech_record
from voicehub import LLMBackendRequestError

class Reader:
    def __init__(self, headers):
        self.left, self.spare = int(headers.get("x-bytes", -1)), b""
    def feed(self, data):
        import numpy as np
        self.left -= len(data)
        data = self.spare + data
        whole = len(data) // 2 * 2
        self.spare = data[whole:]
        return [Audio(np.frombuffer(data[:whole], "<i2").astype("f4") / 32768, 24000)]
    def finish(self):
        if self.left:
            raise LLMBackendRequestError("The reply is cut.")
        return []

class Wren(Adapter):
    def start(self, job):
        body = {"text": job.text, **job.options}
        return Exchange("/say", json=body, reader=Reader, streamed=True)

OPTIONS = o.schema(pitch=o.number("Higher is higher."))
RECORD = speech_record("wren", "wren", "acme/wren", options=OPTIONS, adapter=Wren)
FAMILY = Family(
    api=1, model_type="wren", claims="acme/wren", default_checkpoint="acme/wren", records=(RECORD,)
)
"""
TESTS = """
from voicehub_testing import FakeEngine, Reply, speech_pcm
from voicehub_testing.conformance import FamilyConformance

FakeEngine.wait_until.__defaults__ = (2,)  # the thread that one breakage leaves never ends

class TestWren(FamilyConformance):
    model_type = "wren"
    def answer(self, request):
        pcm = speech_pcm(request.json["text"], 24000)
        return Reply(pcm, headers={"X-Bytes": str(len(pcm))})
"""
BODY = 'body = {"text": job.text, **job.options}'
BREAKAGES = {
    "the_record": ('claims="acme/wren"', 'claims="."'),
    "the_schema_is_valid_and_closed": (
        'o.number("Higher is higher.")',
        '{"description": "Anything."}',
    ),
    "listing_it_imports_nothing_heavy": ("import threading", "import numpy, threading"),
    "it_speaks_what_is_asked": ('"text": job.text,', '"text": job.text[:24],'),
    "the_option_changes_the_request": (", **job.options}", "}"),
    "the_audio_is_the_same_however_the_bytes_are_cut": ("= data[whole:]", '= b""'),
    "a_cut_reply_raises": ("if self.left:", "if self.left < 0:"),
    "closing_releases_everything": (
        BODY,
        f"{BODY}; threading.Thread(target=threading.Event().wait, daemon=True).start()",
    ),
    "no_secret_shows": (BODY, f"{BODY}; print(self.target.config.api_key)"),
}


OVERRIDES = "no_check_is_overridden_without_a_reason"
#: These skip a server. test_local_checks.py tries them.
LOCAL = (
    "a_take_that_dies_half_way_raises",
    "a_cancel_stops_the_take",
    "a_device_that_is_not_there_is_refused",
)


def outcomes(folder, plugin, settings=""):
    (info := folder / "wren-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: wren\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[voicehub]\nwren = wren:FAMILY\n")
    (folder / "wren.py").write_text(plugin)
    (folder / "test_wren.py").write_text(TESTS + settings)
    command = [sys.executable, "-m", "pytest", "-rA", "--tb=no", "--show-capture=no"]
    command.append("--junit-xml=report.xml")
    environment = os.environ | {"PYTHONPATH": str(folder)}
    report = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    found = re.findall(r"^(PASSED|FAILED|ERROR) \S+::test_(\w+)", report.stdout, re.MULTILINE)
    found = [(outcome, check) for outcome, check in found if check not in LOCAL]
    removed = set(re.findall(r"test_(\w+) = None", settings))
    assert {check for _, check in found} == {*BREAKAGES, OVERRIDES} - removed, report.stdout
    return {check for outcome, check in found if outcome != "PASSED"}


def test_a_sound_plugin_passes(tmp_path):
    assert outcomes(tmp_path, PLUGIN) == set()


@pytest.mark.parametrize("check", BREAKAGES)
def test_a_broken_plugin_fails_that_check_alone(tmp_path, check):
    assert outcomes(tmp_path, PLUGIN.replace(*BREAKAGES[check])) == {check}


@pytest.mark.parametrize(
    "misread",
    [('"<i2"', '">i2"'), ('-1)), b""', '-1)), b"0"')],
    ids=["the other byte order", "one byte off"],
)
def test_misread_samples_fail(tmp_path, misread):
    assert outcomes(tmp_path, PLUGIN.replace(*misread)) == {"it_speaks_what_is_asked"}


@pytest.mark.parametrize(
    ("settings", "failed"),
    [
        ("def test_the_record(self): pass", {OVERRIDES}),
        ("test_the_record = None; overridden = {'test_the_record': ' '}", {OVERRIDES}),
        ("overridden = {'test_the_record': 'It has two.'}", {OVERRIDES}),
        ("test_the_record = None; overridden = {'test_the_record': 'It has two.'}", set()),
    ],
    ids=["replaced", "removed", "stale", "explained"],
)
def test_overriding_a_check_takes_a_reason(tmp_path, settings, failed):
    assert outcomes(tmp_path, PLUGIN, f"    {settings}") == failed


def test_a_plugin_with_its_own_scheme_must_give_an_endpoint(tmp_path):
    record = (
        'LLMBackendSupport("wren", "wren", ("speech",), "speech", "Wren", "acme/wren", '
        'schemes=("tcp",), '
    )
    plugin = PLUGIN.replace('speech_record("wren", "wren", "acme/wren", ', record)
    failed = outcomes(tmp_path, f"from voicehub import LLMBackendSupport\n{plugin}")
    assert failed == set(list(BREAKAGES)[3:])  # those that speak
    assert "set `endpoint` to its tcp:// URL" in (tmp_path / "report.xml").read_text()
