"""Writes an IndexTTS-2 checkpoint of small random weights, for the makers' own loader."""

import io
import json

import safetensors.torch
import sentencepiece
import tokenizers
import torch
import transformers
from indextts.codec.maskgct_codec import build_semantic_codec
from indextts.gpt.model_v2 import UnifiedVoice
from indextts.s2mel.modules.bigvgan import bigvgan
from indextts.s2mel.modules.campplus.DTDNN import CAMPPlus
from indextts.s2mel.modules.commons import MyModel
from omegaconf import OmegaConf

# The widths 1280, 1024, 512, 192 and 80 are fixed in the makers' code.
ENCODER = {"output_size": 16, "linear_units": 16, "attention_heads": 2, "num_blocks": 1}
ENCODER |= {"input_layer": "conv2d2", "perceiver_mult": 1}
SPECTRUM = {"n_fft": 1024, "win_length": 1024, "hop_length": 256, "n_mels": 80}
CONFIG = {
    "version": 2.0,
    "dataset": {"bpe_model": "bpe.model"},
    "gpt": {"model_dim": 1280, "layers": 1, "heads": 4, "number_text_tokens": 100}
    | {"max_mel_tokens": 1815, "max_text_tokens": 600, "stop_mel_token": 8193}
    | {"condition_type": "conformer_perceiver"}
    | {"condition_module": ENCODER, "emo_condition_module": ENCODER},
    "semantic_codec": {"vocos_dim": 16, "vocos_intermediate_dim": 16, "vocos_num_layers": 1},
    "s2mel": {
        "preprocess_params": {"sr": 22050, "spect_params": SPECTRUM},
        "dit_type": "DiT",
        "reg_loss_type": "l1",
        "style_encoder": {"dim": 192},
        "length_regulator": {"channels": 32, "in_channels": 1024, "is_discrete": False}
        | {"content_codebook_size": 8, "sampling_ratios": [1]},
        "DiT": {"hidden_dim": 32, "num_heads": 2, "depth": 1, "in_channels": 80, "content_dim": 32}
        | {"content_type": "discrete", "content_codebook_size": 8, "class_dropout_prob": 0.1}
        | {"final_layer_type": "wavenet", "style_condition": True, "is_causal": False}
        | {"long_skip_connection": True},
        "wavenet": {"hidden_dim": 32, "num_layers": 1, "kernel_size": 5, "dilation_rate": 1}
        | {"p_dropout": 0.0, "style_condition": True},
    },
    **{"gpt_checkpoint": "gpt.pth", "s2mel_checkpoint": "s2mel.pth", "w2v_stat": "stats.pt"},
    **{"emo_matrix": "emotions.pt", "spk_matrix": "speakers.pt", "emo_num": [2] * 8},
    "qwen_emo_path": "qwen",
}
VOCODER = {"num_mels": 80, "upsample_initial_channel": 16, "activation": "snakebeta"}
VOCODER |= {"upsample_rates": [16, 16], "upsample_kernel_sizes": [32, 32], "snake_logscale": True}
VOCODER |= {"resblock": "1", "resblock_kernel_sizes": [3], "resblock_dilation_sizes": [[1, 3, 5]]}


def write(folder):
    torch.manual_seed(0)
    config = OmegaConf.create(CONFIG)
    OmegaConf.save(config, folder / "config.yaml")
    torch.save(UnifiedVoice(**config.gpt).state_dict(), folder / "gpt.pth")
    stages = MyModel(config.s2mel, use_gpt_latent=True).models
    torch.save({"net": {n: m.state_dict() for n, m in stages.items()}}, folder / "s2mel.pth")
    torch.save({"mean": torch.zeros(1024), "var": torch.ones(1024)}, folder / "stats.pt")
    torch.save(torch.randn(16, 1280), folder / "emotions.pt")
    torch.save(torch.randn(16, 192), folder / "speakers.pt")
    _write_bpe(folder / "bpe.model")
    _write_qwen(folder / "qwen")
    _write_helpers(folder / "hf_cache", config)  # with these in place, nothing is downloaded


def _write_bpe(path):
    lines = ["GOOD MORNING.", "GOOD DAY TO YOU.", "GOOD DAY TO ALL.", "HELLO, SECRET."] * 20
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(lines),
        model_writer=(model := io.BytesIO()),
        **{"model_type": "bpe", "vocab_size": 100, "hard_vocab_limit": False, "minloglevel": 2},
        **{"bos_id": 0, "eos_id": 1, "unk_id": 2},
    )
    path.write_bytes(model.getvalue())


def _write_qwen(folder):
    """Any token ends its answer, which the makers' code then reads as calm."""
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"x": 0, "y": 1}, "x"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=words, eos_token="y", model_input_names=["input_ids", "attention_mask"]
    )
    tokenizer.chat_template = "{{ messages[1].content }}"
    tokenizer.save_pretrained(folder)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "head_dim": 8}
    heads = {"num_attention_heads": 1, "num_key_value_heads": 1}
    config = transformers.Qwen3Config(vocab_size=2, eos_token_id=[0, 1], **sizes, **heads)
    transformers.Qwen3ForCausalLM(config).save_pretrained(folder)


def _write_helpers(cache, config):
    listener = transformers.Wav2Vec2BertConfig(
        num_hidden_layers=17, intermediate_size=8, conv_depthwise_kernel_size=3
    )
    transformers.Wav2Vec2BertModel(listener).save_pretrained(cache / "w2v-bert-2.0")
    transformers.SeamlessM4TFeatureExtractor().save_pretrained(cache / "w2v-bert-2.0")
    codec = build_semantic_codec(config.semantic_codec)
    safetensors.torch.save_model(codec, cache / "semantic_codec_model.safetensors")
    torch.save(CAMPPlus(80, 192).state_dict(), cache / "campplus_cn_common.bin")
    (cache / "bigvgan").mkdir()
    (cache / "bigvgan/config.json").write_text(json.dumps(VOCODER))
    vocoder = bigvgan.BigVGAN(bigvgan.AttrDict(VOCODER))
    torch.save({"generator": vocoder.state_dict()}, cache / "bigvgan/bigvgan_generator.pt")
