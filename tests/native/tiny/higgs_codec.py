"""The codec of Higgs Audio v2, which is OmniVoice's too: 25 frames a second, in 8 codebooks."""

from transformers import (
    DacFeatureExtractor,
    HiggsAudioV2TokenizerConfig,
    HiggsAudioV2TokenizerModel,
)

from . import audible

CODES, RATIOS = 64, [8, 5, 4, 2, 3]


def save(folder):
    config = HiggsAudioV2TokenizerConfig(
        target_bandwidths=[1.2],
        codebook_size=CODES,
        codebook_dim=8,
        acoustic_model_config={
            "model_type": "dac",
            "encoder_hidden_size": 2,
            "decoder_hidden_size": 64,
            "hidden_size": 16,
            "downsampling_ratios": RATIOS,
            "upsampling_ratios": RATIOS,
        },
        semantic_model_config={
            "model_type": "hubert",
            "hidden_size": 16,
            "intermediate_size": 16,
            "num_hidden_layers": 1,
            "num_attention_heads": 2,
            "conv_dim": [4] * 7,
            "num_conv_pos_embeddings": 4,
        },
    )
    audible(HiggsAudioV2TokenizerModel(config)).save_pretrained(folder)
    features = DacFeatureExtractor(sampling_rate=24000, hop_length=960)
    features.save_pretrained(folder)
    return features, HiggsAudioV2TokenizerModel.from_pretrained(folder)
