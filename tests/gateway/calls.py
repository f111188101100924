"""A phone call through each framework's ElevenLabs class, made as the manual says.

Run in their environment. It reads a JSON plan from its first argument, and writes its second. In
each call the agent is interrupted after `seconds`, and then says its second answer to the end.
"""

import asyncio
import json
import re
import sys
import time
from base64 import b64encode
from pathlib import Path

RATE = 8000


async def tokens(text):
    for token in re.findall(r"\s?\S{1,4}", text):
        yield token


def built(recipe):
    exec(recipe, names := {})
    return names["tts"]


class Ear:
    """Takes audio no faster than it plays."""

    def __init__(self, seconds):
        self.turns, self.enough, self._bytes = [b""], asyncio.Event(), 2 * RATE * seconds
        self._until = 0

    async def hear(self, pcm):
        if len(self.turns) == 1 and self.enough.is_set():
            return await asyncio.sleep(0.02)  # the caller is talking over it
        self.turns[-1] += pcm
        self._until = (self._until or time.monotonic()) + len(pcm) / 2 / RATE
        await asyncio.sleep(self._until - time.monotonic())
        if len(self.turns[0]) >= self._bytes:
            self.enough.set()
        return None

    def next_turn(self):
        self.turns.append(b"")
        self._until = 0


async def pipecat(recipe, answers, ear):
    from pipecat.frames import frames
    from pipecat.pipeline.pipeline import Pipeline
    from pipecat.pipeline.worker import PipelineParams, PipelineWorker
    from pipecat.processors.aggregators.llm_context import LLMContext
    from pipecat.processors.aggregators.llm_response_universal import LLMAssistantAggregator
    from pipecat.transports.base_output import BaseOutputTransport
    from pipecat.transports.base_transport import TransportParams
    from pipecat.workers.runner import WorkerRunner

    class Phone(BaseOutputTransport):
        async def start(self, frame):
            await super().start(frame)
            await self.set_transport_ready(frame)
            ready.set()

        async def write_audio_frame(self, frame):
            await ear.hear(frame.audio)
            return True

    async def answer(text):
        await worker.queue_frame(frames.LLMFullResponseStartFrame())
        async for token in tokens(text):
            await worker.queue_frame(frames.LLMTextFrame(token))
        await worker.queue_frame(frames.LLMFullResponseEndFrame())

    async def remembered(count):
        while len(context.messages) < count:
            await asyncio.sleep(0.01)

    async def talk():
        await ready.wait()
        await answer(answers[0])
        await ear.enough.wait()
        await worker.queue_frame(frames.InterruptionFrame())
        await remembered(1)
        ear.next_turn()
        await answer(answers[1])
        await remembered(2)
        await worker.queue_frame(frames.EndFrame())

    context, ready = LLMContext(), asyncio.Event()
    phone = Phone(TransportParams(audio_out_enabled=True, audio_out_end_silence_secs=0))
    # A busy machine may take longer than Pipecat's 3 s to make a sentence.
    tts = built(recipe.replace("api_key", "stop_frame_timeout_s=60, api_key"))
    worker = PipelineWorker(
        Pipeline([tts, phone, LLMAssistantAggregator(context)]),
        params=PipelineParams(audio_out_sample_rate=RATE),
        enable_rtvi=False,
    )
    await (runner := WorkerRunner()).add_workers(worker)
    await asyncio.gather(runner.run(), talk())
    return [message["content"] for message in context.messages]


async def livekit(recipe, answers, ear):
    from livekit.agents import Agent, AgentSession, utils
    from livekit.agents.voice import io
    from livekit.agents.voice.transcription import TranscriptSynchronizer

    class Phone(io.AudioOutput):
        def __init__(self):
            super().__init__(label="phone", capabilities=io.AudioOutputCapabilities(pause=False))
            self._frames = self._playing = None

        async def capture_frame(self, frame):
            await super().capture_frame(frame)
            assert frame.sample_rate == RATE
            if not self._playing:
                self._frames = asyncio.Queue()
                self._playing = asyncio.create_task(self._play())
            for start in range(0, frame.samples_per_channel, 160):
                self._frames.put_nowait(bytes(frame.data[start : start + 160]))

        async def _play(self):
            self.on_playback_started(created_at=time.time())
            while pcm := await self._frames.get():
                await ear.hear(pcm)
            self._finish(interrupted=False)

        def _finish(self, interrupted):
            self._playing, played = None, len(ear.turns[-1]) / 2 / RATE
            self.on_playback_finished(playback_position=played, interrupted=interrupted)

        def flush(self):
            super().flush()
            if self._playing:
                self._frames.put_nowait(None)

        def clear_buffer(self):
            if self._playing:
                self._playing.cancel()
                self._finish(interrupted=True)

    # With no turn detector and no recording, the session needs none of LiveKit's services.
    local = {"vad": None, "turn_handling": {"turn_detection": "manual"}}
    async with utils.http_context.open(), built(recipe) as tts:
        session = AgentSession(tts=tts, use_tts_aligned_transcript=True, **local)
        synced = TranscriptSynchronizer(next_in_chain_audio=Phone(), next_in_chain_text=None)
        session.output.audio, session.output.transcription = synced.audio_output, synced.text_output
        await session.start(Agent(instructions=""), record=False)
        first = session.say(tokens(answers[0]))
        await ear.enough.wait()
        await first.interrupt(force=True)
        ear.next_turn()
        await session.say(tokens(answers[1]))
        await session.aclose()
        await synced.aclose()
    return [item.text_content for item in session.history.items if item.type == "message"]


async def pipecat_over_http(url, text):
    """At its defaults. Gives the seconds of audio, and each word with its start."""
    from aiohttp import ClientSession
    from pipecat.frames import frames
    from pipecat.services.elevenlabs.tts import ElevenLabsHttpTTSService
    from pipecat.tests.utils import run_test

    sent = [
        frames.LLMFullResponseStartFrame(),
        *[frames.LLMTextFrame(token) async for token in tokens(text)],
        frames.LLMFullResponseEndFrame(),
    ]
    async with ClientSession() as http:
        tts = ElevenLabsHttpTTSService(base_url=url, api_key="unused", aiohttp_session=http)
        got, _ = await run_test(tts, frames_to_send=sent, start_timeout=60)
    audio = [f for f in got if isinstance(f, frames.TTSAudioRawFrame)]
    words = [(f.text, f.pts / 1e9) for f in got if isinstance(f, frames.TTSTextFrame)]
    return sum(f.num_frames / f.sample_rate for f in audio), words


async def livekit_at_its_defaults(url, text):
    from aiohttp import ClientSession
    from livekit.agents.types import USERDATA_TIMED_TRANSCRIPT
    from livekit.plugins.elevenlabs import TTS

    async with (
        ClientSession() as http,
        TTS(base_url=f"{url}/v1", api_key="unused", http_session=http) as tts,
        tts.stream() as stream,
    ):
        assert "default" in [voice.id for voice in await tts.list_voices()]
        stream.push_text(text)
        stream.end_input()
        audio = [event.frame async for event in stream]
        seconds = sum(frame.duration for frame in audio)
        assert abs((await tts.synthesize(text).collect()).duration - seconds) < 0.2
    timed = [word for frame in audio for word in frame.userdata.get(USERDATA_TIMED_TRANSCRIPT, [])]
    return seconds, [(word.strip(), word.start_time) for word in timed]


async def main(plan):
    results = {}
    for name, (client, recipe) in plan["calls"].items():
        ear = Ear(plan["seconds"])
        said = await asyncio.wait_for(globals()[client](recipe, plan["answers"], ear), 120)
        results[name] = said, [b64encode(pcm).decode() for pcm in ear.turns]
    for client in (pipecat_over_http, livekit_at_its_defaults):
        results[client.__name__] = await client(plan["url"], plan["answers"][0])
    return results


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(json.dumps(asyncio.run(main(json.loads(sys.argv[1])))))
