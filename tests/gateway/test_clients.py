"""Real clients at their defaults, on a gateway with no config. Whisper must hear the text."""

import asyncio
import os
import re
import subprocess
from pathlib import Path

import av
import httpx
import jiwer
import numpy as np
import openai
import pytest

from tests import docs
from tests.environments import QUIET, environment, free_port
from voicehub.internal import get_checker
from voicehub.plugin import Audio
from voicehub_server import Gateway

from .processes import CUSTOM_VOICE

pytestmark = pytest.mark.filterwarnings("ignore")  # transformers' own

HERE = Path(__file__).parent
TEXT = (
    "The train left the city just after sunrise. "
    "Most of the passengers stood by the windows and watched the houses grow smaller."
)


@pytest.fixture(scope="module")
def word_errors():
    whisper = get_checker("whisper")

    def measure(audio, text=TEXT):
        heard = whisper.check(audio, text, "English").heard
        return jiwer.wer(*(" ".join(re.findall(r"[a-z']+", t.lower())) for t in (text, heard)))

    return measure


def read_mp3(path):
    with av.open(path) as file:
        assert file.format.name == "mp3"
        frames = list(file.decode(audio=0))
    return Audio(np.concatenate([f.to_ndarray()[0] for f in frames]), frames[0].sample_rate)


@pytest.fixture
def sdk(unconfigured):
    with openai.OpenAI(base_url=f"{unconfigured.url}/v1", api_key="unused") as client:
        yield client


@pytest.mark.parametrize("extra", [{}, {"speed": 1.25}])
def test_sdk_gateway_piper_whisper(sdk, word_errors, tmp_path, extra):
    speech = sdk.audio.speech.create(model="tts-1", voice="alloy", input=TEXT, **extra)
    speech.write_to_file(tmp_path / "speech.mp3")
    assert word_errors(read_mp3(tmp_path / "speech.mp3")) <= 0.15


def test_the_sdk_lists_the_models_and_understands_a_refusal(sdk):
    assert [model.id for model in sdk.models.list()] == ["piper"]
    with pytest.raises(openai.BadRequestError, match="takes no option 'instructions'") as refusal:
        sdk.audio.speech.create(model="tts-1", voice="alloy", input="Hi.", instructions="Shout.")
    assert refusal.value.param == "instructions"


def test_pipecat_and_livekit(unconfigured, word_errors, tmp_path):
    python = environment(HERE / "agents.txt", torch=False)
    command = [python, "-P", HERE / "agents.py", f"{unconfigured.url}/v1", TEXT, tmp_path]
    subprocess.run(command, check=True, env=os.environ | QUIET | {"OTEL_SDK_DISABLED": "true"})
    for client in ("pipecat", "livekit"):
        samples = np.fromfile(tmp_path / f"{client}.pcm", "<i2").astype(np.float32) / 32768
        assert word_errors(Audio(samples, 24000)) <= 0.15, client


def test_the_manuals_examples(unconfigured, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sdk, socket = docs.blocks("docs/guides/gateway.md")
    here = {"127.0.0.1:8000": unconfigured.url.removeprefix("http://")}
    docs.run(sdk, here)["client"].close()
    assert 1 < len(read_mp3("speech.mp3").samples) / 22050 < 6
    assert 1 < len(docs.run(socket, here)["pcm"]) / 48000 < 6


def test_the_manuals_plugin(engine):
    port = free_port()
    plugin = docs.run(docs.blocks("docs/guides/gateway-plugins.md")[0], {"10300": str(port)})
    app = Gateway({"main": engine.model(CUSTOM_VOICE)})
    plugin["voicehub_routes"](app)

    async def call():
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
        async with app.running(), plugin["voicehub_lifespan"](app), client:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(b"Hi.\n")
            pcm = await reader.read()
            writer.close()
            return pcm, (await client.post("/telephone/ryan", json={"text": "Hi."})).content

    pcm, wav = asyncio.run(call())
    assert len(pcm) == 2 * len(engine.speech("Hi.")) == 3 * len(wav[44:])
