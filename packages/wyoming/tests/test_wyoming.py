"""The library's own client, against a gateway in this process and the fake engine."""

import asyncio
import json
import logging
import socket
from contextlib import asynccontextmanager
from functools import wraps
from unittest.mock import AsyncMock

import httpx
import numpy as np
import pytest
import yaml
from wyoming.client import AsyncTcpClient
from wyoming.event import Event
from wyoming.info import Describe, Info
from wyoming.ping import Ping
from wyoming.tts import (
    Synthesize,
    SynthesizeChunk,
    SynthesizeStart,
    SynthesizeStop,
    SynthesizeVoice,
)

from voicehub import InvalidInputError, LLMBackendSupport, TTSOutput, register_llm_backend_support
from voicehub.options import schema
from voicehub.plugin import Adapter, Audio
from voicehub_server import Gateway
from voicehub_testing import FakeEngine, Fault
from voicehub_wyoming.listener import announce

QWEN = "Qwen/Qwen3-TTS-12Hz-1.7B-"
STORY = "One more sentence of the story. " * 30
TAGGED = (
    'Drink <sub alias="water">H2O</sub> at gate <say-as interpret-as="characters">AB</say-as>.'
    ' <break time="700ms"/> Then rest.'
)
PROSODY = 'Say <prosody rate="slow">this</prosody> now.'


def run(test):
    return wraps(test)(lambda **fixtures: asyncio.run(asyncio.wait_for(test(**fixtures), 60)))


@pytest.fixture
def engine():
    with FakeEngine() as engine:
        yield engine


@pytest.fixture
def serve(engine, tmp_path, caplog):
    """Starts a gateway, and gives it with a `connect` that makes a client."""
    caplog.set_level(logging.INFO, "voicehub")

    @asynccontextmanager
    async def serving(on=engine, spare=None, **settings):
        entry = {"checkpoint": f"{QWEN}CustomVoice", "backend": "vllm", "endpoint": on.endpoint}
        config = {
            "models": {
                "main": entry,
                "second": entry | {"options": {"language": "French"}},
                "cloner": entry | {"checkpoint": f"{QWEN}Base"},
            },
            "voices": {"anna": {"options": {"voice": "vivian", "language": "German"}}},
        }
        if spare:
            config["models"]["spare"] = spare
            config["server"] = {"models": {"main": {"fallback": "spare"}}}
        (path := tmp_path / "voicehub.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        gateway = Gateway(config=path, **{"wyoming_port": 0, **settings})
        async with gateway.running():
            address = next(r.args for r in caplog.records if r.msg.startswith("Wyoming is on"))
            assert address[0] == "127.0.0.1"
            gateway.address, gateway.connect = address, lambda: AsyncTcpClient(*address)
            yield gateway

    yield serving
    assert [record for record in caplog.get_records("call") if record.exc_info] == []


async def send(client, *messages):
    for message in messages:
        await client.write_event(message if isinstance(message, Event) else message.event())


async def hear(client, until="audio-stop"):
    """The samples, and the other events up to `until` or an error."""
    pcm, events = b"", []
    while not events or events[-1].type not in (until, "error"):
        event = await client.read_event()
        if event.type == "audio-chunk":
            assert [event.data[key] for key in ("rate", "width", "channels")] == [24000, 2, 1]
            pcm += event.payload
        else:
            events.append(event)
    return np.frombuffer(pcm, "<i2") / 32768, events


async def until(condition):
    while not condition():
        await asyncio.sleep(0.01)


async def voices_of(gateway):
    async with gateway.connect() as client:
        await send(client, Describe())
        (program,) = Info.from_event(await client.read_event()).tts
    assert (program.installed, program.supports_synthesize_streaming) == (True, True)
    return {voice.name: voice.languages for voice in program.voices if voice.installed}


@run
async def test_every_listed_voice_has_a_language_and_speaks(serve, engine):
    async with serve() as gateway:
        voices = await voices_of(gateway)
        assert (voices["anna"], voices["second:ryan"]) == (["de"], ["fr"])
        assert {"en", "zh", "de"} < set(voices["default"]) == set(voices["ryan"])
        assert "cloner:default" not in voices  # it needs a clip
        async with gateway.connect() as client:
            for name in voices:
                await send(client, Synthesize("Hi.", SynthesizeVoice(name)))
                assert np.array_equal((await hear(client))[0], engine.speech("Hi.")), name
    sent = dict(zip(voices, engine.spoken, strict=True))
    assert (sent["anna"]["voice"], sent["anna"]["language"]) == ("vivian", "German")
    assert (sent["second:ryan"]["voice"], sent["second:ryan"]["language"]) == ("ryan", "French")


@run
async def test_the_configs_voices_are_listed_while_the_engine_is_down(serve, engine):
    async with serve() as gateway:
        engine.close()
        assert {"default", "anna"} <= set(await voices_of(gateway))


@run
async def test_a_stored_voice_is_listed_on_the_model_that_clones(serve, engine, tmp_path):
    TTSOutput(engine.speech("A recording of my own voice."), 24000).save(tmp_path / "me.wav")
    form = {"data": {"name": "me", "consent": "mine", "ref_text": "Hello."}}
    form["files"] = {"audio_sample": (tmp_path / "me.wav").read_bytes()}
    async with serve(voices_dir=str(tmp_path / "voices")) as gateway:
        async with httpx.AsyncClient(transport=httpx.ASGITransport(gateway)) as http:
            (await http.post("http://127.0.0.1/v1/audio/voices", **form)).raise_for_status()
        assert "en" in (await voices_of(gateway))["me"]
        async with gateway.connect() as client:
            await send(client, Synthesize("Hi.", SynthesizeVoice("me")))
            assert np.array_equal((await hear(client))[0], engine.speech("Hi."))
    assert engine.spoken[-1]["ref_text"] == "Hello."


@run
async def test_connections_past_the_limit_are_refused(serve):
    async with serve(max_connections=1) as gateway, gateway.connect() as first:
        await send(first, Ping())
        await first.read_event()
        async with gateway.connect() as second:
            assert "too many connections" in (await second.read_event()).data["text"]


@run
async def test_a_language_alone_chooses_a_voice(serve, engine):
    async with serve() as gateway, gateway.connect() as client:
        await send(client, Synthesize("Hola.", SynthesizeVoice(language="es-MX")))
        assert len((await hear(client))[0])
        assert engine.spoken[-1]["language"] == "Spanish"
        await send(client, Synthesize("Hei.", SynthesizeVoice(language="fi")))
        assert "No voice here speaks 'fi'" in (await hear(client))[1][-1].data["text"]


@run
async def test_a_fallback_speaks_although_it_takes_no_language(serve, engine):
    class Beeps(Adapter):
        def start(self, job):
            yield Audio(engine.speech(job.text), 24000)

    record = ("beeps", "native", ("speech",), "speech", "numpy", "any")
    register_llm_backend_support(LLMBackendSupport(*record, options=schema(), adapter=Beeps))
    engine.fail(Fault.DROP)
    spare = {"checkpoint": "beep", "model_type": "beeps"}
    async with serve(spare=spare) as gateway, gateway.connect() as client:
        await send(client, Synthesize("Hi.", SynthesizeVoice("ryan", "en")))
        samples, events = await hear(client)
    assert np.array_equal(samples, engine.speech("Hi."))
    assert "language was ignored" in events[-1].data["warnings"][-1]


@run
async def test_speakers_are_listed_and_asked_for_by_name(serve):
    asked = []

    class Choir(Adapter):
        def list_speakers(self, options):
            return ["03", "spike"]

        def start(self, job):
            asked.append(job.options.get("speaker_name"))
            yield Audio(np.sin(np.arange(24000, dtype=np.float32) / 10) / 2, 24000)

    options = schema(speaker_name={"type": "string"})
    record = ("choir", "native", ("speech",), "speech", "none", "any")
    register_llm_backend_support(LLMBackendSupport(*record, options=options, adapter=Choir))
    spare = {"checkpoint": "choir", "model_type": "choir"}
    async with serve(spare=spare) as gateway, gateway.connect() as client:
        await client.write_event(Describe().event())
        voices = {v.name: v for v in Info.from_event(await client.read_event()).tts[0].voices}
        assert [speaker.name for speaker in voices["spare:default"].speakers] == ["03", "spike"]
        assert voices["default"].speakers is None
        voice = SynthesizeVoice("spare:default", speaker="03")
        await client.write_event(Synthesize("Hi.", voice).event())
        while (event := await client.read_event()).type != "audio-stop":
            assert event.type != "error", event.data
    assert asked[-1] == "03"


@run
async def test_arriving_text_is_heard_early_and_only_once(serve, engine):
    async with serve() as gateway, gateway.connect() as client:
        for _ in range(2):
            await send(
                client, SynthesizeStart(), *map(SynthesizeChunk, ["The **li", "ght** is on. A"])
            )
            assert (await client.read_event()).type == "audio-start"
            whole = Synthesize("The **light** is on. All set. 🎉")
            await send(client, SynthesizeChunk("ll set. 🎉"), whole, SynthesizeStop())
            samples, events = await hear(client, "synthesize-stopped")
            assert np.array_equal(samples, engine.speech("The light is on. All set."))
            assert [event.type for event in events] == ["audio-stop", "synthesize-stopped"]
        assert 'model="main",route="wyoming",status="200"} 2.0' in gateway.metrics()


@run
async def test_a_stream_with_no_chunks_speaks_its_whole_text_or_nothing(serve, engine):
    async with serve() as gateway, gateway.connect() as client:
        await send(client, SynthesizeStart(), Synthesize("Hi."), SynthesizeStop())
        assert np.array_equal((await hear(client, "synthesize-stopped"))[0], engine.speech("Hi."))
        await send(client, SynthesizeStart(), SynthesizeChunk("🎉"), SynthesizeStop())
        samples, (start, stop, _) = await hear(client, "synthesize-stopped")
        assert (len(samples), start.data["rate"]) == (0, 24000)
        assert "nothing to say" in stop.data["warnings"][0]


@run
async def test_ssml_is_read_a_ping_is_answered_and_an_unknown_event_is_dropped(serve, engine):
    async with serve() as gateway, gateway.connect() as client:
        await send(client, Event("from-the-future"), Ping("there?"))
        assert (await client.read_event()).data == {"text": "there?"}
        await send(client, Synthesize('<sub alias="water">H2O</sub>', text_format="ssml"))
        assert np.array_equal((await hear(client))[0], engine.speech("water"))


@run
async def test_tags_are_honoured_or_refused_as_in_python(serve, engine):
    async with engine.model(f"{QWEN}CustomVoice") as model:
        expected = pytest.approx((await model.agenerate(TAGGED)).audio, abs=1e-4)
    async with serve() as gateway, gateway.connect() as client:
        await send(client, Synthesize(TAGGED))
        assert (await hear(client))[0] == expected
        chunks = SynthesizeChunk(TAGGED[:20]), SynthesizeChunk(TAGGED[20:])
        await send(client, SynthesizeStart(), *chunks, SynthesizeStop())
        assert (await hear(client, "synthesize-stopped"))[0] == expected
        await send(client, Synthesize(PROSODY))
        samples, (error,) = await hear(client)
        assert (len(samples), "<prosody>" in error.data["text"]) == (0, True)


@run
async def test_a_failure_half_way_is_an_error_and_never_an_end(serve, engine):
    engine.fail(Fault.EMPTY, when=lambda text: "second" in text)
    async with serve() as gateway, gateway.connect() as client:
        await send(client, SynthesizeStart(), SynthesizeChunk("This is the first. And"))
        assert (await client.read_event()).type == "audio-start"
        await send(client, SynthesizeChunk(" the second."), SynthesizeStop())
        (error,) = (await hear(client))[1]
        assert (error.data["code"], await client.read_event()) == ("engine_failed", None)


@run
async def test_the_queue_is_shared_and_leaving_frees_the_slot(serve):
    with FakeEngine(real_time_factor=1) as paced:
        async with serve(paced, concurrency=1, queue=0) as gateway:
            async with gateway.connect() as first, gateway.connect() as second:
                await send(first, Synthesize(STORY))
                await first.read_event()
                await send(second, Synthesize("Hi."))
                assert (await second.read_event()).data["code"] == "queue_full"
            await until(lambda: gateway.models["main"].active == 0)
            await until(lambda: any(request.aborted for request in paced.requests))


@run
async def test_stopping_the_gateway_is_an_error_for_a_speech_in_progress(serve):
    async with serve() as gateway:
        await (client := gateway.connect()).connect()
        await send(client, SynthesizeStart(), SynthesizeChunk("Hello there. And"))
        await client.read_event()
    assert (await hear(client))[1][-1].data["code"] == "unavailable"
    await client.disconnect()


def line(kind, **data):
    return json.dumps({"type": kind, "data": data}).encode() + b"\n"


START = line("synthesize-start")
REFUSED = {
    b"POST / HTTP/1.1\r\nHost: x\r\n": "well-formed",
    b"[]\n": "well-formed",
    b"{}\n": "well-formed",
    b"[" * 4000 + b"\n": "well-formed",
    b"x" * 6000: "well-formed",
    b'{"type": "ping", "data": 1}\n': "well-formed",
    b'{"type": "ping", "data_length": 1.5}\n{}': "well-formed",
    b'{"type": "ping", "payload_length": 1000000000000}\n': "limit of 5000 bytes",
    line("ping", text="\ud800"): "well-formed",
    line("synthesize"): "well-formed",
    line("synthesize", text=5): "must be a string",
    line("synthesize", text=" "): "nothing to say",
    line("synthesize", text="x" * 101): "limit of 100",
    line("synthesize", text="Hi.", voice={"name": 5}): "must be strings",
    line("synthesize", text="Hi.", voice={"name": "nobody"}): "nobody",
    line("synthesize", text="Hi.", voice={"name": "../ryan"}): "must be a name",
    line("synthesize", text="Hi.", voice={"speaker": "3"}): "no option 'speaker'",
    line("synthesize", text="Hi.", text_format="latex"): "text_format",
    line("synthesize", text="Hi.", unreadable="drop"): "one of error, skip",
    line("synthesize-chunk", text="Hi."): "out of place",
    START + START: "out of place",
    START + line("synthesize-chunk", text=["Hi."]): "must be a string",
    START + line("synthesize-chunk", text="x" * 60) * 2: "limit of 100",
    START: "No more text came",
    b"": "No request came",
}


@run
async def test_bad_input_gets_an_error_that_says_why(serve):
    async def refused(address, data):
        reader, writer = await asyncio.open_connection(*address)
        writer.write(data)
        reply = await reader.read()
        writer.close()
        assert json.loads(reply.partition(b"\n")[0])["type"] == "error", data
        assert REFUSED[data] in reply.decode(), data

    async with serve(max_body_bytes=5000, max_text_chars=100, idle_seconds=2) as gateway:
        await asyncio.gather(*(refused(gateway.address, data) for data in REFUSED))


@run
async def test_an_event_far_larger_than_any_text_is_refused_unread(serve):
    async with serve() as gateway:
        reader, writer = await asyncio.open_connection(*gateway.address)
        writer.write(b'{"type": "synthesize", "data_length": 12000000}\n')
        assert b"limit of 305536 bytes" in await reader.read()
        writer.close()


@run
async def test_the_gateways_keys_and_host_do_not_apply_to_the_wyoming_port(serve, monkeypatch):
    monkeypatch.setenv("VOICEHUB_SERVER_KEYS", "sesame")
    async with serve(host="127.0.0.2") as gateway:  # `serve` asserts Wyoming's own address
        assert "default" in await voices_of(gateway)


@run
async def test_a_taken_port_and_an_unreachable_announcement_stop_the_gateway(serve):
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        pytest.raises(InvalidInputError, match="another --wyoming-host or --wyoming-port"),
    ):
        await serve(wyoming_port=taken.getsockname()[1]).__aenter__()
    with pytest.raises(InvalidInputError, match="that the network can reach"):
        await serve(wyoming_zeroconf=True).__aenter__()


@run
async def test_zeroconf_announces_the_address_and_the_port(monkeypatch):
    network = AsyncMock()
    monkeypatch.setattr("wyoming.zeroconf.AsyncZeroconf", lambda: network)
    await announce("192.0.2.7", 10200)
    (service,) = network.async_register_service.await_args.args
    assert (service.type, service.port) == ("_wyoming._tcp.local.", 10200)
    assert (service.parsed_addresses(), service.name[:9]) == (["192.0.2.7"], "voicehub-")


@run
async def test_the_port_does_not_open_beside_named_keys_until_it_is_given_one(serve, monkeypatch):
    monkeypatch.setenv("TEAM_KEY", "secret")
    keys = {"team": {"env": "TEAM_KEY", "models": ["second"]}}
    with pytest.raises(InvalidInputError, match="Set keyless"):
        await serve(keys=keys).__aenter__()
    async with serve(keys=keys, keyless="team") as gateway, gateway.connect() as client:
        await send(client, Describe())
        voices = Info.from_event(await client.read_event()).tts[0].voices
    assert {voice.attribution.name for voice in voices} == {"second"}
