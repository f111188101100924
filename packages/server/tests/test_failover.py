"""A model fails, and its fallback speaks."""

import asyncio
import json
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
import yaml
from conftest import CUSTOM_VOICE, entry, refusal, samples
from websockets.asyncio.client import connect

from voicehub import FLUSH, InvalidInputError, LLMBackendRequestError, OptionalDependencyError
from voicehub._contract import checker as contract
from voicehub.plugin import Verdict
from voicehub_server import Gateway, GatewayError, Speech
from voicehub_testing import FakeEngine, Fault, Reply, speech_pcm
from voicehub_testing.sound import wav

FISH = "fishaudio/s2-pro"
STORY = "The first line is here. Then comes another. A third follows it. And the last."
IN_WORDS = {"spoken_forms": True, "language": "en"}
CRASH = Reply.error(500, "the worker died")


@pytest.fixture
def pair(tmp_path):
    """Makes a gateway whose model `main` falls back on `spare`, another family's."""
    with ExitStack() as stack:

        def make(rate=24000, checkpoint=FISH, spare_options=None, **rules):
            main = stack.enter_context(FakeEngine())
            spare = stack.enter_context(FakeEngine(sample_rate=rate))
            config = {
                "models": {
                    "main": entry(main, options={"piece_chars": 30}),
                    "spare": entry(spare, checkpoint, options=spare_options),
                },
                "voices": {"narrator": {"options": {"voice": "vivian"}}},
                "server": {"models": {"main": {"fallback": "spare", **rules}}},
            }
            (path := tmp_path / "voicehub.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
            return SimpleNamespace(gateway=Gateway(config=path), main=main, spare=spare)

        yield make


async def heard(gateway, text, **fields):
    parts = []

    async def listener(part):
        parts.append(part)

    await gateway.caller("test").speak(Speech(text, **{"format": "pcm", **fields}), listener)
    words = [word for part in parts for word in part.words]
    data = b"".join(part.data for part in parts)
    return SimpleNamespace(data=data, words=words, parts=parts, **parts[-1].metadata)


def run(gateway, work):
    async def running():
        async with gateway.running(), asyncio.timeout(60):
            return await work

    return asyncio.run(running())


def speak(gateway, text, **fields):
    return run(gateway, heard(gateway, text, **fields))


async def arriving(text):
    for start in range(0, len(text), 3):
        yield text[start : start + 3]
        await asyncio.sleep(0)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


def said(engine):
    return [body["input"] for body in engine.spoken]


@pytest.mark.parametrize("delivery", ["audio", "whole"])
@pytest.mark.parametrize("fault", [CRASH, Fault.DROP, Fault.SILENT, Fault.ECHOES_KEY])
def test_the_fallback_speaks_and_everyone_is_told(pair, caplog, fault, delivery):
    both = pair()
    both.main.fail(fault)
    with caplog.at_level("INFO", "voicehub.server"):
        speech = speak(both.gateway, "A private matter.", voice="ryan", delivery=delivery)
    assert (speech.data, speech.model) == (speech_pcm("A private matter.", 24000), "spare")
    assert speech.warnings[0].startswith("The model main failed, so spare spoke instead. ")
    assert "127.0.0.1" not in speech.warnings[0]
    assert both.spare.spoken[0].get("voice") != "ryan"
    assert "status=200 model=main fallback=spare" in caplog.text
    assert "private" not in caplog.text
    assert 'fallbacks_total{fallback="spare",model="main"} 1.0' in both.gateway.metrics()


@pytest.mark.parametrize("source", [str, arriving])
@pytest.mark.parametrize("word", ["Then", "third", "last"])
def test_a_stream_goes_on_between_pieces_with_nothing_lost_or_repeated(pair, source, word):
    both = pair()
    both.main.fail(CRASH, when=lambda text: word in text)
    speech = speak(both.gateway, source(STORY))
    assert (speech.data, speech.model) == (speech_pcm(STORY, 24000), "main")
    assert word in "".join(said(both.spare))
    assert "first" not in "".join(said(both.spare))
    assert "so spare spoke from character" in speech.warnings[0]
    assert speech.audio_seconds == pytest.approx(len(speech.data) / 48000)
    assert "".join(piece.text for part in speech.parts for piece in part.pieces) == STORY


@pytest.mark.parametrize("source", [str, arriving])
@pytest.mark.parametrize(
    ("text_format", "text"),
    [
        ("ssml", '<speak><p>The first line is here. Then <break time="1s"/>a</p> rest.</speak>'),
        ("ssml", '<speak>The first line is here.<break time="1s"/>Then a rest.</speak>'),
        ("markdown", "See [the first line here. Then the next](https://a.example/b). **Go.**"),
        ("markdown", 'The first line is here. <sub alias="Then a rest">x</sub> follows.'),
        ("markdown", '<speak>The first line is here. Then <sub alias="a">x</sub> rest.</speak>'),
        ("markdown", "# The first line\n\n1. Then an item\n2. And another\n"),
    ],
)
def test_markup_that_is_open_at_the_change_is_still_read(pair, source, text_format, text):
    both, options = pair(), {"text_format": text_format}
    well = speak(both.gateway, source(text), options=options)
    both.main.fail(CRASH, when=lambda text: "Then" in text)
    assert speak(both.gateway, source(text), options=options).data == well.data
    assert "Then" in "".join(said(both.spare))


def test_a_whole_speech_is_begun_again_by_the_fallback_and_counted_once(pair):
    both = pair()
    both.main.fail(CRASH, when=lambda text: "last" in text)
    speech = speak(both.gateway, STORY, delivery="whole")
    assert (speech.data, speech.model) == (speech_pcm(STORY, 24000), "spare")
    assert said(both.spare) == [STORY]
    assert speech.audio_seconds == pytest.approx(len(speech.data) / 48000)


@pytest.mark.parametrize("delivery", ["audio", "whole"])
def test_a_stretched_speech_loses_nothing_at_the_change(pair, delivery):
    both = pair()
    both.main.fail(CRASH, when=lambda text: "third" in text)
    speech = speak(both.gateway, STORY, speed=2, delivery=delivery)
    assert len(speech.data) == pytest.approx(len(speech_pcm(STORY, 24000)) / 2, abs=8)
    assert "".join(piece.text for part in speech.parts for piece in part.pieces) == STORY
    assert speech.audio_seconds == pytest.approx(len(speech.data) / 48000)


@pytest.mark.parametrize("speed", [0, 5, "2", float("nan")])
def test_a_plugins_speed_is_checked_before_any_model_is_asked(pair, speed):
    both = pair()
    with pytest.raises(GatewayError, match="speed must be a number") as refused:
        speak(both.gateway, STORY, speed=speed)
    assert (refused.value.status, refused.value.param) == (400, "speed")
    assert both.main.requests == both.spare.requests == []


def test_a_failure_half_way_through_a_numbers_reading_breaks(pair):
    both = pair(checkpoint=CUSTOM_VOICE)
    both.main.fail(CRASH, when=lambda text: "seven" in text)
    with pytest.raises(GatewayError, match="worker died"):
        speak(both.gateway, "Call 555-123-4567 today.", options=IN_WORDS)
    assert both.spare.requests == []


def test_a_number_that_the_change_cuts_is_read_whole_by_a_fallback_that_spells_it(pair):
    both = pair(checkpoint=CUSTOM_VOICE, spare_options=IN_WORDS)
    both.main.fail(CRASH, when=lambda text: "4567" in text)
    speak(both.gateway, "Call us at (555) 123 4567 today.")
    assert "Call us at (555)" in said(both.main)
    assert said(both.spare) == ["five five five, one two three, four five six seven today."]


def test_a_flush_still_works_after_the_change(pair):
    both = pair()
    both.main.fail(CRASH, when=lambda text: "check" in text)

    async def text():
        yield "One moment. Let me check"
        yield FLUSH
        await until(lambda: both.spare.spoken)
        yield " It ships."

    speak(both.gateway, text())
    assert said(both.spare) == ["Let me check", "It ships."]


def test_the_rate_and_the_file_stay_the_same_with_a_fallback_at_another_rate(pair):
    both = pair(rate=44100)
    both.main.fail(CRASH, when=lambda text: "third" in text)
    speech = speak(both.gateway, STORY, format="wav")
    assert {part.sample_rate for part in speech.parts} == {24000}
    assert abs(samples(speech.data[44:]) - both.main.speech(STORY)).max() < 0.05


def test_words_keep_their_spans_and_times_across_the_change(serve):
    text = "It is **not** far. Turn left, then right."
    options = {"piece_chars": 20}
    gateway = serve(
        {
            "models": {
                "main": {"model_type": "counter", "options": {**options, "fails_at": "Turn"}},
                "spare": {"model_type": "counter"},
            },
            "server": {"models": {"main": {"fallback": "spare"}}},
        }
    )
    gateway.wait_for("(?s)is ready.*is ready")

    def words(model):
        reply = gateway.speak(text, model=model, word_timings=True, stream_format="sse")
        events = [json.loads(line[6:]) for line in reply.text.splitlines() if line]
        assert reply.headers["x-voicehub-model"] == model
        return [word for event in events for word in event.get("words", ())], events[-1]["warnings"]

    changed, (warning,) = words("main")
    assert (changed, []) == words("spare")
    assert (len(changed), "from character" in warning) == (8, True)


def test_a_failure_in_audio_that_was_sent_still_breaks(pair):
    both = pair()
    both.main.fail(Fault.FAILS_MIDWAY)
    with pytest.raises(GatewayError, match="vocoder died"):
        speak(both.gateway, STORY)
    assert both.spare.requests == []


@pytest.mark.parametrize(
    "fields", [{}, {"voice": "nobody"}, {"options": {"seed": -1}}, {"options": {"x": 1}}]
)
def test_bad_input_never_falls_back(pair, fields):
    both = pair()
    both.main.fail(Reply.error(400, "the prompt is too long"))
    with pytest.raises(GatewayError) as caught:
        speak(both.gateway, "Hi.", **fields)
    assert (caught.value.status, both.spare.requests) == (400, [])
    assert both.gateway.models["main"].up


def test_a_failed_model_is_passed_over_until_the_probe_hears_it(pair):
    both, broken = pair(), [True]
    both.main.fail(CRASH, when=lambda _: broken)

    async def calls():
        await heard(both.gateway, "One.")
        passed_over = await heard(both.gateway, "Two.")
        assert passed_over.warnings == ["The model main is down, so spare spoke instead."]
        assert 'voicehub_up{model="main"} 0.0' in both.gateway.metrics()
        broken.clear()
        await until(lambda: both.gateway.models["main"].up)
        return await heard(both.gateway, "Three.")

    again = run(both.gateway, calls())
    assert (again.model, again.warnings, said(both.spare)) == ("main", [], ["One.", "Two."])
    assert set(said(both.main)) == {"One.", "Hello.", "Three."}


def test_one_text_that_the_model_cannot_say_does_not_take_it_from_others(pair):
    both = pair()
    both.main.fail(Fault.SILENT, when="A hard one.".__eq__)

    async def calls():
        return [(await heard(both.gateway, text)).model for text in ("A hard one.", "Hi.")]

    assert run(both.gateway, calls()) == ["spare", "main"]


def test_when_both_fail_the_caller_gets_the_error_and_a_model_that_is_down_is_tried_last(pair):
    both = pair()
    both.main.fail(CRASH, when=lambda text: text != "Two.")
    both.spare.fail(Reply.error(500, "so did this one"))

    async def calls():
        with pytest.raises(GatewayError, match="so did this one"):
            await heard(both.gateway, "One.")
        return await heard(both.gateway, "Two.")

    speech = run(both.gateway, calls())
    assert (speech.model, [w for w in speech.warnings if "spare spoke" in w]) == ("main", [])


@pytest.mark.parametrize("delivery", ["audio", "whole"])
def test_a_request_that_only_the_fallbacks_engine_refuses_is_not_blamed(pair, delivery):
    both = pair()
    both.main.fail(CRASH)
    both.spare.fail(Reply.error(400, "no such language"))

    async def calls():
        for _ in ("fails", "is down"):
            reasons = r"worker died.*fallback spare refuses.*no such language"
            with pytest.raises(GatewayError, match=reasons) as caught:
                await heard(both.gateway, "One.", delivery=delivery)
            assert (caught.value.status, both.gateway.models["spare"].up) == (502, True)

    run(both.gateway, calls())


@pytest.mark.parametrize(
    ("source", "delivery"), [(str, "audio"), (arriving, "audio"), (str, "whole")]
)
def test_no_first_audio_in_time_is_a_failure(pair, source, delivery):
    both = pair(first_audio_seconds=0.2)
    both.main.fail(Fault.HANG)
    speech = speak(both.gateway, source("Hi."), delivery=delivery)
    assert speech.data == speech_pcm("Hi.", 24000)
    assert "first_audio_seconds is 0.2" in speech.warnings[0]


def test_a_piece_that_the_engine_times_has_longer_since_it_comes_whole(pair):
    both, text = pair(first_audio_seconds=0.5), "Incomprehensibilities abound."
    stamps = json.dumps([{"word": "abound", "start_ms": 1260, "end_ms": 1680}])
    audio = speech_pcm(text, 24000)
    both.main.fail(Reply([1.0, wav(audio, 24000)], headers={"X-Word-Timestamps": stamps}))
    speech = speak(both.gateway, text, options={"word_timings": True})
    assert (speech.model, speech.data, speech.words[0].start) == ("main", audio, 1.26)


def test_late_first_audio_with_no_fallback_is_a_504(pair):
    both = pair(first_audio_seconds=0.1, fallback=None)
    both.main.fail(Fault.HANG)
    with pytest.raises(GatewayError, match="no audio in time") as caught:
        speak(both.gateway, "Hi.")
    assert caught.value.status == 504


@pytest.mark.parametrize("source", [str, arriving])
def test_a_caller_who_leaves_during_a_change_and_a_reload_leaves_nothing(pair, tmp_path, source):
    both = pair()
    both.main.fail(CRASH, when=lambda text: "third" in text)
    both.spare.fail(Fault.HANG)

    async def leave():
        models = both.gateway.models
        speaking = asyncio.create_task(heard(both.gateway, source(STORY)))
        await until(lambda: both.spare.spoken)
        await both.gateway.reload(config=tmp_path / "voicehub.yaml")
        assert [served.active for served in models.values()] == [0, 1]
        speaking.cancel()
        await asyncio.wait([speaking])
        assert [served.active for served in models.values()] == [0, 0]
        await until(lambda: len(asyncio.all_tasks()) == 1)

    run(both.gateway, leave())


def test_a_wait_for_text_is_not_the_engines_time(pair):
    async def slow():
        yield "Let me"
        await asyncio.sleep(2.2)
        yield " think."

    assert speak(pair(first_audio_seconds=2).gateway, slow()).model == "main"


def test_an_option_that_the_fallback_lacks_stops_it_unless_it_may_be_ignored(pair):
    options = {"instructions": "Calm."}
    strict, lenient = pair(), pair(ignore_options=["instructions"])
    assert speak(lenient.gateway, "Hi.", options=options).warnings == []
    assert lenient.main.spoken[0]["instructions"] == "Calm."
    for both in (strict, lenient):
        both.main.fail(CRASH)
    with pytest.raises(GatewayError, match=r"worker died.*fallback spare refuses.*instruct"):
        speak(strict.gateway, "Hi.", options=options)
    warnings = speak(lenient.gateway, "Hi.", options=options).warnings
    assert warnings[1] == "The model spare ignored instructions."


@pytest.mark.parametrize(("voice", "sent"), [("ryan", "ryan"), ("narrator", "vivian")])
def test_a_replica_keeps_the_voice(pair, voice, sent):
    both = pair(checkpoint=CUSTOM_VOICE)
    both.main.fail(CRASH)
    speak(both.gateway, "Hi.", voice=voice)
    assert both.spare.spoken[0]["voice"] == sent


def test_a_voice_may_be_the_fallback_and_is_served_though_only_its_model_was_named(serve):
    with FakeEngine() as main, FakeEngine() as spare:
        config = {
            "models": {"main": entry(main), "yedek ğ": entry(spare)},
            "voices": {"calm": {"model": "yedek ğ", "options": {"voice": "vivian"}}},
            "server": {"models": {"main": {"fallback": "calm"}, "yedek ğ": {"fallback": "main"}}},
        }
        gateway = serve(config, "-m", "main")
        main.fail(CRASH)
        reply = gateway.speak(voice="ryan")
        assert (reply.headers["x-voicehub-model"], spare.spoken[0]["voice"]) == (
            "yedek%20%C4%9F",
            "vivian",
        )
        assert "main failed" in json.loads(reply.headers["x-voicehub-warnings"])[0]
        spare.fail(CRASH)
        assert "worker died" in refusal(gateway.speak(), 502)


@pytest.mark.parametrize(
    ("rules", "problem"),
    [
        ({"fallback": "spar"}, "server.models.main.fallback.*Did you mean 'spare'"),
        ({"fallback": "narrator"}, "it must be another model"),
        ({"first_audio_seconds": 0}, "first_audio_seconds"),
    ],
)
def test_a_mistake_in_the_rules_is_placed(pair, rules, problem):
    with pytest.raises(InvalidInputError, match=problem):
        pair(**rules)


@pytest.mark.parametrize("delivery", ["audio", "whole"])
def test_a_checked_model_redoes_a_take_that_lacks_a_word_unheard(pair, monkeypatch, delivery):
    class Counting:
        def check(self, audio, text, language):
            return Verdict(len(audio.samples) * 2 == len(speech_pcm(text, 24000)), "", "too few")

    monkeypatch.setattr("voicehub._contract.checker._shared", {"counting": Counting()}.get)
    both = pair(check="counting", fallback=None)
    both.main.fail(Reply(wav(speech_pcm("Do press the button.", 24000), 24000)), times=1)
    speech = speak(both.gateway, "Do not press the button.", delivery=delivery)
    assert (speech.data, speech.retries) == (speech_pcm("Do not press the button.", 24000), 1)


@pytest.mark.parametrize(
    ("delivery", "check", "checks"), [("whole", None, 1), ("audio", None, 0), ("whole", "off", 0)]
)
def test_a_whole_reply_is_checked_unasked_and_off_the_engines_clock(
    pair, monkeypatch, delivery, check, checks
):
    texts = []

    def slowly(audio, text, language):
        texts.append(text)
        time.sleep(1.5)
        return Verdict(True)

    hooks = SimpleNamespace(voicehub_checker_fitness=SimpleNamespace(get_hookimpls=lambda: [1]))
    monkeypatch.setattr(contract, "plugin_manager", lambda: SimpleNamespace(hook=hooks))
    monkeypatch.setattr(contract, "AutoChecker", lambda optional: SimpleNamespace(check=slowly))
    monkeypatch.delenv("VOICEHUB_CHECK")
    both = pair(check=check, first_audio_seconds=1)
    speech = speak(both.gateway, "No.", delivery=delivery)
    assert (len(texts), speech.checked, said(both.spare)) == (checks, bool(checks), [])


@pytest.mark.parametrize(
    "kind", [OptionalDependencyError, LLMBackendRequestError, InvalidInputError]
)
def test_a_checker_that_cannot_load_is_a_503_and_no_fault_of_the_engine(
    pair, monkeypatch, caplog, kind
):
    def offline(audio, text, language):
        raise kind("The checker's model could not be downloaded.")

    hooks = SimpleNamespace(voicehub_checker_fitness=SimpleNamespace(get_hookimpls=lambda: [1]))
    monkeypatch.setattr(contract, "plugin_manager", lambda: SimpleNamespace(hook=hooks))
    monkeypatch.setattr(contract, "AutoChecker", lambda optional: SimpleNamespace(check=offline))
    monkeypatch.delenv("VOICEHUB_CHECK")
    both = pair()

    async def whole_and_then_streamed():
        with pytest.raises(GatewayError, match="the checker failed") as failure:
            await heard(both.gateway, "Hi there.", delivery="whole")
        assert (failure.value.status, failure.value.code) == (503, "checker_failed")
        assert both.gateway.models["main"].up
        return await heard(both.gateway, "Hi there.")

    with caplog.at_level("INFO", "voicehub.server"):
        assert run(both.gateway, whole_and_then_streamed()).model == "main"
    assert (said(both.main), said(both.spare)) == (["Hi there."] * 2, [])
    assert "model could not be downloaded" in caplog.text
    assert "is down" not in caplog.text


@pytest.mark.parametrize("fallback", [None, "spare"])
def test_wrong_words_reach_no_log_and_are_not_tried_again_by_an_sdk(
    pair, monkeypatch, caplog, fallback
):
    def check(audio, text, language):
        return Verdict(False, "", '"Okafor" was heard as "coffer".')

    monkeypatch.setattr(contract, "_shared", lambda name: SimpleNamespace(check=check))
    gateway = pair(check="auto", fallback=fallback).gateway
    with caplog.at_level("INFO", "voicehub"):
        if fallback:
            assert speak(gateway, "Call Okafor.", delivery="whole").model == "spare"
        else:
            with pytest.raises(GatewayError, match="coffer") as failure:
                speak(gateway, "Call Okafor.", delivery="whole")
            assert failure.value.headers == {"x-should-retry": "false"}
    assert "heard wrong words" in caplog.text
    assert "Okafor" not in caplog.text
    assert "coffer" not in caplog.text


@pytest.mark.parametrize("by_reload", [False, True])
def test_a_checker_is_loaded_before_the_first_request(pair, monkeypatch, tmp_path, by_reload):
    texts = []

    def check(audio, text, language):
        texts.append(text)
        return Verdict(True, "", "")

    checkers = {"slow": SimpleNamespace(check=check)}
    monkeypatch.setattr("voicehub._contract.checker._shared", checkers.get)
    gateway = pair(check=None if by_reload else "slow").gateway

    async def checked_when_ready():
        await until(lambda: gateway.models["main"].ready)
        if by_reload:
            path = tmp_path / "voicehub.yaml"
            path.write_text(path.read_text().replace("check: null", "check: slow"))
            await gateway.reload(config=path)
        return len(texts)

    assert run(gateway, checked_when_ready()) == 1


def test_an_unknown_checker_stops_the_start(pair):
    with pytest.raises((InvalidInputError, ImportError), match=r"[Cc]heck"):
        pair(check="nothing")


ENGINE = """
import sys
from voicehub_testing import FakeEngine
print(FakeEngine(real_time_factor=1).endpoint, flush=True)
sys.stdin.read()
"""


def test_an_engine_that_is_killed_under_50_streams(serve):
    """Half of the callers are in mid-sentence, and half have been given whole pieces only."""
    long, streaming, killed = "One long sentence goes on and on, " * 8, set(), asyncio.Event()

    async def over_http(http, number, text):
        audio, body = b"", {"input": text, "response_format": "pcm"}
        try:
            async with http.stream("POST", "/v1/audio/speech", json=body) as reply:
                async for data in reply.raise_for_status().aiter_bytes():
                    audio += data
                    streaming.add(number)
        except httpx.HTTPError:
            return "error"
        return reply.headers["x-voicehub-model"], audio == speech_pcm(text, 24000)

    async def over_websocket(url, number):
        async with connect(f"ws{url[4:]}/v1/audio/speech/stream", proxy=None) as socket:
            audio = b""
            await socket.send(json.dumps({"type": "input.text", "text": "Hi there. And"}))
            async for message in socket:
                if isinstance(message, bytes):
                    if (audio := audio + message) == speech_pcm("Hi there.", 24000):
                        streaming.add(number)
                        await killed.wait()
                        await socket.send(json.dumps({"type": "input.text", "text": " on."}))
                        await socket.send(json.dumps({"type": "input.done"}))
                elif (kind := json.loads(message)["type"]) != "audio.start":
                    return kind, audio == speech_pcm("Hi there. And on.", 24000)
        return "closed", False

    async def callers(gateway, engine):
        async with httpx.AsyncClient(base_url=gateway.url, timeout=60, trust_env=False) as http:
            during = asyncio.gather(
                *(over_http(http, number, long) for number in range(25)),
                *(over_websocket(gateway.url, number) for number in range(25, 50)),
            )
            async with asyncio.timeout(60):
                await until(lambda: len(streaming) == 50)
                await until(lambda: gateway.metric("active_requests", model="main") <= 25)
            engine.kill()
            engine.wait()
            killed.set()
            later = asyncio.gather(*(over_http(http, 0, f"Caller {n}.") for n in range(50)))
            return Counter(await during), Counter(await later)

    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with FakeEngine() as spare, subprocess.Popen([sys.executable, "-c", ENGINE], **pipes) as engine:
        main = entry(spare, endpoint=engine.stdout.readline().strip())
        gateway = serve(
            {
                "models": {"main": main, "spare": entry(spare, FISH)},
                "server": {"models": {"main": {"fallback": "spare"}}},
            }
        )
        during, later = asyncio.run(callers(gateway, engine))
    assert during["audio.done", True] == 25
    assert during["error"] + during["main", True] == 25
    assert (during["error"] > 0, later) == (True, {("spare", True): 50})
    assert gateway.metric("fallbacks_total") == 75
    assert gateway.metric("active_requests") == 0
