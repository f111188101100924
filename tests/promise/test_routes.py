"""The released manual's routes, on `voicehub serve`."""

import json

import httpx
import pytest
from websockets.sync.client import connect

from . import manual

ELEVENLABS = "/v1/text-to-speech/{voice_id}"
#: Each route and its body. The examples call the speech socket, and store and delete a voice.
CALLS = {
    "POST /v1/audio/speech": {"model": "tts-1", "voice": "alloy", "input": "Hello."},
    **{
        f"POST {ELEVENLABS}{end}": {"text": "Hello."}
        for end in ("", "/stream", "/with-timestamps", "/stream/with-timestamps")
    },
    **{
        f"POST {path}": {"text": "Hello."}
        for path in (
            "/v1/text2audio/indextts",
            "/v1/text2audio/stream",
            "/v1/text2audio/warmup",
            "/warmup",
        )
    },
    **{
        f"GET {path}": None
        for path in (
            *("/", "/openapi.json", "/health", "/ready", "/metrics", "/models", "/healthz"),
            *("/v1/models", "/v1/models/{id}", "/v1/audio/models", "/v1/audio/voices"),
            *("/v1/voices", "/v2/voices", "/v1/voices/{voice_id}"),
            *("/v1/text2audio/models", "/v1/text2audio/metrics", "/v1/text2audio/health"),
        )
    },
}
SOCKETS = {
    f"{ELEVENLABS}/stream-input": [{"text": " "}, {"text": "Hello. "}, {"text": ""}],
    f"{ELEVENLABS}/multi-stream-input": [{"text": "Hello. ", "context_id": "a", "flush": True}],
}


def address(served, path):
    return served.url.rstrip("/") + path.format(id="tts-1", voice_id="default")


@pytest.mark.parametrize("route", [manual.case(route, id=route) for route in CALLS])
def test_each_route_answers(route, served):
    method, path = route.split()
    url = address(served, path)
    reply = httpx.request(method, url, json=CALLS[route], trust_env=False, timeout=120)
    assert (reply.status_code, bool(reply.content)) == (200, True), reply.text


@pytest.mark.parametrize("path", [manual.case(path, id=path) for path in SOCKETS])
def test_each_socket_sends_audio(path, served):
    with connect(address(served, path).replace("http", "ws", 1), proxy=None) as socket:
        for message in SOCKETS[path]:
            socket.send(json.dumps(message))
        assert json.loads(socket.recv(120))["audio"]
