"""No fault of the fake engine comes back as a success, by any route or in any form."""

import base64
import http.client
import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import httpx
import pytest
from conftest import decode, entry, hear, samples, send, serving, session

from voicehub_testing import FakeEngine, Fault, Server

TEXT = "The ferry left the island just after sunrise with every seat taken."


class Failed(Exception):
    """The caller saw an engine's failure: a status, a broken stream or an error event."""


def posted(gateway, path, **fields):
    try:
        reply = gateway.http.post(path, json=fields)
    except httpx.RemoteProtocolError as error:
        raise Failed from error
    if reply.status_code != 200:
        assert reply.status_code in (502, 504), reply.text
        raise Failed
    return reply


def pcm_seconds(pcm, rate=24000):
    return len(samples(pcm)) / rate


def file(gateway, model, text, **fields):
    reply = posted(gateway, "/v1/audio/speech", input=text, model=model, **fields)
    audio, rate, _ = decode(reply.content)
    return len(audio) / rate


def pcm(gateway, model, text, **fields):
    fields |= {"input": text, "model": model, "response_format": "pcm"}
    return pcm_seconds(posted(gateway, "/v1/audio/speech", **fields).content)


def events(gateway, model, text):
    fields = {"input": text, "model": model, "response_format": "pcm", "stream_format": "sse"}
    lines = filter(None, posted(gateway, "/v1/audio/speech", **fields).text.splitlines())
    audio = (json.loads(line[6:]).get("audio", "") for line in lines)
    return pcm_seconds(b"".join(map(base64.b64decode, audio)))


def http_1_0(gateway, model, text):
    body = json.dumps({"input": text, "model": model, "response_format": "pcm"})
    head = f"POST /v1/audio/speech HTTP/1.0\r\ncontent-length: {len(body)}"
    with socket.create_connection(("127.0.0.1", httpx.URL(gateway.url).port), 60) as connection:
        connection.sendall(f"{head}\r\n\r\n{body}".encode())
        with http.client.HTTPResponse(connection) as reply:
            reply.begin()
            if reply.status in (502, 504):
                raise Failed
            return pcm_seconds(reply.read())


def websocket(gateway, model, text, **settings):
    with session(gateway) as connection:
        send(connection, "session.config", model=model, **settings)
        send(connection, "input.text", text=text)
        send(connection, "input.done")
        audio, event = hear(connection)
    if event.get("status") in (502, 504):
        raise Failed
    return pcm_seconds(audio)


def plugins_route(gateway, model, text):
    return pcm_seconds(posted(gateway, "/say/default", text=text, model_id=model).content)


def indextts(gateway, model, text, path):
    return pcm_seconds(posted(gateway, path, text=text, model=model).content, 16000)


def warm_up(gateway, model, text, path):
    """It sends no audio, so a success stands for all of the speech."""
    posted(gateway, path, text=text, model=model)
    return 0.06 * len(text.replace(" ", ""))


FORMS = {
    "pcm": pcm,
    "whole pcm": partial(pcm, stream=False),
    "mp3": file,
    "wav": partial(file, response_format="wav"),
    "whole flac": partial(file, response_format="flac", stream=False),
    "events": events,
    "HTTP/1.0": http_1_0,
    "WebSocket": websocket,
    "whole WebSocket": partial(websocket, stream_audio=False),
    "a plugin's route": plugins_route,
}
INDEXTTS_FORMS = {
    "stream": partial(indextts, path="/v1/text2audio/stream"),
    "indextts": partial(indextts, path="/v1/text2audio/indextts"),
    "warmup": partial(warm_up, path="/v1/text2audio/warmup"),
    "short warmup": partial(warm_up, path="/warmup"),
    "pcm": pcm,
}


@pytest.fixture(scope="module")
def rig(tmp_path_factory):
    """A gateway, and its engines by model. IndexTTS's service passes on a fake engine's raw PCM."""
    with (
        FakeEngine("vllm") as vllm,
        FakeEngine("sglang") as sglang,
        FakeEngine("sglang", sample_rate=16000) as behind,
    ):

        def service(request):
            body = {"input": request.json["text"], "stream": True, "stream_format": "audio"}
            reply = behind.answer(
                replace(request, path="/v1/audio/speech", body=json.dumps(body).encode())
            )
            if reply and reply.headers.get("Content-Type") == "audio/pcm":
                reply.headers = {"Content-Type": "audio/L16; rate=16000; channels=1"}
            return reply

        with Server(service) as omnirt:
            models = {
                "vllm": entry(vllm),
                "sglang": entry(sglang),
                "indextts": {"model_type": "indextts", "endpoint": omnirt.endpoint},
            }
            config = {name: keys | {"options": {"max_retries": 1}} for name, keys in models.items()}
            config |= {f"hasty-{name}": keys | {"timeout": 0.2} for name, keys in config.items()}
            with serving(tmp_path_factory.mktemp("faults"), {"models": config}) as gateway:
                yield gateway, {"vllm": vllm, "sglang": sglang, "indextts": behind}


def successes(gateway, model, text):
    """The seconds of audio from each form that reported no failure."""

    def attempt(form):
        try:
            return form(gateway, model, text)
        except Failed:
            return None

    forms = INDEXTTS_FORMS if "indextts" in model else FORMS
    with ThreadPoolExecutor(len(forms)) as pool:
        seconds = dict(zip(forms, pool.map(attempt, forms.values()), strict=True))
    return {name: length for name, length in seconds.items() if length is not None}


def whole(text):
    """MP3 adds some padding."""
    return pytest.approx(0.06 * len(text.replace(" ", "")), abs=0.1)


@pytest.mark.parametrize("model", ["vllm", "sglang", "indextts"])
def test_with_no_fault_every_form_gives_all_of_the_speech(rig, model):
    forms = INDEXTTS_FORMS if model == "indextts" else FORMS
    assert successes(rig[0], model, TEXT) == dict.fromkeys(forms, whole(TEXT))


# OmniRT's PCM has no end mark and no finish reason. So in its protocol, these two faults are
# exactly a good reply from a faster speaker.
UNMARKED = (Fault.CUT, Fault.TRUNCATED)


@pytest.mark.parametrize(
    ("model", "fault"),
    [
        (model, fault)
        for model in ("vllm", "sglang", "indextts")
        for fault in Fault
        if model != "indextts" or fault not in UNMARKED
    ],
)
def test_no_fault_is_a_success(rig, model, fault):
    gateway, engines = rig
    over = threading.Event()
    engines[model].fail(fault, when=lambda _: not over.is_set())
    try:
        heard = successes(gateway, f"hasty-{model}" if fault is Fault.HANG else model, TEXT)
    finally:
        over.set()
    if fault is Fault.IGNORES_STREAM:  # all of the speech is there, in another form
        assert heard == dict.fromkeys(heard, whole(TEXT))
    else:
        assert heard == {}
