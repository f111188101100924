"""Speaks through each framework's own OpenAI class. Run in their environment: URL TEXT FOLDER."""

import asyncio
import sys
from pathlib import Path


async def pipecat(url, text):
    from pipecat.frames.frames import TTSAudioRawFrame, TTSSpeakFrame
    from pipecat.services.openai.tts import OpenAITTSService
    from pipecat.tests.utils import run_test

    service = OpenAITTSService(base_url=url, api_key="unused")
    frames, _ = await run_test(service, frames_to_send=[TTSSpeakFrame(text)], start_timeout=60)
    return [(f.audio, f.sample_rate) for f in frames if isinstance(f, TTSAudioRawFrame)]


async def livekit(url, text):
    from livekit.plugins.openai import TTS

    async with TTS(base_url=url, api_key="unused") as tts, tts.synthesize(text) as stream:
        return [(bytes(audio.frame.data), audio.frame.sample_rate) async for audio in stream]


if __name__ == "__main__":
    url, text, folder = sys.argv[1:]
    for client in (pipecat, livekit):
        frames = asyncio.run(client(url, text))
        assert {rate for _, rate in frames} == {24000}
        Path(folder, f"{client.__name__}.pcm").write_bytes(b"".join(pcm for pcm, _ in frames))
