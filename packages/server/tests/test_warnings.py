"""Every warning reaches the caller whose speech raised it."""

import json

import pytest
from conftest import hear, samples, send, serving, session
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub_server.web.responses import warnings_header

HEADER = "x-voicehub-warnings"
FIRST, SECOND = "Grumble über 你好.", "Grumble once more."


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    ((folder := tmp_path_factory.mktemp("warnings")) / "weights").touch()
    hummer = {"model_type": "hummer", "options": {"piece_chars": 20}}
    with serving(folder, {"models": {"hum": hummer}}) as running:
        yield running


def subjects(warnings):
    """What each is about. The path in it must be hidden."""
    return [text.partition("grumbles at ")[2].removesuffix(" in <hidden>") for text in warnings]


@pytest.mark.parametrize("stream", [True, False])
def test_the_header_has_a_warning_every_time_and_only_for_its_caller(gateway, stream):
    for _ in range(2):
        reply = gateway.speak(FIRST, stream=stream)
        assert subjects(json.loads(reply.headers[HEADER])) == ["über 你好."]
        assert len(samples(reply.content)) == 24000
    assert HEADER not in gateway.speak("All is well.", stream=stream).headers


def test_a_later_pieces_warning_is_in_a_finished_files_header_and_on_the_done_events(gateway):
    text, both = f"{FIRST} {SECOND}", ["über 你好.", "once more."]
    assert subjects(json.loads(gateway.speak(text, stream=False).headers[HEADER])) == both
    done = json.loads(gateway.speak(text, stream_format="sse").text.split("data: ")[-1])
    assert (done["type"], subjects(done["warnings"])) == ("speech.audio.done", both)
    with session(gateway) as socket:
        for utterance, expected in ((text, both), ("All is well.", [])):
            send(socket, "input.text", text=utterance)
            send(socket, "input.done")
            assert subjects(hear(socket)[1]["warnings"]) == expected


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.builds(str.__mul__, st.text(), st.integers(1, 200)), max_size=60))
def test_the_header_is_safe_and_bounded_and_accounts_for_every_warning(warnings):
    header = warnings_header(warnings)
    assert (header.isascii(), header.isprintable(), len(header) < 2100) == (True, True, True)
    items = json.loads(header)
    if items and items[-1].startswith("Warnings left out"):
        assert items.pop() == f"Warnings left out: {len(warnings) - len(items)}."
    else:
        assert len(items) == len(warnings)
    assert all(item[:100] == warning[:100] for item, warning in zip(items, warnings, strict=False))


def test_a_caller_cannot_lift_the_check_for_missing_speech(gateway):
    reply = gateway.speak(min_audio_seconds=0)
    assert (reply.status_code, reply.json()["error"]["param"]) == (400, "min_audio_seconds")
