"""Every valid WAV decodes, however it is cut into reads; a cut one never does."""

import io
import struct
from itertools import pairwise

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from voicehub._media.audio.pcm import AudioError
from voicehub._media.audio.wav import WavDecoder
from voicehub.plugin import pcm16, wav_header

TONE = (0.5 * np.sin(np.arange(2000) / 9)).astype(np.float32)
PCM = pcm16(TONE)
LIST = b"LIST" + struct.pack("<I", 5) + b"INFOx\0"


def decode(data, cuts=()):
    decoder = WavDecoder(60)
    edges = [0, *sorted(cut % (len(data) + 1) for cut in cuts), len(data)]
    parts = [
        audio for a, b in pairwise(edges) for audio in decoder.feed(data[a:b])
    ] + decoder.finish()
    return np.concatenate([np.zeros(0, np.float32), *(part.samples for part in parts)])


def written(subtype, container="WAV", channels=1):
    buffer = io.BytesIO()
    sound = np.stack([TONE, TONE / 2], axis=1)[:, :channels]
    soundfile.write(buffer, sound, 8000, subtype, format=container)
    return buffer.getvalue()


def sized(riff, data):
    header = wav_header(8000, 0)
    return header[:4] + struct.pack("<I", riff) + header[8:40] + struct.pack("<I", data)


PLAIN = wav_header(8000, len(PCM)) + PCM
ODD_SHAPES = {
    "size 0": sized(0, 0) + PCM,
    "size 0 in a sized RIFF": sized(36, 0) + PCM,
    "open-ended": wav_header(8000) + PCM,
    "as sox writes to a pipe": sized(0x7FFFF024, 0x7FFFF000) + PCM,
    "LIST first": PLAIN[:12] + LIST + PLAIN[12:],
    "LIST without its pad byte": PLAIN[:12] + LIST[:-1] + PLAIN[12:],
    "LIST last": PLAIN + LIST,
    "ID3 trailer": PLAIN + b"TAG" + bytes(125),
    "repeated open header": wav_header(8000) + PCM[:1000] + wav_header(8000) + PCM[1000:],
    "header twice": wav_header(8000, 0) + wav_header(8000) + PCM,
    "files in a row": wav_header(8000, 1000) + PCM[:1000] + wav_header(8000, 3000) + PCM[1000:],
}
ENCODINGS = [
    *(
        (subtype, "WAV")
        for subtype in (
            "PCM_U8",
            "PCM_16",
            "PCM_24",
            "PCM_32",
            "FLOAT",
            "DOUBLE",
            "ULAW",
            "ALAW",
            "IMA_ADPCM",
            "MS_ADPCM",
        )
    ),
    *((subtype, container) for subtype in ("PCM_24", "FLOAT") for container in ("WAVEX", "RF64")),
]
cuts = st.lists(st.integers(0, 60) | st.integers(0, 40000), max_size=12)


@given(st.sampled_from(ENCODINGS), st.sampled_from([1, 2]), cuts)
def test_each_encoding_decodes_as_libsndfile_does(encoding, channels, cuts):
    data = written(*encoding, channels)
    expected = soundfile.read(io.BytesIO(data), dtype="float32", always_2d=True)[0].mean(axis=1)
    np.testing.assert_allclose(decode(data, cuts), expected, atol=1e-6)


@pytest.mark.parametrize("shape", ODD_SHAPES)
def test_an_odd_header_costs_no_sample_even_a_byte_at_a_time(shape):
    data = ODD_SHAPES[shape]
    assert pcm16(decode(data)) == pcm16(decode(data, range(len(data)))) == PCM


@given(st.sampled_from(ENCODINGS), st.integers(0, 10**6))
def test_a_file_shorter_than_its_header_says_is_an_error(encoding, where):
    data = written(*encoding)
    with pytest.raises(AudioError):
        decode(data[: where % (len(data) - 1)])


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (wav_header(8000) + PCM[:-1], "middle of a sample"),
        (wav_header(8000, 100) + PCM, "more audio than"),
        (wav_header(0, len(PCM)) + PCM, "no usable format"),
        (PLAIN[:12] + PLAIN[36:], "no format chunk"),
        (written("FLOAT")[:-4] + struct.pack("<f", np.nan), "not numbers"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_file_names_its_fault(data, reason):
    with pytest.raises(AudioError, match=reason):
        decode(data)


@given(st.integers(0, 43), st.binary(min_size=1, max_size=4))
def test_a_corrupt_header_gives_audio_or_an_audio_error(place, noise):
    try:
        samples = decode(PLAIN[:place] + noise + PLAIN[place + len(noise) :])
    except AudioError:
        return
    assert np.isfinite(samples).all()
