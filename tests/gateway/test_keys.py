"""Every route and socket against every kind of key, and the recipe of docs/guides/teams.md."""

import json
import re
import socket
from contextlib import suppress
from urllib.parse import urlencode

import httpx
import pytest
import yaml
from websockets import ConnectionClosed
from websockets.sync.client import connect
from wyoming.event import Event, read_event, write_event

from tests import docs
from voicehub_server import Gateway
from voicehub_testing import FakeEngine, speech_pcm, tone_wav
from voicehub_voices import StoredVoice, VoiceStore

from .processes import gateway, on

BASE = "Qwen/Qwen3-TTS-12Hz-1.7B-Base"
TEXT = "Good morning."
TTS, INDEX = "/v1/text-to-speech/{voice_id}", "/v1/text2audio"
KEYS = {
    **{scope: {"scopes": [scope]} for scope in ("speak", "voices", "metrics")},
    # Ada is the owner's. The three above may use her, and the others are other teams.
    "owner": {"share_voices_with": ["speak", "voices", "metrics", "spent"]},
    "other": {},
    "narrow": {"models": ["main"]},
    "spent": {"chars_per_day": 1},
}
CALLERS = ("none", "wrong", "speak", "voices", "metrics", "other", "narrow", "spent")
# A speech is asked for in Ada's voice, on the model that clones. To another team that is a name
# which the model does not know. IndexTTS's engine is down, so a 502 is a request that was let in.
OPEN = (200,) * 8
SPEECH = (401, 401, 200, 403, 403, 400, 403, 429)
LIST = (401, 401, 200, 200, 403, 200, 200, 200)
ADAS_CARD = (401, 401, 200, 200, 403, 404, 404, 200)
METRICS = (401, 401, 403, 403, 200, 403, 403, 403)
INDEX_SPEECH = (401, 401, 502, 403, 403, 502, 403, 429)
INDEX_STATUS = (401, 401, 200, 403, 403, 200, 200, 200)
TABLE = {
    "POST /v1/audio/speech": SPEECH,
    "WS /v1/audio/speech/stream": SPEECH,
    "GET /v1/models": LIST,
    "GET /v1/models/{id:path}": ADAS_CARD,
    "GET /v1/audio/models": LIST,
    "GET /v1/audio/voices": LIST,
    "POST /v1/audio/voices": (401, 401, 403, 200, 403, 200, 400, 200),
    "DELETE /v1/audio/voices/{name}": (401, 401, 403, 403, 403, 404, 404, 403),
    "GET /metrics": METRICS,
    "GET /health": OPEN,
    "GET /ready": OPEN,
    "GET /openapi.json": OPEN,
    "GET /": OPEN,
    "GET /playground/app.js": OPEN,
    f"POST {TTS}": SPEECH,
    f"POST {TTS}/stream": SPEECH,
    f"POST {TTS}/with-timestamps": SPEECH,
    f"POST {TTS}/stream/with-timestamps": SPEECH,
    f"WS {TTS}/stream-input": SPEECH,
    f"WS {TTS}/multi-stream-input": SPEECH,
    "GET /v1/voices": LIST,
    "GET /v2/voices": LIST,
    "GET /v1/voices/{voice_id}": ADAS_CARD,
    f"POST {INDEX}/stream": INDEX_SPEECH,
    f"POST {INDEX}/indextts": INDEX_SPEECH,
    f"POST {INDEX}/warmup": INDEX_SPEECH,
    "POST /warmup": INDEX_SPEECH,
    f"GET {INDEX}/models": INDEX_STATUS,
    "GET /models": INDEX_STATUS,
    f"GET {INDEX}/metrics": METRICS,
    f"GET {INDEX}/health": OPEN,
    "GET /healthz": OPEN,
}


@pytest.fixture(scope="module")
def teams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("teams")
    ada = StoredVoice.checked("Ada", tone_wav(2), consent="Form 7", reference_text="Words.")
    VoiceStore(folder / "voices/keys/owner").add(ada)
    for name in KEYS:
        (folder / f"{name}.key").write_text(f"secret-{name}")
    with FakeEngine() as engine:
        index = {"model_type": "indextts", "backend": "omnirt", "endpoint": engine.endpoint}
        config = {
            "models": {
                "main": on(engine.endpoint),
                "cloner": on(engine.endpoint, BASE),
                "index": index,
            },
            "server": {
                "keys": {name: {"file": f"{name}.key"} | key for name, key in KEYS.items()},
                "keyless": "spent",
                "voices_dir": "voices",
                "wyoming_port": 0,
            },
        }
        with gateway(folder, config) as process, httpx.Client(trust_env=False, timeout=60) as http:
            process.http, process.config = http, folder / "voicehub.yaml"
            yield process


def ask(teams, route, caller, place="header"):
    """The status and the text of the answer. The caller's secret goes in `place`."""
    method, path = re.sub(r"{.*?}", "Ada", route).split()
    secret = f"secret-{caller}" if caller != "none" else ""
    is_eleven = "text-to-speech" in path or re.match(r"/v\d/voices", path)
    header = {"xi-api-key": secret} if is_eleven else {"authorization": f"Bearer {secret}"}
    headers = header if secret and place == "header" else {}
    if method == "WS":
        query = {"model_id": "cloner", "output_format": "pcm_24000"}
        query |= {"authorization": secret} if place == "query" else {}
        first = {"text": TEXT, "flush": True} | (
            {"xi_api_key": secret} if place == "message" else {}
        )
        config = {"type": "session.config", "model": "cloner", "voice": "Ada"}
        ours = [config, {"type": "input.text", "text": TEXT}, {"type": "input.done"}]
        url = f"ws{teams.url[4:]}{path}?{urlencode(query)}"
        return converse(url, headers, [first] if is_eleven else ours)
    body = {}
    if route == "POST /v1/audio/voices":
        form = {"name": f"By {caller}", "consent": "Form 8", "ref_text": "Words."}
        body = {"data": form, "files": {"audio_sample": tone_wav(2)}}
    elif route == "POST /v1/audio/speech":
        body = {"json": {"input": TEXT, "model": "cloner", "voice": "Ada"}}
    elif method == "POST":
        body = {"json": {"text": TEXT} | ({"model_id": "cloner"} if is_eleven else {})}
    reply = teams.http.request(method, teams.url + path, headers=headers, **body)
    return reply.status_code, reply.text


def converse(url, headers, messages):
    with connect(url, proxy=None, additional_headers=headers, max_queue=None) as link:
        with suppress(ConnectionClosed):  # its reason can still be read
            for message in messages:
                link.send(json.dumps(message))
        event = json.loads(link.recv(30))
    assert "status" in event or event.get("audio") or event["type"] == "audio.start"
    return event.get("status", 200), str(event)


def test_each_route_has_a_row(teams):
    served = {" ".join(route) for route in Gateway(config=teams.config)._app.routes}
    assert {re.sub(r"(?<=/playground/).*", "app.js", route) for route in served} == set(TABLE)


@pytest.mark.parametrize("route", TABLE)
def test_a_route_answers_each_kind_of_key_as_its_row_says(teams, route):
    answers = {caller: ask(teams, route, caller) for caller in CALLERS}
    assert tuple(status for status, _ in answers.values()) == TABLE[route], answers
    if route.startswith("GET") and route.endswith("/voices"):
        knowing = [caller for caller, (_, text) in answers.items() if '"Ada"' in text]
        assert knowing == ["speak", "voices", "spent"]
    if TABLE[route] == LIST:
        assert "cloner" not in answers["narrow"][1]
    assert "secret-" not in teams.log.read_text() + str(answers)


@pytest.mark.parametrize("place", ["query", "message"])
@pytest.mark.parametrize("path", ["stream-input", "multi-stream-input"])
def test_a_key_outside_the_headers_has_the_same_rights(teams, path, place):
    statuses = (ask(teams, f"WS {TTS}/{path}", caller, place)[0] for caller in CALLERS)
    assert tuple(statuses) == SPEECH


def test_wyoming_has_the_voices_and_the_quota_of_the_keyless_key(teams):
    port = int(re.search(r"Wyoming is on \S+ port (\d+)", teams.log.read_text())[1])

    def answer(kind, **data):
        with (
            socket.create_connection(("127.0.0.1", port), 30) as link,
            link.makefile("rwb") as file,
        ):
            write_event(Event(kind, data), file)
            return read_event(file).data

    assert ask(teams, "POST /v1/audio/voices", "owner")[0] == 200
    VoiceStore(teams.config.parent / "voices/keys/other").add(
        StoredVoice.checked("Bo", tone_wav(2), consent="Form 9")
    )
    names = {voice["name"] for voice in answer("describe")["tts"][0]["voices"]}
    assert names & {"Ada", "By owner", "Bo"} == {"Ada", "By owner"}
    refused = answer("synthesize", text=TEXT, voice={"name": "Ada"})
    assert refused["code"] == "insufficient_quota"


def test_the_recipe_for_two_teams(tmp_path):
    recipe, keyless = map(yaml.safe_load, docs.blocks("docs/guides/teams.md", "yaml"))
    secrets = {"SUPPORT_KEY": "support", "STUDIO_KEY": "studio", "METRICS_KEY": "monitor"}
    recipe["server"] |= keyless["server"] | {
        "keys": recipe["server"]["keys"] | keyless["server"]["keys"]
    }
    with FakeEngine() as engine:
        for model in recipe["models"].values():
            model["endpoint"] = engine.endpoint
        with gateway(tmp_path, recipe, **secrets) as process:

            def call(key, method, path, **body):
                url, headers = process.url + path, {"authorization": f"Bearer {key}"}
                return httpx.request(method, url, headers=headers, trust_env=False, **body)

            def speak(key, **fields):
                body = {"input": TEXT, "response_format": "pcm", **fields}
                return call(key, "POST", "/v1/audio/speech", json=body)

            form = {"data": {"name": "Ada", "consent": "7"}, "files": {"audio_sample": tone_wav(2)}}
            assert call("studio", "POST", "/v1/audio/voices", **form).is_success
            assert call("support", "DELETE", "/v1/audio/voices/Ada").status_code == 404
            assert speak("studio", voice="Ada").content == speech_pcm(TEXT, 24000)
            assert speak("support").content == speech_pcm(TEXT, 24000)
            assert speak("support", model="cloner").status_code == 403
            metrics = call("monitor", "GET", "/metrics").text
    assert 'voicehub_characters_total{key="studio",model="cloner"} 13.0' in metrics
    assert 'voicehub_characters_total{key="support",model="main"} 13.0' in metrics
