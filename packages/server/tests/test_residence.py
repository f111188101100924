"""When a model in this process is loaded and unloaded, and what the gateway says meanwhile."""

import asyncio
import threading
import weakref
from contextlib import asynccontextmanager
from functools import wraps
from types import SimpleNamespace

import httpx
import numpy as np
import pytest
import yaml

from voicehub import (
    InvalidInputError,
    LLMBackendRequestError,
    LLMBackendSupport,
    register_llm_backend_support,
    unregister_llm_backend_support,
)
from voicehub.options import VOICE, schema
from voicehub.plugin import Adapter, Audio
from voicehub_server import Gateway

MODEL = {"model_type": "local", "checkpoint": "any"}
VOICES = {name: {"options": {"voice": name.upper()}} for name in ("ann", "bob")}


def asynchronous(test):
    return wraps(test)(lambda **fixtures: asyncio.run(test(**fixtures)))


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    """A family whose voices are on this disk. A held voice, or speech, waits for `go`."""
    disk = SimpleNamespace(voices={None, "ANN", "BOB"}, held=set(), go=threading.Event())
    disk.loaded, disk.loads = weakref.WeakSet(), 0

    def wait_if(name):
        assert name not in disk.held or disk.go.wait(60)

    class Local(Adapter):
        computes, concurrency = True, 2

        def load(self, options):
            wait_if("load")
            self.itself, disk.loads = self, disk.loads + 1  # only the collector frees a cycle
            disk.loaded.add(self)

        def confirm(self, options):
            wait_if(voice := options.get("voice"))
            if voice not in disk.voices:
                error = LLMBackendRequestError("Could not download it.")
                error.option = "voice"
                raise error

        def start(self, job):
            wait_if(job.text)
            yield Audio(np.sin(np.arange(24000, dtype=np.float32) / 10) / 2, 24000)

    record = ("local", "native", ("speech",), "speech", "none", "any")
    register_llm_backend_support(
        LLMBackendSupport(*record, options=schema(voice=VOICE), adapter=Local)
    )
    monkeypatch.setattr("voicehub_server.service._RETRY_SECONDS", 0.05)
    yield disk
    disk.go.set()
    unregister_llm_backend_support("local", "native")


@pytest.fixture
def config(tmp_path):
    def write(voices=None, models=("main",), **rules):
        file = {"models": dict.fromkeys(models, MODEL), "voices": voices}
        file["server"] = {"models": {"main": rules}}
        (path := tmp_path / "voicehub.yaml").write_text(yaml.safe_dump(file))
        return path

    return write


@asynccontextmanager
async def served(config):
    async def speak(voice="default", text="Hi."):
        body = {"input": text, "voice": voice, "response_format": "pcm"}
        reply = await http.post("/v1/audio/speech", json=body)
        return len(reply.content) if reply.is_success else reply.status_code

    async def until(words):
        while words not in (await http.get("/ready")).text:
            await asyncio.sleep(0.01)

    gateway = Gateway(config=config)
    http = httpx.AsyncClient(transport=httpx.ASGITransport(gateway), base_url="http://127.0.0.1")
    async with asyncio.timeout(30), gateway.running(), http:
        yield SimpleNamespace(gateway=gateway, get=http.get, speak=speak, until=until)


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


@asynchronous
async def test_ready_waits_for_each_voice_of_the_config_and_health_does_not(config, disk):
    disk.held = {"BOB"}
    async with served(config(VOICES, concurrency=1)) as it:
        await it.until("The voice bob is loading")
        assert (await it.get("/health")).status_code == 200
        assert await it.speak("ann") == 48000
        disk.go.set()
        await it.until('"ready"')


@pytest.mark.parametrize(
    ("gone", "name", "rest"), [("ANN", "ann", "default"), (None, "default", "ann")]
)
@asynchronous
async def test_a_missing_voice_fails_alone_until_it_is_there(config, disk, gone, name, rest):
    disk.voices.remove(gone)
    async with served(config(VOICES)) as it:
        await it.until("failed to load. The log")
        assert (await it.speak(name), await it.speak("bob")) == (502, 48000)
        assert await it.speak(name) == 502
        assert it.gateway.models["main"].up
        assert {voice.name for voice in await it.gateway.voices()} == {rest, "bob"}
        assert '"ann"' not in (await it.get("/v1/audio/voices")).text or rest == "ann"
        disk.voices.add(gone)
        await it.until('"ready"')
        assert len(await it.gateway.voices()) == 3


@asynchronous
async def test_a_reload_that_adds_a_missing_voice_changes_nothing(config, disk):
    disk.voices.remove("BOB")
    async with served(config()) as it:
        await it.until('"ready"')
        with pytest.raises(LLMBackendRequestError, match="The voice bob failed to load"):
            await it.gateway.reload(config=config(VOICES))
        await it.gateway.reload(config=config({"ann": VOICES["ann"]}))
        assert ((await it.get("/ready")).status_code, disk.loads) == (200, 1)


@asynchronous
async def test_a_voice_that_was_missing_already_does_not_block_a_reload(config, disk):
    disk.voices.remove("BOB")
    async with served(config(VOICES)) as it:
        await it.until("bob failed to load")
        await it.gateway.reload(config=config(VOICES, queue=3))
        assert "bob failed to load" in (await it.get("/ready")).text


@asynchronous
async def test_an_idle_model_is_freed_and_stays_ready_and_its_load_is_no_timeout(config, disk):
    async with served(config(keep_alive="0.05s", first_audio_seconds=2)) as it:
        await until(lambda: disk.loads and not disk.loaded)
        assert (await it.get("/ready")).status_code == 200
        assert (await it.get("/v1/audio/models")).json()["models"][0]["loaded"] is False
        disk.held = {"load"}
        asyncio.get_running_loop().call_later(2.1, disk.go.set)
        assert (await it.speak(), disk.loads) == (48000, 2)
        await until(lambda: not disk.loaded)


@asynchronous
async def test_a_model_stays_loaded_while_it_speaks_even_through_a_reload(config, disk):
    disk.held = {"Slow."}
    async with served(config()) as it:
        await it.until('"ready"')
        slow = asyncio.create_task(it.speak(text="Slow."))
        await until(lambda: it.gateway.models["main"].active)
        await it.gateway.reload(config=config(keep_alive=0))
        assert await it.speak() == 48000
        await asyncio.sleep(0.05)
        assert it.gateway.models["main"].model.is_loaded
        disk.go.set()
        assert (await slow, disk.loads) == (48000, 1)
        await until(lambda: not disk.loaded)


@asynchronous
async def test_a_reload_frees_the_model_that_it_removes(config, disk):
    async with served(config(models=("main", "other"))) as it:
        await it.until('"ready"')
        assert len(disk.loaded) == 2
        await it.gateway.reload(config=config())
        await until(lambda: len(disk.loaded) == 1)
        assert (await it.speak(), disk.loads) == (48000, 2)


@pytest.mark.parametrize(("written", "seconds"), [("5m", 300), ("1.5h", 5400), (30, 30)])
def test_keep_alive_is_seconds_or_has_a_unit(config, written, seconds):
    assert Gateway(config=config(keep_alive=written)).models["main"].rules.keep_alive == seconds


@pytest.mark.parametrize("written", ["soon", "5 minutes", -1, True])
def test_another_keep_alive_is_refused_with_its_place(config, written):
    with pytest.raises(InvalidInputError, match=r"server\.models\.main\.keep_alive"):
        Gateway(config=config(keep_alive=written))
