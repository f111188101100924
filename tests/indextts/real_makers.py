"""The makers' own `IndexTTS2` on random weights, told only when to stop."""

from functools import cache

import pytest
from fake_makers import STOP, Script
from indextts import infer_v2

from . import tiny_checkpoint


@cache
def build(folder):
    """Loading takes seconds, so the tests share one model."""
    folder.mkdir()
    tiny_checkpoint.write(folder)
    return infer_v2.IndexTTS2(str(folder / "config.yaml"), str(folder), device="cpu")


@pytest.fixture
def makers(tmp_path_factory, monkeypatch):
    script = Script(tmp_path_factory.getbasetemp() / "IndexTTS-2")
    model = build(script.folder)
    gpt, quantize = model.gpt.inference_model, model.semantic_codec.quantize
    generate = gpt.generate

    def construct(**settings):
        script.built.append(settings)
        model.cache_spk_cond = model.cache_emo_cond = None
        return model

    def begin(*arguments, **settings):
        script.begin(settings)
        return generate(*arguments, **settings)

    def read_clip(features):
        script.clips_read += 1
        return quantize(features)

    def steer(module, inputs, output):
        output.logits[..., STOP - 1 :] = -1e4  # the start code and the stop code
        if script.ends():
            output.logits[..., STOP] = 30  # sure, yet it leaves a beam search other candidates

    monkeypatch.setattr(infer_v2, "IndexTTS2", construct)
    monkeypatch.setattr(gpt, "generate", begin)
    monkeypatch.setattr(model.semantic_codec, "quantize", read_clip)
    with gpt.register_forward_hook(steer):
        yield script
