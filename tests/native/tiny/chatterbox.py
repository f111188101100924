"""The makers' classes have their sizes in their code, so importing this shrinks them for good."""

import json
import string
from functools import cache, partial
from importlib import import_module
from io import BytesIO

import numba
import torch
from chatterbox import mtl_tts, tts
from perth.perth_net.perth_net_implicit.model.perth_net import PerthNet
from s3tokenizer.model_v2 import S3TokenizerV2
from safetensors.torch import save_file
from tokenizers import Tokenizer, models

from voicehub_testing import tone_wav

from . import LAYERS, audible, byte_tokenizer

START, STOP, STAGES = 6561, 6562, 8

# On first use, librosa would spend 20 s compiling functions that are not called here.
numba.guvectorize = lambda *_, **__: lambda function: function
PerthNet.load = cache(PerthNet.load)  # the real watermark, read once


def makers(name):
    return import_module(f"chatterbox.models.{name}")


def shrink(module, name, **sizes):
    part = getattr(makers(module), name)
    build = part.__init__
    part.__init__ = lambda self, **given: build(self, **given | sizes)


CONFIGS = makers("t3.llama_configs").LLAMA_CONFIGS
CONFIGS["Llama_520M"] |= LAYERS
CONFIGS["GPT2_medium"] |= {"n_embd": 32, "hidden_size": 32, "n_head": 2, "n_layer": 1}
CONFIGS["GPT2_medium"] |= {"vocab_size": 8, "bos_token_id": 0, "eos_token_id": 0}
CONFIGS["GPT2_medium"] |= {"initializer_range": 0.4}
makers("t3.inference.alignment_stream_analyzer").LLAMA_ALIGNED_HEADS = [(0, 0)]
makers("voice_encoder.config").VoiceEncConfig.ve_hidden_size = 8
vars(S3TokenizerV2.__init__.__defaults__[0]).update(
    n_audio_state=64, n_audio_head=1, n_audio_layer=1
)
shrink("t3.modules.cond_enc", "Perceiver", pre_attention_query_size=32, embedding_dim=32)
shrink("s3gen.transformer.upsample_encoder", "PreLookaheadLayer", channels=16)
shrink("s3gen.transformer.upsample_encoder", "Upsample1D", channels=16, out_channels=16)
shrink("s3gen.xvector", "FCM", m_channels=2)
makers("s3gen.xvector").zip = lambda depths, *others: zip((1, 1, 1), *others, strict=True)
part = partial(shrink, "s3gen.s3gen")
part("UpsampleConformerEncoder", input_size=16, output_size=16, linear_units=16, num_blocks=1)
part("CausalMaskedDiffWithXvec", input_size=16)
part("ConditionalDecoder", channels=[8], n_blocks=1, num_mid_blocks=0, num_heads=1)
part("CAMPPlus", growth_rate=2, bn_size=1, init_channels=8)
part("ConvRNNF0Predictor", cond_channels=8)
BLOCKS = {"resblock_kernel_sizes": [3], "resblock_dilation_sizes": [[1]]}
part("HiFTGenerator", base_channels=16, source_resblock_dilation_sizes=[[1]] * 3, **BLOCKS)


def language_model(config, endless):
    """Each token has a stage, and is followed by any of the next stage. The seventh ends a take."""
    t3 = tts.T3(config)
    weights, stage = t3.state_dict(), torch.arange(config.speech_tokens_dict_size) % STAGES
    stage[START] = STAGES - 1
    for name, tensor in weights.items():  # the first features hold only the stage
        if name.endswith(("o_proj.weight", "down_proj.weight")):
            tensor[:STAGES] = 0
        elif name.endswith(("c_proj.weight", "emb.weight", "wpe.weight")):
            tensor[:, : STAGES + 1] = 0
    head = weights["speech_head.weight"].normal_(std=0.5)
    weights["speech_emb.weight"][:, :STAGES] = 30 * torch.eye(STAGES)[stage]
    head[:, :STAGES] = 10 * torch.eye(STAGES)[stage - 1]
    head[START:] = 0
    head[STOP, STAGES - 2] = 0 if endless else 20
    if not t3.is_gpt:  # the first head attends to one more feature, of the emotion and the text
        query, key = (weights[f"tfmr.layers.0.self_attn.{n}_proj.weight"][:16] for n in "qk")
        query.zero_()[7, :STAGES] = key.zero_()[7, STAGES] = 1
        weights["cond_enc.emotion_adv_fc.weight"].zero_()[STAGES] = 0.015
        weights["text_emb.weight"][:, STAGES] = 2
    if config.is_multilingual:  # it may stop only while that head attends to the text's end
        weights["text_emb.weight"][config.stop_text_token, STAGES] = 30
    return t3


def save_tokenizer(file, letters, tags=()):
    marks = ["[STOP]", "[UNK]", "[SPACE]", "[START]", *tags]
    symbols = [*marks, *letters, *string.digits, *".,!?:-'\"[]"]
    tokenizer = Tokenizer(
        models.BPE({s: number for number, s in enumerate(symbols)}, [], unk_token="[UNK]")
    )
    tokenizer.add_special_tokens(marks)
    tokenizer.save(str(file))


def save(folder, turbo=False, endless=False):
    """Turbo, or else the English and the multilingual model together, as the makers have them."""
    torch.manual_seed(0)
    config = mtl_tts.T3Config()
    decoder, encoder = audible(tts.S3Gen(meanflow=turbo)).eval(), audible(tts.VoiceEncoder())
    save_file(encoder.state_dict(), folder / "ve.safetensors")
    if turbo:
        config.text_tokens_dict_size, config.speech_tokens_dict_size = 50276, 6563
        config.llama_config_name, config.input_pos_emb = "GPT2_medium", None
        config.use_perceiver_resampler = config.emotion_adv = False
        t3 = language_model(config, endless)
        save_file(t3.state_dict(), folder / "t3_turbo_v1.safetensors")
        save_file(decoder.state_dict(), folder / "s3gen_meanflow.safetensors")
        tags = ["[laugh]", "<|endoftext|>"]
        byte_tokenizer(tags, eos_token=tags[1], model_max_length=1024).save_pretrained(folder)
    else:
        t3 = language_model(config, endless)
        save_file(t3.state_dict(), folder / "t3_cfg.safetensors")
        save_file(decoder.state_dict(), folder / "s3gen.safetensors")
        save_tokenizer(folder / "tokenizer.json", string.ascii_letters)
        multilingual = language_model(mtl_tts.T3Config.multilingual(), endless)
        save_file(multilingual.state_dict(), folder / "t3_mtl23ls_v2.safetensors")
        torch.save(decoder.state_dict(), folder / "s3gen.pt")
        torch.save(encoder.state_dict(), folder / "ve.pt")
        save_tokenizer(
            folder / "grapheme_mtl_merged_expanded_v1.json",
            f"{string.ascii_lowercase}\u0308やま⁄",
            ["[de]", "[fr]", "[ja]", "[zh]", "[cj_u]", "[cj_.]"],
        )
        (folder / "Cangjie5_TC.json").write_text(json.dumps(["山\tu"]))
    model = object.__new__(tts.ChatterboxTTS)  # which skips loading the watermark
    vars(model).update(t3=t3, s3gen=decoder, ve=encoder, device="cpu")
    with torch.no_grad():
        model.prepare_conditionals(BytesIO(tone_wav(1, pitch=500)))
    model.conds.save(folder / "conds.pt")
    return folder
