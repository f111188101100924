"""The released manual's Python, as written but for its addresses."""

import asyncio
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
import soundfile

from voicehub import TTSModel, get_llm_backend_support
from voicehub_server import Gateway
from voicehub_testing import FakeEngine

from .. import docs
from ..environments import free_port
from ..gateway.processes import CUSTOM_VOICE, gateway
from . import manual
from .conftest import aimed_at

#: Their models need weights, or a server that has no fake. They run up to their first speech.
WITHOUT_A_MODEL = ("cpu-voices", "indextts", "native", "services", "tokens")
#: Those that have a test of their own. The clients' page has only other projects' code.
APART = (*WITHOUT_A_MODEL, "clients", "gateway", "requests", "tutorial", "voices")


def examples(pages):
    return [
        manual.case(code, id=f"{page}-{number}")
        for page in pages
        for number, code in enumerate(manual.blocks(page))
    ]


@pytest.mark.parametrize("code", examples(page for page in manual.PAGES if page not in APART))
def test_each_example_runs_and_what_it_writes_is_speech(code, folder):
    with FakeEngine("sglang" if '"sglang"' in code else "vllm") as engine:
        docs.run(aimed_at(code, engine.endpoint))
    for name in re.findall(r'(?:output_file=|save\()"(.+?)"', code):
        assert soundfile.read(name)[0].std() > 0.01


class ReachedTheModel(Exception):
    pass


@pytest.mark.parametrize("code", examples(WITHOUT_A_MODEL))
def test_each_example_that_needs_weights_gives_options_that_its_model_takes(
    code, folder, engine, monkeypatch
):
    def stop(model, text=None, output_file=None, **options):
        for name in options:
            record, _ = get_llm_backend_support(model.model_type, model.llm_backend)
            assert name in record.schema["properties"]
        raise ReachedTheModel

    Path("checkpoints").mkdir()
    monkeypatch.setattr(TTSModel, "load", lambda model: model)
    for method in ("generate", "stream", "load_for_training"):
        monkeypatch.setattr(TTSModel, method, stop)
    with pytest.raises(ReachedTheModel):
        docs.run(aimed_at(code, engine.endpoint))


def test_a_request_file_runs(folder):
    output = docs.run(manual.blocks("requests")[0])["output"]
    assert soundfile.read(output.file_path)[0].std() > 0.01


def test_omnirts_call_makes_its_request(folder):
    making, _ = manual.blocks("requests")[1].split("result = ")
    assert "The ferry leaves at six." in repr(docs.run(making)["request"])


def test_openais_client_and_the_websocket_get_speech(folder, served):
    sdk, socket, _ = (aimed_at(code, served.url) for code in manual.blocks("gateway"))
    docs.run(sdk)["client"].close()
    assert soundfile.read("speech.mp3")[0].std() > 0.01
    assert 1 < len(docs.run(socket)["pcm"]) / 48000 < 6


def test_openais_client_stores_a_voice_and_speaks_in_it(folder, engine):
    soundfile.write("ada.mp3", *soundfile.read("ada.wav"))
    Path("voicehub.yaml").write_text(aimed_at(*manual.blocks("voices", "yaml"), engine.endpoint))
    with gateway(folder) as process:
        docs.run(aimed_at(*manual.blocks("voices"), process.url))["client"].close()
        assert httpx.delete(f"{process.url}/v1/audio/voices/Ada", trust_env=False).is_success
    assert engine.spoken[-1]["ref_text"] == "The exact words of the recording."


def test_the_gateways_plugin_serves_its_route_and_its_port(engine):
    port = free_port()
    plugin = docs.run(manual.blocks("gateway")[2], {"10300": str(port)})
    app = Gateway({"main": engine.model(CUSTOM_VOICE)})
    plugin["voicehub_routes"](app)

    async def call():
        client = httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1")
        async with app.running(), plugin["voicehub_lifespan"](app), client:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            writer.write(b"Hi.\n")
            pcm = await reader.read()
            writer.close()
            await writer.wait_closed()
            return pcm, await client.post("/telephone/ryan", json={"text": "Hi."})

    pcm, reply = asyncio.run(call())
    assert (len(pcm) // 2, reply.content[:4]) == (len(engine.speech("Hi.")), b"RIFF")


@pytest.mark.parametrize(
    ("code", "first"),
    [
        manual.case("".join(manual.blocks("tutorial")[first : first + 3]), first, id=kind)
        for kind, first in {"speech": 0, "tokens": 3, "own": 6, "tcp": 9}.items()
    ],
)
def test_the_tutorials_plugins_pass_their_tests(code, first, tmp_path):
    family, adapter, tests = manual.blocks("tutorial")[first : first + 3]
    files = {
        "voicehub_lark/__init__.py": family,
        "voicehub_lark/adapter.py": adapter,
        "test_lark.py": tests,
        "voicehub_lark-1.dist-info/METADATA": "Name: voicehub-lark\nVersion: 1\n",
        "voicehub_lark-1.dist-info/entry_points.txt": "[voicehub]\nlark = voicehub_lark:FAMILY\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    command = [sys.executable, "-m", "pytest", "-Werror", "-q"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
