"""The sound, the chapters and the subtitles of a book."""

import re
from pathlib import Path

import av
import numpy as np
import pytest

from voicehub import LLMBackendSupport, register_llm_backend_support, unregister_llm_backend_support
from voicehub import options as o
from voicehub_narrate import Book, Voice
from voicehub_testing import FakeEngine, Reply, tone_wav
from voicehub_testing.sound import wav

BOOK = "# One\n\nThe first sentence. The second one.\n\n# Two & <more>\n\nThe end."


def silence(seconds):
    return np.zeros(round(24000 * seconds), np.float32)


def test_the_file_is_the_dry_runs_pieces_and_pauses_sample_for_sample(
    voicehub, engine, write, decode
):
    text = write("a.md", '<break time="250ms"/>' + "\n\n" + BOOK)
    pieces = voicehub("narrate", text, "--dry-run", "--json")
    assert "== One ==" in voicehub("narrate", text, "--dry-run")
    assert (engine.requests, [p.name for p in Path().iterdir()]) == ([], ["a.md"])
    said = voicehub("narrate", text, "-o", "a.wav", "--loudness", "off")
    assert sorted(engine.texts) == sorted(piece["text"] for piece in pieces)
    parts = [part for p in pieces for part in (engine.speech(p["text"]), silence(p["pause"]))]
    assert np.array_equal(decode("a.wav")[0], np.concatenate([silence(0.25), *parts]))
    assert re.search(r"5/5 pieces, 0:00:03 of audio, [\d.]+x real time, 0:00:00 left", said)


@pytest.mark.parametrize("suffix", ["flac", "mp3", "opus", "m4b"])
def test_each_format_has_the_whole_sound_and_the_chapters(voicehub, write, decode, suffix):
    summary = voicehub("narrate", write("a.md", BOOK), "-o", f"a.{suffix}", "--json")
    samples, rate, chapters = decode(f"a.{suffix}")
    assert len(samples) / rate == pytest.approx(summary["audio_seconds"], abs=0.05)
    assert chapters == [("One", 0), ("Two &", 4.38)]


def test_subtitles_show_the_written_words_as_text_at_their_times(voicehub, write):
    text = write(
        "a.txt", "Siobhán met a<i>b --> c & {\\an8}do. Long <sigh> " + "words go on, " * 10
    )
    lexicon = write("l.yaml", "Siobhán: Shivawn")
    voicehub(
        "narrate",
        text,
        "-o",
        "a.wav",
        "--lexicon",
        lexicon,
        "--subtitles=a.srt",
        "--subtitles=a.vtt",
        "--no-word-timings",
    )
    vtt, srt = Path("a.vtt").read_text("utf-8"), Path("a.srt").read_text("utf-8")
    first = "00:00:00.000 --> 00:00:01.740\nSiobhán met a&lt;i&gt;b --&gt; c &amp; {\\an8}do.\n"
    assert vtt.startswith(f"WEBVTT\n\n1\n{first}\n2\n00:00:02.140 --> ")
    assert not re.search(r"<i>|\{\\|sigh|b -->", srt)
    for name in ("a.srt", "a.vtt"):
        with av.open(name) as file:
            cues = [bytes(packet).decode() for packet in file.demux() if packet.size]
        assert len(cues) == 3
        assert " ".join(cues[1:]).split() == ("Long " + "words go on, " * 10).split()


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Write <b>x</b> <sigh> here", "Write <b>x</b> here"),
        ("<name>Ann!</name> and <br> or <I>", "<name>Ann!</name> and <br> or <I>"),
        ("It starts <b>here. And ends there.</b>", "It starts <b>here. And ends there.</b>"),
    ],
)
def test_literal_markup_stays_text_in_subtitles(voicehub, write, text, shown):
    voicehub(
        "narrate", write("a.txt", text), "-o", "a.wav", "--subtitles=a.srt", "--subtitles=a.vtt"
    )
    for name in ("a.srt", "a.vtt"):
        with av.open(name) as file:  # FFmpeg turns live markup into its own {\\b1}
            cues = [cue.ass.decode().split(",", 8)[8] for p in file.demux() for cue in p.decode()]
        assert " ".join(cues).replace("\u2060", "") == shown


def test_quiet_and_loud_pieces_come_out_level(voicehub, engine, write, decode):
    quiet = (engine.speech("quiet") * 2000).astype("<i2").tobytes()
    engine.fail(Reply(wav(quiet, 24000)), when=lambda text: text == "quiet")
    voicehub("narrate", write("a.txt", "quiet\n\nnoisy"), "-o", "a.wav")
    samples = decode("a.wav")[0]
    levels = [20 * np.log10(part.std()) for part in (samples[:7200], samples[-7200:])]
    assert levels == pytest.approx([-20, -20], abs=0.1)


def test_parts_are_spoken_by_the_cast_and_the_config_files_voices(voicehub, engine, write):
    write(
        "voicehub.yaml",
        f"models: {{main: {{checkpoint: {engine.served}, backend: vllm, "
        f"endpoint: '{engine.endpoint}/replaced'}}}}\n"
        "voices: {witch: {options: {voice: vivian, instruct: Cackle.}}}",
    )
    text = "It is night.\nTOM: Who is it?\nWitch: Me.\n\n"
    text += '<voice name="witch">\nStill\n\nme</voice> she said'
    flags = ["--endpoint", engine.endpoint, "-j1", "--cast", "tom=ryan", "--voice", "default"]
    voicehub("narrate", write("a.md", text), "-o", "a.wav", "--seed", "7", flags=flags)
    assert {body["seed"] for body in engine.spoken} == {7}
    assert [
        (b["input"], b.get("voice", "default"), b.get("instructions")) for b in engine.spoken
    ] == [
        ("It is night.", "default", None),
        ("Who is it?", "ryan", None),
        *[(text, "vivian", "Cackle.") for text in ("Me.", "Still", "me")],
        ("she said", "default", None),
    ]


@pytest.mark.filterwarnings("always::voicehub.VoiceHubWarning")
def test_a_part_with_no_line_gets_a_warning(voicehub, write):
    cast = ("--cast", "anne=ryan", "--cast", "tom=ryan")
    said = voicehub("narrate", write("a.txt", "Tom: Hi."), "--dry-run", *cast)
    assert "no line for anne. Check" in said


def test_voices_of_different_rates_share_one_file(model, write, decode):
    with FakeEngine(sample_rate=16000) as other, other.model(model.checkpoint) as low:
        Book(
            write("a.txt", "aaaa\n\nB: aaaa"), model, cast={"b": Voice(low, {"voice": "ryan"})}
        ).narrate("a.wav")
    samples, rate, _ = decode("a.wav")
    assert (rate, len(samples)) == (24000, round(24000 * (0.24 + 0.5 + 0.24)))
    assert np.corrcoef(samples[:5760], samples[-5760:])[0, 1] > 0.99


def test_speed_is_applied_here_for_a_family_without_it_and_costs_no_take(
    voicehub, engine, write, decode
):
    record = LLMBackendSupport("plain", "vllm", ("speech",), "speech", "e", "c", options=o.schema())
    register_llm_backend_support(record)
    try:
        command = ["narrate", write("a.txt", "a" * 40), "-o", "a.wav", "--model-type", "plain"]
        voicehub(*command)
        normal = decode("a.wav")[0]
        voicehub(*command, "--speed", "2")
    finally:
        unregister_llm_backend_support("plain", "vllm")
    fast = decode("a.wav")[0]
    pitches = [np.abs(np.fft.rfft(samples, 24000)).argmax() for samples in (normal, fast)]
    assert (len(fast), len(engine.spoken)) == (len(normal) // 2, 1)
    assert pitches[1] == pytest.approx(pitches[0], rel=0.02)


def test_sentences_end_by_the_rules_of_the_language(model, write):
    wanted = ["Der Brief kam an, Montag, 31. Dezember.", "Niemand hat ihn gelesen."]
    book = Book(write("a.md", " ".join(wanted)), model, {"language": "de"})
    assert [piece["text"] for piece in book.preview()] == wanted


def test_a_sentence_inside_a_turn_is_given_its_tag(engine, write):
    text = write("a.md", "<|speaker:1|>Here is one thing. Here is another.")
    with engine.model(model_type="fishtts") as model:
        book = Book(text, model, {"reference_audio": tone_wav(), "reference_text": "Hum."})
    assert [piece["text"] for piece in book.preview()] == [
        "<|speaker:1|>Here is one thing.",
        "<|speaker:1|>Here is another.",
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "Name the output"),
        (["-o", "a.xyz"], "Use .wav"),
        (["-o", "a.wav", "--subtitles", "a.txt"], "Use .srt"),
        (["-o", "a.md/b.wav"], "a.md/b.wav"),
        (["-o", "a.wav", "--jobs", "0"], "from 1 to 256"),
        (["-o", "a.wav", "--loudness", "nan"], "from -60 to 0"),
        (["-o", "a.wav", "--paragraph-pause=-1"], "as 500ms"),
        (["-o", "a.wav", "--voice", "nobody"], "nobody"),
        (["-o", "a.wav", "-O", "colour=red"], "colour"),
        (["-o", "a.wav", "--redo", "abc"], "--dry-run lists"),
        (["-o", "a.wav", "--job-folder", "."], "holds other files"),
    ],
)
def test_bad_flags_are_refused_before_any_speech(voicehub, engine, write, flags, message):
    assert message in voicehub("narrate", write("a.md", BOOK), *flags, status=2)
    assert engine.spoken == []
