"""A repository becomes a folder before the makers' loader sees it."""

import json
from pathlib import Path

import pytest

from voicehub import LLMBackendConfig, LLMBackendSupport
from voicehub.plugin import Target
from voicehub_native import HubAdapter

COMMIT = "a" * 40
SUPPORT = LLMBackendSupport(
    "wren", "native", ("speech",), "speech", "none", "any", adapter=HubAdapter
)


@pytest.fixture
def snapshot(tmp_path, monkeypatch):
    """The tag v1 of acme/wren, in the hub's cache, with one of its two shards. No network."""
    (folder := tmp_path / "models--acme--wren/snapshots" / COMMIT).mkdir(parents=True)
    (refs := folder.parents[1] / "refs").mkdir()
    (refs / "v1").write_text(COMMIT)
    index = {"weight_map": {"x": "1.safetensors", "y": "2.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    (folder / "1.safetensors").touch()
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.HfApi.repo_info", lambda *_, **__: 1 / 0)
    return folder


def adapter(**settings):
    config = LLMBackendConfig("native")
    return HubAdapter(
        Target("acme/wren", SUPPORT, config, location="acme/wren", model_settings=settings)
    )


def test_a_whole_checkpoint_of_the_revision_is_used_without_asking_the_hub(snapshot):
    (snapshot / "2.safetensors").touch()
    pinned = adapter(revision="v1")
    assert pinned.is_on_disk({})
    pinned.fetch()
    assert Path(pinned.target.location) == snapshot.resolve()
    assert not adapter().is_on_disk({})


def test_a_download_that_broke_off_is_taken_up_again(snapshot):
    assert not adapter(revision="v1").is_on_disk({})
    with pytest.raises(OSError, match=r"Could not get acme/wren \(ZeroDivisionError\)"):
        adapter(revision="v1").fetch()


def test_a_checkpoint_is_not_whole_until_its_codec_is(snapshot):
    (snapshot / "2.safetensors").touch()
    (codec := snapshot / "speech_tokenizer").mkdir()
    (codec / "config.json").touch()
    assert not adapter(revision="v1").is_on_disk({})
    (codec / "model.safetensors").touch()
    assert adapter(revision="v1").is_on_disk({})
