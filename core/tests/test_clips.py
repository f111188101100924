import base64
import io
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import soundfile

from voicehub import InvalidInputError, LLMBackendCompatibilityError
from voicehub._media.audio import clip_cache as clips
from voicehub_testing import tone_wav

CLIP = tone_wav(2)
URL = "data:audio/wav;base64," + base64.b64encode(CLIP).decode()


def sent(body):
    return soundfile.SoundFile(io.BytesIO(base64.b64decode(body["ref_audio"].partition(",")[2])))


def encoded(seconds, rate, container, subtype=None):
    buffer, tone = io.BytesIO(), np.sin(2 * np.pi * 220 * np.arange(seconds * rate) / rate)
    soundfile.write(
        buffer, np.stack([0.6 * tone, 0.2 * tone], axis=1), rate, subtype, format=container
    )
    return buffer.getvalue()


def test_a_path_bytes_and_a_data_url_are_the_same_clip_encoded_once(connect, tmp_path, monkeypatch):
    engine, model = connect()
    (path := tmp_path / "mé too.wav").write_bytes(CLIP)
    decoded, decode = [], clips.decode_clip
    monkeypatch.setattr(clips, "decode_clip", lambda *given: decoded.append(1) or decode(*given))
    wrapped = "data:application/octet-stream;base64," + base64.encodebytes(CLIP).decode()
    for source in (path, str(path), CLIP, bytearray(CLIP), URL, wrapped):
        model.generate("Hi.", speaker_audio_path=source)
    assert [body["ref_audio"] for body in engine.spoken] == [URL] * 6
    assert len(decoded) == 1


def test_a_url_is_passed_on_and_never_fetched(connect):
    engine, model = connect()
    model.generate("Hi.", reference_audio=f"{engine.endpoint}/clip.wav?v=1")
    assert [request.json["ref_audio"] for request in engine.requests] == [
        f"{engine.endpoint}/clip.wav?v=1"
    ]


@pytest.mark.parametrize(
    ("container", "subtype", "rate"),
    [
        ("WAV", "FLOAT", 44100),
        ("WAVEX", "PCM_24", 96000),
        ("FLAC", None, 16000),
        ("OGG", None, 22050),
        ("MP3", None, 44100),
        ("AIFF", None, 8000),
    ],
)
def test_a_clip_is_known_by_its_content_and_sent_as_mono_wav(
    connect, tmp_path, container, subtype, rate
):
    engine, model = connect()
    (path := tmp_path / "me.wav").write_bytes(encoded(3, rate, container, subtype))
    model.generate("Hi.", reference_audio=path)
    clip = sent(engine.spoken[0])
    assert (clip.format, clip.subtype, clip.channels, clip.samplerate) == (
        "WAV",
        "PCM_16",
        1,
        min(rate, 48000),
    )
    assert clip.frames / clip.samplerate == pytest.approx(3, abs=0.06)
    assert clip.read().std() == pytest.approx(0.4 / 2**0.5, rel=0.05)


def test_a_long_mp3_loses_no_sample(connect, capfd):
    engine, model = connect()
    mp3 = encoded(10, 24000, "MP3")
    model.generate("Hi.", reference_audio=mp3)
    expected = soundfile.read(io.BytesIO(mp3))[0].mean(axis=1)
    np.testing.assert_allclose(sent(engine.spoken[0]).read(), expected, atol=1e-4)
    assert capfd.readouterr().err == ""


def test_callers_with_different_clips_under_one_name_do_not_mix(connect, tmp_path):
    engine, model = connect()
    path = tmp_path / "guest.wav"
    for pitch in (200, 300):  # the same size, and perhaps the same timestamp
        path.write_bytes(tone_wav(2, pitch=pitch))
        model.generate("Hi.", reference_audio=path)
    assert engine.spoken[0]["ref_audio"] != engine.spoken[1]["ref_audio"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: model.generate(str(n), reference_audio=tone_wav(n)), range(1, 9)))
    assert [sent(body).frames / 24000 for body in engine.spoken[2:]] == [
        int(body["input"]) for body in engine.spoken[2:]
    ]


def test_a_clip_over_the_engines_size_is_resampled_but_never_shortened(connect):
    engine, model = connect("sglang")
    model.generate("Hi.", reference_audio=tone_wav(120, 48000))
    assert (sent(engine.spoken[0]).frames, sent(engine.spoken[0]).samplerate) == (
        120 * 24000,
        24000,
    )
    with pytest.raises(LLMBackendCompatibilityError, match="10 MiB"):
        model.generate("Hi.", reference_audio=tone_wav(240))


@pytest.mark.parametrize(
    ("source", "error", "reason"),
    [
        (encoded(70, 8000, "FLAC"), LLMBackendCompatibilityError, "too long.*30 s.*transcript"),
        (tone_wav(0.5), LLMBackendCompatibilityError, "too short: it lasts 0.50 s"),
        (CLIP[:-500], InvalidInputError, "cut short"),
        (encoded(3, 8000, "AIFF")[:-500], InvalidInputError, "cut short"),
        (encoded(3, 8000, "FLAC")[:-500], InvalidInputError, "is not"),
        (encoded(6, 8000, "MP3")[:-1500], InvalidInputError, "cut short"),
        (encoded(6, 8000, "OGG")[:-900], InvalidInputError, "cut short"),
        ("UklGR" * 999, InvalidInputError, "data:audio"),
        (tone_wav(0), InvalidInputError, "no samples"),
        (b"", InvalidInputError, "empty"),
        (b"Dear diary, " * 99, InvalidInputError, "is not"),
        ("data:text/plain;base64,AAAA", InvalidInputError, "data:audio"),
        ("data:audio/wav;base64,!!!!", InvalidInputError, "base64"),
        ("file://elsewhere/me.wav", InvalidInputError, "HTTP"),
        ("http://", InvalidInputError, "URL"),
        (42, InvalidInputError, "path, bytes"),
        ("no-such-clip.wav", FileNotFoundError, "no-such-clip.wav"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_clip_is_refused_before_any_request(connect, source, error, reason):
    engine, model = connect()
    with pytest.raises(error, match=reason):
        model.generate("Hi.", reference_audio=source)
    assert engine.connections == 0


def test_more_than_64_mib_is_refused_in_any_form(connect, tmp_path):
    _, model = connect()
    with (path := tmp_path / "huge.wav").open("wb") as file:
        file.truncate(64 * 2**20 + 1)
    for source in (path, bytes(64 * 2**20 + 1), "data:audio/wav;base64," + "A" * 90_000_000):
        with pytest.raises(InvalidInputError, match="64 MiB"):
            model.generate("Hi.", reference_audio=source)
