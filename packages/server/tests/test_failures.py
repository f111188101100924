"""The engine fails, the caller leaves, or the model is busy."""

import asyncio
import http.client
import json
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np
import pytest
from conftest import CUSTOM_VOICE, entry, refusal, samples

from voicehub_server import Gateway
from voicehub_testing import FakeEngine, Fault, Reply, Server, tone_wav

STORY = "One more sentence of the story. " * 100


def failing(engine, fault, **rules):
    """A text of its own, which the engine answers with this fault."""
    text = f"A private matter, number {len(engine.requests)}, that goes wrong."
    engine.fail(fault, when=text.__eq__, **rules)
    return text


def raw_request(gateway, version="1.1", **fields):
    """A connection that has sent a request, and reads nothing."""
    body, url = json.dumps({"response_format": "pcm", **fields}), httpx.URL(gateway.url)
    connection = socket.create_connection((url.host, url.port))
    head = f"POST /v1/audio/speech HTTP/{version}\r\nhost: localhost\r\ncontent-length: {len(body)}"
    connection.sendall(f"{head}\r\n\r\n{body}".encode())
    return connection


@pytest.mark.parametrize("fault", ["EMPTY", "NO_SAMPLES", "NOT_AUDIO", "DROP", "BUSY"])
def test_the_status_waits_for_real_audio(gateway, engine, fault):
    assert refusal(gateway.speak(failing(engine, Fault[fault]), response_format="wav"), 502)


def test_a_silent_engine_is_a_504_also_for_events(gateway, engine):
    reply = gateway.speak(failing(engine, Fault.HANG), model="hasty", stream_format="sse")
    assert "timed out" in refusal(reply, 504)


def test_an_engines_refusal_of_the_input_is_a_400(gateway, engine):
    text = failing(engine, Reply.error(400, "the prompt is too long"))
    assert "the prompt is too long" in refusal(gateway.speak(text))


def test_a_retry_is_unheard_and_counted(gateway, engine):
    before, text = gateway.metric("retries_total"), failing(engine, Fault.BUSY, times=1)
    assert np.array_equal(samples(gateway.speak(text).content), engine.speech(text))
    assert gateway.metric("retries_total") == before + 1


@pytest.mark.parametrize("format", ["mp3", "wav"])
@pytest.mark.parametrize("fault", ["CUT", "BROKEN", "FAILS_MIDWAY", "TRUNCATED"])
def test_a_later_failure_breaks_the_connection(gateway, paced, fault, format):
    text = f"Oh {fault[:3]} {format}."
    paced.fail(Fault[fault], when=text.__eq__)
    with gateway.stream(text, model="paced", response_format=format) as reply:
        assert reply.status_code == 200
        with pytest.raises(httpx.RemoteProtocolError):
            reply.read()
    gateway.wait_for(f"id={reply.headers['x-request-id']} .* status=502")


def test_a_later_failure_is_an_event_and_then_a_break(gateway, paced):
    paced.fail(Fault.FAILS_MIDWAY, times=1)
    lines = []
    with (
        gateway.stream(model="paced", stream_format="sse") as reply,
        pytest.raises(httpx.RemoteProtocolError),
    ):
        lines.extend(filter(None, reply.iter_lines()))
    *deltas, last = (json.loads(line[6:]) for line in lines)
    assert {delta["type"] for delta in deltas} == {"speech.audio.delta"}
    assert (last["type"], last["error"]["code"]) == ("error", "engine_failed")
    assert "the vocoder died" in last["error"]["message"]


def test_an_unstreamed_speech_that_is_cut_is_a_502(gateway, engine):
    assert "cut" in refusal(gateway.speak(failing(engine, Fault.CUT), stream=False), 502)


def test_http_1_0_cannot_show_a_break_so_it_gets_a_status_or_a_length(gateway, paced):
    def answer(text, **fields):
        with raw_request(gateway, "1.0", input=text, model="paced", **fields) as connection:
            (reply := http.client.HTTPResponse(connection)).begin()
            return reply.status, reply.length, reply.read()

    paced.fail(Fault.BROKEN, when="Old proxy.".__eq__)
    assert answer("Old proxy.")[0] == answer("Old proxy.", stream_format="sse")[0] == 502
    assert b'"speech.audio.done"' in answer("Hi.", stream_format="sse")[2]
    status, length, pcm = answer("Hi.")
    assert (status, length) == (200, len(pcm))
    assert np.array_equal(samples(pcm), paced.speech("Hi."))


def test_no_key_address_or_path_of_the_engine_reaches_the_caller(gateway, engine):
    assert "sk-engine" not in refusal(gateway.speak(failing(engine, Fault.ECHOES_KEY)), 502)
    assert "127.0.0.1" not in refusal(gateway.speak(failing(engine, Fault.DROP)), 502)
    reason = "worker gpu-3:9000 (10.1.2.3, [fd00::7], 'fd00::8') lost /srv/models/a.bin at http://vault/x"
    message = refusal(gateway.speak(failing(engine, Reply.error(500, reason))), 502)
    assert message.endswith(
        "worker <hidden> (<hidden>, <hidden>, '<hidden>') lost <hidden> at <hidden>"
    )


def test_the_log_keeps_an_engines_reason_but_not_its_echo_of_the_text(gateway, engine):
    gateway.speak(failing(engine, Reply.error(500, "no tokens for 'A private matter, num...'")))
    gateway.speak(failing(engine, Reply(tone_wav(pitch=0))))
    gateway.wait_for(r"(?s)no tokens for.*Speech is missing")
    assert "private" not in gateway.log


def test_a_hang_up_ends_the_engines_requests_and_frees_the_slot(gateway, paced):
    start = len(paced.requests)
    with gateway.stream(STORY, model="narrow") as reply:
        next(reply.iter_bytes())
    paced.wait_until(lambda: all(request.aborted for request in paced.requests[start:]))
    gateway.wait_for(f"id={reply.headers['x-request-id']} .* status=499")
    assert gateway.metric("active_requests", model="narrow") == 0
    assert len(paced.requests) - start <= 4


@pytest.mark.parametrize("stream", [True, False])
def test_a_hang_up_before_the_first_byte_ends_the_engines_request(gateway, engine, stream):
    start = len(engine.requests)
    with raw_request(gateway, input=failing(engine, Fault.HANG), stream=stream):
        engine.wait_until(lambda: len(engine.requests) > start)
    engine.wait_until(lambda: engine.requests[start].aborted)


def test_overflow_is_a_429_and_a_caller_who_leaves_the_queue_is_never_spoken(gateway, paced):
    def queued(count):
        paced.wait_until(lambda: gateway.metric("queued_requests", model="narrow") == count)

    with ThreadPoolExecutor() as pool:
        with gateway.stream(STORY, model="narrow"):
            with raw_request(gateway, input="Never mind.", model="narrow"):
                queued(1)
                overflow = gateway.speak(model="narrow")
                assert "queue is full" in refusal(overflow, 429)
                assert int(overflow.headers["retry-after"]) >= 1
                assert gateway.speak(model="main").status_code == 200
            queued(0)
            patient = pool.submit(gateway.speak, "Hi.", model="narrow")
            queued(1)
        assert np.array_equal(samples(patient.result().content), paced.speech("Hi."))
    assert "Never mind." not in [body["input"] for body in paced.spoken]


def test_callers_do_not_interfere_and_the_limit_holds(serve):
    with FakeEngine(latency=0.03) as engine:
        gateway = serve({"models": {"main": entry(engine)}}, "--concurrency", "2")
        texts = [f"Caller {number} speaks." for number in range(12)]
        with ThreadPoolExecutor(12) as pool:
            for text, reply in zip(texts, pool.map(gateway.speak, texts), strict=True):
                assert np.array_equal(samples(reply.content), engine.speech(text))
        assert engine.peak == 2


def test_a_wait_in_the_queue_is_bounded(serve, paced):
    gateway = serve(
        {"models": {"main": entry(paced)}, "server": {"concurrency": 1, "queue_seconds": 0.1}}
    )
    with gateway.stream(STORY):
        assert "no slot came free" in refusal(gateway.speak(), 429)


@pytest.mark.parametrize(("pause", "status"), [(0.2, 200), (3600, 408)])
def test_a_caller_may_read_as_slowly_as_it_plays_but_may_not_stop(engine, pause, status):
    gateway = Gateway({"main": engine.model(CUSTOM_VOICE)}, idle_seconds=0.1)
    body = json.dumps({"input": "Twelve beeps!", "response_format": "pcm", "stream": False})

    async def call():
        incoming = asyncio.Queue()
        incoming.put_nowait({"type": "http.request", "body": body.encode()})
        scope = {"type": "http", "method": "POST", "path": "/v1/audio/speech", "headers": []}
        await gateway(scope, incoming.get, lambda _: asyncio.sleep(pause))

    asyncio.run(call())
    assert f'status="{status}"}} 1.0' in gateway.metrics()


def test_voices_are_listed_while_the_engine_is_down(serve):
    with FakeEngine() as engine:
        config = {"models": {"main": entry(engine)}, "voices": {"narrator": {}}}
    answer = serve(config).http.get("/v1/audio/voices").json()
    assert [voice["id"] for voice in answer["voices"]] == ["default", "narrator"]
    assert "connection to <hidden> failed" in answer["warning"]


def test_callers_share_one_query_for_voices_and_it_outlasts_their_patience(engine):
    def slowly(request):
        time.sleep(0.3)
        return engine.answer(request)

    async def ask(served):
        impatient = [asyncio.wait_for(served.voices(), 0.05) for _ in range(5)]
        failures = await asyncio.gather(*impatient, return_exceptions=True)
        assert {type(failure) for failure in failures} == {TimeoutError}
        return await served.voices(), await served.voices()

    before = len(engine.requests)
    with Server(slowly) as slow, engine.model(CUSTOM_VOICE, endpoint=slow.endpoint) as model:
        lists = asyncio.run(ask(Gateway({"main": model}).models["main"]))
    assert lists == (engine.voices, engine.voices)
    assert len(engine.requests) == before + 1


def test_sigterm_drains_and_gives_up_in_the_end(serve, paced):
    gateway = serve({"models": {"main": entry(paced)}, "server": {"drain_seconds": 1.5}})
    with gateway.stream(STORY) as endless, gateway.stream(STORY[:25]) as short:
        gateway.process.send_signal(signal.SIGTERM)
        gateway.wait_for("Stopping. Requests to finish first: 2")
        with pytest.raises(httpx.ConnectError):
            gateway.speak()
        assert np.array_equal(samples(short.read()), paced.speech(STORY[:25]))
        with pytest.raises(httpx.RemoteProtocolError):
            endless.read()
    assert gateway.process.wait(20) == 0
