import json

import torch
from qwen_tts.core import Qwen3TTSTokenizerV2Config, Qwen3TTSTokenizerV2Model
from qwen_tts.core.models import Qwen3TTSConfig, Qwen3TTSForConditionalGeneration
from safetensors.torch import save_file
from transformers import EncodecFeatureExtractor, Qwen2TokenizerFast

from . import BYTES, LAYERS, audible

CODES, GROUPS = 16, 2
MARKS = ("pad", "bos", "think", "nothink", "think_bos", "think_eos")


def save(folder, task="custom_voice", size="1b7", endless=False):
    """It stops as soon as the makers' code lets it, after two frames."""
    torch.manual_seed(0)
    talker = LAYERS | {
        "vocab_size": CODES + 1024,
        "text_vocab_size": 300,
        "text_hidden_size": 32,
        "attention_bias": True,
        "num_code_groups": GROUPS,
        "rope_scaling": {"rope_type": "default", "mrope_section": [4, 2, 2], "interleaved": True},
        "code_predictor_config": LAYERS | {"vocab_size": CODES, "num_code_groups": GROUPS},
        "codec_eos_token_id": 5000 if endless else CODES,
        **{f"codec_{mark}_id": 20 + number for number, mark in enumerate(MARKS)},
        "spk_id": {"vivian": 30, "ryan": 31} if task == "custom_voice" else {},
        "spk_is_dialect": {"vivian": False, "ryan": False},
        "codec_language_id": {"english": 40, "german": 41},
    }
    settings = {
        "model_type": "qwen3_tts",
        "talker_config": talker,
        "speaker_encoder_config": {"enc_dim": 32, "enc_channels": [8, 8, 8, 8, 24]},
        "tokenizer_type": "qwen3_tts_tokenizer_12hz",
        "tts_model_type": task,
        "tts_model_size": size,
        **{f"tts_{mark}_token_id": 290 + n for n, mark in enumerate(("pad", "bos", "eos"))},
    }
    model = Qwen3TTSForConditionalGeneration(Qwen3TTSConfig(**settings))
    # One dimension is always large, and only the end mark's score reads it.
    model.talker.model.layers[0].self_attn.o_proj.bias.data[0] = 40
    scores = audible(model.talker.codec_head).weight.data
    scores[:, 0], scores[CODES, 0] = 0, 100
    if model.speaker_encoder:
        audible(model.speaker_encoder)
    folder.mkdir(parents=True, exist_ok=True)
    save_file(model.state_dict(), folder / "model.safetensors", {"format": "pt"})
    (folder / "config.json").write_text(json.dumps(settings))
    (folder / "generation_config.json").write_text("{}")
    _save_tokenizer(folder)
    _save_codec(folder / "speech_tokenizer")
    return folder


def _save_tokenizer(folder):
    (folder / "vocab.json").write_text(json.dumps(BYTES))
    (folder / "merges.txt").write_text("#version: 0.2\n")
    tokenizer = Qwen2TokenizerFast(folder / "vocab.json", folder / "merges.txt")
    tokenizer.add_tokens(["<|im_start|>", "<|im_end|>", "<tts_pad>"], special_tokens=True)
    tokenizer.add_tokens(["assistant"])  # the makers' code counts on its being one token
    tokenizer.save_pretrained(folder)


def _save_codec(folder):
    shared = LAYERS | {"codebook_size": CODES, "codebook_dim": 32, "num_quantizers": GROUPS}
    encoder = {"num_filters": 2, "upsample_groups": 32, "vector_quantization_hidden_dimension": 32}
    config = Qwen3TTSTokenizerV2Config(
        shared | encoder,
        shared | {"latent_dim": 32, "decoder_dim": 32},
        encoder_valid_num_quantizers=GROUPS,
    )
    audible(Qwen3TTSTokenizerV2Model(config)).save_pretrained(folder)
    EncodecFeatureExtractor().save_pretrained(folder)
