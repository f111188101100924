"""Books and tables in voices from the folder that the gateway stores them in."""

import base64
import json

import pytest

from voicehub_testing import tone_wav
from voicehub_voices import StoredVoice, VoiceStore

BASE = "Qwen/Qwen3-TTS-12Hz-1.7B-Base"
CLIPS = {"Ada": tone_wav(1, pitch=220), "Note": tone_wav(1, pitch=330)}


def store(name, clip):
    voice = StoredVoice.checked(name, clip, consent="form 7", reference_text=name)
    VoiceStore("kept").add(voice, overwrite=True)


@pytest.fixture(autouse=True)
def _config(_in_an_empty_folder, engine, write):
    on = {"backend": "vllm", "endpoint": engine.endpoint}
    models = {"main": {"checkpoint": engine.served, **on}, "cloner": {"checkpoint": BASE, **on}}
    voices = {"witch": {"options": {"voice": "vivian"}}}
    config = {"models": models, "voices": voices, "server": {"voices_dir": "kept"}}
    write("voicehub.yaml", json.dumps(config))
    for name, clip in CLIPS.items():
        store(name, clip)


def speakers(engine):
    """Who said each text: the name of the clip that was cloned, or else the engine's voice."""
    names = {base64.b64encode(clip).decode(): name for name, clip in CLIPS.items()}
    return {
        body["input"]: names[body["ref_audio"].partition(",")[2]]
        if "ref_audio" in body
        else body.get("voice")
        for body in engine.spoken
    }


def test_a_book_takes_them_as_narrator_as_cast_and_in_a_tag(voicehub, engine, write):
    text = 'It is night.\nTOM: Who is it?\nWitch: Me.\n\n<voice name="note">Hush.</voice>'
    flags = ["--voice", "ada", "--cast", "tom=Note"]
    voicehub("narrate", write("a.md", text), "-o", "a.wav", flags=flags)
    wanted = {"It is night.": "Ada", "Who is it?": "Note", "Me.": "vivian", "Hush.": "Note"}
    assert speakers(engine) == wanted
    (piece,) = voicehub("narrate", write("a.md", "Note: night."), "--dry-run", "--json", flags=[])
    assert (piece["text"], piece["voice"]) == ("Note: night.", None)


def test_a_row_names_one_and_is_made_again_when_it_is_replaced(voicehub, engine, write):
    batch = ("batch", write("a.csv", "text,voice\nOne.,Ada\nTwo.,ryan\n"), "-o", "clips")
    voicehub(*batch, flags=[])
    assert speakers(engine) == {"One.": "Ada", "Two.": "ryan"}
    engine.requests.clear()
    store("Ada", CLIPS["Note"])
    voicehub(*batch, flags=[])
    assert speakers(engine) == {"One.": "Note"}


@pytest.mark.parametrize(
    ("table", "flags"),
    [
        ("text,voice,ref_audio\nOne.,Ada,me.wav", []),
        ("text,voice,reference_text\nOne.,Ada,La.", []),
        ("text,reference_text\nOne.,La.", ["--voice", "Ada"]),
    ],
    ids=["clip", "transcript", "transcript of the default"],
)
def test_a_row_cannot_give_one_another_clip_or_other_words(voicehub, engine, write, table, flags):
    said = voicehub("batch", write("a.csv", table), "-o", "clips", flags=flags, status=2)
    assert ("its own clip" in str(said), engine.spoken) == (True, [])
