import errno
import io

import av
import numpy as np
import pytest

from voicehub import InvalidInputError, VoiceHubWarning
from voicehub_audio.books import SUFFIXES, ChapterMark, write_book

CHAPTERS = [ChapterMark("Één; a=b\n#c", 0, 1.75), ChapterMark("雨" * 100, 1.75, 7)]


def sweep(count, rate):
    time = np.arange(count) / rate
    return (0.3 * np.sin(2 * np.pi * (200 + 40 * time) * time)).astype(np.float32)


def written(suffix, samples, rate, **labels):
    write_book(file := io.BytesIO(), suffix, np.array_split(samples, 9), rate, **labels)
    return io.BytesIO(file.getvalue())


def decoded(file, rate):
    resampler = av.AudioResampler("flt", rate=rate)
    frames = [*file.decode(audio=0), None]
    return np.concatenate([p.to_ndarray()[0] for f in frames for p in resampler.resample(f)])


@pytest.mark.parametrize("rate", [22050, 24000, 37000])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_book_decodes_to_its_sound_and_its_chapters(suffix, rate):
    samples = sweep(7 * rate, rate)
    with av.open(written(suffix, samples, rate, title="Tides", chapters=CHAPTERS)) as file:
        sound = decoded(file, rate)
        found = [
            (c["metadata"]["title"], round(float(c["start"] * c["time_base"]), 3))
            for c in file.chapters()
        ]
        tags = {**file.metadata, **file.streams.audio[0].metadata}
    assert 0 <= len(sound) - len(samples) + 2 <= 1026
    # PyAV 19 leaves the decoder's delay before an MP3.
    lead = len(sound) - len(samples) if suffix == ".mp3" else 0
    assert np.corrcoef(sound[max(lead, 0) :][: len(samples) - 2], samples[:-2])[0, 1] > 0.99
    if suffix != ".wav":
        assert (tags["title"], found) == ("Tides", [("Één; a=b #c", 0), ("雨" * 85, 1.75)])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_is_the_systems_own_error(suffix, capfd):
    class Full(io.BytesIO):
        def write(self, data):
            if self.tell() + len(data) > 5000:
                raise OSError(errno.ENOSPC, "No space left on device")
            return super().write(data)

    with pytest.raises(OSError, match="No space") as raised:
        write_book(Full(), suffix, [sweep(240_000, 24000)], 24000)
    assert (type(raised.value), capfd.readouterr().err) == (OSError, "")


@pytest.mark.parametrize("suffix", [".mp3", ".m4b"])
def test_more_chapters_than_players_count_get_a_warning_and_an_m4b_is_an_audiobook(suffix):
    marks = [ChapterMark(f"{n}", n / 100, (n + 1) / 100) for n in range(256)]
    with pytest.warns(VoiceHubWarning, match="255 of this file's 256"):
        write_book(file := io.BytesIO(), suffix, [np.zeros(24000, "f")], 8000, chapters=marks)
    with av.open(io.BytesIO(file.getvalue())) as book:
        assert len(book.chapters()) == 256
        assert book.metadata.get("media_type") == {".m4b": "2"}.get(suffix)


def test_a_book_with_an_unknown_suffix_is_refused():
    with pytest.raises(InvalidInputError, match=r"Use \.wav"):
        written(".xyz", sweep(100, 24000), 24000)
