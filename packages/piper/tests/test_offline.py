"""Which voices are found in the hub's cache, and listed, with no network."""

import pytest

from voicehub import AutoModelForTextToSpeech, LLMBackendCompatibilityError, LLMBackendRequestError
from voicehub_piper.voices import REPOSITORY, voices_of

OLD, NEW = "a" * 40, "b" * 40


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Ann was fetched, the collection changed, and then Bob was. Of Cy there are only settings."""
    folder = tmp_path / "models--rhasspy--piper-voices"
    for commit, name, suffixes in ((OLD, "ann", 2), (NEW, "bob", 2), (NEW, "cy", 1)):
        (voice := folder / f"snapshots/{commit}/en/en_US/{name}/low").mkdir(parents=True)
        for suffix in (".onnx.json", ".onnx")[:suffixes]:
            (voice / f"en_US-{name}-low{suffix}").write_text("{}")
    (folder / "refs").mkdir()
    (folder / "refs/main").write_text(NEW)
    (folder / "refs/v1").write_text(OLD)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", no_network)
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", no_network)


def no_network(*_, **__):
    raise ConnectionError("no route to host")


def listed(**settings):
    return AutoModelForTextToSpeech.from_pretrained(model_type="piper", **settings).list_voices()


def test_a_later_download_does_not_hide_an_earlier_voice():
    assert OLD in voices_of(REPOSITORY).find("en_US-ann-low")[0].parts


def test_offline_only_whole_voices_of_the_revision_are_listed():
    assert listed() == ["en_US-ann-low", "en_US-bob-low"]
    assert listed(revision="v1") == ["en_US-ann-low"]
    assert listed(revision=NEW) == ["en_US-bob-low"]


def test_online_the_list_is_fetched_afresh(tmp_path, monkeypatch):
    (catalogue := tmp_path / "voices.json").write_text('{"de_DE-new-low": {}}')
    (next(tmp_path.glob(f"*/snapshots/{NEW}")) / "voices.json").write_text("{}")
    monkeypatch.setattr("huggingface_hub.get_hf_file_metadata", lambda _: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: catalogue)
    assert listed() == ["de_DE-new-low"]


def test_a_pinned_voice_is_never_taken_from_another_revision():
    with pytest.raises(LLMBackendRequestError, match=r"en_US-bob-low.*voicehub pull") as failure:
        voices_of(REPOSITORY, "v1").find("en_US-bob-low")
    assert failure.value.option == "voice"


@pytest.mark.parametrize("revision", ["../main", "-x", "a b", ""])
def test_a_revision_is_a_commit_or_a_tag(revision):
    with pytest.raises(ValueError, match="revision"):
        listed(revision=revision)


def test_a_local_voice_has_no_revision(tmp_path):
    with pytest.raises(LLMBackendCompatibilityError, match="would ignore revision"):
        AutoModelForTextToSpeech.from_pretrained(tmp_path, model_type="piper", revision="v1").load()
