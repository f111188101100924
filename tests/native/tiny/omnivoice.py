import torch
from omnivoice import OmniVoice, OmniVoiceConfig

from . import LAYERS, byte_tokenizer, higgs_codec


def save(folder, endless=False):
    """It has no end mark: a take's length is set before it starts."""
    torch.manual_seed(0)
    config = OmniVoiceConfig(
        audio_vocab_size=higgs_codec.CODES + 1,
        audio_mask_id=higgs_codec.CODES,
        llm_config=LAYERS | {"model_type": "qwen3", "vocab_size": 300},
        initializer_range=LAYERS["initializer_range"],
    )
    OmniVoice(config).save_pretrained(folder)
    parts = [f"<|{p}_{end}|>" for p in ("lang", "instruct", "text") for end in ("start", "end")]
    byte_tokenizer(["<|denoise|>", *parts]).save_pretrained(folder)
    higgs_codec.save(folder / "audio_tokenizer")
    return folder
