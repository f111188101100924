"""The folder of voices, from the command line."""

import base64
import json

import pytest

from voicehub_testing import tone_wav
from voicehub_voices import StoredVoice, VoiceStore

CLIP = tone_wav(1.5)
UPLOAD = ("--reference-audio", "me.wav", "--reference-text", "Hum.", "--consent", "form 7")


def voice(name="Ada", clip=CLIP, text="Hum."):
    return StoredVoice.checked(name, clip, consent="form 7", reference_text=text)


def cloned(engine):
    sent = engine.spoken[-1]
    assert "voice" not in sent
    return sent["model"], base64.b64decode(sent["ref_audio"].partition(",")[2]), sent["ref_text"]


def test_the_commands_share_the_configs_folder(voicehub, engine, presets):
    on = {"backend": "vllm", "endpoint": engine.endpoint}
    models = {
        "first": {"checkpoint": "presets/a", **on},
        "second": {"checkpoint": "acme/one", **on},
    }
    (etc := voicehub.folder / "etc").mkdir()
    (etc / "c.yaml").write_text(json.dumps({"models": models, "server": {"voices_dir": "kept"}}))
    (etc / "r.yaml").write_text("text: Hi.\noptions: {voice: Ada}\n")
    (voicehub.folder / "me.wav").write_bytes(CLIP)
    config = ("--config", "etc/c.yaml")

    voicehub("voices", "upload", "Ada", *UPLOAD, *config)
    assert ([v.name for v in VoiceStore(etc / "kept")], engine.requests) == (["Ada"], [])
    assert "is taken" in voicehub("voices", "upload", "FIRST", *UPLOAD, *config, status=2)[1]
    assert "Ada" in json.loads(voicehub("voices", "--json", "-m", "second", *config)[0])
    for command in (("say", "Hi.", "--voice", "ada"), ("run", "etc/r.yaml")):
        engine.requests.clear()
        voicehub(*command, *config)
        assert cloned(engine) == ("acme/one", CLIP, "Hum.")
    report = json.loads((etc / "r.report.json").read_bytes())
    assert report["request"]["options"] == {"voice": "Ada"}
    say = ("say", "Hi.", "--voice", "Ada", *config)
    assert "cannot clone" in voicehub(*say, "-m", "first", status=2)[1]
    assert "its own clip" in voicehub(*say, "--reference-audio", "me.wav", status=2)[1]
    voicehub("voices", "delete", "ada", *config)
    assert "has no voice" in voicehub("voices", "delete", "ada", *config, status=2)[1]


@pytest.mark.parametrize("beside", ["reference_text=La.", "ref_text=La.", "ref_audio=me.wav"])
def test_a_clip_or_a_transcript_beside_a_stored_voice_is_refused(voicehub, engine, beside):
    VoiceStore(voicehub.folder / "kept").add(voice())
    say = ("say", "Hi.", "--voice", "Ada", "--voices-dir", "kept", "-O", beside, *engine.flags)
    assert ("its own clip" in voicehub(*say, status=2)[1], engine.spoken) == (True, [])


def test_the_flag_needs_no_config(voicehub, engine):
    VoiceStore(voicehub.folder / "kept").add(voice())
    voicehub("say", "Hi.", "--voice", "Ada", "--voices-dir", "kept", *engine.flags)
    assert cloned(engine) == ("acme/one", CLIP, "Hum.")


def test_an_upload_replaces_a_voice_only_with_overwrite(voicehub):
    (store := VoiceStore(voicehub.folder / "kept")).add(voice(clip=tone_wav(2), text="Old."))
    (voicehub.folder / "me.wav").write_bytes(CLIP)
    upload = ("voices", "upload", "ada", *UPLOAD, "--voices-dir", "kept")
    assert "set overwrite" in voicehub(*upload, status=2)[1]
    assert store.find("Ada").clip() == tone_wav(2)
    voicehub(*upload, "--overwrite")
    assert [(each.name, each.clip()) for each in store] == [("ada", CLIP)]


def test_an_address_is_no_folder_of_voices(voicehub):
    (voicehub.folder / "me.wav").write_bytes(CLIP)
    (voicehub.folder / "c.yaml").write_text("server: {voices_dir: 's3://bucket/voices'}")
    for flags in (("--voices-dir", "s3://bucket/voices"), ("--config", "c.yaml")):
        assert "local folder" in voicehub("voices", "upload", "Ada", *UPLOAD, *flags, status=2)[1]
    assert not (voicehub.folder / "s3:").exists()
