"""What a plugin can add, through the vendor's plugin in plugin/dialect.py."""

import asyncio
import base64
import json
import signal
import socket
from contextlib import asynccontextmanager

import httpx
import numpy as np
import pytest
from conftest import CUSTOM_VOICE, entry, refusal, samples, serving
from starlette.applications import Starlette
from starlette.routing import Mount
from websockets.exceptions import ConnectionClosedOK
from websockets.sync.client import connect

from voicehub_server import Gateway
from voicehub_testing import Fault

KEY = {"x-dialect-key": "sesame"}
STORY = "One more sentence of the story. " * 20


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, engine, paced):
    limits = {"max_body_bytes": 5000, "max_text_chars": 1000, "idle_seconds": 2}
    config = {
        "models": {"main": entry(engine), "narrow": entry(paced)},
        "server": limits
        | {"dialect_port": 0, "models": {"narrow": {"concurrency": 1, "queue": 0}}},
    }
    variables = {"VOICEHUB_SERVER_KEYS": "sesame"}
    with serving(tmp_path_factory.mktemp("plugins"), config, **variables) as running:
        running.http.headers["authorization"] = "Bearer sesame"
        yield running


def post(gateway, path, headers=KEY, **fields):
    """With no bearer token."""
    return httpx.post(gateway.url + path, json=fields, headers=headers, trust_env=False, timeout=30)


def websocket(gateway, path, headers=KEY):
    return connect(f"ws{gateway.url[4:]}{path}", proxy=None, additional_headers=headers)


def tcp(gateway, key="sesame", **fields):
    port = int(gateway.wait_for(r"dialect on (\d+)")[1])
    with socket.create_connection(("127.0.0.1", port), 30) as connection:
        connection.sendall(f"{json.dumps(fields | {'key': key})}\n".encode())
        return connection.makefile("rb")


def over_tcp(gateway, **fields):
    with tcp(gateway, **fields) as reply:
        return reply.read()


def test_an_endpoint_sees_the_path_the_query_and_the_headers_of_a_post(gateway, engine):
    reply = post(gateway, "/say/vivian/?rate=8000", KEY | {"x-style": "Calm."}, text="Hello.")
    assert len(samples(reply.content)) == len(engine.speech("Hello.")) // 3
    assert (engine.spoken[-1]["voice"], engine.spoken[-1]["instructions"]) == ("vivian", "Calm.")
    gateway.wait_for(rf"id={reply.headers['x-request-id']} .* route=/say/{{voice}} status=200")
    assert "vivian" not in gateway.log + gateway.http.get("/metrics").text


def test_a_key_header_opens_only_the_routes_that_name_it(gateway):
    assert "x-dialect-key: KEY" in refusal(post(gateway, "/say/ryan", {}, text="Hi."), 401)
    wrong = {"x-dialect-key": "sesam"}
    assert "not valid" in refusal(post(gateway, "/say/ryan", wrong, text="Hi."), 401)
    refusal(post(gateway, "/v1/audio/speech", input="Hi."), 401)
    assert gateway.http.post("/say/ryan", json={"text": "Hi."}).status_code == 200


def test_an_error_names_the_plugins_own_field(gateway):
    reply = post(gateway, "/say/ryan", text="Hi.", dice="six")
    assert ("dice" in refusal(reply), "seed" in refusal(reply)) == (True, False)
    assert reply.json()["error"]["param"] == "dice"


def test_a_raw_body_has_the_limit_and_a_response_keeps_its_status(gateway):
    reply = gateway.http.put("/say/ryan", content=bytes(5000))
    assert (reply.status_code, reply.text) == (201, "5000")
    gateway.wait_for(f"id={reply.headers['x-request-id']} .* status=201")
    refusal(gateway.http.put("/say/ryan", content=iter([bytes(5001)])), 413)
    assert gateway.http.get("/say/ryan").headers["allow"] == "POST, PUT"
    assert gateway.metric("requests_total", route="/say/{voice}", status=405) == 1


def test_a_response_class_frames_the_audio_and_keeps_the_failure_rules(gateway, engine, paced):
    reply = post(gateway, "/say/ryan?lines", text="Hello.")
    lines = [json.loads(line) for line in reply.text.splitlines()]
    audio = b"".join(base64.b64decode(line["audio"]) for line in lines)
    assert np.array_equal(samples(audio), engine.speech("Hello."))
    assert (reply.headers["content-type"], lines[-1]["last"]) == ("application/jsonl", True)
    paced.fail(Fault.FAILS_MIDWAY, when="Doomed lines.".__eq__)
    fields, lines = {"text": "Doomed lines.", "model_id": "narrow"}, []
    with (
        gateway.http.stream("POST", "/say/ryan?lines", json=fields) as reply,
        pytest.raises(httpx.RemoteProtocolError),
    ):
        lines.extend(map(json.loads, reply.iter_lines()))
    assert "the vocoder died" in lines.pop()["detail"]
    assert {line["last"] for line in lines} == {False}


def test_openapi_has_what_the_route_declares(gateway):
    document = gateway.http.get("/openapi.json").json()
    say, components = document["paths"]["/say/{voice}"]["post"], document["components"]
    assert [(p["name"], p["in"]) for p in say["parameters"]] == [
        ("voice", "path"),
        ("rate", "query"),
    ]
    assert list(say["responses"]["200"]["content"]) == ["audio/pcm"]
    assert (say["summary"], components["schemas"]["Saying"]["type"]) == (
        "Speak in a voice.",
        "object",
    )
    assert {"x-dialect-key": []} in say["security"]
    assert components["securitySchemes"]["x-dialect-key"]["in"] == "header"


@pytest.mark.parametrize(
    ("path", "headers", "first"),
    [("/say/vivian/socket", KEY, {}), ("/say/vivian/open?key", {}, {"key": "sesame"})],
)
def test_a_websocket_speaks_arriving_text_and_then_closes(gateway, engine, path, headers, first):
    with websocket(gateway, path, headers) as socket:
        for message in (first, {"text": "Hel"}, {"text": "lo."}, {"text": ""}):
            socket.send(json.dumps(message))
        assert np.array_equal(samples(b"".join(socket)), engine.speech("Hello."))
        with pytest.raises(ConnectionClosedOK):
            socket.recv()
    assert engine.spoken[-1]["voice"] == "vivian"
    route = path.replace("vivian", "{voice}").removesuffix("?key")
    assert gateway.metric("requests_total", route=route, model="main", status=200) == 1


@pytest.mark.parametrize(
    ("path", "headers", "messages", "status"),
    [
        ("/say/ryan/socket", {}, [], 401),
        ("/say/ryan/open?key", {}, [{"key": "other"}], 401),
        ("/say/ryan/open?key", {}, [{"key": 7}], 401),
        ("/say/ryan/socket", KEY, [[]], 400),
        ("/say/ryan/socket", KEY, [{}, {"text": 7}], 400),
        ("/say/ryan/socket", KEY, [{}, {"text": " " * 600}, {"text": " " * 600}], 400),
        ("/say/ryan/socket", KEY, [{}, {"text": "And then"}], 408),
    ],
)
def test_a_websocket_has_the_key_check_and_the_limits(gateway, path, headers, messages, status):
    with websocket(gateway, path, headers) as socket:
        for message in messages:
            socket.send(json.dumps(message))
        assert json.loads(socket.recv(20))["status"] == status


def test_a_tcp_protocol_has_the_checks_and_the_metrics(gateway, engine):
    assert np.array_equal(samples(over_tcp(gateway, text="Hello.")), engine.speech("Hello."))
    assert over_tcp(gateway, text="a" * 1001).startswith(b"ERROR 400 The text is longer")
    assert over_tcp(gateway, text="Hi.", voice="/a.wav").startswith(b"ERROR 400 voice must be")
    gateway.wait_for("method=TCP route=dialect status=200 model=main format=pcm chars=6")
    assert gateway.metric("requests_total", route="dialect", status=400) == 2


def test_a_tcp_protocol_needs_a_key_unless_it_is_public(gateway, engine, monkeypatch):
    assert over_tcp(gateway, text="Hi.", key=None) == b"ERROR 401 A key is needed."
    assert over_tcp(gateway, text="Hi.", key="barley") == b"ERROR 401 The key is not valid."
    assert gateway.metric("requests_total", route="dialect", status=401) == 2
    monkeypatch.setenv("VOICEHUB_SERVER_KEYS", "sesame")
    assert not Gateway({"main": engine.model(CUSTOM_VOICE)}).caller("open", public=True).gone


def test_every_protocol_shares_a_models_slots_and_a_hang_up_frees_one(gateway, paced):
    paced.wait_until(lambda: gateway.metric("active_requests", model="narrow") == 0)
    with tcp(gateway, text=STORY, model="narrow") as holder:
        holder.read(2)
        refusal(gateway.speak(model="narrow"), 429)
        refusal(post(gateway, "/say/ryan", text="Hi.", model_id="narrow"), 429)
        assert over_tcp(gateway, text="Hi.", model="narrow").startswith(b"ERROR 429")
        with websocket(gateway, "/say/ryan/socket") as socket:
            socket.send('{"model_id": "narrow"}')
            socket.send('{"text": "Hi. And"}')
            assert json.loads(socket.recv(20))["status"] == 429
    gateway.wait_for("route=dialect status=499 model=narrow")
    assert gateway.speak("Hi.", model="narrow").status_code == 200


def test_a_plugin_is_stopped_after_its_speech_has_drained(serve, paced):
    gateway = serve({"models": {"main": entry(paced)}}, "--dialect-port", "0")
    with tcp(gateway, text=STORY[:64]) as reply:
        audio = reply.read(2)
        gateway.process.send_signal(signal.SIGTERM)
        gateway.wait_for("Requests to finish first: 1")
        assert over_tcp(gateway, text="Hi.").startswith(b"ERROR 503")
        assert len(samples(audio + reply.read())) == len(paced.speech(STORY[:64]))
    assert gateway.process.wait(20) == 0
    gateway.wait_for("(?s)route=dialect status=200.*dialect stopped")


def test_a_plugins_port_that_is_taken_stops_the_gateway(serve, engine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        gateway = serve({"models": {"main": entry(engine)}}, "--dialect-port", port)
        assert gateway.process.wait(30) != 0
    assert "address already in use" in gateway.log.lower()


def test_a_plugin_that_is_broken_at_start_or_stop_fails_alone(engine, monkeypatch, caplog):
    events = []

    @asynccontextmanager
    async def plugin(fails):
        if fails == "start":
            raise LookupError("no start")
        yield
        events.append(f"stopped {fails}")
        if fails == "stop":
            raise LookupError("no stop")

    async def live():
        async with gateway.running():
            events.append("serving")

    gateway = Gateway({"main": engine.model(CUSTOM_VOICE)})
    plugins = [plugin(None), plugin("start"), plugin("stop")]
    monkeypatch.setattr("voicehub_server.gateway.call_hook", lambda *_, **__: plugins)
    asyncio.run(live())
    assert events == ["serving", "stopped stop", "stopped None"]
    assert ("no start" in caplog.text, "no stop" in caplog.text) == (True, True)


def test_the_gateway_takes_a_config_files_path_and_can_be_mounted(engine, tmp_path):
    (path := tmp_path / "gw.yaml").write_text(json.dumps({"models": {"main": entry(engine)}}))
    gateway = Gateway(config=str(path))

    async def call():
        transport = httpx.ASGITransport(Starlette(routes=[Mount("/tts", gateway)]))
        async with gateway.running(), httpx.AsyncClient(transport=transport) as client:
            body = {"input": "Hi.", "response_format": "pcm"}
            reply = await client.post("http://127.0.0.1/tts/v1/audio/speech/", json=body)
            return reply, await client.get("http://127.0.0.1/tts/")

    reply, page = asyncio.run(call())
    assert np.array_equal(samples(reply.content), engine.speech("Hi."))
    assert "playground" in page.text
    with pytest.raises(ValueError, match="has a handler already"):
        gateway.add_endpoint("post", "/v1/audio/speech/", call)


def test_a_plugins_exact_path_wins_over_a_built_in_one_with_parameters(engine):
    gateway = Gateway({"main": engine.model(CUSTOM_VOICE)})

    async def status(_):
        return "mine"

    async def call():
        transport = httpx.ASGITransport(gateway)
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            assert (await client.get("/v1/models/status")).text == "mine"
            assert (await client.get("/v1/models/main")).json()["id"] == "main"
            assert (await client.put("/v1/models/status")).headers["allow"] == "GET, POST"

    gateway.add_endpoint("GET", "/v1/models/status", status)
    gateway.add_endpoint("POST", "/v1/models/status", status)
    asyncio.run(call())
