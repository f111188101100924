"""Stored voices."""

import pytest

from voicehub import InvalidInputError, LLMBackendCompatibilityError, LLMBackendRequestError
from voicehub_cli import main
from voicehub_testing import tone_wav

from .cases import CLIP, data_url

pytestmark = pytest.mark.parametrize("backend", ["vllm", "sglang"])


def test_upload_speak_and_delete(serve, backend):
    with serve(f"{backend}/qwen-base").model() as model:
        model.upload_voice(
            "Ada.v2", CLIP, consent="form 7", reference_text="Hum.", description="Calm"
        )
        assert "ada.v2" in map(str.lower, model.list_voices())
        assert len(model.generate("Hello.", voice="Ada.v2").audio) == 24000
        model.delete_voice("Ada.v2")
        with pytest.raises(LLMBackendCompatibilityError, match="has no voice"):
            model.generate("Hello.", voice="Ada.v2")
        with pytest.raises(LLMBackendRequestError, match="not found"):
            model.delete_voice("Ada.v2")


@pytest.mark.parametrize(
    "change",
    [
        {"reference_audio": tone_wav(0.5)},
        {"reference_audio": tone_wav(31)},
        {"reference_audio": tone_wav(2, pitch=0)},
        {"reference_audio": b"not audio at all"},
        {"reference_audio": CLIP[:-100]},
        {"reference_audio": "https://example.org/clip.wav"},
        {"consent": " "},
        {"consent": "x" * 300},
    ],
    ids=["short", "long", "silent", "not-audio", "cut", "remote", "no-consent", "long-consent"],
)
def test_a_bad_upload_leaves_the_old_voice(serve, backend, change):
    good = {"reference_audio": data_url(CLIP), "consent": "form 7", "reference_text": "Hum."}
    with serve(f"{backend}/fish").model() as model:
        model.upload_voice("kept", **good, overwrite=True)
        with pytest.raises((InvalidInputError, LLMBackendCompatibilityError)):
            model.upload_voice("kept", **good | change, overwrite=True)
        assert len(model.generate("Hello.", voice="kept").audio) == 44100


def test_the_command_uploads_lists_and_deletes(serve, backend, tmp_path, capsys):
    served, clip = serve(f"{backend}/fish"), tmp_path / "me.wav"
    clip.write_bytes(CLIP)
    engine = ["--endpoint", served.endpoint]  # the model and backend are found by asking it
    upload = ["--reference-audio", str(clip), "--reference-text", "Hum.", "--consent", "form 7"]
    assert main(["voices", "upload", "me", *upload, *engine]) == 0
    assert main(["voices", *engine]) == 0
    assert "me" in capsys.readouterr().out.split()
    assert main(["voices", "delete", "me", *engine]) == 0
    assert main(["voices", *engine]) == 0
    assert "me" not in capsys.readouterr().out.split()
