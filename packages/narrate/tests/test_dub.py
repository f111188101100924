"""A dub's track, measured. The fake engine says each character in 60 ms."""

import re
from pathlib import Path

import numpy as np
import pytest

from voicehub import InvalidInputError
from voicehub_narrate import Dub, JobSettings, UnfinishedJobError
from voicehub_testing import Reply, speech_pcm
from voicehub_testing.sound import wav

#: It lasts 1.2 s.
LONG = "Aaaaaaaaaaaaaaaaaaa."


def vtt(*cues):
    return "WEBVTT\n\n" + "".join(
        f"00:{start:06.3f} --> 00:{end:06.3f}\n{text}\n\n" for start, end, text in cues
    )


@pytest.fixture
def sounds(decode):
    """The seconds at which each stretch of sound starts and ends, and at which the file ends."""

    def sounds(path):
        samples, rate, _ = decode(path)
        loud = np.flatnonzero(np.abs(samples) > 0.02)
        parts = np.split(loud, np.flatnonzero(np.diff(loud) > 0.1 * rate) + 1)
        return [edge / rate for part in parts for edge in part[[0, -1]]] + [len(samples) / rate]

    return sounds


@pytest.mark.parametrize("suffix", ["wav", "mp3", "opus", "m4a"])
def test_each_line_starts_on_its_cue_whatever_silence_its_take_has(
    voicehub, engine, write, sounds, suffix
):
    padded = bytes(24000) + speech_pcm("Late.", 24000) + bytes(48000)
    engine.fail(Reply(wav(padded, 24000)), when=lambda text: text == "Late.")
    text = vtt((1, 1.5, LONG), (3, 4, "Late."), (3.5, 4, "Soon."), (6, 8, "[music]"))
    voicehub("dub", write("a.vtt", text), "-o", f"a.{suffix}")
    assert sounds(f"a.{suffix}") == pytest.approx([1, 2.2, 3, 3.3, 3.5, 3.8, 8], abs=0.04)


def test_a_long_line_is_sped_up_no_more_than_it_needs_at_the_same_pitch(model, write, decode):
    Dub(write("a.vtt", vtt((0, 0.5, LONG), (1, 1.5, LONG))), model).speak("a.wav")
    samples, rate, _ = decode("a.wav")
    assert len(samples) / rate == pytest.approx(2.2, abs=0.001)  # the last has no cue to reach
    fast, natural = samples[:rate], samples[rate : 2 * rate]
    assert np.abs(fast[-rate // 50 :]).max() > 0.05
    pitches = [np.abs(np.fft.rfft(each)).argmax() for each in (fast, natural)]
    assert pitches[0] == pytest.approx(pitches[1], rel=0.02)


@pytest.mark.parametrize(
    "cues", [[(1, 2, "- Who?\n- Me.")], [(1, 2, "Who?"), (1, 2, "Me.")]], ids=["dashes", "together"]
)
def test_two_speakers_of_one_moment_take_turns(model, write, sounds, cues):
    Dub(write("a.vtt", vtt(*cues)), model).speak("a.wav")
    assert sounds("a.wav") == pytest.approx([1, 1.24, 1.44, 1.62, 2], abs=0.01)


def test_a_cue_that_waits_its_turn_starts_before_it_ends_or_is_refused(model, write, sounds):
    Dub(write("a.vtt", vtt((1, 2, LONG), (1, 2.2, "Me."))), model).speak("a.wav")
    assert sounds("a.wav")[:4] == pytest.approx([1, 2, 2.2, 2.35], abs=0.02)
    with pytest.raises(InvalidInputError, match="from cue 1"):
        Dub(write("a.vtt", vtt((1, 2, LONG), (1, 1.5, "Me."))), model).speak("a.wav")


def test_a_text_that_is_drawn_in_layers_is_said_once(model, write):
    dub = Dub(write("a.vtt", vtt((1, 2, "Run."), (1, 2, "<b>Run.</b>"), (2, 3, "Run."))), model)
    assert [piece["start"] for piece in dub.preview()] == [1, 2]
    assert [part.words for part in dub.left_out] == [1]


def test_an_uncast_label_is_refused_if_it_is_written_as_the_cast_ones_are(model, write):
    text = vtt((1, 2, "Ana: Run."), (3, 4, "Ben: Why?"))
    with pytest.raises(InvalidInputError, match="nothing casts Ben at cue 2"):
        Dub(write("a.vtt", text), model, cast={"ana": "ryan"})
    dub = Dub(write("a.vtt", text.replace("Ana", "ANA")), model, cast={"ana": "ryan"})
    assert dub.preview()[1]["text"] == "Ben: Why?"


def test_a_part_that_no_cue_has_gets_a_warning(voicehub, write):
    text = write("a.vtt", vtt((1, 2, "Ana - Run.")))
    assert "no line for Ana" in voicehub("dub", text, "--dry-run", "--cast", "Ana=ryan")


def test_a_sentence_that_starts_inside_a_cue_does_not_come_before_it(model, write, sounds):
    text = vtt((0, 2, "It was then"), (2, 4, f"over. {LONG}"), (3, 4, "No."))
    Dub(write("a.vtt", text), model).speak("a.wav")
    assert sounds("a.wav") == pytest.approx([0, 0.7, 2, 3.18, 4], abs=0.01)


def test_every_cue_that_does_not_fit_is_named_with_a_cure_that_works(voicehub, write):
    text = vtt((0, 1, LONG), (0.8, 1, "Hi."), (2, 3, f"- {LONG}\n- No."), (3, 4, "Ho."))
    command = ["dub", write("a.vtt", text), "-o", write("a.wav", "older")]
    told = voicehub(*command, status=2)
    assert re.findall(r"cue (\d) \(.* needs ([\d.]+) s more", told) == [
        ("1", "0.13"),
        ("3", "0.27"),
    ]
    assert Path("a.wav").read_text() == "older"
    (speed,) = re.findall(r"--max-speed (\d\.\d+)", told)
    assert (speed, voicehub(*command, "--max-speed", speed, "--json")["takes"]) == ("1.73", 0)


def test_only_new_words_make_new_takes(voicehub, engine, write, sounds):
    command = ["dub", "a.vtt", "-o", "a.wav", "--cast", "Ana=vivian", "--json"]
    write("a.vtt", vtt((0, 1, "<v Ana>One."), (2, 3, "Two.")))
    voicehub(*command, "--voice", "ryan")
    assert {body["input"]: body["voice"] for body in engine.spoken} == {
        "One.": "vivian",
        "Two.": "ryan",
    }
    write("a.vtt", vtt((1, 2, "<v Ana>One."), (4, 5, "Three.")))
    assert (
        voicehub(*command, "--voice", "ryan", "--sample-rate=48000", "--loudness=-23")["takes"] == 1
    )
    assert sounds("a.wav") == pytest.approx([1, 1.24, 4, 4.36, 5], abs=0.01)


def test_a_doubtful_cue_holds_the_track_back_until_it_is_accepted(model, engine, write, ear):
    engine.misread("Two")
    dub = Dub(write("a.vtt", vtt((0, 1, "One."), (2, 3, "Two."))), model)
    with pytest.raises(UnfinishedJobError, match=r"cue 2 \(00:00:02.000, line 6\): wrong words"):
        dub.speak("a.wav", JobSettings(check=ear))
    assert not Path("a.wav").exists()
    assert dub.speak("a.wav", JobSettings(check=ear, accept=["2"])).takes == 0


@pytest.mark.parametrize(
    ("output", "speed", "message"),
    [
        ("a.epub", 1.3, "Use .wav"),
        ("a.wav", 0.9, "from 1 to 4"),
        ("link.wav", 1.3, "would be replaced"),
    ],
)
def test_a_bad_setting_is_refused_before_any_speech(model, engine, write, output, speed, message):
    Path("link.wav").symlink_to(write("a.vtt", vtt((0, 1, "One."))))
    with pytest.raises(InvalidInputError, match=message):
        Dub("a.vtt", model).speak(output, max_speed=speed)
    assert engine.spoken == []
