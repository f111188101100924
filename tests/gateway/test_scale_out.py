"""deploy/haproxy.cfg as shipped, but for its ports, before two gateways and two engines."""

import asyncio
import json
import re
import signal
import sys
from collections import Counter
from contextlib import ExitStack
from types import SimpleNamespace

import httpx
import pytest
from websockets.sync.client import connect

from tests.docs import ROOT
from tests.environments import free_port
from voicehub_testing import speech_pcm

from .processes import answers, gateway, on, running, until

ENGINE = """
import time
from voicehub_testing import FakeEngine

class Engine(FakeEngine):
    def answer(self, request):
        print(request.path, flush=True)
        return super().answer(request)

print(Engine(real_time_factor=1).endpoint, flush=True)
time.sleep(600)
"""
CALLERS = 16


@pytest.fixture
def cluster(tmp_path):
    ports, engines, gateways = {"8080": free_port(), "8090": free_port()}, [], []
    config = {"models": {"main": on(f"http://127.0.0.1:{ports['8090']}")}}
    with ExitStack() as stack:
        for number in (1, 2):
            log = tmp_path / f"engine-{number}.log"
            engines.append(stack.enter_context(running([sys.executable, "-c", ENGINE], log)))
            engines[-1].log = log
            found = until(lambda log=log: re.search(r":(\d+)\n", log.read_text()), engines[-1])
            gateways.append(stack.enter_context(gateway(tmp_path / f"gateway-{number}", config)))
            ports |= {f"809{number}": found[1], f"800{number}": httpx.URL(gateways[-1].url).port}
        shipped = (ROOT / "deploy/haproxy.cfg").read_text()
        (tmp_path / "cfg").write_text(re.sub(r"(?<=\.1:)\d+", lambda p: str(ports[p[0]]), shipped))
        haproxy = stack.enter_context(running(["haproxy", "-db", "-f", "cfg"], tmp_path / "log"))
        url = f"http://127.0.0.1:{ports['8080']}"
        until(lambda: answers(f"{url}/ready"), haproxy)
        yield SimpleNamespace(url=url, engines=engines, gateways=gateways)


async def under_load(url, disturb):
    """The outcomes of the requests that were streaming at the disturbance, and of later ones."""
    streaming, during, after, disturbed = set(), Counter(), Counter(), asyncio.Event()

    async def request(http, caller, text):
        body, audio = {"input": text, "response_format": "pcm"}, b""
        try:
            async with http.stream("POST", "/v1/audio/speech", json=body) as reply:
                if reply.status_code != 200:
                    return "error"
                async for chunk in reply.aiter_bytes():
                    audio += chunk
                    streaming.add(caller)
        except httpx.TransportError:
            return "error"
        return "whole" if audio == speech_pcm(text, 24000) else "wrong"

    async def call(http, caller):
        text = f"Caller {caller} has a long sentence to be read out, and it is still going on."
        during[await request(http, caller, text)] += 1
        await disturbed.wait()  # on a slow machine, the first callers are done before it
        for turn in range(3):
            after[await request(http, caller, f"Turn {turn}.")] += 1

    async with (
        httpx.AsyncClient(base_url=url, timeout=60, trust_env=False) as http,
        asyncio.timeout(60),
        asyncio.TaskGroup() as callers,
    ):
        for caller in range(CALLERS):
            callers.create_task(call(http, caller))
            while caller not in streaming:  # one by one, so that every pairing has some
                await asyncio.sleep(0.005)
        disturb()
        disturbed.set()
    return during, after


def test_a_killed_gateway_and_engine_give_errors_or_whole_audio_and_new_requests_succeed(cluster):
    def kill():
        for process in (cluster.gateways[0], cluster.engines[1]):
            process.kill()
            process.wait()

    during, after = asyncio.run(under_load(cluster.url, kill))
    assert all("/v1/audio/speech" in engine.log.read_text() for engine in cluster.engines)
    assert (during["wrong"], during["error"] > 0) == (0, True)
    assert after == {"whole": 3 * CALLERS}


def test_a_gateway_that_is_told_to_stop_loses_nothing_and_websockets_pass(cluster):
    leaving = cluster.gateways[0]
    during, after = asyncio.run(
        under_load(cluster.url, lambda: leaving.send_signal(signal.SIGTERM))
    )
    assert (during, after, leaving.wait(30)) == ({"whole": CALLERS}, {"whole": 3 * CALLERS}, 0)
    assert re.search("Requests to finish first: [1-9]", leaving.log.read_text())
    with connect(f"ws{cluster.url[4:]}/v1/audio/speech/stream", proxy=None) as websocket:
        websocket.send('{"type": "input.text", "text": "Hello there. "}')
        assert json.loads(websocket.recv(20))["type"] == "audio.start"
