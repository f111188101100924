"""A tiny Llama for each token family, tuned through VoiceHub until it says known tokens."""

import json
from types import SimpleNamespace

import pytest
import torch
from safetensors.torch import save_file
from transformers import LlamaConfig, LlamaForCausalLM, Xcodec2Config, Xcodec2Model

from voicehub import AutoModelForTextToSpeech
from voicehub_testing import FakeEngine, write_checkpoint

TEXT = "The engine runs the language model."


def write_snac(folder):
    from voicehub_orpheus.layers import snac

    rates = {"encoder_rates": [2, 4, 8, 8], "decoder_rates": [8, 8, 4, 2], "vq_strides": [4, 2, 1]}
    config = {
        "sampling_rate": 24000,
        "encoder_dim": 2,
        "decoder_dim": 32,
        "attn_window_size": None,
        **rates,
    }
    folder.mkdir()
    (folder / "config.json").write_text(json.dumps(config))
    save_file(snac.SNAC(**config).state_dict(), folder / "model.safetensors")


def write_xcodec2(folder):
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    semantic = {"model_type": "wav2vec2-bert", "output_hidden_size": 32, **sizes}
    extra = {
        "num_key_value_heads": 2,
        "head_dim": 16,
        "encoder_hidden_size": 2,
        "quantization_dim": 64,
    }
    Xcodec2Model(Xcodec2Config(**sizes, **extra, semantic_model_config=semantic)).save_pretrained(
        folder
    )


# Vocabulary, codec, the tokens to learn (with the stop), and the samples that they make.
FAMILIES = {
    "orpheustts": (
        156940,
        write_snac,
        [*(128266 + 4096 * (i % 7) + 97 * i for i in range(42)), 128258],
        6 * 2048,
    ),
    "llasa": (193800, write_xcodec2, [*(128264 + 1601 * i for i in range(40)), 128261], 40 * 320),
}


def prompt_of(base, model_type, codec):
    """The family's own prompt for the text, as an engine would receive it."""
    with FakeEngine() as engine:
        engine.tokens = FAMILIES[model_type][2]
        config = {"backend": "vllm", "endpoint": engine.endpoint}
        with AutoModelForTextToSpeech.from_pretrained(
            base, model_type=model_type, codec_name_or_path=codec, llm_backend_config=config
        ) as model:
            model.generate(TEXT, min_audio_seconds=0)
    return engine.spoken[0]["prompt"]


@pytest.fixture(scope="session", params=FAMILIES)
def tuned(request, tmp_path_factory):
    torch.manual_seed(0)
    model_type, folder = request.param, tmp_path_factory.mktemp(request.param)
    size, write_codec, target, samples = FAMILIES[model_type]
    write_codec(codec := folder / "codec")
    base = write_checkpoint(folder / "base", size)
    sizes = {
        "hidden_size": 128,
        "intermediate_size": 256,
        "num_hidden_layers": 2,
        "num_attention_heads": 2,
    }
    # The real checkpoints declare this context too.
    config = LlamaConfig(
        vocab_size=size, eos_token_id=128009, max_position_embeddings=131072, **sizes
    )
    LlamaForCausalLM(config).save_pretrained(base)

    native = AutoModelForTextToSpeech.from_pretrained(
        base, model_type=model_type, codec_name_or_path=codec, llm_backend="native"
    )
    native.generation_config.min_audio_seconds = 0  # a codec with random weights only hisses
    network, ids = (
        native.load_for_training(),
        torch.tensor([prompt_of(base, model_type, codec) + target[:-1]]),
    )
    groups = [
        {"params": network.model.parameters()},
        {"params": network.lm_head.parameters(), "lr": 0.02},
    ]
    optimizer = torch.optim.AdamW(groups, lr=1e-4, fused=True)
    for _ in range(300):
        logits = network(input_ids=ids, logits_to_keep=len(target)).logits[0]
        loss = torch.nn.functional.cross_entropy(logits, torch.tensor(target))
        if loss < 0.01:
            break
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    assert loss < 0.01
    with torch.no_grad():  # so sure of each token that no sampler picks another
        network.lm_head.weight *= 10
    export = native.save_pretrained(folder / "export")
    return SimpleNamespace(
        model_type=model_type, native=native, export=export, codec=codec, samples=samples, text=TEXT
    )
