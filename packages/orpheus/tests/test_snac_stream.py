import json
import shutil
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from voicehub import InvalidInputError, LLMBackendCompatibilityError
from voicehub_orpheus.codec import Snac


def levels(frames):
    codes = torch.tensor(frames)
    return [codes[:, slots].reshape(1, -1) for slots in ([0], [1, 4], [2, 3, 5, 6])]


def some_frames(count):
    return np.random.default_rng(count).integers(0, 4096, (count, 7)).tolist()


def streamed(codec, frames, cuts=(), seed=0):
    stream, edges = (
        codec.stream(seed),
        [0, *sorted(cut % (len(frames) + 1) for cut in cuts), len(frames)],
    )
    parts = [stream.decode(frames[a:b], last=False) for a, b in pairwise(edges)]
    return np.concatenate([*parts, stream.decode([], last=True)])


@settings(derandomize=True, database=None, deadline=None, max_examples=40)
@given(st.integers(1, 12), st.lists(st.integers(0, 12), max_size=8))
def test_a_stream_equals_snacs_own_decode_to_the_last_sample(snac, count, cuts):
    model, frames = snac(noise=False), some_frames(count)
    with torch.no_grad():
        whole = model.decode(levels(frames)).flatten().numpy()
    assert len(whole) == 2048 * count
    np.testing.assert_allclose(streamed(Snac(model), frames, cuts), whole, atol=1e-5)


def test_with_the_same_noise_a_stream_equals_snacs_own_decode(snac, monkeypatch):
    model, frames = snac(), some_frames(5)
    draws = map(np.random.default_rng, np.random.SeedSequence(9).spawn(4))
    monkeypatch.setattr(
        torch,
        "randn",
        lambda shape, **_: torch.from_numpy(next(draws).standard_normal(shape, np.float32)),
    )
    with torch.no_grad():
        whole = model.decode(levels(frames)).flatten().numpy()
    np.testing.assert_allclose(streamed(Snac(model), frames, [1, 2, 4], seed=9), whole, atol=1e-5)


def test_the_noise_follows_the_requests_seed_and_nothing_else(snac):
    codec, frames = Snac(snac()), some_frames(6)
    one, other = codec.stream(1), codec.stream(2)
    interleaved = [
        (one.decode([f], last=f is frames[-1]), other.decode([f], last=f is frames[-1]))
        for f in frames
    ]
    first, second = (np.concatenate(parts) for parts in zip(*interleaved, strict=True))
    np.testing.assert_allclose(first, streamed(codec, frames, seed=1), atol=1e-5)
    assert np.abs(first - second).max() > 1e-3


def test_encoding_interleaves_the_levels_as_decoding_expects(snac):
    model, sound = snac(), np.sin(np.arange(9000, dtype=np.float32) / 7)
    expected = model.encode(torch.from_numpy(sound)[None, None])
    assert all(map(torch.equal, levels(Snac(model).encode(sound)), expected))


class Hostile:
    def __reduce__(self):
        return print, ("this ran",)


def test_a_pickle_gives_its_weights_and_runs_no_code(snac, codec_folder, tmp_path, capsys):
    shutil.copy(codec_folder / "config.json", tmp_path)
    torch.save(snac(noise=False).state_dict(), tmp_path / "pytorch_model.bin")
    loaded = (
        streamed(Snac.load(str(folder), "cpu"), some_frames(2))
        for folder in (tmp_path, codec_folder)
    )
    assert np.array_equal(*loaded)
    torch.save(Hostile(), tmp_path / "pytorch_model.bin")
    with pytest.raises(InvalidInputError, match="loads safely"):
        Snac.load(str(tmp_path), "cpu")
    assert capsys.readouterr().out == ""


def test_a_cached_repository_without_safetensors_loads_offline(
    snac, codec_folder, tmp_path, monkeypatch
):
    repository, commit = tmp_path / "models--acme--snac", "a" * 40
    for folder in ("refs", f"snapshots/{commit}", f".no_exist/{commit}"):
        (repository / folder).mkdir(parents=True)
    (repository / "refs/main").write_text(commit)
    (repository / ".no_exist" / commit / "model.safetensors").touch()
    shutil.copy(codec_folder / "config.json", repository / "snapshots" / commit)
    torch.save(
        snac(noise=False).state_dict(), repository / "snapshots" / commit / "pytorch_model.bin"
    )
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert len(streamed(Snac.load("acme/snac", "cpu"), some_frames(2))) == 4096
    with pytest.raises(OSError, match="name a local folder"):
        Snac.load("acme/absent", "cpu")


def test_another_snac_or_a_missing_device_is_refused(snac, codec_folder, tmp_path):
    shutil.copytree(codec_folder, tmp_path, dirs_exist_ok=True)
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"sampling_rate": 32000}))
    with pytest.raises(LLMBackendCompatibilityError, match="24 kHz"):
        Snac.load(str(tmp_path), "cpu")
    with pytest.raises(InvalidInputError, match="cuda:63"):
        Snac.load(str(codec_folder), "cuda:63")
