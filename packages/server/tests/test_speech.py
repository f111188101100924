"""What a good request gets."""

import base64
import io
import json
import wave

import numpy as np
import pytest
from conftest import decode, entry, refusal, samples

from voicehub_testing import tone_wav

TEXT = "Fetch six masks."
LONG = "One more sentence of the story. " * 30
FORMATS = {
    "mp3": ("audio/mpeg", "mp3"),
    "opus": ("audio/ogg", "ogg"),
    "aac": ("audio/aac", "aac"),
    "flac": ("audio/flac", "flac"),
    "wav": ("audio/wav", "wav"),
}


def events(reply):
    return [json.loads(line[6:]) for line in reply.text.splitlines() if line]


@pytest.mark.parametrize("stream", [True, False])
@pytest.mark.parametrize("format", FORMATS)
def test_bytes_media_type_and_request_agree(gateway, engine, format, stream):
    reply = gateway.speak(TEXT, response_format=format, stream=stream)
    audio, rate, container = decode(reply.content)
    assert (reply.headers["content-type"], container) == FORMATS[format]
    assert ("content-length" in reply.headers) is not stream
    loud = np.flatnonzero(np.abs(audio) > 0.1)
    assert (loud[-1] - loud[0]) / rate == pytest.approx(len(engine.speech(TEXT)) / 24000, abs=0.005)


@pytest.mark.parametrize(("law", "media_type"), [("ulaw", "audio/pcmu"), ("alaw", "audio/pcma")])
def test_a_telephones_formats_are_at_8_khz(gateway, engine, law, media_type):
    reply = gateway.speak(TEXT, response_format=law)
    assert (reply.headers["content-type"], reply.headers["x-sample-rate"]) == (media_type, "8000")
    assert len(reply.content) == len(engine.speech(TEXT)) / 3
    assert "8000" in refusal(gateway.speak(TEXT, response_format=law, sample_rate=16000))


def test_the_default_format_is_mp3(gateway):
    assert decode(gateway.speak(response_format=None).content)[2] == "mp3"


def test_pcm_is_the_engines_own_samples(gateway, engine):
    assert np.array_equal(samples(gateway.speak(TEXT).content), engine.speech(TEXT))


def test_long_text_is_one_wav_with_one_header(gateway, engine):
    data = gateway.speak(LONG, response_format="wav").content
    assert (data.count(b"RIFF"), data[40:44]) == (1, b"\xff" * 4)
    with wave.open(io.BytesIO(data)) as file:
        assert file.getparams()[:3] == (1, 2, 24000)
        assert len(file.readframes(10**8)) // 2 == len(engine.speech(LONG))


@pytest.mark.parametrize(("asked", "rate"), [(None, 24000), (16000, 16000)])
def test_a_stereo_engine_at_another_rate_gives_mono_pcm_at_the_stated_one(gateway, asked, rate):
    reply = gateway.speak(TEXT, model="fish", sample_rate=asked)
    assert (reply.headers["x-sample-rate"], reply.headers["x-channels"]) == (str(rate), "1")
    assert len(samples(reply.content)) == round(14 * 0.06 * rate)


@pytest.mark.parametrize("speed", [0.25, 1.5, 4])
def test_speed_keeps_the_pitch_and_does_not_rest_on_the_engine(gateway, engine, speed):
    normal, paced = engine.speech("a" * 40), samples(gateway.speak("a" * 40, speed=speed).content)
    assert "speed" not in engine.spoken[-1]
    assert len(paced) == round(len(normal) / speed)
    pitches = [np.abs(np.fft.rfft(audio, 24000)).argmax() for audio in (normal, paced)]
    assert pitches[1] == pytest.approx(pitches[0], abs=3)


def test_a_callers_speed_multiplies_the_configs_and_a_speed_of_1_leaves_it(serve, engine):
    gateway = serve({"models": {"main": entry(engine, options={"speed": 1.5})}})
    gateway.speak("a" * 40, speed=1)
    assert engine.spoken[-1]["speed"] == 1.5
    paced = samples(gateway.speak("a" * 40, speed=2).content)
    assert engine.spoken[-1].get("speed", 1) == 1
    assert len(paced) == len(engine.speech("a" * 40)) / 3


@pytest.mark.parametrize("format", ["mp3", "pcm"])
def test_events_carry_the_same_bytes(gateway, format):
    reply = gateway.speak(TEXT, response_format=format, stream_format="sse")
    *deltas, done = events(reply)
    assert reply.headers["content-type"] == "text/event-stream"
    assert {delta["type"] for delta in deltas} == {"speech.audio.delta"}
    assert (done["type"], done["usage"]["total_tokens"]) == ("speech.audio.done", 17)
    audio = b"".join(base64.b64decode(delta["audio"]) for delta in deltas)
    assert audio == gateway.speak(TEXT, response_format=format).content


@pytest.mark.parametrize("format", FORMATS)
def test_sound_arrives_while_the_engine_still_speaks(gateway, paced, format):
    with gateway.stream(LONG[:290], model="paced", response_format=format) as reply:
        data, chunks = b"", reply.iter_bytes()
        while len(data) < 2000:
            data += next(chunks)
        assert not paced.requests[-1].finished
    assert np.abs(decode(data)[0]).max() > 0.1


@pytest.mark.parametrize(
    ("model", "voice", "sent"),
    [
        ("tts-1", "alloy", ("ryan", None)),
        ("gpt-4o-mini-tts-2025-12-15", "ash", ("ryan", None)),
        ("Qwen/Qwen3-TTS-12Hz-1.7B-CustomVoice", "default", ("ryan", None)),
        ("tts-1", "nova", ("vivian", None)),
        ("MAIN", {"id": "vivian"}, ("vivian", None)),
        ("tts-1", "Narrator", ("vivian", "Calm.")),
        ("narrator", "nova", ("vivian", "Calm.")),
        ("narrator", "ryan", ("ryan", "Calm.")),
        ("tts-1", "Main:vivian", ("vivian", None)),
    ],
)
def test_model_and_voice_names_choose_the_engines_voice(gateway, engine, model, voice, sent):
    assert gateway.speak(model=model, voice=voice, instructions="").status_code == 200
    assert (engine.spoken[-1]["voice"], engine.spoken[-1].get("instructions")) == sent


def test_unknown_names_fail_with_the_choices(gateway):
    assert "Did you mean 'main'?" in refusal(gateway.speak(model="mane"))
    assert "Known: main, paced" in refusal(gateway.speak(model="xyz"))
    assert "default, vivian, ryan" in refusal(gateway.speak(voice="nobody"))
    assert "belongs to the model main" in refusal(gateway.speak(model="fish", voice="narrator"))


def test_a_route_receives_unknown_names_as_the_upstream_model(serve, engine):
    models = {"main": entry(engine), "any": entry(engine, options={"voice": "vivian"})}
    gateway = serve({"models": models, "server": {"unknown_models": "any"}})
    for name in [f"vendor/model-{number}" for number in (*range(40), 0)]:
        assert len(samples(gateway.speak(TEXT, model=name).content)) == len(engine.speech(TEXT))
        assert (engine.spoken[-1]["model"], engine.spoken[-1]["voice"]) == (name, "vivian")
    assert gateway.metric("requests_total", model="any") == 41
    assert "must be a name" in refusal(gateway.speak(model="/models/private"))


def test_family_options_and_clips_reach_the_engine(gateway, engine):
    clip = "data:audio/wav;base64," + base64.b64encode(tone_wav()).decode()
    reply = gateway.speak(model="cloner", ref_audio=clip, ref_text="A tone.", seed=7, top_k=None)
    assert reply.status_code == 200
    sent = engine.spoken[-1]
    assert (sent["ref_audio"], sent["ref_text"], sent["seed"]) == (clip, "A tone.", 7)


def test_the_lists_have_the_shapes_that_clients_read(gateway):
    models = gateway.http.get("/v1/models").json()["data"]
    assert [model["id"] for model in models][:2] + models[0]["aliases"][:1] == [
        *("main", "paced", "tts-1")
    ]
    main = gateway.http.get("/v1/audio/models").json()["models"][0]
    assert (main["id"], main["name"], main["options"]["seed"]["type"]) == (
        "main",
        "main",
        "integer",
    )
    voices = gateway.http.get("/v1/audio/voices").json()["voices"]
    names = ["default", "narrator", "nova", "vivian", "ryan"]
    assert [(voice["id"], voice["name"]) for voice in voices] == [(name, name) for name in names]
    assert {"alloy", "nova"} & set(voices[0]["aliases"]) == {"alloy"}


def test_the_log_and_the_metrics_tell_of_a_request_without_its_text(gateway):
    before = gateway.metric("audio_seconds_total", model="main")
    request = gateway.speak("Confidential.").headers["x-request-id"]
    line = gateway.wait_for(rf"id={request} .*")[0]
    assert "route=/v1/audio/speech status=200 model=main format=pcm chars=13" in line
    assert "Confidential" not in gateway.log
    assert gateway.metric("audio_seconds_total", model="main") - before == pytest.approx(0.78)
    for name in ("first_audio_seconds", "real_time_factor", "queue_seconds"):
        assert gateway.metric(f"{name}_sum", model="main") > 0
