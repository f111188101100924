import torch
from transformers import (
    VibeVoiceAcousticTokenizerFeatureExtractor,
    VibeVoiceConfig,
    VibeVoiceForConditionalGeneration,
    VibeVoiceProcessor,
)

from . import LAYERS, audible, byte_tokenizer

MARKS = ["<|endoftext|>", "<|vision_start|>", "<|vision_end|>", "<|vision_pad|>"]
END, START, STOP, FRAME = range(256, 260)
#: Our own, in the released one's order: each speaker's clip, and then the turns.
TEMPLATE = (
    "{% for m in messages %}{% for part in m.content if part.type == 'audio' %}"
    "{{ m.role }}=<|vision_start|><|vision_pad|><|vision_end|>;{% endfor %}{% endfor %}"
    "{% for m in messages %}{% for part in m.content if part.type == 'text' %}"
    "{{ m.role }}:{{ part.text }};{% endfor %}{% endfor %}<|vision_start|>"
)


def save(folder, endless=False):
    torch.manual_seed(0)
    codec = {"hidden_size": 8, "num_filters": 2, "downsampling_ratios": [40, 80], "depths": [1] * 3}
    config = VibeVoiceConfig(
        text_config=LAYERS | {"model_type": "qwen2", "vocab_size": 260},
        audio_config=codec | {"model_type": "vibevoice_acoustic_tokenizer"},
        semantic_model_config=codec | {"model_type": "vibevoice_acoustic_tokenizer_encoder"},
        diffusion_head_config={"num_hidden_layers": 1, "intermediate_size": 16},
        pad_token_id=END,
        eos_token_id=END,
        audio_bos_token_id=START,
        audio_eos_token_id=STOP,
        audio_token_id=FRAME,
    )
    model = audible(VibeVoiceForConditionalGeneration(config))
    with torch.no_grad():
        model.lm_head.weight.zero_()
    # Every logit is 0, so these settings alone choose: frames, and then the end mark.
    model.generation_config.suppress_tokens = [START, STOP] + [END] * endless
    model.generation_config.min_new_tokens = 0 if endless else 10
    model.save_pretrained(folder)
    tokenizer = byte_tokenizer(MARKS, pad_token=MARKS[0])
    extractor = VibeVoiceAcousticTokenizerFeatureExtractor()
    VibeVoiceProcessor(extractor, tokenizer, chat_template=TEMPLATE).save_pretrained(folder)
    return folder
