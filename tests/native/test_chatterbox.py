import asyncio
import shutil
import sys
from importlib import import_module
from threading import Event
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from voicehub import (
    InvalidInputError,
    LLMBackendCompatibilityError,
    LLMBackendRequestError,
    OptionalDependencyError,
    TruncatedSpeechError,
)
from voicehub_chatterbox.checkpoints import ENGLISH, MULTILINGUAL, TURBO
from voicehub_native.turns import TURN
from voicehub_testing import tone_wav
from voicehub_testing.conformance import FamilyConformance
from voicehub_text import UnreadableTextError

from .promises import ANY_LENGTH, TEXT, Promises, adapter_of, load

TOKEN = 960  # samples
CLIP = tone_wav(5.2)
each_variant = pytest.mark.parametrize(
    "variant", [ENGLISH, MULTILINGUAL, TURBO], ids=["english", "multilingual", "turbo"]
)

# From the makers' code, and from what librosa imports to read a clip.
pytestmark = pytest.mark.filterwarnings(
    "ignore::FutureWarning",
    "ignore:.*slated for removal:DeprecationWarning",
    "ignore:pkg_resources is deprecated",
)


def opened(tiny, variant, endless=False, **settings):
    shape = {name: True for name, on in [("turbo", variant is TURBO), ("endless", endless)] if on}
    model = load(tiny("chatterbox", **shape), "chatterbox", **settings)
    if variant is MULTILINGUAL:
        model.generation_config = ANY_LENGTH | {"language": "de"}
    return model


def inner(model, variant):
    """The makers' object within ours."""
    model.plan(TEXT).confirm()
    return adapter_of(model)._models[variant]


def makers_own(model, variant):
    loader = getattr(import_module(variant.module), variant.loader)
    return loader.from_local(model.checkpoint, "cpu")


class TestConformance(FamilyConformance):
    model_type, text = "chatterbox", "Go on."
    values = {
        "cfg_weight": [0, 1],
        "max_new_tokens": [2, 30],
        "min_p": [0.01, 1],
        "repetition_penalty": [0.001, 2],
        "top_k": [1, 500],
    }

    @pytest.fixture(autouse=True)
    def _checkpoints(self, tiny):
        self.checkpoint, call = tiny("chatterbox"), {"seed": 1, "max_new_tokens": 30, **ANY_LENGTH}
        # Turbo penalises repeats only among the tokens that these two have left.
        turbo = {"checkpoint": tiny("chatterbox", turbo=True), "top_k": 0, "top_p": 1}
        self.calls = (call, call | turbo)


class TestPromises(Promises):
    model_type, encoder = "chatterbox", "FCM"
    clone = {"reference_audio": tone_wav(1)}
    weights = "t3_cfg.safetensors"


@each_variant
def test_the_audio_is_the_makers_own_for_the_same_seed(tiny, tmp_path, variant):
    model = opened(tiny, variant)
    (clip := tmp_path / "me.wav").write_bytes(CLIP)
    given = {"top_k": 50} if variant is TURBO else {"exaggeration": 0.9, "cfg_weight": 0.3}
    makers, language = makers_own(model, variant), ["de"] * (variant is MULTILINGUAL)
    if variant is TURBO:  # its makers pin numpy 1, where this gives float32
        level = makers.norm_loudness
        makers.norm_loudness = lambda *sound: level(*sound).astype("float32")
    for voice in (None, clip):
        ours = model.generate("well: so…", reference_audio=voice, **given, seed=7).audio
        torch.manual_seed(7)
        theirs = makers.generate("well: so…", *language, audio_prompt_path=voice, **given)
        assert len(ours) >= 7 * TOKEN
        assert np.allclose(ours, theirs[0], atol=1e-6)


def test_the_speech_carries_the_makers_watermark(tiny, monkeypatch):
    model = opened(tiny, ENGLISH)
    makers = inner(model, ENGLISH)
    hiss = torch.randn(1, 24000, generator=torch.Generator().manual_seed(0)) / 20
    monkeypatch.setattr(makers.s3gen, "inference", lambda **_: (hiss, None))
    detect = makers.watermarker.get_watermark
    marked = [model.generate(TEXT, speed=speed).audio for speed in (1, 1.25)]
    assert [detect(sound, 24000) for sound in (hiss[0].numpy(), *marked)] == [0, 1, 1]


def test_it_does_not_speak_without_the_watermark(tiny, monkeypatch):
    model = opened(tiny, ENGLISH)
    monkeypatch.setattr("perth.PerthImplicitWatermarker", None)
    with pytest.raises(OptionalDependencyError, match="watermark, which needs setuptools<81"):
        model.load()


@each_variant
def test_no_voice_or_emotion_stays_for_the_next_call_and_nothing_is_printed(tiny, variant, capfd):
    model = opened(tiny, variant, dtype="bfloat16")
    capfd.readouterr()
    before = model.generate("Go on.", seed=1).audio
    emotion = {} if variant is TURBO else {"exaggeration": 2}
    assert not np.array_equal(model.generate("Go on.", reference_audio=CLIP, seed=1).audio, before)
    model.generate("Go on.", **emotion)
    assert np.array_equal(model.generate("Go on.", seed=1).audio, before)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("variant", [ENGLISH, TURBO], ids=["english", "turbo"])
def test_a_take_may_fill_its_budget_and_not_exceed_it(tiny, variant):
    model = opened(tiny, variant)
    assert model.generate(TEXT, max_new_tokens=7).metadata["output_tokens"] == 7
    with pytest.raises(TruncatedSpeechError, match="all of its 6 tokens"):
        model.generate(TEXT, max_new_tokens=6)


def drawing(t3, tokens):
    """Make the next take begin with these tokens."""
    left = list(tokens)

    def force(_, __, logits):
        if left:
            logits[:, -1, left.pop(0)] = 1000

    return t3.speech_head.register_forward_hook(force)


def test_a_repeated_token_does_not_end_multilingual_speech_as_it_does_for_the_makers(tiny):
    model = opened(tiny, MULTILINGUAL)
    ours, makers = inner(model, MULTILINGUAL), makers_own(model, MULTILINGUAL)
    with drawing(ours.t3, [8, 8, 8]), drawing(makers.t3, [8, 8, 8]):
        assert makers.generate("Guten Tag.", "de").shape[1] == 2 * TOKEN
        assert len(model.generate("Guten Tag.", seed=1).audio) > 12 * TOKEN
    hooks = ours.t3.tfmr.layers[0].self_attn._forward_hooks
    count = len(hooks)
    assert model.generate("O", seed=1).audio.any()  # the makers' code fails on one so short
    assert len(hooks) == count


def test_a_stray_mark_loses_no_speech_and_an_empty_take_is_an_error(tiny):
    model = opened(tiny, ENGLISH)
    with drawing(t3 := inner(model, ENGLISH).t3, [0, 1, 6561, 2, 6562]):
        assert len(model.generate(TEXT, cfg_weight=0).audio) == 3 * TOKEN
    with drawing(t3, [6562]), pytest.raises(LLMBackendRequestError, match=r"no (audio|speech)"):
        model.generate(TEXT, min_audio_seconds=0.1)


def test_a_cancel_also_stops_the_decoder(tiny):
    model, steps = opened(tiny, ENGLISH), []
    adapter, decoder = adapter_of(model), inner(model, ENGLISH).s3gen.flow.decoder

    async def cancel():
        loop, speaking = asyncio.get_running_loop(), asyncio.create_task(model.agenerate(TEXT))

        def step(*_):
            steps.append(loop.call_soon_threadsafe(speaking.cancel))
            adapter._end.then((ended := Event()).set)
            assert ended.wait(30)

        decoder.estimator.time_mlp.register_forward_hook(step)
        await asyncio.wait([speaking])

    asyncio.run(cancel())
    with TURN:
        assert len(steps) == 1


@pytest.mark.parametrize(
    ("variant", "text", "options", "reason"),
    [
        (TURBO, TEXT, {"exaggeration": 1, "cfg_weight": 1}, "ignore cfg_weight and exaggeration"),
        (TURBO, TEXT, {"min_p": 0.1}, "ignore min_p with Turbo"),
        (TURBO, TEXT, {"language": "de"}, "only English with Turbo"),
        (TURBO, TEXT, {"reference_audio": tone_wav(5)}, r"5\.1"),
        (MULTILINGUAL, TEXT, {"top_k": 5}, "ignore top_k with the multilingual"),
        (ENGLISH, TEXT, {"temperature": 0}, "temperature"),
        (ENGLISH, "Yes. [STOP] No.", {}, r"take \[STOP\] for a mark"),
    ],
)
def test_what_a_model_would_ignore_is_refused_before_it_loads(tiny, variant, text, options, reason):
    model = opened(tiny, variant)
    with pytest.raises((LLMBackendCompatibilityError, InvalidInputError), match=reason):
        model.generate(text, **options)
    assert not model.is_loaded


def test_text_that_would_be_dropped_or_changed_is_unreadable(tiny, monkeypatch):
    segmenters = []
    pkuseg = SimpleNamespace(pkuseg=lambda: segmenters.append(1) or SimpleNamespace(cut=list))
    monkeypatch.setitem(sys.modules, "spacy_pkuseg", pkuseg)
    model = opened(tiny, ENGLISH)
    for language, text, places in [
        ("en", "“Ann” has — 5 €; so…", ["€"]),
        ("de", "Über 10² und so.", ["²"]),
        ("ja", "山 ☃", ["☃"]),
        ("zh", "山 ☃", ["☃"]),
    ]:
        assert not segmenters  # only Chinese downloads one
        with pytest.raises(UnreadableTextError) as caught:
            model.generate(text, language=language)
        assert [place.text for place in caught.value.places] == places
    assert (segmenters, adapter_of(model).steps) == ([1], 0)


def test_turbo_is_given_its_tags_and_figures_as_written_and_no_more_than_it_reads(tiny):
    model, read = opened(tiny, TURBO), []
    makers = inner(model, TURBO)
    makers.t3.text_emb.register_forward_pre_hook(lambda _, ids: read.append(ids[0][0]))
    model.generate("Look: at 3:30 [laugh] it is 5 - 3")
    assert makers.tokenizer.decode(read[0]) == "Look, at 3:30 [laugh] it is 5 - 3."
    assert adapter_of(model).words_and_pauses("Ha[laugh] [sic]") == ("Ha [sic]", 0)
    with pytest.raises(LLMBackendCompatibilityError, match="Lower piece_chars"):
        model.generate("and so on " * 110, piece_chars=4000)


def test_a_checkpoint_without_a_voice_or_with_half_a_decoder_is_refused(tiny, tmp_path):
    folder = shutil.copytree(tiny("chatterbox"), tmp_path / "copy")
    (folder / "conds.pt").unlink()
    with pytest.raises(LLMBackendCompatibilityError, match="needs reference_audio"):
        load(folder, "chatterbox").generate(TEXT)
    weights = load_file(file := folder / "s3gen.safetensors")
    save_file({n: w.clone() for n, w in weights.items() if not n.startswith("flow.")}, file)
    with pytest.raises(InvalidInputError, match="did not find all of its weights"):
        load(folder, "chatterbox").load()


def test_a_pulled_revision_loads_with_no_network_and_without_the_other_model(
    tiny, tmp_path, monkeypatch
):
    commit, repository = "c" * 40, tmp_path / "models--ResembleAI--chatterbox"
    snapshot = shutil.copytree(tiny("chatterbox"), repository / "snapshots" / commit)
    (snapshot / ENGLISH.files[0]).unlink()
    (repository / "refs").mkdir()
    (repository / "refs/v2").write_text(commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    model = load("ResembleAI/chatterbox", "chatterbox", revision="v2")
    on_disk = [adapter_of(model).is_on_disk({"language": name}) for name in ("English", "German")]
    assert on_disk == [False, True]
    assert model.load().generate("Ja.", language="de", seed=1).audio.any()
    unpinned = load("ResembleAI/chatterbox", "chatterbox")
    assert not adapter_of(unpinned).is_on_disk({"language": "German"})
