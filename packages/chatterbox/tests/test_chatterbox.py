"""What needs no torch. tests/native has the rest, and the conformance kit."""

import sys

import pytest

from voicehub import AutoModelForTextToSpeech, InvalidInputError, VoiceHubError
from voicehub_chatterbox.checkpoints import ENGLISH, MULTILINGUAL, TURBO, folder_of, variants_of
from voicehub_chatterbox.text import sparing_figures


def test_without_the_makers_package_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "chatterbox", None)
    with pytest.raises(VoiceHubError, match="chatterbox-native"):
        AutoModelForTextToSpeech.from_pretrained("ResembleAI/chatterbox-turbo").generate("Hello.")


def test_a_token_server_is_refused_with_the_reason():
    with pytest.raises(VoiceHubError, match=r"embeddings.*Available backends: native"):
        AutoModelForTextToSpeech.from_pretrained("ResembleAI/chatterbox", llm_backend="vllm")


def test_a_repository_is_known_by_its_name_and_a_folder_by_its_files(tmp_path):
    assert variants_of("ResembleAI/chatterbox") == [ENGLISH, MULTILINGUAL]
    assert variants_of("ResembleAI/chatterbox-turbo") == [TURBO]
    (folder := tmp_path / "turbo").mkdir()
    (folder / "t3_cfg.safetensors").touch()
    assert variants_of(str(folder)) == [ENGLISH]


def test_a_missing_file_is_named(tmp_path):
    (tmp_path / "t3_cfg.safetensors").touch()
    with pytest.raises(InvalidInputError, match=r"no s3gen\.safetensors, which the English model"):
        folder_of(ENGLISH, str(tmp_path), None)


def test_only_signs_between_figures_escape_the_clean_up():
    def clean(text):
        return text.replace(":", ",").replace(" - ", ", ")

    said = sparing_figures(clean, "Note: 3:30:15 - or 5  -  3\0.")
    assert said == "Note, 3:30:15, or 5 - 3 ."
