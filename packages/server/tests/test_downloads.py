"""A model in this process may download a voice as it prepares."""

import asyncio
import threading

import httpx
import numpy as np

from voicehub import (
    AutoModelForTextToSpeech,
    LLMBackendSupport,
    register_llm_backend_support,
    unregister_llm_backend_support,
)
from voicehub.options import VOICE, schema
from voicehub.plugin import Adapter, Audio
from voicehub_server import Gateway


def test_a_caller_who_waits_for_a_download_holds_no_slot():
    begun, done = threading.Event(), threading.Event()

    class Downloads(Adapter):
        computes, concurrency = True, 1

        def confirm(self, options):
            if options.get("voice") == "far":
                begun.set()
                assert done.wait(60)

        def start(self, job):
            yield Audio(np.sin(np.arange(24000, dtype=np.float32) / 10) / 2, 24000)

    async def calls(gateway):
        async def speak(voice):
            body = {"input": "Hi.", "voice": voice, "response_format": "pcm"}
            return len((await http.post("/v1/audio/speech", json=body)).content)

        http = httpx.AsyncClient(
            transport=httpx.ASGITransport(gateway), base_url="http://127.0.0.1"
        )
        async with gateway.running(), http:
            far = asyncio.create_task(speak("far"))
            assert await asyncio.to_thread(begun.wait, 20)
            assert await speak("near") == 48000
            assert not far.done()
            done.set()
            assert await far == 48000
            assert gateway.models["main"].active == 0

    record = ("downloads", "native", ("speech",), "speech", "none", "any")
    support = LLMBackendSupport(*record, options=schema(voice=VOICE), adapter=Downloads)
    register_llm_backend_support(support)
    try:
        model = AutoModelForTextToSpeech.from_pretrained("any", model_type="downloads")
        asyncio.run(asyncio.wait_for(calls(Gateway({"main": model})), 30))
    finally:
        done.set()
        unregister_llm_backend_support("downloads", "native")
