"""Proxies, compression, stale connections, event loops and processes."""

import asyncio
import copy
import gc
import gzip
import json
import os
import pickle
import signal
import subprocess
import sys
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from voicehub import CutReplyError, InvalidInputError, LLMBackendRequestError
from voicehub._dispatch import connections
from voicehub.plugin import EngineClient, Query, wav_header
from voicehub_testing import FakeEngine, Fault, Reply, Server, tone_wav

GZIP = {"Content-Encoding": "gzip"}


def test_a_transport_of_ones_own_gets_every_request(connect):
    seen = []

    def answer(request):
        seen.append((request.url.path, json.loads(request.content)["input"]))
        return httpx.Response(200, stream=httpx.ByteStream(wav_header(24000) + tone_wav(1)[44:]))

    engine, model = connect("sglang", config={"http_transport": httpx.MockTransport(answer)})
    assert len(model.generate("Hi.").audio) == 24000
    assert (seen, engine.connections) == ([("/v1/audio/speech", "Hi.")], 0)
    with pytest.raises(InvalidInputError, match="http_transport"):
        list(model.stream("Hi.", stream_format="websocket"))


def test_a_file_that_breaks_off_leaves_what_arrived_in_the_error(connect):
    async def half():
        yield tone_wav(2)[:48044]
        raise httpx.ReadError("reset")

    def answer(_):
        return httpx.Response(200, headers={"Content-Length": "96044"}, content=half())

    _, model = connect(config={"http_transport": httpx.MockTransport(answer)})
    with pytest.raises(CutReplyError) as raised:
        model.generate("Hi.", max_retries=0)
    assert len(raised.value.audio) == 24000


def test_stale_connections_do_not_use_up_the_retries(connect):
    engine, model = connect(latency=0.2)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(model.generate, ["Hi."] * 8))
    old, answer = engine.connections, engine._server.answer
    engine._server.answer = lambda request: answer(request) if engine.connections > old else None
    assert old > 3
    assert model.generate("Hi.").metadata["retries"] == 1


@pytest.fixture
def proxied(connect, monkeypatch):
    """A model whose endpoint is not loopback, behind a proxy that is. It never goes direct."""
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)

    def make(proxy):
        monkeypatch.setenv("ALL_PROXY", proxy)
        return connect("sglang", config={"endpoint": "http://engine.invalid"})[1]

    return make


@pytest.mark.parametrize("form", ["sse", "websocket"])
@pytest.mark.parametrize(
    "proxy",
    [
        "socks5://me:hunter2@127.0.0.1:{}",
        "socks://me:hunter2@127.0.0.1:{}",
        "http://me:hunter2#x@127.0.0.1:{}",
        "http://127.0.0.1:{0}#hunter2@127.0.0.1:{0}",
        "me:hunter2@127.0.0.1:{}",
        "http://me:hunter2@127.0.0.1:{}/path",
        "http://hunter2@127.0.0.1:{}",
    ],
)
def test_a_proxy_that_cannot_serve_is_named_without_its_password(proxied, proxy, form):
    with Server(None) as closed:
        model = proxied(proxy.format(closed.server_port))
    with pytest.raises(LLMBackendRequestError, match="ALL_PROXY") as raised:
        list(model.stream("Hi.", stream_format=form))
    assert "hunter2" not in "".join(traceback.format_exception(raised.value))


def test_a_proxy_that_wants_a_password_is_named_and_not_the_engine(proxied):
    with Server(lambda _: Reply(b"", 407)) as proxy:
        model = proxied(proxy.endpoint)
        with pytest.raises(LLMBackendRequestError, match="proxy that ALL_PROXY names"):
            model.generate("Hi.")


def test_missing_certificates_are_named(connect, monkeypatch, tmp_path):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "none.pem"))
    monkeypatch.setattr(connections, "tls_context", connections.tls_context.__wrapped__)
    engine, model = connect()
    assert len(model.generate("Hi.").audio) == len(engine.speech("Hi."))
    with (
        engine.model("any", model.model_type, endpoint=f"https{engine.endpoint[4:]}") as secure,
        pytest.raises(LLMBackendRequestError, match="SSL_CERT_FILE"),
    ):
        secure.generate("Hi.")


def test_a_compressed_reply_is_decoded_within_the_limit(connect):
    engine, model = connect(config={"max_response_bytes": 100_000})
    for reply in (
        Reply(gzip.compress(tone_wav(1)), headers=GZIP),
        Reply(gzip.compress(b'{"detail": "no such voice"}'), 400, GZIP),
        Reply(gzip.compress(tone_wav(5)), headers=GZIP),
        Reply(gzip.compress(gzip.compress(tone_wav(1))), headers={"Content-Encoding": "gzip,gzip"}),
    ):
        engine.fail(reply, times=1)
    assert len(model.generate("Hi.").audio) == 24000
    for reason in ("400: no such voice", "max_response_bytes", "unasked"):
        with pytest.raises(LLMBackendRequestError, match=reason):
            model.generate("Hi.")


def test_a_cookie_is_never_sent_back(connect):
    engine, model = connect()
    engine.fail(Reply(tone_wav(1), headers={"Set-Cookie": "replica=1"}))
    model.generate("Hi."), model.generate("Hi.")
    assert "cookie" not in engine.requests[1].headers


@pytest.mark.skipif(sys.platform != "linux", reason="counts descriptors in /proc")
@pytest.mark.filterwarnings("ignore")  # Python's own, about the loops that this never closes
def test_abandoned_event_loops_leak_no_descriptors(connect):
    engine, model = connect()

    def descriptors_after(calls):
        for _ in range(calls):
            asyncio.new_event_loop().run_until_complete(model.agenerate("Hi."))
        gc.collect()
        engine.wait_until(lambda: sum(s.fileno() >= 0 for s in engine._server.sockets) <= 1)
        return len(os.listdir("/proc/self/fd"))  # noqa: PTH208

    assert descriptors_after(1) >= descriptors_after(30)
    model.close()
    gc.collect()


def test_a_cancellation_at_any_step_of_connecting_is_never_lost(connect):
    engine, model = connect()
    engine.fail(Fault.HANG)

    async def cancel_at_each_step():
        for steps in range(60):
            call = asyncio.create_task(model.agenerate("Hi."))
            for _ in range(steps):
                await asyncio.sleep(0)
            call.cancel()
            assert (await asyncio.wait([call], timeout=10))[0], f"lost after {steps} steps"
            assert call.cancelled()

    model.load()
    asyncio.run(cancel_at_each_step())
    gc.collect()  # a socket left open would warn here
    engine.wait_until(lambda: all(request.finished for request in engine.requests))


def test_a_model_that_is_dropped_unclosed_closes_its_connection(connect):
    engine, kept = connect()
    model = engine.model("any", kept.model_type)
    model.generate("Hi.")
    model.cycle = model
    del model
    gc.collect()  # a socket left open would warn here
    engine.wait_until(lambda: engine._server.sockets[0].fileno() == -1)


def test_a_model_says_why_it_cannot_be_pickled(connect):
    engine, model = connect(config={"api_key": "k-123456"})
    for duplicate in (pickle.dumps, copy.deepcopy):
        with pytest.raises(TypeError, match="from_pretrained in each process"):
            duplicate(model)
    assert len(copy.copy(model).generate("Hi.").audio) == len(engine.speech("Hi."))


def test_pythons_exit_waits_for_a_load_that_was_interrupted():
    program = """if True:
        import os, signal, time, voicehub
        from voicehub.plugin import Adapter
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        class Slow(Adapter):
            def load(self, options):
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(0.5)
                print("left native code")
        record = voicehub.LLMBackendSupport("slow", "native", ["speech"], "speech", "e", "f",
                                            adapter=Slow)
        voicehub.register_llm_backend_support(record)
        voicehub.AutoModelForTextToSpeech.from_pretrained("x", model_type="slow").generate("Hi.")
    """
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "left native code\n"
    assert done.returncode in (1, -signal.SIGINT)  # Python gives either
    assert done.stderr.endswith("KeyboardInterrupt\n")


def test_the_engine_client_retries_probes_and_hides_its_key():
    replies = [Reply.error(503, "later"), Reply.json({"n": 1}), Reply.error(401, "bad k-123456")]
    with (
        Server(lambda _: replies.pop(0)) as server,
        closing(EngineClient(server.endpoint, api_key="k-123456")) as client,
    ):
        assert client.ask(Query("/count", "POST", {})) == {"n": 1}
        with pytest.raises(LLMBackendRequestError, match="401: bad <redacted>"):
            client.ask(Query("/count"))
    with FakeEngine("sglang") as engine, closing(EngineClient(engine.endpoint)) as client:
        assert (client.probe().backend, client.probe().problems) == ("sglang", ())
