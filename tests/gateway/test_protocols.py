"""The recipes of docs/guides/clients.md, with the real clients of Wyoming and of ElevenLabs."""

import asyncio
import io
import json
import os
import re
import socket
import ssl
import subprocess
import threading
from base64 import b64decode
from contextlib import contextmanager, suppress
from pathlib import Path

import av
import httpx
import jiwer
import numpy as np
import pytest
import trustme

from tests import docs
from tests.environments import QUIET, environment
from voicehub.internal import get_checker
from voicehub.plugin import Audio
from voicehub_testing import FakeEngine

from .processes import gateway, on

pytestmark = pytest.mark.filterwarnings("ignore")  # those of transformers and of the clients

HERE, PAGE = Path(__file__).parent, "docs/guides/clients.md"
ANSWER = (
    "Your train is on time. "
    "It leaves from the far side of the old station and stops twice on the way to the coast."
)
SECOND_ANSWER = "Yes, of course."
INTERRUPTED_AFTER = 3.5


@pytest.fixture(scope="module")
def engine():
    with FakeEngine("sglang") as engine:
        yield engine


@pytest.fixture(scope="module")
def served(tmp_path_factory, engine):
    """The first model has no timings: no aligner knows Korean. The voice `real` is Piper's."""
    beeps = on(engine.endpoint) | {"backend": "sglang", "options": {"language": "Korean"}}
    config = {
        "models": {"beeps": beeps, "piper": {"model_type": "piper"}},
        "voices": {"real": {"model": "piper"}},
    }
    flags = docs.command(PAGE, "--wyoming-port").replace("10200", "0").split()[2:]
    with gateway(tmp_path_factory.mktemp("protocols"), config, flags=flags) as process:
        yield process


def words(text):
    return re.findall(r"[a-z']+", text.lower())


def heard(pcm, rate):
    audio = Audio(np.frombuffer(pcm, "<i2").astype(np.float32) / 32768, rate)
    return words(get_checker("whisper").check(audio, ANSWER, "English").heard)


def beep_starts(engine):
    """When each word of the answer begins on the fake engine."""
    starts = (word.start() for word in re.finditer(r"\S+", ANSWER))
    return [len(engine.speech(ANSWER[:start])) / 24000 if start else 0 for start in starts]


@pytest.fixture(scope="module")
def calls(served, tmp_path_factory):
    here = served.url.removeprefix("http://")
    plan = {"url": served.url, "answers": [ANSWER, SECOND_ANSWER], "seconds": INTERRUPTED_AFTER}
    plan["calls"] = {
        f"{client} {voice}": [
            client,
            recipe.replace("127.0.0.1:8000", here).replace('"default"', repr(voice)),
        ]
        for client, recipe in zip(("pipecat", "livekit"), docs.blocks(PAGE), strict=True)
        for voice in ("default", "real")
    }
    results = tmp_path_factory.mktemp("calls") / "results.json"
    python = environment(HERE / "agents.txt", torch=False)
    command = [python, "-P", HERE / "calls.py", json.dumps(plan), results]
    variables = os.environ | QUIET | {"OTEL_SDK_DISABLED": "true", "LOGURU_LEVEL": "INFO"}
    subprocess.run(command, check=True, env=variables, timeout=600)
    return json.loads(results.read_text())


@pytest.mark.parametrize("voice", ["real", "default"])
@pytest.mark.parametrize("client", ["pipecat", "livekit"])
def test_an_interrupted_agent_knows_the_last_word_heard(calls, engine, client, voice):
    (cut, second), played = calls[f"{client} {voice}"]
    before, after = map(b64decode, played)
    if voice == "real":
        count = len(heard(before, 8000))
        assert 0.5 < len(after) / 16000 < 2.5  # none of the first answer is left
    else:
        count = sum(start < len(before) / 16000 for start in beep_starts(engine)[1:])
        assert len(after) / 16000 == pytest.approx(len(engine.speech(second)) / 24000, abs=0.1)
    print(f"{count} words were played, and the agent remembers {len(words(cut))}: {cut}")
    assert 7 < count < 20  # in the second sentence
    assert (ANSWER.startswith(cut), second.strip()) == (True, SECOND_ANSWER)
    # Both frameworks follow the words by the wall clock, and LiveKit is a word or two behind it.
    assert len(words(cut)) == pytest.approx(count, abs=3)


@pytest.mark.parametrize("client", ["pipecat_over_http", "livekit_at_its_defaults"])
def test_the_defaults_work_on_a_model_with_no_timings(calls, engine, client):
    seconds, timed = calls[client]
    assert seconds == pytest.approx(len(engine.speech(ANSWER)) / 24000, abs=0.15)
    assert [word for word, _ in timed] == ANSWER.split()
    starts = [start - timed[0][1] for _, start in timed]
    assert starts == pytest.approx(beep_starts(engine), abs=0.25)


@contextmanager
def behind_tls(url, folder):
    """The URL of a proxy for one connection, and the file of its authority."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(folder / "ca.pem")

    async def pipe(reader, writer):
        with suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
        writer.close()

    async def relay(reader, writer):
        inner = await asyncio.open_connection("127.0.0.1", httpx.URL(url).port)
        await asyncio.gather(pipe(reader, inner[1]), pipe(inner[0], writer))
        done.set()

    async def serve():
        async with await asyncio.start_server(relay, sock=bound, ssl=context):
            await asyncio.wait_for(done.wait(), 120)

    done, bound = asyncio.Event(), socket.create_server(("127.0.0.1", 0))
    (thread := threading.Thread(target=asyncio.run, args=(serve(),))).start()
    yield f"https://127.0.0.1:{bound.getsockname()[1]}", str(folder / "ca.pem")
    thread.join()


@pytest.fixture
def http():
    """The elevenlabs SDK cannot close the client that it would make for itself."""
    with httpx.Client(timeout=240) as client:
        yield client


def test_the_elevenlabs_sdk(served, engine, http, tmp_path, monkeypatch):
    from elevenlabs import ElevenLabs
    from elevenlabs.core import ApiError

    sdk = ElevenLabs(base_url=served.url, api_key="unused", httpx_client=http)
    speech, pcm = sdk.text_to_speech, {"output_format": "pcm_24000"}
    size = 2 * len(engine.speech(ANSWER))
    assert [voice.voice_id for voice in sdk.voices.search(search="real").voices] == ["real"]
    assert sdk.voices.get("real") in sdk.voices.get_all().voices

    with av.open(io.BytesIO(b"".join(speech.convert("default", text=ANSWER)))) as file:
        assert (file.format.name, file.bit_rate) == ("mp3", pytest.approx(128000, rel=0.02))
        assert file.duration / 1e6 == pytest.approx(size / 48000, abs=0.1)
    assert len(b"".join(speech.stream("ryan", text=ANSWER, output_format="ulaw_8000"))) == size / 6
    chunks = list(speech.stream_with_timestamps("default", text=ANSWER, **pcm))
    assert sum(len(b64decode(chunk.audio_base_64)) for chunk in chunks) == size

    timed = speech.convert_with_timestamps("real", text=ANSWER, model_id="eleven_v3", **pcm)
    assert "".join(timed.alignment.characters) == ANSWER
    cut = round(timed.alignment.character_start_times_seconds[ANSWER.index("and")] * 24000)
    assert heard(b64decode(timed.audio_base_64)[: 2 * cut], 24000)[-1] == "station"

    with pytest.raises(ApiError, match="There is no model 'nothing'"):
        list(speech.convert("default", text="Hi.", model_id="nothing"))

    with behind_tls(served.url, tmp_path) as (url, authority):
        monkeypatch.setenv("SSL_CERT_FILE", authority)
        live = ElevenLabs(base_url=url, api_key="unused").text_to_speech
        text = iter(re.findall(r"\S+\s*", ANSWER))
        assert len(b"".join(live.convert_realtime("default", text=text, **pcm))) == size


@pytest.mark.parametrize("streamed", [True, False])
def test_what_home_assistant_sends(served, streamed):
    from wyoming import tts
    from wyoming.client import AsyncTcpClient
    from wyoming.info import Describe, Info

    port = int(re.search(r"Wyoming is on 127.0.0.1, port (\d+)", served.log.read_text())[1])

    async def ask(messages, until):
        """It opens a connection for each request."""
        async with AsyncTcpClient("127.0.0.1", port) as client:
            for message in messages:
                await client.write_event(message.event())
            events = [await client.read_event()]
            while events[-1].type != until:
                events.append(await client.read_event())
            return events

    (info,) = asyncio.run(ask([Describe()], "info"))
    voices = {voice.name: voice.languages for voice in Info.from_event(info).tts[0].voices}
    assert voices["real"] == voices["piper:default"] == ["en_US"]

    voice, text = tts.SynthesizeVoice("real"), ANSWER.replace("on time", "**on time**")
    messages, until = [tts.Synthesize(text, voice)], "audio-stop"
    if streamed:
        chunks = map(tts.SynthesizeChunk, re.findall(".{1,5}", text))
        messages = [tts.SynthesizeStart(voice), *chunks, *messages, tts.SynthesizeStop()]
        until = "synthesize-stopped"
    start, *rest = asyncio.run(ask(messages, until))
    said = heard(b"".join(event.payload or b"" for event in rest), start.data["rate"])
    assert jiwer.wer(" ".join(words(ANSWER)), " ".join(said)) <= 0.15


def test_what_open_webui_sends(unconfigured):
    (block,) = docs.blocks(PAGE, "ini")
    setting = dict(line.removeprefix("AUDIO_TTS_").split("=") for line in block.splitlines())
    url = setting["OPENAI_API_BASE_URL"].replace("http://127.0.0.1:8000", unconfigured.url)
    with httpx.Client(base_url=url, trust_env=False, timeout=60) as http:
        assert [model["id"] for model in http.get("/audio/models").json()["models"]] == ["piper"]
        voices = {
            voice["id"]: voice["name"] for voice in http.get("/audio/voices").json()["voices"]
        }
        assert setting["VOICE"] in voices
        body = {"input": ANSWER, "voice": setting["VOICE"], "model": setting["MODEL"]}
        key = {"authorization": f"Bearer {setting['OPENAI_API_KEY']}"}
        reply = http.post("/audio/speech", json=body, headers=key)
    assert reply.headers["content-type"] == "audio/mpeg"
    with av.open(io.BytesIO(reply.content)) as file:
        assert 4 < file.duration / 1e6 < 9
