"""Pauses, clips and loudness, measured in the audio that is written."""

import re
from pathlib import Path

import av
import numpy as np
import pytest

from voicehub.plugin import pcm16
from voicehub_audio.internal import loudness
from voicehub_narrate import Book, Edition, Pauses
from voicehub_testing import Reply
from voicehub_testing.sound import wav

RATE = 24000


def tone(seconds, level=0.3, rate=RATE):
    return (level * np.sin(np.arange(round(seconds * rate)) * 880 * np.pi / rate)).astype("f4")


def hiss(seconds, level=3e-4):
    return np.random.default_rng(0).normal(0, level, round(seconds * RATE)).astype("f4")


def answer_with(engine, *parts):
    engine.fail(Reply(wav(pcm16(np.concatenate(parts)), RATE)), when=lambda _: True)


def gaps(samples, rate):
    steps = np.diff(np.flatnonzero(np.abs(samples) > 0.01)) / rate
    return list(steps[steps > 0.05])


@pytest.mark.parametrize(
    ("name", "text", "wanted"),
    [
        ("a.md", "# One\n\nThe first one. The second one.\n\nMore.", [1.3, 0.2, 0.7]),
        ("a.md", 'One <break time="500ms"/> two.', [0.5]),
        ("a.md", "One.\n\n* * *\n\nTwo.\n\n---\n\n# Three", [1.7, 1.3]),
        ("a.txt", "One.\n\n⁂\n\nTwo.\n\n#\n\nThree.\n\n...\n\nFour.", [1.7, 1.7, 0.7]),
        ("a.html", "<p>One.<hr><p>Two.<p>* * *<p>Three.", [1.7, 1.7]),
        ("a.txt", "Ann: One.\nTom: Two.\n\nAnn: Three.\n\nAnn: Four.", [0.35, 0.35, 0.7]),
        (
            "a.txt",
            '"Who?" Tom asked. "Me," she said, "Ann." It rained.',
            [0.1, 0.35, 0.1, 0.1, 0.35],
        ),
        ("a.txt", 'He met <voice name="ryan">Tom</voice>. Then he left.', [0.1, 0.35]),
    ],
)
def test_each_pause_is_what_was_asked_for(engine, model, write, decode, name, text, wanted):
    answer_with(engine, hiss(0.25), tone(1), hiss(0.45))
    pauses = Pauses(sentence=0.2, paragraph=0.7, heading=1.3, scene=1.7, turn=0.35)
    cast = {"ann": "vivian", "tom": "ryan"} if "Ann:" in text else {}
    Book(write(name, text), model, cast=cast, dialogue_voice="ryan", pauses=pauses).narrate("a.wav")
    assert gaps(*decode("a.wav")[:2]) == pytest.approx(wanted, abs=0.03)


def test_trimming_spares_faint_sounds_and_the_stored_take(voicehub, engine, write, decode):
    answer_with(
        engine, hiss(0.3), hiss(0.1, 0.007), hiss(0.1), tone(1), hiss(0.1, 0.007), hiss(0.4)
    )
    command = ("narrate", write("a.txt", "Fifth."), "-o", "a.wav", "--json")
    assert voicehub(*command)["audio_seconds"] == pytest.approx(1.32, abs=0.01)
    summary = voicehub(*command, "--no-trim")
    assert (summary["audio_seconds"], summary["takes"]) == (2, 0)


EPISODE = """<audio src="music/in.wav"/>

# One

**A&B:** Hello.

<audio src="music/in.wav"></audio>

# Two

**Tom:** Goodbye. <audio src="music/in.wav"/><break time="1s"/>
"""
CAST = ("--cast", "A&B=ryan", "--cast", "Tom=vivian")


def test_clips_are_heard_and_chapters_and_cues_allow_for_them(voicehub, engine, write, decode):
    write("music/in.wav", wav(pcm16(tone(2, 0.9, 48000)), 48000))
    answer_with(engine, hiss(0.25), tone(1), hiss(0.45))
    command = ("narrate", write("a.md", EPISODE), "--no-word-timings", *CAST)
    assert voicehub(*command, "--dry-run").count("in.wav, 0:00:02") == 3
    voicehub(*command, "-o", "a.flac", "--subtitles", "a.vtt")
    samples, rate, chapters = decode("a.flac")
    assert gaps(samples, rate) == pytest.approx([1, 1, 0.6, 1, 1, 0.4], abs=0.03)
    assert (rate, len(samples) / rate) == (48000, pytest.approx(16.08, abs=0.02))
    assert 20 * np.log10(samples[: 2 * rate].std()) == pytest.approx(-20, abs=0.1)
    assert chapters == [("One", 0), ("Two", 9.64)]
    assert re.findall(r"00:00:(\S+) --> .*\n(.*)", Path("a.vtt").read_text()) == [
        ("03.000", "One"),
        ("05.020", "<v A&amp;B>Hello."),
        ("09.640", "Two"),
        ("11.660", "<v Tom>Goodbye."),
    ]
    assert "would be replaced" in voicehub(*command, "-o", "music/in.wav", status=2)


@pytest.mark.parametrize(
    ("tag", "message"),
    [
        ('<audio src="http://127.0.0.1:1/a.wav"/>', "never fetched"),
        ('<audio src="file://{}/out.wav"/>', "never fetched"),
        ('<audio src="../out.wav"/>', "outside"),
        ('<audio src="{}/out.wav"/>', "outside"),
        ('<audio src="link.wav"/>', "outside"),
        ('<audio src="none.wav"/>', "no file none.wav"),
        ('<audio src="."/>', "no file"),
        ('<audio src="list.m3u"/>', "not audio"),
        ('<audio src="long.wav"/>', "up to 10 minutes"),
        ('<audio src="in.wav" speed="2"/>', "write <audio"),
        ('<audio src="in.wav">a bell</audio>', "holds no words"),
    ],
)
def test_a_clip_is_only_a_sound_file_beside_the_script(voicehub, engine, write, tag, message):
    for name in ("out.wav", "show/in.wav"):
        write(name, wav(pcm16(tone(1)), RATE))
    write("show/long.wav", wav(bytes(2 * 601_000), 1000))
    write("show/list.m3u", "#EXTM3U\n../out.wav\n")
    Path("show/link.wav").symlink_to("../out.wav")
    text = write("show/a.md", f"Hello. {tag.format(Path.cwd())}")
    assert message in voicehub("narrate", text, "-o", "a.wav", status=2)
    assert engine.spoken == []


@pytest.mark.parametrize("suffix", ["wav", "mp3", "m4a", "opus"])
def test_the_podcast_preset_meets_its_loudness_and_true_peak(engine, model, write, suffix):
    bursts = [part for _ in range(4) for part in (tone(0.3, 0.05), hiss(0.01, 0.3))]
    answer_with(engine, *bursts)
    book = Book(write("a.txt", "One.\n\nTwo."), model)
    summary = book.narrate(f"a.{suffix}", edition=Edition(preset="podcast"))
    with Path(f"a.{suffix}").open("rb") as file:
        found = loudness.measure_file(file)
    assert found.lufs == pytest.approx(-16, abs=0.3)
    assert -3 < found.true_peak <= -1
    assert summary.files[0].lufs == round(found.lufs, 1)
    with av.open(f"a.{suffix}") as file:
        assert file.duration / av.time_base == pytest.approx(3.08, abs=0.1)


@pytest.mark.parametrize(
    "tag", ['<audio controls src="in.wav"></audio>', '<audio><source src="in.wav"></audio>']
)
@pytest.mark.parametrize("name", ["a.md", "a.html"])
def test_a_web_pages_player_is_no_clip_and_is_listed(voicehub, write, name, tag):
    (piece,) = voicehub("narrate", write(name, f"Hello.\n\n{tag}"), "--dry-run", "--json")
    assert [part["passages"][0]["text"] for part in piece["left_out"]] == ["in.wav"]
