"""Request ids, other sites' pages, idle connections and an engine that is down."""

import json
import re
import select
import socket
import time
from contextlib import ExitStack

import httpx
import numpy as np
import pytest
from conftest import entry, hear, refusal, samples, send, serving, session
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from voicehub_testing import FakeEngine

SITE = "https://app.example"
HALF_A_HEAD = b"POST /v1/audio/speech HTTP/1.1\r\nhost: localhost\r\n"


@pytest.fixture(scope="module")
def strict(tmp_path_factory, engine, paced):
    config = {
        "models": {"main": entry(engine), "paced": entry(paced)},
        "server": {"idle_seconds": 1, "allow_origins": [SITE]},
    }
    with serving(tmp_path_factory.mktemp("strict"), config) as running:
        yield running


def connected(gateway):
    url = httpx.URL(gateway.url)
    return socket.create_connection((url.host, url.port), timeout=30)


def until_closed(connection):
    try:
        return b"".join(iter(lambda: connection.recv(4096), b""))
    except ConnectionResetError:
        return b""


@pytest.mark.parametrize("given", ["call-42", "a b", 'x" status="200', "é", "x" * 129, ""])
def test_a_sane_request_id_is_kept_and_the_engine_gets_the_one_in_the_log(gateway, engine, given):
    headers = {"x-request-id": given.encode()}
    reply = gateway.http.post("/v1/audio/speech", json={"input": "Hi."}, headers=headers)
    kept = reply.headers["x-request-id"]
    assert kept == given if given == "call-42" else re.fullmatch("[0-9a-f]{16}", kept)
    assert engine.requests[-1].headers["x-request-id"] == kept
    gateway.wait_for(f"id={kept} method=POST")


def test_a_websockets_request_id_reaches_the_engine_and_the_log(gateway, engine):
    url = f"ws{gateway.url[4:]}/v1/audio/speech/stream"
    with connect(url, proxy=None, additional_headers={"x-request-id": "call-43"}) as websocket:
        send(websocket, "input.text", text="Hi.")
        send(websocket, "input.done")
        hear(websocket)
    assert engine.requests[-1].headers["x-request-id"] == "call-43"
    gateway.wait_for("id=call-43 method=WS")


def test_only_a_named_sites_page_may_call_and_it_can_read_errors_and_headers(strict):
    def ask(origin, text):
        asks = {"access-control-request-method": "POST", "origin": origin}
        asks["access-control-request-headers"] = "authorization,content-type"
        speak = {"json": {"input": text}, "headers": {"origin": origin}}
        path = "/v1/audio/speech"
        return strict.http.options(path, headers=asks), strict.http.post(path, **speak)

    replies = [*ask(SITE, "Hi."), ask(SITE, " ")[1]]
    assert [reply.status_code for reply in replies] == [200, 200, 400]
    assert {reply.headers["access-control-allow-origin"] for reply in replies} == {SITE}
    assert "x-voicehub-warnings" in replies[1].headers["access-control-expose-headers"]
    preflight, reply = ask(f"{SITE}.evil.example", "Hi.")
    assert "allow_origins" in refusal(reply, 403)
    assert "access-control-allow-origin" not in {**preflight.headers, **reply.headers}


def test_a_connection_that_sends_no_whole_request_is_closed(strict):
    with connected(strict) as silent, connected(strict) as half, connected(strict) as reused:
        half.sendall(HALF_A_HEAD)
        reused.sendall(b"GET /health HTTP/1.1\r\nhost: localhost\r\n\r\n")
        answer = b""
        while b'"ok"' not in answer:
            answer += reused.recv(4096)
        reused.sendall(HALF_A_HEAD)
        assert [until_closed(each) for each in (silent, half, reused)] == [b""] * 3


def test_an_idle_websocket_is_closed_but_not_while_it_is_spoken_to(strict, paced):
    text = "A line that lasts for longer than that."
    with session(strict) as websocket:
        send(websocket, "session.config", model="paced", stream_audio=False)
        send(websocket, "input.text", text=text)
        send(websocket, "input.done")
        assert np.array_equal(samples(hear(websocket)[0]), paced.speech(text))
        assert "idle for 1 s" in json.loads(websocket.recv(20))["message"]
        with pytest.raises(ConnectionClosed):
            websocket.recv(20)


def test_connections_are_bounded_and_idle_ones_give_way(serve, engine):
    gateway = serve({"models": {"main": entry(engine)}, "server": {"max_connections": 4}})
    with ExitStack() as stack:
        websockets = [stack.enter_context(session(gateway)) for _ in range(4)]
        with connected(gateway) as extra:
            assert b"too many connections" in until_closed(extra)
        for websocket in websockets:
            websocket.close()
        silent = [stack.enter_context(connected(gateway)) for _ in range(70)]
        engine.wait_until(lambda: len(select.select(silent, [], [], 0)[0]) >= 66, 30)  # closed
        time.sleep(1.1)
        assert gateway.speak().status_code == 200


def test_text_that_stalls_holds_no_slot(gateway, paced):
    with session(gateway) as websocket:
        send(websocket, "session.config", model="narrow")
        for text in ("Let me", " see. And"):
            send(websocket, "input.text", text=text)
            assert gateway.speak("Hi.", model="narrow").status_code == 200
        paced.wait_until(lambda: gateway.metric("active_requests", model="narrow") == 0)
        send(websocket, "input.done")
        assert np.array_equal(samples(hear(websocket)[0]), paced.speech("Let me see. And"))


def test_the_listing_and_a_metric_show_a_closed_port_and_ready_keeps_its_meaning(serve):
    with FakeEngine() as engine:
        gateway = serve({"models": {"main": entry(engine)}})
    gateway.wait_for("main is ready")

    def states():
        (card,) = gateway.http.get("/v1/audio/models").json()["models"]
        return card["up"], gateway.metric("up"), gateway.http.get("/ready").status_code

    engine.wait_until(lambda: states() == (False, 0, 200), 30)
    with FakeEngine(port=httpx.URL(engine.endpoint).port):
        engine.wait_until(lambda: time.sleep(0.2) or states() == (True, 1, 200), 30)
