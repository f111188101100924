"""Who may call, and what they may ask for."""

import http.client
import json

import httpx
import pytest
from conftest import entry, refusal
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.sync.client import connect

from voicehub_testing import tone_wav

SPEECH = "/v1/audio/speech"


def test_with_keys_only_the_probes_and_the_page_are_open(serve, engine):
    gateway = serve({"models": {"main": entry(engine)}}, VOICEHUB_SERVER_KEYS="first, second")
    for path in ("/v1/models", "/v1/audio/models", "/v1/audio/voices", "/metrics"):
        refusal(gateway.http.get(path), 401)
    refusal(gateway.http.post("/hum", json={"words": "Hi."}), 401)
    for path in ("/health", "/", "/openapi.json", "/hum"):
        assert gateway.http.get(path).status_code == 200
    statuses = []
    for header in ("Bearer first", "bearer second", "Bearer firs", "Basic first", "first", ""):
        gateway.http.headers["authorization"] = header
        statuses.append(gateway.speak().status_code)
    assert statuses == [200, 200, 401, 401, 401, 401]
    assert "authorization" not in engine.requests[-1].headers
    url = f"ws{gateway.url[4:]}{SPEECH}/stream"
    with connect(url, proxy=None) as socket:
        assert json.loads(socket.recv())["status"] == 401
    with connect(url, proxy=None, additional_headers={"Authorization": "Bearer first"}) as socket:
        socket.send('{"type": "input.text", "text": "Hello there. "}')
        assert json.loads(socket.recv())["type"] == "audio.start"


def test_without_keys_another_sites_page_is_refused(gateway):
    def status(**headers):
        return gateway.http.post(SPEECH, json={"input": "Hi."}, headers=headers).status_code

    assert status(origin=gateway.url) == 200
    assert status(origin="https://other.example") == status(origin="null") == 403
    assert status(origin="http://rebound.example", host="rebound.example") == 403


@pytest.mark.parametrize(
    "name",
    [
        *("endpoint", "server_url", "api_key", "output_file", "output_dir", "generation_config"),
        *("on_progress", "check", "self", "text", "extra_body", "concurrency", "max_audio_seconds"),
        "piece_chars",
    ],
)
def test_a_caller_cannot_name_an_endpoint_a_file_or_a_control(gateway, engine, tmp_path, name):
    before = len(engine.requests)
    reply = gateway.http.post(SPEECH, json={"input": "Hi.", name: str(tmp_path / "out.wav")})
    assert f"takes no option '{name}'" in refusal(reply)
    assert (len(engine.requests), list(tmp_path.iterdir())) == (before, [])


@pytest.mark.parametrize("voice", ["data/private.wav", "/a.wav", "..", "c:a.wav"])
def test_a_voice_is_never_a_path(gateway, voice):
    assert "voice must be a name" in refusal(gateway.speak(model="fish", voice=voice))


@pytest.mark.parametrize("form", ["{}", "file://{}", " {}", "~/..{}"])
def test_a_clip_is_never_a_path_under_any_spelling(gateway, tmp_path, form):
    (tmp_path / "private.wav").write_bytes(tone_wav())
    path = form.format(tmp_path / "private.wav")
    for name in ("reference_audio", "ref_audio", "speaker_audio_path", "prompt_audio_path"):
        reply = gateway.speak(model="cloner", ref_text="A tone.", **{name: path})
        assert "cannot name a file" in refusal(reply)
    reply = gateway.speak(model="fish", references=[{"audio": path, "text": "A tone."}])
    assert "cannot name a file" in refusal(reply)
    for name in ("voice", "speaker"):
        assert "must be a name" in refusal(gateway.speak(model="fish", **{name: path}))


@pytest.mark.parametrize(
    ("url", "allowed"),
    [
        ("https://clips.example/a.wav?v=1", True),
        ("https://EU.cdn.example/a.wav", True),
        ("https://other.example/a.wav", False),
        ("https://notcdn.example/a.wav", False),
        ("https://clips.example.other.example/a.wav", False),
        ("https://clips.example@other.example/a.wav", False),
        ("https://clips.example\\@other.example/a.wav", False),
        ("https://other.example#.cdn.example", False),
        ("https://clips.example:6379/a.wav", False),
    ],
)
def test_a_url_is_passed_on_only_from_an_allowed_domain(gateway, engine, url, allowed):
    reply = gateway.speak(model="cloner", ref_audio=url, ref_text="Words.")
    assert reply.status_code == (200 if allowed else 400)
    assert (url in [body.get("ref_audio") for body in engine.spoken]) is allowed


@pytest.mark.parametrize(
    ("header", "sent"),
    [
        (("content-length", str(10**12)), b""),
        (("transfer-encoding", "chunked"), b"80000\r\n" + b" " * 0x80000),
    ],
    ids=["declared", "chunked"],
)
def test_a_large_body_is_refused_before_its_end(gateway, header, sent):
    connection = http.client.HTTPConnection(httpx.URL(gateway.url).netloc.decode(), timeout=20)
    connection.putrequest("POST", SPEECH)
    connection.putheader(*header)
    connection.endheaders(sent)
    with connection.getresponse() as reply:
        assert (reply.status, b"limit of 500000 bytes" in reply.read()) == (413, True)
    connection.close()


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (b"", "input is missing"),
        (b"input=Hi", "not JSON"),
        (b"[]", "must be an object"),
        (b"[" * 10_000, "not JSON"),
        ('{"input": "é"}'.encode("latin-1"), "UTF-8"),
        (rb'{"input": "\ud800"}', "not JSON"),
        (b'{"input": "Hi.", "speed": NaN}', "not JSON"),
        ({"input": "a " * 2501}, "limit of 5000 characters"),
        ({"input": "  "}, "nothing to say"),
        ({"input": ["Hi."]}, "input should be a valid string"),
        ({"input": "Hi.", "speed": 5}, "speed should be less than or equal to 4"),
        ({"input": "Hi.", "response_format": "wma"}, "response_format should be 'mp3'"),
        ({"input": "Hi.", "sample_rate": 9000}, "mp3 takes a sample_rate of 8000, 11025"),
        ({"input": "Hi.", "temprature": 1}, "Did you mean 'temperature'?"),
        ({"input": "Hi.", "temperature": -1}, "must be at least 0"),
        ({"input": "Hi.", "ref_text": "A.", "reference_text": "B."}, "ref_text differ"),
        ({"input": "Hi.", "model": "cloner"}, "reference_audio"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_a_400_that_names_the_cause(gateway, body, problem):
    body = body if isinstance(body, bytes) else json.dumps(body)
    assert problem in refusal(gateway.http.post(SPEECH, content=body))


def test_a_body_as_windows_saves_it_and_a_trailing_slash_are_fine(gateway):
    reply = gateway.http.post(f"{SPEECH}/", content='{"input": "Hi."}\r\n'.encode("utf-8-sig"))
    assert reply.status_code == 200


def test_a_wrong_path_or_method_says_what_is_right(gateway):
    assert f"POST {SPEECH}" in refusal(gateway.http.post("/audio/speech"), 404)
    assert gateway.http.get(SPEECH).headers["allow"] == "POST"


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=9),
    lambda inner: (
        st.lists(inner) | st.dictionaries(st.sampled_from(["audio", "text", "id"]), inner)
    ),
    max_leaves=4,
)
NAMES = "voice speed seed language mode references ref_audio speaker_embedding top_k piece_chars"


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(
    model=st.sampled_from(["main", "cloner", "fish"]),
    options=st.dictionaries(st.sampled_from(NAMES.split()), VALUES, max_size=2),
)
def test_no_option_of_any_shape_is_a_500(gateway, model, options):
    body = json.dumps({"input": "Hi.", "model": model, "response_format": "pcm", **options})
    assert gateway.http.post(SPEECH, content=body).status_code in (200, 400)
