"""A voice in version 1 of the format still opens and speaks.

`voices-1` was written when the format was new. Never make it again: a new version gets its own.
"""

import shutil
from base64 import b64decode
from pathlib import Path

from voicehub_cli import main
from voicehub_testing import FakeEngine
from voicehub_voices import VoiceLibrary, VoiceStore

FOLDER = Path(__file__).with_name("voices-1")
TONE = (b"\x00\x20" * 10 + b"\x00\xe0" * 10) * 400


def test_it_keeps_each_field():
    (voice,) = VoiceStore(FOLDER)
    fields = (voice.name, voice.consent, voice.transcript, voice.description)
    assert fields == ("Zoë Day", "Form 7, signed", "Ça va?", "A tone")
    assert voice.created_at > 1.7e9


def test_it_is_everyones_where_it_lies_and_one_keys_in_that_keys_folder(tmp_path):
    assert VoiceLibrary(folder=FOLDER).owned_by("support").find("Zoë Day")
    shutil.copytree(FOLDER, tmp_path / "keys/support")
    library = VoiceLibrary(folder=tmp_path)
    views = (library.owned_by("support"), library.owned_by("studio"), library)
    assert [len(view.stored()) for view in views] == [1, 0, 0]


def test_it_is_found_by_name_and_its_clip_reaches_the_engine(tmp_path):
    with FakeEngine() as engine:
        model = ["-m", "Qwen/Qwen3-TTS-12Hz-1.7B-Base", "--backend", "vllm"]
        voice = ["--voice", "zoë day", "--voices-dir", str(FOLDER)]
        output = ["--endpoint", engine.endpoint, "-o", str(tmp_path / "a.wav")]
        assert main(["say", "Hello.", *model, *voice, *output]) == 0
    (sent,) = engine.spoken
    assert (b64decode(sent["ref_audio"].partition(",")[2])[44:], sent["ref_text"]) == (
        TONE,
        "Ça va?",
    )
