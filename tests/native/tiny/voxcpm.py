import json
import string

import torch
from safetensors.torch import save_file
from transformers import LlamaTokenizer
from voxcpm.model.voxcpm2 import AudioVAEV2, VoxCPM2Model, VoxCPMConfig

from . import LAYERS

ROPE = {"type": "longrope", "long_factor": [1] * 8, "short_factor": [1] * 8}
LOCAL = {"hidden_dim": 32, "ffn_dim": 32, "num_heads": 2, "num_layers": 1}
SETTINGS = {
    "architecture": "voxcpm2",
    "lm_config": LAYERS
    | {
        "vocab_size": 128,
        "bos_token_id": 1,
        "eos_token_id": 2,
        "max_position_embeddings": 4500,
        "rms_norm_eps": 1e-5,
        "rope_scaling": ROPE | {"original_max_position_embeddings": 4500},
        "rope_theta": 10000,
        "scale_emb": 1,
        "scale_depth": 1,
        "dim_model_base": 32,
    },
    "feat_dim": 8,
    "residual_lm_num_layers": 1,
    "scalar_quantization_latent_dim": 8,
    "encoder_config": LOCAL,
    "dit_config": LOCAL | {"cfm_config": {}},
    "audio_vae_config": {"encoder_dim": 2, "latent_dim": 8, "decoder_dim": 64, "cond_dim": 4},
    "max_length": 600,
    "dtype": "float32",
}


def save(folder, endless=False):
    """It stops as soon as the makers' code lets it, after four tokens. It reads only ASCII."""
    torch.manual_seed(0)
    symbols = ["<unk>", "<s>", "</s>", "▁", *string.ascii_letters, *string.digits, *".,!?()"]
    tokenizer = LlamaTokenizer(
        vocab={symbol: number for number, symbol in enumerate(symbols)}, merges=[]
    )
    config = VoxCPMConfig.model_validate(SETTINGS)
    model = VoxCPM2Model(config, tokenizer, AudioVAEV2(config.audio_vae_config), device="cpu")
    weights = model.state_dict()
    weights["stop_proj.weight"].zero_()
    weights["stop_proj.bias"].fill_(1)
    weights["stop_head.weight"].zero_()[int(not endless)] = 1
    tokenizer.save_pretrained(folder)
    (folder / "config.json").write_text(json.dumps(SETTINGS))
    save_file(model.audio_vae.state_dict(), folder / "audiovae.safetensors")
    own = {name: value for name, value in weights.items() if not name.startswith("audio_vae.")}
    save_file(own, folder / "model.safetensors")
    return folder
