"""Requests of very many parts are refused before the work that they would take."""

import asyncio
import gc
import io
import json
import socket
import tracemalloc

import httpx
import numpy as np
import pytest
import soundfile
from conftest import CUSTOM_VOICE, hear, refusal, session
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets import ConnectionClosedError

from voicehub_server import Gateway, GatewayError
from voicehub_server.web.request import json_object
from voicehub_testing import tone_wav

SPEECH, VOICES = "/v1/audio/speech", "/v1/audio/voices"
MIB = 2**20
PART = b'--x\r\nContent-Disposition: form-data; name="name"'
FORM = {"content-type": "multipart/form-data; boundary=x"}


def many_keys(count):
    return b'{"input":"Hi."%b}' % b"".join(b',"%x":1' % number for number in range(count))


@pytest.fixture
def post(engine, tmp_path):
    """Posts to a gateway in this process. The reply has the most memory that the call took."""
    gateway = Gateway({"main": engine.model(CUSTOM_VOICE)}, voices_dir=tmp_path)

    async def call(path, times=1, **request):
        transport = httpx.ASGITransport(gateway)
        async with httpx.AsyncClient(transport=transport, base_url="http://127.0.0.1") as client:
            await client.post(VOICES)  # for the imports
            gc.disable()
            tracemalloc.start()
            try:
                for _ in range(times):
                    reply = await client.post(path, **request)
                reply.peak = tracemalloc.get_traced_memory()[1]
            finally:
                tracemalloc.stop()
                gc.enable()
        return reply

    return lambda *args, **request: asyncio.run(call(*args, **request))


@pytest.mark.parametrize(
    "make",
    [
        lambda: many_keys(10**6),
        lambda: b'{"references":[%b[]]}' % (b"[]," * 4 * 10**6),
        lambda: b'{"speaker_embedding":[%b0]}' % (b"0," * 4 * 10**6),
        lambda: b'{"lexicon":[%b""]}' % (b'"\\"",' * 2 * 10**6),
        lambda: b'{"a":' * 10**6,
    ],
    ids=["keys", "lists", "numbers", "strings", "nesting"],
)
def test_json_of_millions_of_values_is_refused_unparsed(post, make):
    reply = post(SPEECH, content=make())
    assert "limit of 20000 values" in refusal(reply)
    assert reply.peak < 64 * MIB


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.text('"\\,:[]{}aé', max_size=6), st.booleans())
def test_only_json_values_count_to_the_limit_whatever_the_strings_hold(text, ascii_only):
    def body(values):
        fields = {f"a{text}": text * 30_000, "list": [text] * (values - 2)}
        return fields, json.dumps(fields, ensure_ascii=ascii_only)

    fields, at_the_limit = body(20_000)
    assert json_object(at_the_limit) == fields
    with pytest.raises(GatewayError, match="limit of 20000 values"):
        json_object(body(20_001)[1])


def test_a_refused_body_is_not_kept_until_a_collection(post):
    reply = post(SPEECH, 10, content=json.dumps({"input": "Hi.", "instructions": "a" * 4 * MIB}))
    assert "instructions is longer than the limit of 20000" in refusal(reply)
    assert reply.peak < 70 * MIB  # the client's own ten copies, and the gateway's for one request


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        (lambda: (PART + b"\r\n\r\na\r\n") * 200_000, "given twice"),
        (lambda: PART + b"\r\na: b" * 10**6 + b"\r\n\r\na\r\n--x--", "not valid"),
        (lambda: PART + b";a=b" * 10**6 + b"\r\n\r\na\r\n--x--", "not valid"),
    ],
    ids=["fields", "headers", "parameters"],
)
def test_a_form_of_very_many_parts_is_refused_at_the_first_few(post, body, problem):
    reply = post(VOICES, content=body(), headers=FORM)
    assert (problem in refusal(reply), reply.peak < 32 * MIB) == (True, True)


def test_a_transcript_of_millions_of_words_is_refused_unsplit(post):
    form = {"name": "Ada", "consent": "c", "ref_text": "ab " * 2 * 10**6}
    reply = post(VOICES, data=form, files={"audio_sample": tone_wav(1)})
    assert ("ref_text is longer" in refusal(reply), reply.peak < 64 * MIB) == (True, True)


def test_a_small_clip_of_very_many_samples_is_refused_undecoded(post):
    with soundfile.SoundFile(flac := io.BytesIO(), "w", 192_000, 8, format="FLAC") as file:
        for _ in range(25):
            file.write(np.zeros((192_000, 8), "int16"))
    form = {"name": "Ada", "consent": "c"}
    reply = post(VOICES, data=form, files={"audio_sample": flac.getvalue()})
    assert ("too many samples" in refusal(reply), reply.peak < 32 * MIB) == (True, True)


def test_a_message_of_too_many_values_is_refused(gateway):
    with session(gateway) as opened:
        opened.send(many_keys(30_000))
        assert "limit of 20000 values" in hear(opened)[1]["message"]


def test_a_message_in_too_many_frames_closes_the_socket(gateway):
    first, more = b"\x01\x81\0\0\0\0 ", b"\x00\x80\0\0\0\0"
    with session(gateway) as opened:
        opened.socket.sendall(first + more * 32_768)
        with pytest.raises(ConnectionClosedError, match="over 32768 frames"):
            opened.recv(20)


def test_a_body_may_come_in_many_chunks_but_not_in_any_number(gateway):
    def chunked(count):
        head = b"POST %b HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n"
        return head % SPEECH.encode() + b"1\r\n \r\n" * count

    address = "127.0.0.1", httpx.URL(gateway.url).port
    with socket.create_connection(address, 20) as wire, wire.makefile("rb") as replies:
        wire.sendall(chunked(20_000) + b"2\r\n{}\r\n0\r\n\r\n" + chunked(32_769))
        assert b"input is missing" in (answers := replies.read())
        assert b"over 32768 chunks" in answers


def test_a_query_of_very_many_parameters_is_refused_unread(gateway):
    with socket.create_connection(("127.0.0.1", httpx.URL(gateway.url).port), 20) as wire:
        wire.sendall(b"GET /v1/audio/voices?" + b"a=1&" * 4200)
        assert wire.recv(12) == b"HTTP/1.1 400"
