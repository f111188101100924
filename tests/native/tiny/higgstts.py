import torch
from transformers import (
    HiggsAudioV2Config,
    HiggsAudioV2ForConditionalGeneration,
    HiggsAudioV2Processor,
)

from . import LAYERS, byte_tokenizer, higgs_codec

TOKENS = {
    "bos": "<|begin_of_text|>",
    "eos": "<|eot_id|>",
    "audio": "<|AUDIO_OUT|>",
    "audio_bos": "<|audio_out_bos|>",
    "audio_delay": "<|reserved_special_token_6|>",
}
#: Ours. The real one comes with the real checkpoint.
TEMPLATE = (
    "{{ bos_token }}{% for turn in messages %}{{ turn.role }}: "
    "{{ turn.content[0].text or '<|audio_out_bos|><|AUDIO_OUT|><|audio_eos|>' }}<|eot_id|>"
    "{% endfor %}{% if add_generation_prompt %}assistant: <|audio_out_bos|>{% endif %}"
)


def save(folder, endless=False):
    """An endless one's end mark has a middling score, which a small top_k leaves out."""
    torch.manual_seed(0)
    codes = higgs_codec.CODES
    marks = {"audio_stream_bos_id": codes, "audio_stream_eos_id": codes + 1}
    named = {"bos_token": TOKENS["bos"], "pad_token": TOKENS["eos"]}
    tokenizer = byte_tokenizer([*TOKENS.values(), "<|audio_eos|>"], **named)
    ids = {f"{name}_token_id": tokenizer.convert_tokens_to_ids(t) for name, t in TOKENS.items()}
    config = HiggsAudioV2Config(
        vocab_size=300, codebook_size=codes + 2, pad_token_id=299, **LAYERS, **marks, **ids
    )
    model = HiggsAudioV2ForConditionalGeneration(config)
    if endless:
        model.audio_lm_head.weight.data[codes + 1 :: codes + 2] = 0
    model.save_pretrained(folder)
    features, codec = higgs_codec.save(folder / "codec")
    HiggsAudioV2Processor(features, tokenizer, codec, TEMPLATE, **marks).save_pretrained(folder)
    return folder
