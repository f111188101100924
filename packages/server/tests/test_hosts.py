"""A gateway with no key answers only to its own names, since a site can rebind any other."""

import re
import socket

import httpx
import pytest
from conftest import entry, refusal, serving
from websockets import InvalidStatus
from websockets.sync.client import connect

from voicehub import InvalidInputError
from voicehub_server import Gateway

STREAM = "/v1/audio/speech/stream"


@pytest.fixture(scope="module")
def named(tmp_path_factory, engine):
    server = {"allowed_hosts": ["TTS.example.org", "*.lan.example", "voice_hub"]}
    config = {"models": {"main": entry(engine)}, "server": server}
    with serving(tmp_path_factory.mktemp("named"), config) as running:
        yield running


def status(gateway, host, **headers):
    return gateway.http.get("/v1/audio/voices", headers={"host": host, **headers}).status_code


def wire(gateway):
    return socket.create_connection(("127.0.0.1", httpx.URL(gateway.url).port), 20)


def test_every_route_refuses_a_foreign_host_and_the_log_says_why(named):
    paths = named.http.get("/openapi.json").json()["paths"]
    routes = [(method, re.sub("{.*?}", "a", path)) for path in paths for method in paths[path]]
    assert {("get", "/health"), ("get", "/hum"), ("post", "/v1/audio/voices")} < set(routes)
    others = [("get", path) for path in ("/", "/playground/app.js", "/openapi.json", "/nothing")]
    for method, path in (*routes, *others, ("put", "/health")):
        reply = named.http.request(method, path, headers={"host": "other.example"})
        assert "allowed_hosts" in refusal(reply, 403)
    named.wait_for("status=403.*'other.example'. Add it to allowed_hosts")


@pytest.mark.parametrize("path", [STREAM, "/v1/text-to-speech/default/stream-input"])
def test_a_socket_is_not_opened_for_a_foreign_host(named, path):
    with pytest.raises(InvalidStatus) as refused, wire(named) as sock:
        connect(f"ws://other.example{path}", sock=sock, proxy=None).close()
    assert refused.value.response.status_code == 403


def test_a_socket_is_opened_for_an_allowed_host(named):
    with connect(f"ws://tts.example.org{STREAM}", sock=wire(named), proxy=None) as opened:
        opened.send('{"type": "input.text", "text": "Hello there. "}')
        assert "audio.start" in opened.recv(20)


@pytest.mark.parametrize(
    "host",
    [
        *("other.example:8000", "other", "lan.example", "xlan.example", "example.org"),
        *("localhost.other.example", "127.0.0.1.other.example", "tts.example.org.other.example"),
        *("localhost:80@other.example", "other.example:localhost", "[other.example]", "*", ":80"),
    ],
)
def test_a_name_that_only_resembles_an_allowed_one_is_refused(named, host):
    assert status(named, host) == status(named, host, origin=f"http://{host}") == 403


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1:8080", "0.0.0.0:8000", "192.0.2.7", "[::1]:8000", "[2001:db8::7]"),
        *("LOCALHOST:8000", "localhost.", "tts.localhost", "host.docker.internal:8000"),
        *("tts.example.org:443", "a.lan.example", "voice_hub:8000"),
        pytest.param(socket.gethostname(), id="this machine"),
    ],
)
def test_addresses_and_its_own_names_are_served_and_so_is_the_page_there(named, host):
    assert status(named, host) == status(named, host, origin=f"https://{host}") == 200
    assert status(named, host, origin="https://other.example") == 403


def test_a_probe_that_names_no_host_is_answered(named):
    with wire(named) as probe:
        probe.sendall(b"GET /health HTTP/1.0\r\n\r\n")
        assert probe.recv(12) == b"HTTP/1.1 200"


def test_with_a_key_any_host_is_served(serve, engine):
    gateway = serve({"models": {"main": entry(engine)}}, VOICEHUB_SERVER_KEYS="k")
    assert status(gateway, "other.example", authorization="Bearer k") == 200


def test_the_allowed_host_flag_admits_a_name(serve, engine):
    gateway = serve({"models": {"main": entry(engine)}}, "--allowed-host", "gateway")
    assert [status(gateway, "gateway:8000"), status(gateway, "other")] == [200, 403]


@pytest.mark.parametrize("host", ["*", "https://tts.example.org", "tts.example.org:8000", ""])
def test_an_allowed_host_is_a_name_alone(host):
    with pytest.raises(InvalidInputError, match="allowed_hosts: write a name alone"):
        Gateway(allowed_hosts=[host])
