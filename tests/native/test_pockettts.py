import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir

import numpy as np
import pytest
import torch
import yaml
from huggingface_hub import constants

from voicehub import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    TruncatedSpeechError,
)
from voicehub.plugin import Clip
from voicehub_pockettts import GATED, OPEN, checkpoint
from voicehub_testing.conformance import FamilyConformance

from .promises import ANY_LENGTH, CLONE, TEXT, Promises, adapter_of, load

CLIP = {"reference_audio": CLONE["reference_audio"]}


class TestConformance(FamilyConformance):
    model_type = "pockettts"
    calls = ({"seed": 1, **ANY_LENGTH},)
    values = {
        "num_inference_steps": [1, 3],
        "eos_threshold": [-4, 50],
        "frames_after_eos": [1, 4],
        "max_new_tokens": [2, 100],
    }

    @pytest.fixture(autouse=True)
    def _checkpoint(self, tiny):
        self.checkpoint = tiny("pockettts")


class TestPromises(Promises):
    model_type, encoder, clone = "pockettts", "SEANetEncoder", CLIP
    test_the_dtype_is_the_users_and_it_speaks_in_it = None  # it takes float32 alone
    test_missing_weights_are_refused = None  # the makers' loader is strict; see below


@pytest.fixture
def model(tiny):
    return load(tiny("pockettts"), "pockettts").load()


@pytest.fixture
def prompts(model, monkeypatch):
    """The texts that the model is given."""
    conditioner, given = adapter_of(model)._model.flow_lm.conditioner, []
    prepare = conditioner.prepare
    monkeypatch.setattr(conditioner, "prepare", lambda text: given.append(text) or prepare(text))
    return given


@pytest.mark.parametrize("voice", [CLIP, {"voice": "marius"}], ids=["clone", "stock"])
def test_the_audio_is_the_makers_own_for_the_same_seed(model, tiny, voice):
    from pocket_tts import TTSModel

    model.generate(TEXT, **voice, temperature=2, noise_clamp=0.1)  # which must leave no trace
    ours = model.generate("the (late) ferry", **voice, num_inference_steps=2, seed=7).audio
    with chdir(tiny("pockettts")):
        makers = TTSModel.load_model(config="config.yaml", sampler_decode_steps=2)
        sound = torch.tensor(Clip("", CLIP["reference_audio"]).samples(24000))[None]
        source = sound if voice is CLIP else "embeddings/Marius.safetensors"
        state = makers.get_state_for_audio_prompt(source)
    makers.max_decoder_frames_per_call = 1
    torch.manual_seed(7)
    assert np.array_equal(ours, makers.generate_audio(state, "the (late) ferry"))


def test_audio_arrives_while_frames_are_still_drawn(model):
    heard, adapter = threading.Event(), adapter_of(model)
    waited = []

    def hold(*_):
        if adapter.steps == 6:
            waited.append(heard.wait(10))

    adapter._model.flow_lm.register_forward_hook(hold)
    for _ in model.stream(TEXT):
        heard.set()
    assert waited == [True]


def test_the_makers_own_budget_is_seen_when_it_is_spent(tiny):
    with pytest.raises(TruncatedSpeechError, match="all of its 42 tokens"):
        load(tiny("pockettts", endless=True), "pockettts").generate("Hi.")


def test_a_budget_is_for_the_whole_piece(model):
    assert len(model.generate(TEXT, max_new_tokens=12).audio)
    with pytest.raises(TruncatedSpeechError, match="all of its 12 tokens"):
        model.generate(f"{TEXT} {TEXT} {TEXT}", max_new_tokens=12)


def test_a_long_clause_is_cut_to_fit(model, prompts):
    model.generate(text := "we sail " * 10 + "with 1,000 of them", spoken_forms=False)
    assert max(map(len, prompts)) < 50  # a token is a letter here
    assert " ".join(prompt.rstrip(".") for prompt in prompts).lower() == text


def test_a_time_does_not_become_a_decimal(model, prompts):
    model.generate("Vers 12:30.", spoken_forms=False)
    assert prompts == ["Vers 12, 30."]


def test_text_that_the_tokenizer_lacks_is_folded_or_refused(model, prompts):
    model.generate("A café.")
    assert prompts == ["A cafe."]
    with pytest.raises(InvalidInputError, match="渡し船"):
        model.generate("渡し船")


@pytest.mark.parametrize(("part", "call"), [("flow_lm", 1), ("flow_lm", 4), ("mimi.decoder", 2)])
def test_a_failure_in_either_loop_is_raised_and_leaves_no_thread(model, part, call):
    before, calls = set(threading.enumerate()), []

    def fail(*_):
        calls.append(threading.current_thread())
        if len(calls) == call:
            raise RuntimeError("Out of memory.")

    adapter_of(model)._model.get_submodule(part).register_forward_hook(fail)
    with pytest.raises(LLMBackendRequestError, match="Out of memory"):
        model.generate(TEXT, seed=1)
    assert [t for t in set(threading.enumerate()) - before if "pockettts" in t.name] == []


def test_torch_keeps_its_threads(tiny):
    folder, before = tiny("pockettts"), torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        load(folder, "pockettts").generate(TEXT)
        with ThreadPoolExecutor(1) as new_thread:
            assert new_thread.submit(torch.get_num_threads).result() == 2
    finally:
        torch.set_num_threads(before)


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"voice": "albo"}, "no voice 'albo'"),
        ({"voice": "alba", **CLIP}, "would ignore voice"),
        ({"temperature": 0, "noise_clamp": 1}, "would ignore noise_clamp"),
        ({"num_inference_steps": 2}, "would ignore num_inference_steps"),
        ({"reference_text": "Hello.", **CLIP}, "reference_text"),
    ],
)
def test_what_the_model_would_ignore_is_refused(tiny, options, reason):
    with pytest.raises(LLMBackendCompatibilityError, match=reason):
        load(tiny("pockettts", flow="drifting"), "pockettts").generate(TEXT, **options)


@pytest.mark.parametrize(
    ("name", "settings", "options", "reason"),
    [
        (OPEN, {}, CLIP, "cannot clone.*hf auth login"),
        (GATED, {"revision": "v1"}, {}, "needs reference_audio"),
        (f"{GATED}/klingon", {}, {}, "no model 'klingon'.*french_24l"),
        (GATED, {"dtype": "bfloat16"}, {}, "dtype"),
    ],
)
def test_what_a_checkpoint_cannot_do_is_refused_before_a_download(name, settings, options, reason):
    with pytest.raises((LLMBackendCompatibilityError, InvalidInputError), match=reason):
        load(name, None, **settings).generate(TEXT, **options)


def test_a_config_that_names_no_weights_is_refused(tiny, tmp_path):
    file = shutil.copytree(tiny("pockettts"), tmp_path / "copy") / "config.yaml"
    file.write_text(file.read_text().replace("weights_path: model.safetensors", ""))
    with pytest.raises(InvalidInputError, match="did not find all of its weights"):
        load(file.parent, "pockettts").load()


def test_the_stock_voices_of_each_model_are_the_makers():
    from pocket_tts.default_parameters import get_default_voice_for_language
    from pocket_tts.utils import config, utils

    names = [file.stem for file in config.CONFIGS_DIR.glob("*.yaml")]
    assert "french_24l" in names
    for name in names:
        ours, voices = (
            checkpoint.Checkpoint(f"{OPEN}/{name}", None),
            utils._ORIGINS_OF_PREDEFINED_VOICES,
        )
        assert ours.voices == {voice: utils.get_predefined_voice(name, voice) for voice in voices}
        assert ours.default_voice == get_default_voice_for_language(name)


@pytest.mark.parametrize("revision", [None, "1" * 40])
def test_a_download_loads_offline_at_its_revision(tiny, tmp_path, monkeypatch, revision):
    folder, pin = tiny("pockettts"), checkpoint._VOICES_COMMIT
    config = yaml.safe_load((folder / "config.yaml").read_bytes())
    config["weights_path"] = f"hf://{GATED}/model.safetensors@{pin}"
    config["weights_path_without_voice_cloning"] = f"hf://{OPEN}/model.safetensors@{pin}"
    config["flow_lm"]["lookup_table"]["tokenizer_path"] = f"hf://{OPEN}/tokenizer.json@{pin}"
    (file := tmp_path / "french.yaml").write_text(yaml.safe_dump(config))
    monkeypatch.setattr(checkpoint, "_builtin_config", lambda name: file)
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    model = load(f"{OPEN}/french", None, **{"revision": revision} if revision else {})
    assert not adapter_of(model).is_on_disk({})

    snapshot = tmp_path / f"models--{OPEN.replace('/', '--')}/snapshots/{revision or pin}"
    shutil.copytree(folder, snapshot)
    os.renames(snapshot / "embeddings", snapshot / "languages/french/embeddings")
    on_disk = adapter_of(model).is_on_disk
    assert (on_disk({"voice": "alba"}), on_disk({})) == (True, False)
    assert model.generate(TEXT, voice="alba").audio.any()
    with pytest.raises(OSError, match=r"estelle\.safetensors"):
        model.generate(TEXT)
