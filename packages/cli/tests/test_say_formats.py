"""`say` in the gateway's formats, at a rate and a loudness."""

import io

import numpy as np
import pytest
import soundfile

RAW = {"ulaw": ("ULAW", 8000), "alaw": ("ALAW", 8000), "pcm": ("PCM_16", 24000)}


def heard(data, format):
    subtype, rate = RAW.get(format, (None, None))
    raw = {"format": "RAW", "channels": 1} if subtype else {}
    samples, rate = soundfile.read(io.BytesIO(data), samplerate=rate, subtype=subtype, **raw)
    return rate, round(len(samples) / rate, 2), round(20 * np.log10(samples.std()))


@pytest.mark.parametrize(
    ("flags", "name", "expected"),
    [  # The level is RMS, which for these low beeps is up to 1 dB above their LUFS.
        ("-o a.ulaw", "a.ulaw", (8000, 0.6, -14)),
        ("-o a.mp3 --sample-rate 16000 --loudness -25", "a.mp3", (16000, 0.6, -24)),
        ("--format alaw --loudness -20", "speech.alaw", (8000, 0.6, -20)),
        ("-o - --format pcm --loudness -20", "-.pcm", (24000, 0.6, -19)),
        ("-o - --format ulaw", "-.ulaw", (8000, 0.6, -17)),
    ],
)
def test_it_writes_the_format_at_the_rate_and_level(voicehub, engine, flags, name, expected):
    out, _ = voicehub("say", "Hello there", *flags.split(), *engine.flags)
    data = out or (voicehub.folder / name).read_bytes()
    assert heard(data, name.partition(".")[2]) == expected


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o a.wav --format ulaw", "suffix names"),
        ("-o a.opus --sample-rate 44100", "sample_rate of"),
    ],
)
def test_what_a_file_cannot_hold_is_refused_before_any_speech(voicehub, engine, flags, message):
    assert message in voicehub("say", "Hi", *flags.split(), *engine.flags, status=2)[1]
    assert engine.spoken == []
