"""The comparison and the endpoint. tests/jobs at the top level listens to real speech."""

import json
import re
import subprocess
import sys
import traceback
from urllib.parse import quote

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub import InvalidInputError, LLMBackendRequestError, OptionalDependencyError
from voicehub.internal import get_checker
from voicehub.plugin import Audio
from voicehub_testing import Reply, Server
from voicehub_whisper import WhisperChecker, local, voicehub_checker_fitness
from voicehub_whisper.judge import judge
from voicehub_whisper.transcript import Transcript

TIME = np.arange(48000) / 16000
#: Three seconds of syllables.
SPEECH = (0.3 * np.sin(1500 * TIME) * np.sin(4 * np.pi * TIME) ** 2).astype(np.float32)
HISS = np.random.default_rng(0).normal(0, 0.02, 24000).astype(np.float32)


def verdict(text, heard, language=None, samples=SPEECH, end=None):
    return judge(samples, text, Transcript(heard, end), language)


@pytest.mark.parametrize(
    ("text", "heard"),
    [
        ('"Well—it\'s a light-house!"', "well its a lighthouse"),
        ("It was built in 1874.", "It was built in eighteen seventy-four."),
        ("About two thousand four hundred and fifty came.", "About 2,450 came."),
        (
            "It costs $14.50, or 35% more.",
            "It costs fourteen dollars fifty or thirty-five percent more",
        ),
        ("On the 21st at 7:45.", "On the twenty-first at 745."),
        ("It is 3.75 km & uphill.", "It is three point seven five kilometres and uphill."),
        ("Call 4417 in the 1990s.", "Call four four one seven in the nineteen nineties."),
        ("Chapter XXIII", "Chapter 23."),
        ("Dr. Siobhán Müller paid.", "Doctor Shivon Muller paid."),
        ("<sigh> Oh well [laughs] then.", "Oh well, then."),
        ("Er zahlte 2.450 Euro.", "Er zahlte zweitausendvierhundertfünfzig Euro."),
        ("雨停了，我们有25个人。", "雨停了 我們有二十五個人"),
        ("カタカナです。", "かたかなです"),
        ("No.", "Know."),
    ],
)
def test_other_ways_to_write_the_same_speech_pass(text, heard):
    assert verdict(text, heard).ok


@pytest.mark.parametrize(
    ("text", "heard", "reason"),
    [
        ("We went to the old mill.", "We went mill.", '"to the old" is missing'),
        ("We went to the mill.", "We went to the to the mill.", "was added"),
        ("We paid 2450 for it.", "We paid for it.", "missing"),
        ("No.", "", "missing"),
        ("The ferry left the island at dawn.", "Somebody should bring us hot soup.", "heard as"),
        ("Good morning.", "Purple lizard.", "heard as"),
        ("雨停了，我们明天早上出发吧。", "雨停了我们出发吧", "missing"),
        ("วันนี้อากาศดีมากเลย", "วันนี้มากเลย", "missing"),
        ("Мы пошли в старый лес.", "Мы пошли.", "missing"),
    ],
)
def test_lost_added_and_other_words_fail(text, heard, reason):
    assert reason in verdict(text, heard).reason


@pytest.mark.parametrize(
    ("language", "text", "right", "wrong"),
    [
        ("en", "It is -5 degrees.", "It is minus five degrees.", "It is 5 degrees."),
        (None, "It is ‑5 degrees.", "It is negative 5°.", "It is five degrees."),
        ("en", "It is minus five degrees.", "It is -5 degrees.", "It is 5 degrees."),
        ("en", "It is 5 degrees.", "It is five degrees.", "It is -5 degrees."),
        ("it", "Sono -4 gradi.", "Sono meno quattro gradi.", "Sono 4 gradi."),
        ("nl", "Het is -4 graden.", "Het is min vier graden.", "Het is vier graden."),
        ("en", "Take 1.5 of it.", "Take one point five of it.", "Take one five of it."),
        ("en", "Take .5 of it.", "Take point five of it.", "Take 5 of it."),
        ("en", "Up 5% now.", "Up five percent now.", "Up 5 now."),
        ("en", "Take <5 now.", "Take less than 5 now.", "Take 5 now."),
        ("en", "It is +5 now.", "It is plus five now.", "It is 5 now."),
    ],
)
def test_a_number_without_its_sign_fails(language, text, right, wrong):
    assert verdict(text, right, language).ok
    assert not verdict(text, wrong, language).ok


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(st.text() | st.text("0123456789$.,: stIVX<>[]٣²"), st.sampled_from([None, "de", "zh", "xx"]))
def test_any_text_agrees_with_itself_and_not_with_more(text, language):
    assert verdict(text, text, language).ok
    assert not verdict(f"{text}\n; then wolves howled outside", text, language).ok


def test_what_a_transcript_does_not_show_is_heard_in_the_sound():
    def reason(*parts, end=None):
        return verdict("Hello", "Hello", samples=np.concatenate(parts), end=end).reason

    assert reason(SPEECH, 0 * HISS, end=3) == reason(HISS) == ""
    assert "noise after" in reason(SPEECH, HISS)
    assert "noise after" in reason(SPEECH, SPEECH[:24000], end=3)
    assert "breaks off" in reason(SPEECH[:-2000])


@pytest.fixture
def server():
    def answer(request):
        server.requests.append(request)
        return server.replies.pop(0)

    with Server(answer) as server:
        server.requests, server.replies = [], []
        yield server


def fields(request):
    return dict(re.findall(r'name="(\w+)"\r\n\r\n(.*?)\r\n', request.body.decode("latin-1")))


def test_an_endpoint_is_sent_the_sound_and_never_the_text(server):
    segments = [{"text": "Guten Tag", "end": 1.0}]
    server.replies += [
        Reply.error(503, "busy"),
        Reply.json({"text": " Guten Tag", "segments": segments}),
        Reply.json({"text": "Guten Tag!"}),
    ]
    checker = get_checker("whisper", endpoint=f"{server.endpoint}/v1", api_key="k-1", model="big")
    found = checker.check(Audio(SPEECH.repeat(3), 48000), "Guten Tag.", "German")
    assert (found.heard, found.reason) == ("Guten Tag", "there is noise after the last word.")
    request = server.requests[1]
    assert (request.path, request.headers["authorization"]) == (
        "/v1/audio/transcriptions",
        "Bearer k-1",
    )
    assert fields(request) == {
        "model": "big", "language": "de", "temperature": "0", "response_format": "verbose_json",
    }  # fmt: skip
    assert 0 < len(request.body) - 2 * len(SPEECH) < 1000


@pytest.mark.parametrize("closed", [[], [{"text": "Good morning.", "end": 1.0}]])
def test_words_that_an_endpoint_leaves_out_of_its_segments_are_still_heard(server, closed):
    text = "Good morning. Welcome aboard."
    timed = {"text": "".join(segment["text"] for segment in closed), "segments": closed}
    server.replies += [Reply.json(timed), Reply.json({"text": text})]
    assert WhisperChecker(endpoint=server.endpoint).check(Audio(SPEECH, 16000), text).ok


def test_an_endpoint_that_gives_no_times_is_asked_for_them_once(server):
    server.replies += [Reply.error(400, "json only"), *2 * [Reply.json({"text": "Hi."})]]
    checker = WhisperChecker(endpoint=server.endpoint)
    assert all(checker.check(Audio(SPEECH, 16000), "Hi").ok for _ in range(2))
    assert [fields(r)["response_format"] for r in server.requests] == [
        "verbose_json",
        "json",
        "json",
    ]


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([Reply.error(401, "bad key k-123")], "answered 401"),
        ([Reply(b"", 307, {"Location": "/other"})], "answered 307"),
        ([Reply(b"<html>")], "is not JSON"),
        ([Reply.json({"text": None})], "transcript in JSON"),
        ([Reply(b" " * (5 * 2**20))], "exceeds"),
        ([None] * 3, "failed"),
    ],
)
def test_a_failed_endpoint_is_an_error_and_no_verdict(server, replies, message):
    server.replies += replies
    with pytest.raises(LLMBackendRequestError, match=message) as raised:
        WhisperChecker(endpoint=server.endpoint, api_key="k-123").check(Audio(SPEECH, 16000), "Hi")
    assert ("k-123" in str(raised.value), server.replies) == (False, [])


KEY = 'sk-se/cr"et+1234'


@pytest.mark.parametrize(
    "reply",
    [
        Reply.error(401, f"bad {quote(KEY, safe='')}"),
        Reply(json.dumps({"seen": KEY}).encode(), 500),
        Reply(("\x1b[2J" + "x" * 650 + KEY).encode(), 500),
    ],
)
def test_a_key_that_an_endpoint_echoes_is_hidden(server, reply):
    server.replies.append(reply)
    with pytest.raises(LLMBackendRequestError, match="<redac") as raised:
        WhisperChecker(endpoint=server.endpoint, api_key=KEY).check(Audio(SPEECH, 16000), "Hi")
    assert "sk-se" not in "".join(traceback.format_exception(raised.value))
    assert str(raised.value).isprintable()


def test_an_endpoint_needs_no_torch(server):
    server.replies.append(Reply.json({"text": "Hi"}))
    program = (
        "import sys, voicehub_whisper as w; assert 'numpy' not in sys.modules\n"
        "import numpy; from voicehub.plugin import Audio\n"
        "checker = w.WhisperChecker(endpoint=sys.argv[1])\n"
        "assert checker.check(Audio(numpy.zeros(9), 8000), 'Hi').ok\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program, server.endpoint], check=True)


def test_bad_settings_are_refused(monkeypatch):
    with pytest.raises(InvalidInputError, match="absolute HTTP"):
        WhisperChecker(endpoint="whisper")
    with pytest.raises(InvalidInputError, match="Unknown language"):
        WhisperChecker(language="Elvish")
    monkeypatch.setattr(local, "find_spec", lambda _: None)
    with pytest.raises(OptionalDependencyError, match="transcription endpoint"):
        WhisperChecker()


def test_it_is_not_offered_unasked_for_a_language_that_it_does_not_know(monkeypatch):
    monkeypatch.setattr("voicehub_whisper.find_spec", lambda _: True)
    languages = (None, "German", "pt_BR", "eo", "Quechua")
    offered = [x for x in languages if voicehub_checker_fitness(x)["whisper"] >= 1]
    assert offered == [None, "German", "pt_BR"]


def test_a_text_with_no_words_passes_unheard():
    checker = WhisperChecker(endpoint="http://127.0.0.1:1")
    checker._transcribe = None
    assert checker.check(Audio(HISS, 16000), "<laugh> ...").ok
