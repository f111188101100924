"""The English model without torch: its graph, and how its files are found and fetched."""

import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import huggingface_hub
import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import save_file

from voicehub import InvalidInputError, OptionalDependencyError
from voicehub.plugin import Audio
from voicehub_align import AlignChecker, checker, graph
from voicehub_align.checkpoints import ENGLISH
from voicehub_align.onnx_model import OnnxModel

SOUND = Audio(np.random.default_rng(0).normal(0.1, 0.2, 70011).astype(np.float32), 16000)


@pytest.fixture(scope="module")
def makers():
    """transformers' own class. Every weight is random, so that one left out would show."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 96, "intermediate_size": 40, "num_hidden_layers": 2, "vocab_size": 6}
    model = transformers.Wav2Vec2ForCTC(transformers.Wav2Vec2Config(conv_dim=[24] * 7, **sizes))
    for weight in model.parameters():
        weight.data += 0.1 * torch.randn_like(weight)
    return model.eval()


@pytest.fixture
def folder(makers, tmp_path, monkeypatch):
    """Its files, as the English model's repository has them."""
    monkeypatch.setenv("VOICEHUB_CACHE_DIR", str(tmp_path / "cache"))
    (folder := tmp_path / "model").mkdir()
    new = "parametrizations.weight.original"
    weights = {
        name.replace(f"{new}0", "weight_g").replace(f"{new}1", "weight_v"): weight
        for name, weight in makers.state_dict().items()
    }
    save_file(weights, folder / "model.safetensors")
    config = makers.config.to_dict() | {"_name_or_path": ENGLISH}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.json").write_text(
        json.dumps({t: i for i, t in enumerate(["<pad>", *"|ABCD"])})
    )
    return folder


@pytest.fixture
def hub(folder, tmp_path, monkeypatch):
    """An empty cache, and a hub that has `folder` under the English model's name."""
    (cache := tmp_path / "hub").mkdir()

    def download(repository, name, revision):
        assert repository == ENGLISH
        if not folder.exists():
            raise ConnectionError
        return shutil.copy(folder / name, cache)

    def cached(_, name, revision=None):
        return str(cache / name) if (cache / name).exists() else None

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", cached)
    checker._load.cache_clear()
    yield
    checker._load.cache_clear()


@pytest.mark.parametrize(("is_rounded", "error"), [(False, 0.001), (True, 0.15)])
def test_the_graph_computes_what_transformers_does(makers, folder, monkeypatch, is_rounded, error):
    if not is_rounded:
        monkeypatch.setattr(graph._Graph, "product", lambda self, x, m: self.op("MatMul", x, m.T))
    features = transformers.Wav2Vec2FeatureExtractor()
    inputs = features(SOUND.samples, sampling_rate=16000, return_tensors="pt")
    with torch.inference_mode():
        theirs = makers(**inputs).logits[0].numpy()
    ours = OnnxModel(str(folder)).scores(SOUND.samples)
    assert ours.shape == theirs.shape
    assert np.std(ours - theirs) < error * theirs.std(axis=0).mean()


def test_without_torch_a_copy_checks_and_any_other_model_or_device_names_the_extra(folder):
    program = f"""
import sys, numpy, pytest
sys.modules["torch"] = sys.modules["transformers"] = None
from voicehub.plugin import Audio
from voicehub_align import AlignChecker
assert not AlignChecker({str(folder)!r}).check(Audio(numpy.zeros(99, "f"), 8000), "Go on.").ok
for checker in (AlignChecker("org/german"), AlignChecker(device="cuda")):
    with pytest.raises(ImportError, match="align-torch extra"):
        checker.check(Audio(numpy.zeros(99, "f"), 8000), "Go on.")
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_threads_share_one_download_which_is_announced(hub, caplog):
    assert not AlignChecker().is_on_disk()
    with ThreadPoolExecutor(4) as pool:
        verdicts = set(pool.map(lambda _: AlignChecker().check(SOUND, "A bad cab."), range(4)))
    assert len(verdicts) == 1
    assert caplog.messages == [f"Downloading {ENGLISH} (380 MB), once, to check and time speech."]


def test_a_pulled_model_needs_no_network(hub, folder, tmp_path):
    AlignChecker().check(SOUND, "A cab.")
    assert list((tmp_path / "cache").iterdir())
    shutil.rmtree(folder)
    checker._load.cache_clear()
    assert AlignChecker().is_on_disk()
    assert len(AlignChecker().align(SOUND, "A bad cab.")) == 3


def test_offline_the_error_names_the_ways_out(hub, folder):
    shutil.rmtree(folder)
    ways = "Connect once.*--no-check, check=False, `check: off`.*VOICEHUB_CHECK=off"
    with pytest.raises(OptionalDependencyError, match=ways):
        AlignChecker().check(SOUND, "Hello.")


@pytest.mark.parametrize("text", ["", "...", "<laugh>", "[S1] ♪ 🎉"])
def test_a_text_with_no_words_passes_with_no_model(hub, folder, text):
    shutil.rmtree(folder)
    assert AlignChecker().check(SOUND, text).ok


@pytest.mark.parametrize("name", ["model.safetensors", "vocab.json"])
def test_a_file_that_was_cut_short_is_reported(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-9])
    with pytest.raises(InvalidInputError, match="are damaged"):
        AlignChecker(str(folder)).check(SOUND, "A cab.")
