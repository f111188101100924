"""Picked chapters, a file for each, tags, ACX's rules and subtitles by word."""

import json
import re
import struct
from pathlib import Path

import av
import numpy as np
import pytest

from voicehub import Word
from voicehub._plugins.hooks import plugin_manager
from voicehub_narrate.publishing import acx
from voicehub_testing import Reply
from voicehub_testing.sound import wav
from voicehub_text.internal import Caption, subtitles

BOOK = "# One\n\nThe first sentence.\n\n# Two: ../what?\n\nThe second one."
BOOK += "\n\n# Three\n\nThe end of it."
TITLES = ["One", "Two: ../what?", "Three"]


def image(name, codec, pixels):
    with av.open(name, "w", "image2", container_options={"update": "1"}) as file:
        stream = file.add_stream(codec)
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = 32, 48, pixels
        frame = av.VideoFrame.from_ndarray(np.full((48, 32, 3), 200, np.uint8))
        file.mux(stream.encode(frame) + stream.encode(None))
    return name


def tags_of(path):
    with av.open(str(path)) as file:
        tags = {k.lower(): v for k, v in (file.streams.audio[0].metadata | file.metadata).items()}
        covers = [bytes(next(file.demux(stream))) for stream in file.streams.video]
        return tags, covers


@pytest.fixture
def aligner(monkeypatch):
    """Times the fake engine's beeps, and lists the texts that it was given."""

    class Aligner(list):
        def align(self, audio, text, language):
            self.append(text)
            at, words = 0, []
            for found in re.finditer(r"\S+", text):
                words.append(Word(found[0], found.span(), at, at := at + 0.06 * len(found[0])))
            return words

    def install(aligner):
        monkeypatch.setattr(plugin_manager().hook, "voicehub_aligner", lambda **_: aligner)
        return aligner

    install(None)
    return lambda: install(Aligner())


def test_chapters_are_listed_without_speaking(voicehub, engine, write):
    listed = voicehub("narrate", write("a.md", BOOK), "--list-chapters", "--json")
    assert [(c["number"], c["title"], c["words"]) for c in listed] == [
        (1, "One", 4),
        (2, "Two: ../what?", 5),
        (3, "Three", 5),
    ]
    assert listed[0]["seconds"] == pytest.approx(len("OneThe first sentence.") / 15 + 2)
    assert re.search(r"3 +5 +0:00:02 +Three", voicehub("narrate", "a.md", "--list-chapters"))
    assert engine.requests == []


@pytest.mark.parametrize(("sample", "whole"), [("s.mp3", "b.m4b"), ("a.mp3", "a.m4b")])
def test_the_whole_book_reuses_a_samples_takes(voicehub, engine, write, decode, sample, whole):
    voicehub("narrate", write("a.md", BOOK), "--chapters", "3,1", "-o", sample)
    assert [title for title, _ in decode(sample)[2]] == ["One", "Three"]
    summary = voicehub("narrate", "a.md", "-o", whole, "--json")
    assert (summary["reused"], summary["takes"], len(engine.texts)) == (4, 2, 6)
    assert [title for title, _ in decode(whole)[2]] == TITLES


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o a.mp3 --chapters 2-9", "has 1 to 3"),
        ("-o a.mp3 --chapters 0", "has 1 to 3"),
        ("-o a.mp3 --chapters two", "as 2-4,7"),
        ("-o a.mp3 --split-chapters", "must be a folder"),
        ("-o a.mp3 --format m4a", "for split chapters"),
        ("-o out --split-chapters --subtitles a.srt", "only the subtitles' kind"),
        ("-o out --preset acx --bitrate 64k", "192 kbit/s"),
        ("-o a.flac --bitrate 64k", "lossless"),
        ("-o a.mp3 --bitrate 100k", "Try 64"),
        ("-o a.mp3 --bitrate 192k --sample-rate 22050", "Use 32000, 44100, 48000"),
        ("-o a.opus --sample-rate 44100", "no sample rate 44100"),
        ("-o a.mp3 --cover a.md", "not a JPEG"),
        ("-o a.mp3 --subtitles a.json --no-word-timings", "turned off"),
    ],
)
def test_refusals_come_before_any_speech(voicehub, engine, write, aligner, flags, message):
    assert message in voicehub("narrate", write("a.md", BOOK), *flags.split(), status=2)
    assert engine.spoken == []


@pytest.mark.parametrize(("backend", "takes"), [("sglang", 0), ("vllm", 1)])
def test_words_that_nothing_can_time_are_refused(voicehub, engine, write, aligner, backend, takes):
    """Only its answer shows whether vLLM-Omni times words."""
    flags = [*engine.flags, "--backend", backend]
    command = "narrate", write("a.md", BOOK), "-o=a.mp3", "--subtitles=a.json", "--jobs=1"
    assert "align extra" in voicehub(*command, status=2, flags=flags)
    assert len(engine.spoken) == takes
    assert not Path("a.mp3").exists()


@pytest.mark.parametrize("suffix", ["m4b", "mp3", "flac", "opus"])
def test_each_format_has_the_credits_and_the_cover(voicehub, write, decode, suffix):
    cover = image("c.jpg", "mjpeg", "yuvj420p")
    flags = ["--title=Mühle", "--author=A. Author", "--narrator=A voice", "--date=1901"]
    flags += ["--cover", cover, "--language=German", "-o", f"a.{suffix}", "--json"]
    summary = voicehub("narrate", write("a.md", BOOK), *flags)
    tags, covers = tags_of(f"a.{suffix}")
    names = ("title", "album", "artist", "composer", "date", "language")
    assert [tags[name] for name in names] == ["Mühle"] * 2 + ["A. Author", "A voice", "1901", "deu"]
    assert covers == [Path(cover).read_bytes()]
    samples, rate, chapters = decode(f"a.{suffix}")
    assert len(samples) / rate == pytest.approx(summary["audio_seconds"], abs=0.05)
    assert [title for title, _ in chapters] == TITLES


def test_a_cover_that_is_too_large_as_png_becomes_jpeg(voicehub, write, monkeypatch):
    monkeypatch.setattr("voicehub_audio.tags.MAX_COVER_BYTES", 100_000)
    noise = np.random.default_rng(0).bytes(3 * 200 * 200)
    header = struct.pack("<2sI4x4I2H24x", b"BM", 54 + len(noise), 54, 40, 200, 200, 1, 24)
    voicehub("narrate", write("a.md", BOOK), "--cover", write("c.bmp", header + noise), "-o=a.flac")
    [cover] = tags_of("a.flac")[1]
    assert cover.startswith(b"\xff\xd8\xff")
    assert len(cover) <= 100_000


def test_a_cover_of_another_kind_becomes_png(voicehub, write):
    voicehub("narrate", write("a.md", BOOK), "--cover", image("c.bmp", "bmp", "bgr24"), "-o=a.m4b")
    assert tags_of("a.m4b")[1][0].startswith(b"\x89PNG")


def test_split_chapters_are_tagged_files_that_add_up_to_the_book(voicehub, write, decode, aligner):
    voicehub("narrate", write("a.md", BOOK), "-o", "out.flac")
    flags = ["--split-chapters", "--format=flac", "--subtitles=srt", "--json"]
    summary = voicehub("narrate", "a.md", "-o", "out", *flags)
    files = sorted(Path("out").glob("*.flac"))
    assert [file.stem for file in files] == ["01 One", "02 Two .. what", "03 Three"]
    assert [file["path"] for file in summary["files"]] == list(map(str, files))
    assert summary["takes"] == 0
    tags = [tags_of(file)[0] for file in files]
    assert [(t["title"], t["track"]) for t in tags] == [
        (title, f"{number}/3") for number, title in enumerate(TITLES, 1)
    ]
    assert np.array_equal(np.concatenate([decode(f)[0] for f in files]), decode("out.flac")[0])
    assert Path("out/03 Three.srt").read_text("utf-8").startswith("1\n00:00:00,000 -->")


def decibels(samples):
    return 10 * np.log10(np.mean(np.square(samples, dtype=float)))


def test_the_acx_preset_meets_the_rules_even_with_high_peaks(voicehub, engine, write, decode):
    spiky = 1200 * np.sin(np.arange(48000) / 9)
    spiky[4000::4000] = 30000
    engine.fail(
        Reply(wav(spiky.astype("<i2").tobytes(), 24000)), when=lambda text: "second" in text
    )
    summary = voicehub("narrate", write("a.md", BOOK), "-o", "out", "--preset=acx", "--json")
    assert len(summary["files"]) == 3
    for file in summary["files"]:
        samples, rate, _ = decode(file["path"])
        with av.open(file["path"]) as opened:
            assert {packet.size for packet in opened.demux(audio=0)} <= {626, 627, 0}  # 192 kbit/s
        peak = 20 * np.log10(np.abs(samples).max())
        assert (rate, -23 < decibels(samples) < -18, peak < -3) == (44100, True, True)
        assert (file["rms"], file["peak"]) == pytest.approx((decibels(samples), peak), abs=0.06)
        for room in (samples[: int(0.9 * rate)], samples[-int(1.9 * rate) :]):
            assert -90 < decibels(room) < -60
            assert decibels(room) == pytest.approx(file["noise_floor"], abs=1)
    said = voicehub("narrate", "a.md", "-o", "out", "--preset=acx")
    assert re.search(
        r"01 One.mp3: 0:00:05, RMS -2\d.\d, peak -\d+.\d, noise floor -7\d.\d dB", said
    )


def test_a_chapter_over_the_presets_longest_file_is_cut(voicehub, write, monkeypatch):
    monkeypatch.setattr(acx, "MAX_SECONDS", 7)
    text = "# One\n\n" + " ".join(f"Sentence number {n}." for n in range(4))
    files = voicehub("narrate", write("a.md", text), "-o", "out", "--preset=acx", "--json")["files"]
    assert [Path(file["path"]).name for file in files] == ["01 One (1).mp3", "01 One (2).mp3"]
    assert all(file["seconds"] <= 7 for file in files)


def test_a_missed_rule_is_a_warning(voicehub, write, monkeypatch):
    monkeypatch.setattr(acx, "_ROOM_TONE", -40)
    said = voicehub("narrate", write("a.md", "Hello there."), "-o", "out", "--preset=acx")
    assert re.search(r"misses ACX's rules: its noise floor of -4\d.\d dB is over -60", said)


def test_bit_rate_and_sample_rate_are_honoured(voicehub, write):
    voicehub("narrate", write("a.md", BOOK), "-o=a.mp3", "--bitrate=128k", "--sample-rate=48000")
    with av.open("a.mp3") as file:
        context = file.streams.audio[0].codec_context
        assert (context.bit_rate, context.sample_rate) == (128000, 48000)


@pytest.mark.parametrize("stored_first", [False, True])
def test_each_written_word_is_timed_in_the_book(
    voicehub, engine, write, decode, aligner, stored_first
):
    command = ["narrate", write("a.md", "# Sums\n\nIt costs $5, they say."), "-o", "a.wav"]
    command += ["--spoken-forms", "--language=en", "--loudness=off"]
    if stored_first:
        voicehub(*command)
    aligned = aligner()
    for _ in range(2):
        voicehub(*command, "--subtitles=a.json")
    assert (len(engine.spoken), len(aligned)) == (2, 2)
    words, (audio, rate, _) = json.loads(Path("a.json").read_bytes())["words"], decode("a.wav")
    assert [word["text"] for word in words] == ["Sums", "It", "costs", "$5", "they", "say"]
    for word, said in zip(words, ["Sums", "It", "costs", "five dollars,", "they"], strict=False):
        heard = audio[round(word["start"] * rate) : round(word["end"] * rate)]
        assert np.array_equal(heard, engine.speech(said))


def test_cues_follow_the_words_unless_timings_are_off(voicehub, write, aligner):
    aligned, text = aligner(), "a " * 40 + "b, " + "Wonderful " * 5 + "end."
    voicehub("narrate", write("a.txt", text), "-o=a.wav", "--subtitles=a.vtt")
    assert "00:00:02.520 --> 00:00:05.460\nWonderful" in Path("a.vtt").read_text("utf-8")
    voicehub("narrate", "a.txt", "-o=b.wav", "--subtitles=b.vtt", "--no-word-timings")
    assert len(aligned) == 1


def test_a_cue_whose_words_take_no_time_lasts_as_long_as_its_passage():
    words = [Word("Go", (0, 2), 3, 3), Word("on", (3, 5), 3, 3)]
    [cue] = subtitles([Caption("Go on.", 1, 3, words)], ".srt")
    assert cue == "1\n00:00:01,000 --> 00:00:03,000\nGo on.\n\n"
