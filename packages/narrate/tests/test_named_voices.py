"""A text may name a stored voice, although the config lists no voices."""

import pytest

from voicehub_testing import tone_wav

BASE = "Qwen/Qwen3-TTS-12Hz-1.7B-Base"
TEXTS = {
    "a.md": ('<voice name="Bo">It is late.</voice>', "narrate", "a.wav"),
    "a.vtt": (
        "WEBVTT\n\n00:01.000 --> 00:05.000\n<v Tom>It is late.",
        "dub",
        "a.wav",
        "--cast",
        "Tom=Bo",
    ),
    "a.csv": ("text,voice\nIt is late.,Bo", "batch", "out"),
}


@pytest.mark.parametrize("name", TEXTS)
def test_each_kind_of_job_speaks_in_it(engine, voicehub, write, name):
    flags = ["-m", BASE, *engine.flags[2:], "--voices-dir", "voices"]
    for voice in ("Ada", "Bo"):
        clip = (
            "--reference-audio",
            write("me.wav", tone_wav()),
            "--reference-text",
            f"I am {voice}.",
        )
        voicehub("voices", "upload", voice, *clip, "--consent", "Given.", flags=flags)
    text, command, *rest = TEXTS[name]
    voicehub(command, write(name, text), "-o", *rest, "--voice", "Ada", flags=flags)
    assert [(body["input"], body["ref_text"]) for body in engine.spoken] == [
        ("It is late.", "I am Bo.")
    ]
