"""Credentials, limits and connections."""

import asyncio
import gc
import json
import os
import ssl
import traceback
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
import trustme

from voicehub import LLMBackendRequestError
from voicehub._dispatch import connections
from voicehub_testing import FakeEngine, Fault, Reply, tone_wav

KEY = 'sk-se/cr"et+1234'


@pytest.mark.parametrize(("base", "path"), [("", ""), ("/v1/", ""), ("/tts/v1", "/tts")])
def test_the_route_is_appended_and_credentials_are_sent(connect, base, path):
    engine, model = connect()
    model.set_llm_backend(
        "vllm",
        endpoint=engine.endpoint + base,
        api_key=KEY,
        headers={"X-Team": "blue"},
        model="alias",
    )
    assert model.generate("Hi.").metadata["server_model"] == "alias"
    (request,) = engine.requests
    assert (request.path, request.json["model"]) == (f"{path}/v1/audio/speech", "alias")
    assert (request.headers["authorization"], request.headers["x-team"]) == (
        f"Bearer {KEY}",
        "blue",
    )


@pytest.mark.parametrize("form", ["sse", "websocket"])
@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_never_followed(connect, status, form):
    engine, model = connect("sglang", config={"api_key": KEY})
    with FakeEngine() as elsewhere:
        engine._server.answer = lambda _: Reply(
            b"", status, {"Location": f"{elsewhere.endpoint}/v1/audio/speech"}
        )
        with pytest.raises(LLMBackendRequestError, match="redirect"):
            list(model.stream("Hi.", stream_format=form))
    assert elsewhere.connections == 0


@pytest.mark.parametrize(
    "reply",
    [
        Fault.ECHOES_KEY,
        Reply.error(400, f"bad {quote(KEY, safe='')} for team-token-99"),
        Reply(json.dumps({"seen": KEY}).encode(), 500),
        Reply(("x" * 690 + KEY).encode(), 500),
        Reply(json.dumps({"error": f"bad {KEY}"}).encode()),
        Reply(
            f"data: {json.dumps({'type': 'error', 'error': KEY})}\n\n".encode(),
            headers={"Content-Type": "text/event-stream"},
        ),
    ],
)
def test_an_echoed_secret_is_hidden(connect, reply):
    engine, model = connect(config={"api_key": KEY, "headers": {"X-Auth": "Token team-token-99"}})
    engine.fail(reply)
    with pytest.raises(LLMBackendRequestError) as raised:
        model.generate("Hi.")
    shown = "".join(traceback.format_exception(raised.value)) + repr(model)
    assert "sk-se" not in shown
    assert "team-token" not in shown
    assert "<redac" in shown or "xxx..." in shown


def test_an_engines_reason_is_one_short_plain_line(connect):
    engine, model = connect()
    engine.fail(Reply(b"\x1b[2Jfirst\r\nsecond " + b"y" * 10**6, 500))
    with pytest.raises(LLMBackendRequestError, match="first second") as raised:
        model.generate("Hi.")
    assert str(raised.value).isprintable()
    assert len(str(raised.value)) <= 700


@pytest.mark.parametrize("body", [tone_wav(1), [tone_wav(1)]], ids=["declared", "chunked"])
def test_max_response_bytes_is_a_hard_bound(connect, body):
    engine, model = connect(config={"max_response_bytes": 48043})
    engine.fail(Reply(body))
    with pytest.raises(LLMBackendRequestError, match="max_response_bytes"):
        model.generate("Hi.")


def test_nothing_is_contacted_until_first_use_and_then_one_connection_serves(connect):
    engine, model = connect()
    model.load()
    assert engine.connections == 0
    for _ in range(50):
        model.generate("Hi.")
        list(model.stream("Hi."))
    assert (engine.connections, len(engine.spoken)) == (1, 100)


def test_closing_closes_the_connection_and_the_model_still_works(connect):
    engine, model = connect()
    model.generate("Hi.")
    model.close()
    engine.wait_until(lambda: engine._server.sockets[0].fileno() == -1)
    assert len(model.generate("Hi.").audio) == len(engine.speech("Hi."))


def test_a_connection_that_the_server_closed_while_idle_is_replaced(connect):
    engine, model = connect()
    model.generate("Hi.")
    engine._server.sockets[0].shutdown(2)
    assert len(model.generate("Hi.").audio) == len(engine.speech("Hi."))
    assert engine.connections == 2


def test_threads_and_tasks_share_a_model_and_overlap(connect):
    engine, model = connect(latency=0.1)
    texts = [f"Caller {number}." for number in range(24)]

    async def together():
        return await asyncio.gather(*map(model.agenerate, texts))

    with ThreadPoolExecutor(24) as pool:
        outputs = [
            *pool.map(model.generate, texts),
            *asyncio.run(together()),
            *asyncio.run(together()),
        ]
    gc.collect()  # a socket left open by a finished loop would warn here
    assert all(
        (output.audio == engine.speech(text)).all()
        for output, text in zip(outputs, texts * 3, strict=True)
    )
    assert engine.peak > 4


def test_the_blocking_call_works_inside_a_running_loop(connect):
    engine, model = connect()

    async def notebook_cell():
        async with model:
            return model.generate("Hi."), await model.agenerate("Hi.")

    assert all(
        (output.audio == engine.speech("Hi.")).all() for output in asyncio.run(notebook_cell())
    )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_gets_its_own_loop_and_connection(connect):
    engine, model = connect()
    model.generate("Hi.")
    if (child := os.fork()) == 0:
        try:
            os._exit(int(len(model.generate("Child.").audio) != len(engine.speech("Child."))))
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0
    model.generate("Parent.")
    assert engine.connections == 2


def test_https_is_verified(connect, monkeypatch, tmp_path):
    engine, model = connect()
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    accept = engine._server.get_request
    engine._server.get_request = lambda: (
        context.wrap_socket(accept()[0], server_side=True),
        ("", 0),
    )
    model.set_llm_backend("vllm", endpoint=engine.endpoint.replace("http", "https"))
    with pytest.raises(LLMBackendRequestError, match="CERTIFICATE_VERIFY_FAILED") as raised:
        model.generate("Hi.")
    assert raised.value.retries == 0
    model.close()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setattr(connections, "tls_context", connections.tls_context.__wrapped__)
    assert (model.generate("Hi.").audio == engine.speech("Hi.")).all()


def test_a_proxy_is_used_for_other_hosts_but_not_for_loopback(connect, monkeypatch):
    engine, model = connect()
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    with FakeEngine() as proxy:
        monkeypatch.setenv("http_proxy", proxy.endpoint)
        model.generate("Direct.")
        with engine.model("any", model.model_type, endpoint="http://engine.invalid") as distant:
            distant.generate("Proxied.")
    assert [request.path for request in proxy.requests] == ["http://engine.invalid/v1/audio/speech"]
    assert [body["input"] for body in engine.spoken] == ["Direct."]
