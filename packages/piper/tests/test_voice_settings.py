"""Speakers and types of phoneme, on the default voice with changed settings."""

import json

import pytest

from voicehub import (
    AutoModelForTextToSpeech,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    OptionalDependencyError,
)
from voicehub_piper.voice import LoadedVoice
from voicehub_piper.voices import REPOSITORY, voices_of
from voicehub_text import UnreadableTextError

SPEAKERS = {"num_speakers": 5, "speaker_id_map": {"03": 0, "spike": 1, "1": 2, "a": 3, "b": 4}}


@pytest.fixture
def changed(tmp_path):
    def load(**changes):
        graph, settings = voices_of(REPOSITORY).find(None)
        (tmp_path / "mine.onnx").symlink_to(graph)
        settings = json.loads(settings.read_bytes()) | changes
        (tmp_path / "mine.onnx.json").write_text(json.dumps(settings))
        return AutoModelForTextToSpeech.from_pretrained(tmp_path / "mine.onnx")

    return load


@pytest.fixture
def graph_inputs(monkeypatch):
    """What each sentence's graph is given. The default voice's own has no input for a speaker."""
    given, inputs = [], LoadedVoice._inputs

    def watched(*arguments):
        given.append(inputs(*arguments))
        return {name: value for name, value in given[-1].items() if name != "sid"}

    monkeypatch.setattr(LoadedVoice, "_inputs", watched)
    return given


def test_a_speaker_is_found_by_name_before_number(changed, graph_inputs):
    model = changed(**SPEAKERS)
    assert model.plan("Hi.").speakers == ["03", "spike", "1", "a", "b"]
    for options, number in [
        ({"speaker_name": "03"}, 0),
        ({"speaker_name": "1"}, 2),
        ({"speaker_name": "4"}, 4),
        ({"speaker": "spike"}, 1),
        ({"speaker": "mine", "speaker_id": 3}, 3),
    ]:
        graph_inputs.clear()
        model.generate("Hi.", **options)
        assert {inputs["sid"][0] for inputs in graph_inputs} == {number}
    with pytest.raises(LLMBackendCompatibilityError, match=r"no speaker '5'.*03, spike"):
        model.generate("Hi.", speaker_name="5")
    with pytest.raises(LLMBackendCompatibilityError, match="Give one of them"):
        model.generate("Hi.", speaker_name="spike", speaker_id=0)


@pytest.mark.parametrize(
    ("kind", "package"),
    [
        ("japanese", "piper-tts[ja]"),
        ("thai", "piper-tts[th]"),
        ("pinyin", "piper-tts[zh]"),
        ("of-a-later-version", "piper-tts"),
    ],
)
def test_a_phonemiser_that_is_missing_is_named_at_load(changed, monkeypatch, kind, package):
    monkeypatch.setattr("voicehub_piper.reader.find_spec", lambda _: None)
    with pytest.raises(OptionalDependencyError) as caught:
        changed(phoneme_type=kind).load()
    assert str(caught.value).endswith(f'pip install --upgrade "{package}"')


def test_the_model_for_pinyin_goes_to_the_cache_and_is_not_fetched_offline(
    changed, monkeypatch, tmp_path
):
    folders = []
    monkeypatch.setattr("voicehub_piper.reader.find_spec", bool)
    monkeypatch.setattr("huggingface_hub.cached_assets_path", lambda *_: tmp_path / "cache")
    monkeypatch.setattr(
        "piper.PiperVoice.phonemize", lambda self, _: folders.append(self.download_dir) or []
    )
    model = changed(phoneme_type="pinyin")
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    with pytest.raises(LLMBackendRequestError, match="HF_HUB_OFFLINE"):
        model.load()
    assert not folders
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", False)
    model.load()
    assert folders == [tmp_path / "cache"]


def test_a_voice_of_letters_keeps_capitals_and_refuses_what_it_has_no_id_for(changed, graph_inputs):
    ids = {letter: [number] for number, letter in enumerate("_^$ .дайом")}
    model = changed(phoneme_type="text", phoneme_id_map=ids, language={"code": "uk_UA"})
    with pytest.raises(UnreadableTextError) as caught:
        model.generate("Да да OK да 12.", spoken_forms=False)
    assert [place.text for place in caught.value.places] == ["OK", "12"]
    assert not graph_inputs
    model.generate("Да.", min_audio_seconds=0)
    assert [number for number in graph_inputs[0]["input"][0] if number] == [1, 5, 6, 4, 2]
