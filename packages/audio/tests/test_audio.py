import base64
import io

import av
import numpy as np
import pytest
import soundfile

from voicehub import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    TTSOutput,
    register_llm_backend_support,
)
from voicehub.plugin import ClipLimits, read_clip, speech_record
from voicehub_audio import convert
from voicehub_testing import FakeEngine

register_llm_backend_support(speech_record("cloner", "vllm", "any"))


def tone(seconds, rate):
    return (0.5 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate) / rate)).astype(np.float32)


def phone_recording(seconds, container="ipod", codec="aac"):
    """Stereo, with sound in one channel only."""
    buffer, left = io.BytesIO(), tone(seconds, 48000)
    with av.open(buffer, "w", format=container) as file:
        stream = file.add_stream(codec, rate=48000, layout="stereo")
        frame = av.AudioFrame.from_ndarray(
            np.stack([left, 0 * left]), format="fltp", layout="stereo"
        )
        frame.sample_rate, frame.pts = 48000, 0
        file.mux(stream.encode(frame) + stream.encode(None))
    return buffer.getvalue()


def clone(path):
    with FakeEngine() as engine, engine.model("any", "cloner") as model:
        model.generate("Hi.", reference_audio=path)
    return soundfile.read(
        io.BytesIO(base64.b64decode(engine.spoken[0]["ref_audio"].partition(",")[2]))
    )


@pytest.mark.parametrize("encoding", [("ipod", "aac"), ("adts", "aac"), ("webm", "libopus")])
def test_a_phone_recording_under_the_wrong_name_is_mixed_down_and_sent(tmp_path, encoding):
    (path := tmp_path / "me.wav").write_bytes(phone_recording(3, *encoding))
    audio, rate = clone(path)
    assert (audio.ndim, len(audio) / rate) == (1, pytest.approx(3, abs=0.06))
    assert audio.std() == pytest.approx(0.25 / 2**0.5, rel=0.1)


def test_a_recording_that_is_too_long_is_refused_and_not_shortened():
    with pytest.raises(LLMBackendCompatibilityError, match="too long"):
        clone(phone_recording(70))


@pytest.mark.parametrize("encoding", [("ipod", "aac"), ("webm", "libopus")])
def test_a_recording_that_is_cut_is_refused(encoding):
    whole = phone_recording(8, *encoding)
    with pytest.raises(InvalidInputError, match="damaged"):
        clone(whole[: len(whole) // 2])


def test_a_playlist_cannot_make_it_open_another_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "private.m4a").write_bytes(phone_recording(3))
    with pytest.raises(InvalidInputError, match="not audio"):
        clone(b"ffconcat version 1.0\nfile private.m4a\n")


@pytest.mark.parametrize("rate", [24000, 44100, 37000])
@pytest.mark.parametrize("suffix", ["m4a", "aac", "webm"])
def test_saving_keeps_the_length_and_the_pitch(tmp_path, suffix, rate):
    with av.open(TTSOutput(tone(4, rate), rate).save(tmp_path / f"tone.{suffix}")) as file:
        frames = list(file.decode(audio=0))
    audio = np.concatenate([frame.to_ndarray()[0] for frame in frames])
    seconds = len(audio) / frames[0].sample_rate
    assert seconds == pytest.approx(4.04, abs=0.05)  # codecs pad, and never trim
    assert np.abs(np.fft.rfft(audio)).argmax() / seconds == pytest.approx(440, abs=1)


@pytest.mark.parametrize("container", ["matroska", "flac"])  # through FFmpeg, and libsndfile
def test_a_small_clip_that_decodes_to_too_many_samples_is_refused(container):
    buffer, rate = io.BytesIO(), 192_000
    with av.open(buffer, "w", format=container) as file:
        stream = file.add_stream("flac", rate=rate, layout="mono")
        for second in range(2**25 // rate + 1):
            frame = av.AudioFrame.from_ndarray(np.zeros((1, rate), np.int16), "s16", "mono")
            frame.sample_rate, frame.pts = rate, second * rate
            file.mux(stream.encode(frame))
        file.mux(stream.encode(None))
    assert buffer.tell() < 2**20
    with pytest.raises(InvalidInputError, match="too many samples"):
        read_clip(buffer.getvalue(), ClipLimits(), "any")


@pytest.mark.parametrize(
    ("suffix", "subtype"), [("ulaw", "ULAW"), ("alaw", "ALAW"), ("pcm", "PCM_16")]
)
def test_converted_speech_is_saved_for_a_telephone(tmp_path, suffix, subtype):
    speech = TTSOutput(tone(1, 22050), 22050)
    path = convert(speech, sample_rate=8000, loudness=-20).save(tmp_path / f"a.{suffix}")
    audio, _ = soundfile.read(path, format="RAW", samplerate=8000, channels=1, subtype=subtype)
    assert (len(audio), np.abs(np.fft.rfft(audio)).argmax()) == (8000, 440)
    # LUFS weigh 440 Hz a little less than 1 kHz.
    assert 20 * np.log10(audio.std()) == pytest.approx(-19.5, abs=0.2)
    assert (speech.sample_rate, speech.file_path) == (22050, None)


def test_converted_speech_is_not_saved_over_its_own_clip(tmp_path):
    (path := tmp_path / "me.m4a").write_bytes(phone_recording(3))
    with FakeEngine() as engine, engine.model("any", "cloner") as model:
        speech = convert(model.generate("Hi.", reference_audio=path), loudness=-20)
    with pytest.raises(InvalidInputError, match="would be replaced"):
        speech.save(path)
