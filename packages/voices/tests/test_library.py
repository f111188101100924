"""What a voice's name means, and which model speaks it."""

import base64
import json
import pickle
from dataclasses import replace

import pytest

from voicehub import InvalidInputError, LLMBackendCompatibilityError, UnknownModelError
from voicehub_testing import tone_wav
from voicehub_voices import ModelChoice, StoredVoice, VoiceLibrary, VoiceStore

QWEN, CLIP = "Qwen/Qwen3-TTS-12Hz-1.7B-", tone_wav(1.5)
ELSEWHERE = "http://127.0.0.1:9"


@pytest.fixture
def config(tmp_path, engine):
    on = {"backend": "vllm", "endpoint": engine.endpoint}
    entries = {
        "models": {
            "main": {"checkpoint": f"{QWEN}CustomVoice", "options": {"voice": "ryan"}, **on},
            "cloner": {"checkpoint": f"{QWEN}Base", "options": {"seed": 7}, **on},
            "designer": {"checkpoint": f"{QWEN}VoiceDesign", **on},
        },
        "voices": {
            "narrator": {"options": {"voice": "vivian", "instruct": "Calm."}},
            "witch": {"model": "designer", "options": {"instruct": "Hoarse."}},
        },
        "server": {"voices_dir": "kept"},
    }
    (path := tmp_path / "voicehub.yaml").write_text(json.dumps(entries))
    for name, words in {"Ada": "Hum.", "Bo": None, "Narrator": "Hum."}.items():
        voice = StoredVoice.checked(name, CLIP, consent="form 7", reference_text=words)
        VoiceStore(tmp_path / "kept").add(voice)
    return path


def sent(engine, voice):
    assert (voice.generate("Good day.").audio == engine.speech("Good day.")).all()
    body = engine.spoken[-1]
    clip = base64.b64decode(body.get("ref_audio", "").partition(",")[2])
    return body["model"].removeprefix(QWEN), body.get("voice") or clip or body["instructions"]


@pytest.mark.parametrize(
    ("model", "name", "expected"),
    [
        (None, None, ("CustomVoice", "ryan")),
        (None, "vivian", ("CustomVoice", "vivian")),
        (None, "narrator", ("CustomVoice", "vivian")),
        (None, "witch", ("VoiceDesign", "Hoarse.")),
        (None, "aDA", ("Base", CLIP)),
        (None, "Bo", ("Base", CLIP)),
        ("designer", "witch", ("VoiceDesign", "Hoarse.")),
        ("narrator", None, ("CustomVoice", "vivian")),
        ("narrator", "ryan", ("CustomVoice", "ryan")),
        ("cloner", "Ada", ("Base", CLIP)),
    ],
    ids=lambda value: value[0] if isinstance(value, tuple) else None,
)
def test_a_name_is_the_configs_then_a_stored_one_then_the_engines(
    config, engine, model, name, expected
):
    with VoiceLibrary(config, choice=ModelChoice(model)) as library:
        assert sent(engine, library.voice(name)) == expected


def test_a_named_model_that_cannot_clone_refuses_a_stored_voice(config):
    with pytest.raises(LLMBackendCompatibilityError, match="Ada is a recording"):
        VoiceLibrary(config, choice=ModelChoice("main")).voice("Ada")


def test_a_stored_voice_keeps_its_models_options_and_refuses_another_clip(config):
    voice = VoiceLibrary(config).voice("Ada")
    assert (voice.stored.name, voice.options["seed"]) == ("Ada", 7)
    with pytest.raises(InvalidInputError, match="its own clip"):
        voice.generate("Hi.", ref_text="Other words.")


def test_the_voices_of_one_model_share_it_and_not_their_options(config, engine):
    library = VoiceLibrary(config)
    narrator, plain = library.voice("narrator"), library.voice()
    assert narrator.model is plain.model
    plain.generate("Good day.")
    assert "instructions" not in engine.spoken[-1]


def test_the_choices_settings_reach_only_the_model_of_the_main_voice(config, engine):
    library = VoiceLibrary(config, choice=ModelChoice(endpoint=ELSEWHERE))
    witch = library.voice("witch")
    others = [library.beside(witch, name) for name in ("witch", "narrator", "Ada")]
    endpoints = [voice.model.llm_backend_config.endpoint for voice in others]
    assert endpoints == [ELSEWHERE, engine.endpoint, engine.endpoint]


def test_an_engines_voice_beside_a_stored_one_replaces_the_clip(config):
    library = VoiceLibrary(config)
    ada = library.voice("Ada").with_options({"speed": 1.2})
    assert library.beside(ada, "ryan").options == {"seed": 7, "speed": 1.2, "voice": "ryan"}


def test_only_stored_voices_that_a_model_can_clone_are_listed_for_it(config):
    library = VoiceLibrary(config)
    main, cloner = library.voice().model, library.voice("Ada").model
    listed = [[voice.name for voice in library.stored(model)] for model in (main, cloner)]
    assert listed == [[], ["Ada", "Bo"]]


def test_a_folder_of_voices_needs_no_config(config, engine):
    choice = ModelChoice(f"{QWEN}Base", endpoint=engine.endpoint)
    with VoiceLibrary(folder=config.parent / "kept", choice=choice) as library:
        assert sent(engine, library.voice("Ada")) == ("Base", CLIP)


def test_an_endpoint_alone_names_the_model_unless_it_may_not_be_asked(engine):
    choice = ModelChoice(endpoint=engine.endpoint)
    assert (choice.load().checkpoint, choice.load().llm_backend) == (engine.served, "vllm")
    with pytest.raises(InvalidInputError, match="Name the model"):
        replace(choice, ask=False).load()


def test_an_unknown_model_is_answered_with_the_configs_names(config):
    with pytest.raises(UnknownModelError, match="main, cloner, designer, narrator, witch"):
        ModelChoice("nonesuch", config=config).load()


@pytest.mark.parametrize("name", ["narrator", f"{QWEN}CustomVoice"])
def test_a_pickled_choice_holds_no_key_and_finds_it_again(config, engine, monkeypatch, name):
    monkeypatch.setenv("ACME_KEY", "first-secret")
    choice = ModelChoice(name, endpoint=engine.endpoint, config=config, api_key_env="ACME_KEY")
    choice.load()
    pickled = pickle.dumps(choice)
    assert b"first-secret" not in pickled + repr(choice).encode()
    monkeypatch.setenv("ACME_KEY", "second-secret")
    assert pickle.loads(pickled) == choice
    with pickle.loads(pickled).load() as model:
        model.generate("Good day.")
    assert engine.requests[-1].headers["authorization"] == "Bearer second-secret"
