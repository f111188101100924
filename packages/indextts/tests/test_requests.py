import pytest

from voicehub import VoiceHubWarning
from voicehub_indextts import FAMILY

[ALIAS] = FAMILY.request_aliases


def test_every_key_sets_an_option_or_a_setting():
    options = FAMILY.records[0].options["properties"]
    assert set(ALIAS.keys.values()) == {*options, "endpoint", "timeout"}
    assert ALIAS.keys["max_mel_tokens"] == "max_new_tokens"


def test_idle_settings_are_left_out_with_a_warning():
    options = {"streaming_mode": "Token-Window", "num_beams": 3, "token_window_hop": 96}
    with pytest.warns(VoiceHubWarning, match="num_beams has no effect in token_window mode"):
        ALIAS.adjust(options)
    assert options == {"streaming_mode": "token_window", "token_window_hop": 96}


def test_a_clip_on_this_machine_gets_its_whole_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "me.wav").touch()
    ALIAS.adjust(options := {"prompt_audio": "me.wav", "emo_audio_prompt": "theirs.wav"})
    assert options == {"prompt_audio": str(tmp_path / "me.wav"), "emo_audio_prompt": "theirs.wav"}
