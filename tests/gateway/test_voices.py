"""The openai SDK stores a voice, as the docs show, and speaks with it."""

import base64
import io
from pathlib import Path

import httpx
import numpy as np
import openai
import pytest
import soundfile

from voicehub_testing import tone_wav

from .. import docs


def test_the_sdk_creates_a_voice_speaks_with_it_and_deletes_it(
    keyed, engine, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    soundfile.write("ada.mp3", *soundfile.read(io.BytesIO(tone_wav(3))))
    here = {"http://127.0.0.1:8000": keyed.url, "unused": "sesame"}
    names = docs.run(docs.blocks("docs/guides/voices.md")[-1], here)
    client, voice, sent = names["client"], names["voice"], engine.spoken[-1]
    assert type(voice).model_validate(voice.to_dict()).object == "audio.voice"
    clip, rate = soundfile.read(io.BytesIO(base64.b64decode(sent["ref_audio"].partition(",")[2])))
    assert np.abs(np.fft.rfft(clip)).argmax() * rate / len(clip) == pytest.approx(220, abs=1)
    assert sent["ref_text"].startswith("The exact words")
    seconds = len(engine.speech(sent["input"])) / 24000
    assert soundfile.info("speech.mp3").duration == pytest.approx(seconds, abs=0.1)

    with client:
        # As the SDK's own arguments allow: with no transcript.
        again = {"name": voice.name, "audio_sample": Path("ada.mp3"), "consent": "cons_1"}
        with pytest.raises(openai.ConflictError, match="set overwrite"):
            client.audio.voices.create(**again)
        client.audio.voices.create(**again, extra_body={"overwrite": True})
        call = {"model": "tts-1", "voice": voice.id, "input": "Hi.", "response_format": "pcm"}
        pcm = client.audio.speech.create(**call).read()
        assert np.array_equal(np.frombuffer(pcm, "<i2") / 32768, engine.speech("Hi."))
        assert "ref_text" not in engine.spoken[-1]
        with pytest.raises(openai.BadRequestError, match="only from a recording"):
            client.audio.voices.create(name="Bo", type="prompt", prompt="Warm.")
        assert client.audio.voices.delete(voice.id).deleted
        with pytest.raises(openai.NotFoundError):
            client.audio.voices.delete(voice.id)


def test_storing_and_deleting_a_voice_need_the_key(keyed):
    with httpx.Client(base_url=f"{keyed.url}/v1/audio", trust_env=False) as http:
        assert [http.post("voices").status_code, http.delete("voices/a").status_code] == [401, 401]
