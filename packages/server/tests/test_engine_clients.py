"""Requests as the clients of vLLM-Omni, SGLang-Omni and OmniRT send them."""

import base64
import json
import subprocess

import numpy as np
import pytest
from conftest import CUSTOM_VOICE, decode, entry, hear, refusal, samples, send, session
from websockets.exceptions import ConnectionClosedOK

from voicehub import AutoModelForTextToSpeech
from voicehub_testing import FakeEngine, tone_wav

CLIP_DATA = base64.b64encode(tone_wav()).decode()
CLIP = f"data:audio/wav;base64,{CLIP_DATA}"
EXCITED = {"instructions": "Speak with great enthusiasm"}
ENGLISH, CHINESE = {"language": "English"}, {"language": "Chinese"}
RAW_PCM = {"stream": True, "stream_format": "audio", "response_format": "pcm"}
#: The speech requests of vLLM-Omni's Qwen3-TTS recipe: the checkpoint's size, a text, and fields.
RECIPE = [
    ("1.7B", "Good day, how is it going?", ENGLISH),
    ("1.7B", "What splendid news!", EXCITED),
    ("1.7B", "Good day, how is it going?", ENGLISH | RAW_PCM),
    *(
        ("0.6B", text, fields)
        for card in ("RTX 4090", "A100 40GB")
        for text, fields in (
            (f"Qwen3-TTS speaks from one {card}.", ENGLISH),
            (f"这句话由{card}合成，用来测试。", CHINESE),
            (f"What splendid news from the {card}!", ENGLISH | EXCITED),
        )
    ),
]


def curl(*arguments):
    command = ["curl", "--silent", "--fail-with-body", "--noproxy", "*", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stdout
    return done.stdout


@pytest.mark.parametrize("size", ["1.7B", "0.6B"])
def test_every_curl_of_the_qwen3_tts_recipe(serve, engine, tmp_path, size):
    gateway = serve({"models": {"main": entry(engine, CUSTOM_VOICE.replace("1.7B", size))}})
    voices = json.loads(curl(f"{gateway.url}/v1/audio/voices"))["voices"]
    assert "vivian" in [voice["id"] for voice in voices]
    for text, fields in (request[1:] for request in RECIPE if request[0] == size):
        body = json.dumps({"input": text, "voice": "vivian", **fields}, ensure_ascii=False)
        url, kind = f"{gateway.url}/v1/audio/speech", "Content-Type: application/json"
        post = ("-X", "POST", url, "-H", kind, "-d", body)
        if "response_format" in fields:
            assert np.array_equal(samples(curl(*post, "--no-buffer")), engine.speech(text))
        else:
            curl(*post, "--output", tmp_path / "speech.wav")
            audio, rate, container = decode((tmp_path / "speech.wav").read_bytes())
            loud = np.flatnonzero(np.abs(audio) > 0.1)
            seconds = len(engine.speech(text)) / 24000
            assert (loud[-1] - loud[0]) / rate == pytest.approx(seconds, abs=0.01)
            assert container == "mp3"  # OpenAI's default, whatever the file is called
        sent = {name: fields[name] for name in ("language", "instructions") if name in fields}
        assert engine.spoken[-1].items() >= {"input": text, "voice": "vivian", **sent}.items()


def test_vllm_omnis_websocket_example_gets_every_event_that_it_reads(gateway, engine):
    settings = {"speaker": "Vivian", "task_type": "CustomVoice", "language": "Auto", "speed": 1.0}
    with session(gateway) as socket:
        send(socket, "session.config", response_format="wav", **settings)
        for index, text in enumerate(["The first one.", "And the second."]):
            send(socket, "input.text", text=text)
            send(socket, "input.done")
            start, (audio, done) = json.loads(socket.recv(20)), hear(socket)
            assert start["sentence_text"] == text
            for event in (start, done):
                assert (event["utterance_index"], event["sentence_index"]) == (index, 0)
            assert np.array_equal(decode(audio)[0], engine.speech(text))
        send(socket, "session.close")
        with pytest.raises(ConnectionClosedOK):
            socket.recv(20)


def test_our_own_websocket_client_can_use_the_gateway_as_its_engine(gateway, engine):
    with AutoModelForTextToSpeech.from_pretrained(
        CUSTOM_VOICE, llm_backend="vllm", llm_backend_config={"endpoint": gateway.url}
    ) as model:
        chunks = model.stream("Hello there.", stream_format="websocket")
        audio = np.concatenate([chunk.audio for chunk in chunks])
    assert np.array_equal(audio, engine.speech("Hello there."))


def test_the_voice_that_vllm_omnis_examples_always_send_is_dropped_where_it_has_no_use(
    gateway, engine
):
    clone = {"model": "cloner", "task_type": "Base", "ref_audio": CLIP, "ref_text": "A tone."}
    for voice in ({"voice": "vivian"}, {"speaker": "Vivian"}):
        assert gateway.speak(**clone, **voice).status_code == 200
        assert (engine.spoken[-1].get("voice"), engine.spoken[-1]["ref_audio"]) == (None, CLIP)
    assert "would ignore voice" in refusal(gateway.speak(**clone, voice="ryan"))


def test_session_close_loses_no_text(gateway, engine):
    with session(gateway) as socket:
        send(socket, "input.text", text="One.")
        send(socket, "input.done")
        send(socket, "input.text", text="And two")
        send(socket, "session.close")
        for text in ("One.", "And two"):
            assert np.array_equal(samples(hear(socket)[0]), engine.speech(text))
        with pytest.raises(ConnectionClosedOK):
            socket.recv(20)


@pytest.mark.parametrize("streamed", [True, False])
def test_stream_audio_chooses_between_a_stream_and_a_finished_file(gateway, engine, streamed):
    settings = {"stream_audio": streamed, "response_format": "wav"}
    with session(gateway) as socket:
        send(socket, "session.config", session=settings | {"split_granularity": "sentence"})
        assert json.loads(socket.recv(20)) == {"type": "session.configured", **settings}
        send(socket, "input.text", text="Hello there.")
        send(socket, "input.done")
        wav = hear(socket)[0]
    assert int.from_bytes(wav[40:44], "little") == (2**32 - 1 if streamed else len(wav) - 44)
    assert np.array_equal(samples(wav[44:]), engine.speech("Hello there."))


@pytest.mark.parametrize(
    "settings",
    [{"stream_audio": 1}, {"split_granularity": ["word"]}, {"session": []}, {"extra_params": 1}],
    ids=lambda settings: next(iter(settings)),
)
def test_a_bad_setting_is_named_in_the_message_that_the_engines_clients_print(gateway, settings):
    with session(gateway) as socket:
        send(socket, "session.config", **settings)
        error = json.loads(socket.recv(20))
    assert (error["status"], error["message"].split()[0]) == (400, *settings)


def test_extra_params_are_options_like_any_other(gateway, engine):
    reply = gateway.speak(extra_params={"top_k": 7, "top_p": None}, word_timestamps=False)
    assert (reply.status_code, engine.spoken[-1]["extra_params"]["top_k"]) == (200, 7)
    assert "given twice" in refusal(gateway.speak(top_k=5, extra_params={"top_k": 7}))
    assert "no option 'max_retries'" in refusal(gateway.speak(extra_params={"max_retries": 9}))
    for own in ({"speed": 0.25}, {"voice": "vivian"}):
        assert "outside of" in refusal(gateway.speak(voice="ryan", speed=0.25, extra_params=own))
    nested = {"ref_audio": "a.wav", "ref_text": "Hm."}
    assert "cannot name a file" in refusal(gateway.speak(model="cloner", extra_params=nested))
    assert "word_timestamps" in refusal(gateway.speak(word_timestamps=True))


@pytest.mark.parametrize(
    "clip", [{"audio_path": CLIP}, {"audio": CLIP}, {"data": CLIP_DATA, "media_type": "audio/wav"}]
)
def test_one_reference_is_the_clip_and_its_transcript(gateway, engine, clip):
    reply = gateway.speak(model="cloner", references=[{**clip, "text": "A tone."}])
    assert reply.status_code == 200, reply.text
    assert (engine.spoken[-1]["ref_audio"], engine.spoken[-1]["ref_text"]) == (CLIP, "A tone.")


def test_several_references_need_a_model_that_takes_several(gateway):
    two = 2 * [{"audio_path": CLIP, "text": "A tone."}]
    assert len(samples(gateway.speak("Hi.", model="fish", references=two).content)) == 4320
    assert "must hold one item" in refusal(gateway.speak(model="cloner", references=two))
    reply = gateway.speak(model="cloner", references=two[:1], ref_text="Other words.")
    assert "references and ref_text differ" in refusal(reply)
    reply = gateway.speak(model="cloner", references=[{"audio_path": "a.wav", "text": "Hm."}])
    assert refusal(reply).startswith("references cannot name a file")


@pytest.mark.parametrize(
    ("model", "field", "value", "ours"),
    [
        ("fish", "instructions", "Calm.", "instruct"),
        ("main", "instructions", 7, "instruct"),
        ("main", "task_type", 7, "mode"),
        ("cloner", "ref_audio", "a.wav", "reference_audio"),
    ],
)
def test_an_error_names_the_field_as_the_caller_wrote_it(gateway, model, field, value, ours):
    reply = gateway.speak(model=model, **{field: value})
    words = refusal(reply).replace("'", " ").split()
    assert (field in words, ours in words, reply.json()["error"]["param"]) == (True, False, field)


def test_one_model_is_described_by_any_of_its_names(gateway):
    main = gateway.http.get("/v1/models").json()["data"][0]
    for name in ("main", "tts-1", CUSTOM_VOICE, CUSTOM_VOICE.replace("/", "%2F")):
        assert gateway.http.get(f"/v1/models/{name}").json() == main
    assert gateway.http.get("/v1/models/narrator").json()["id"] == "narrator"
    assert "no model 'mane'" in refusal(gateway.http.get("/v1/models/mane"), 404)


def test_omnirt_model_chooses_the_provider_and_model_chooses_within_it(serve, engine):
    small = CUSTOM_VOICE.replace("1.7B", "0.6B")
    with FakeEngine("sglang") as other:
        podcast = {"model_type": "soulx", "backend": "soulx", "endpoint": other.endpoint}
        models = {"first": entry(other), "big": entry(engine), "small": entry(engine, small)}
        gateway = serve({"models": models | {"podcast": podcast}})
        for provider, model, checkpoint in (
            ("vllm-omni-speech", None, CUSTOM_VOICE),
            ("vllm-omni-speech", CUSTOM_VOICE, CUSTOM_VOICE),
            ("vllm-omni-speech", small, small),
            ("Small", "tts-1", small),
        ):
            assert gateway.speak(omnirt_model=provider, model=model).status_code == 200
            assert engine.spoken[-1]["model"] == checkpoint
        assert not other.spoken
    refusal(gateway.speak(omnirt_model="soulx-podcast-1.7b"))  # it needs a clip
    assert gateway.metric("requests_total", model="podcast") == 1
    assert "vllm-omni-speech" in refusal(gateway.speak(omnirt_model="indextts"))
    assert "not one of" in refusal(gateway.speak(omnirt_model="vllm-omni-speech", model="first"))
    assert "must be a name" in refusal(gateway.speak(omnirt_model=["big"]))
