"""The client of the PCM service. `tests/indextts` runs these on the service's own routes too."""

import http.client
import json
import shutil
import time
from contextlib import closing

import numpy as np
import pytest
from fake_service import RATE, speech

from voicehub import (
    AutoModelForTextToSpeech,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    TruncatedSpeechError,
    VoiceHubWarning,
)
from voicehub_indextts import service as client

TEXT = "Your train leaves at nine."
HAPPY = [0.8, 0, 0, 0, 0, 0, 0, 0]


@pytest.fixture
def model(service):
    settings = {"endpoint": service.url}
    with AutoModelForTextToSpeech.from_pretrained(
        "IndexTeam/IndexTTS-2", llm_backend_config=settings
    ) as model:
        yield model


def post(service, **body):
    with closing(http.client.HTTPConnection(service.url.removeprefix("http://"))) as connection:
        headers = {"content-type": "application/json"}
        connection.request("POST", "/v1/text2audio/stream", json.dumps(body), headers)
        reply = connection.getresponse()
        return reply.status, reply.getheader("content-type"), reply.read()


def test_the_quirks_that_the_client_guards_against(service):
    for voice in ("nobody", "a"):
        status, kind, pcm = post(service, text=TEXT, voice=voice, config={"max_mel_tokens": 20})
        assert (status, kind) == (200, "audio/L16; rate=16000; channels=1")
        assert pcm == speech(TEXT, 20).tobytes()
        assert service.spoken[-1][1] == str(service.default_clip)
    assert post(service, text=" ")[0] == 400
    assert post(service, text=TEXT, model="IndexTeam/IndexTTS-2")[0] == 404
    with pytest.raises(http.client.IncompleteRead):
        post(service, text=TEXT, prompt_audio=str(service.root / "missing.wav"))


def test_the_samples_arrive_exactly(service, model):
    output = model.generate(TEXT)
    assert (output.sample_rate, output.metadata["backend"]) == (RATE, "omnirt")
    assert np.array_equal(output.audio * 32768, speech(TEXT))
    # The rest is left to the service's own settings.
    assert service.spoken == [(TEXT, str(service.default_clip), {"max_mel_tokens": 1500})]


def test_a_stream_sounds_before_the_reply_ends(service, model):
    service.pause = 0.3
    chunks = [(time.monotonic(), chunk.audio) for chunk in model.stream(TEXT)]
    assert chunks[-1][0] - chunks[0][0] > 0.1
    assert np.array_equal(np.concatenate([audio for _, audio in chunks]) * 32768, speech(TEXT))


@pytest.mark.parametrize(
    ("options", "added"),
    [
        ({"emo_vector": HAPPY, "emo_alpha": 0.6, "use_random": True}, {}),
        ({"emo_text": "What a day!"}, {"use_emo_text": True}),
        ({"emo_audio_prompt": "/srv/sad.wav", "emo_alpha": 0.5}, {}),
        ({"token_window_size": 20, "token_window_hop": 50}, {"streaming_mode": "token_window"}),
        (
            {"token_window_context": 0, "token_window_overlap_ms": 40},
            {"streaming_mode": "token_window"},
        ),
        ({"do_sample": False}, {"streaming_mode": "token_window"}),
        ({"num_beams": 2, "top_k": 5, "interval_silence_ms": 100}, {"streaming_mode": "segment"}),
    ],
)
def test_options_reach_the_model_with_the_switches_they_need(service, model, options, added):
    model.generate(TEXT, **options)
    assert service.spoken[0][2] == {**options, **added, "max_mel_tokens": 1500}


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"reference_text": "Hello."}, "reference_text"),
        ({"reference_audio": "me.wav"}, "native-only"),
        ({"seed": 1}, "seed"),
        ({"voice": "a b"}, "voice must match"),
        ({"voice": "ada", "prompt_audio": "/srv/me.wav"}, "ignore voice"),
        ({"emo_vector": [1, 0]}, "emo_vector"),
        ({"emo_alpha": 0.5}, "ignore emo_alpha"),
        ({"emo_alpha": 2, "emo_vector": HAPPY}, "emo_alpha must"),
        ({"emo_text": "Oh!", "use_emo_text": False}, "ignore emo_text"),
        ({"emo_text": "Oh!", "emo_vector": HAPPY}, "ignore emo_vector"),
        ({"emo_vector": HAPPY, "emo_audio_prompt": "/srv/sad.wav"}, "ignore emo_audio_prompt"),
        ({"use_random": True}, "ignore use_random"),
        ({"quick_streaming_tokens": 0}, "ignore quick_streaming_tokens"),
        ({"token_window_size": 3}, "at least 4"),
        ({"token_window_size": 30, "num_beams": 3}, "ignore num_beams"),
        ({"token_window_hop": 30, "streaming_mode": "segment"}, "ignore token_window_hop"),
        ({"token_window_overlap_ms": 60}, "unless token_window_context is 0"),
        ({"do_sample": False, "streaming_mode": "segment"}, "ignore do_sample"),
        ({"do_sample": False, "temperature": 0.5}, "ignore temperature"),
        ({"streaming_mode": "fast"}, "segment, token_window"),
    ],
)
def test_what_the_service_would_ignore_is_refused(service, model, options, named):
    with pytest.raises(LLMBackendCompatibilityError, match=named):
        model.generate(TEXT, **options)
    assert not service.spoken


def test_a_voice_is_checked_against_the_folder(service, model):
    assert model.list_voices() == ["ada", "bruno"]
    model.generate(TEXT, voice="bruno")
    for voice in ("nobody", "unfinished"):
        with pytest.raises(LLMBackendCompatibilityError, match="It has: ada, bruno"):
            model.generate(TEXT, voice=voice)
    assert [clip for _, clip, _ in service.spoken] == [f"{service.voices}/system/bruno/prompt.wav"]


def test_a_voice_on_another_machine_gets_a_warning(service, model, monkeypatch):
    monkeypatch.setattr(client, "_THIS_MACHINE", ())
    with pytest.warns(VoiceHubWarning, match="cannot confirm the voice 'ada'"):
        model.generate(TEXT, voice="ada")
    with pytest.raises(LLMBackendCompatibilityError, match="no list of voices"):
        model.list_voices()
    shutil.rmtree(service.voices)
    with pytest.raises(LLMBackendCompatibilityError, match="It has: none"):
        model.generate(TEXT, voice="ada")


def test_the_silent_cut_is_an_error(service, model):
    with pytest.raises(TruncatedSpeechError, match="budget of 40 tokens") as caught:
        model.generate(TEXT, max_new_tokens=40)
    assert len(caught.value.audio) == len(speech(TEXT, 40))
    assert len(model.generate(TEXT, max_new_tokens=90).audio) == len(speech(TEXT))


def test_a_take_that_babbles_to_the_budget_is_redone(service, model):
    service.babbles, text = 1, " ".join([TEXT] * 6)
    output = model.generate(text)
    assert (output.metadata["retries"], len(output.audio)) == (1, len(speech(text)))


def test_long_text_goes_in_order_and_under_the_budget(service, model):
    text = " ".join(f"This is sentence number {number}." for number in range(30))
    output = model.generate(text)
    assert " ".join(piece for piece, *_ in service.spoken) == text
    assert output.metadata["pieces"] == len(service.spoken) > 4


def test_a_broken_reply_is_retried_unless_it_was_heard(service, model):
    service.failures, service.pause = 1, 0.1
    assert len(model.generate(TEXT).audio) == len(speech(TEXT))
    service.failures = 1
    with pytest.raises(LLMBackendRequestError, match="service's log") as caught:
        list(model.stream(TEXT))
    assert caught.value.discard


def test_a_clip_is_a_path_on_the_service(service, model):
    clip = f"{service.voices}/clones/ada/prompt.wav"
    model.generate(TEXT, prompt_audio=clip)
    assert service.spoken[0][1] == clip
    with pytest.raises(LLMBackendRequestError, match="path may be wrong"):
        model.generate(TEXT, prompt_audio=f"{clip}.old", max_retries=0)


def test_the_probe_gives_the_status(service, model):
    engine = model.probe()
    assert engine.engine == "OmniRT (device auto, token_window streaming, 16000 Hz)"
    assert (engine.models, engine.problems) == (("IndexTeam/IndexTTS-2",), ())
    service.default_clip.unlink()
    [problem] = model.probe().problems
    assert "OMNIRT_INDEXTTS_PROMPT_AUDIO" in problem
    assert model.launch_command().endswith(f"--port {service.url.rpartition(':')[2]}")


def test_a_disabled_runtime_is_named_and_not_retried(service, model):
    service.enabled = False
    assert "OMNIRT_INDEXTTS_RUNTIME=1" in model.probe().problems[0]
    with pytest.raises(LLMBackendRequestError, match="OMNIRT_INDEXTTS_RUNTIME=1") as caught:
        model.generate(TEXT)
    assert caught.value.retries == 0
