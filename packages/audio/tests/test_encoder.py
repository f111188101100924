import io
import subprocess
import sys
from itertools import pairwise

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub import InvalidInputError
from voicehub.plugin import Audio
from voicehub_audio.internal import FORMATS, Encoder, Tempo

COMPRESSED = ["mp3", "opus", "aac", "flac"]


def tone(seconds, rate, pitch=440):
    time = np.arange(round(seconds * rate)) / rate
    return (0.5 * np.sin(2 * np.pi * pitch * time)).astype(np.float32)


def pitch_of(samples, rate):
    return np.abs(np.fft.rfft(samples, 4 * rate)).argmax() / 4


def encode(samples, rate, format, cuts=(), **settings):
    encoder, edges = Encoder(format, **settings), [0, *sorted(cuts), len(samples)]
    parts = [encoder.feed(Audio(samples[start:end], rate)) for start, end in pairwise(edges)]
    return b"".join(parts) + encoder.finish()


def decode(data):
    with av.open(io.BytesIO(data)) as file:
        frames, floats = list(file.decode(audio=0)), av.AudioResampler("flt")
    parts = [part.to_ndarray()[0] for frame in frames for part in floats.resample(frame)]
    return np.concatenate(parts), frames[0].sample_rate


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("rate", [8000, 22050, 37000, 96000])
@pytest.mark.parametrize("format", [*COMPRESSED, "wav"])
def test_every_format_holds_all_of_the_sound(format, rate, streamed):
    data = encode(tone(1.013, rate), rate, format, range(0, rate, 999), streamed=streamed)
    samples, rate = decode(data)
    loud = np.flatnonzero(np.abs(samples) > 0.2)
    assert (loud[-1] - loud[0]) / rate == pytest.approx(1.013, abs=0.003)
    assert pitch_of(samples, rate) == pytest.approx(440, abs=1)


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=8, derandomize=True, deadline=None, database=None)
@given(cuts=st.lists(st.integers(0, 11025), max_size=8))
def test_the_bytes_do_not_depend_on_the_cuts(format, cuts):
    rate = 24000 if 24000 in FORMATS[format].rates else 8000
    samples, asked = tone(0.5, 22050), {"sample_rate": rate}
    assert encode(samples, 22050, format, cuts, **asked) == encode(samples, 22050, format, **asked)


@pytest.mark.parametrize("format", COMPRESSED)
def test_a_compressed_stream_holds_little_back(format):
    samples, rate = decode(Encoder(format).feed(Audio(tone(0.5, 24000), 24000)))
    assert len(samples) / rate > 0.38


@pytest.mark.parametrize("format", ["wav", "flac", "mp3"])
def test_a_whole_file_states_its_length(format):
    data = encode(tone(1, 24000), 24000, format, [5000], streamed=False)
    delay = 529 if format == "mp3" else 0  # the decoder's, which PyAV 19 leaves in
    assert soundfile.info(io.BytesIO(data)).frames in (24000, 24000 + delay)


@pytest.mark.parametrize("streamed", [True, False])
@pytest.mark.parametrize("law", ["ulaw", "alaw"])
def test_g711_is_a_byte_for_each_sample_at_8_khz(law, streamed):
    data = encode(tone(1, 22050), 22050, law, [5000], streamed=streamed)
    samples, _ = soundfile.read(
        io.BytesIO(data), format="RAW", subtype=law.upper(), samplerate=8000, channels=1
    )
    assert len(data) == 8000
    assert np.abs(samples - tone(1, 8000))[100:-100].max() < 0.02


@pytest.mark.parametrize("bit_rate", [32000, 192000])
def test_a_bit_rate_sets_the_size(bit_rate):
    data = encode(tone(4, 44100), 44100, "mp3", bit_rate=bit_rate)
    assert 8 * len(data) / 4 == pytest.approx(bit_rate, rel=0.03)
    with pytest.raises(InvalidInputError, match="for a lossy format"):
        Encoder("wav", bit_rate=bit_rate)


def test_a_change_of_rate_midway_keeps_the_length_and_the_pitch():
    encoder = Encoder("wav")
    parts = [encoder.feed(Audio(tone(1, rate), rate)) for rate in (24000, 44100, 16000, 24000)]
    samples, rate = decode(b"".join(parts) + encoder.finish())
    assert (len(samples), rate) == (96000, 24000)
    assert [pitch_of(second, rate) for second in samples.reshape(4, -1)] == [440] * 4


@pytest.mark.parametrize("speed", [0.25, 0.4, 0.75, 1.5, 2, 3, 4])
def test_tempo_keeps_the_pitch_and_both_ends(speed):
    samples = np.concatenate([tone(0.2, 24000, 900), tone(2, 24000), tone(0.2, 24000, 1500)])
    tempo, edge = Tempo(speed, 24000), round(0.12 * 24000 / speed)
    paced = np.concatenate([*map(tempo.feed, np.array_split(samples, 7)), tempo.finish()])
    assert len(paced) == round(len(samples) / speed)
    heard = [pitch_of(part, 24000) for part in (paced[:edge], paced, paced[-edge:])]
    assert heard == pytest.approx([900, 440, 1500], rel=0.02)


@settings(max_examples=20, derandomize=True, deadline=None, database=None)
@given(cuts=st.lists(st.integers(0, 11025), max_size=8), speed=st.sampled_from([0.3, 1.5]))
def test_tempo_does_not_depend_on_the_cuts(cuts, speed):
    def paced(parts):
        tempo = Tempo(speed, 22050)
        return np.concatenate([*map(tempo.feed, parts), tempo.finish()])

    samples = tone(0.5, 22050)
    assert np.array_equal(paced(np.split(samples, sorted(cuts))), paced([samples]))


def test_what_cannot_be_made_is_refused():
    with pytest.raises(InvalidInputError, match="one of mp3, opus"):
        Encoder("wma")
    with pytest.raises(InvalidInputError, match="opus takes a sample_rate of 8000, 12000"):
        Encoder("opus", sample_rate=44100)
    with pytest.raises(InvalidInputError, match="speed must be"):
        Tempo(float("nan"), 24000)


def test_wav_needs_no_ffmpeg():
    program = (
        "import sys, numpy, voicehub_audio.internal, voicehub.plugin as p\n"
        "encoder = voicehub_audio.internal.Encoder('wav', sample_rate=16000)\n"
        "assert encoder.feed(p.Audio(numpy.ones(9000, 'f'), 24000)) and 'av' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
