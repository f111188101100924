"""Checkpoints of the makers' own classes, a few hundred kilobytes each, with random weights.

An `endless` one never draws its end mark.
"""

from tokenizers.pre_tokenizers import ByteLevel

BYTES = {symbol: number for number, symbol in enumerate(sorted(ByteLevel.alphabet()))}
#: One layer. The weights are large, so that any change to the prompt changes what is drawn.
LAYERS = {
    "hidden_size": 32,
    "intermediate_size": 32,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
    "num_key_value_heads": 2,
    "head_dim": 16,
    "initializer_range": 0.4,
}


def byte_tokenizer(special, **named):
    from tokenizers import Tokenizer, decoders, models
    from transformers import PreTrainedTokenizerFast

    tokenizer = Tokenizer(models.BPE(BYTES, []))
    tokenizer.pre_tokenizer = ByteLevel(add_prefix_space=False)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(special)
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **named)


def audible(module):
    """Redraw the weights at a scale that keeps a signal alive. Some classes start them at zero."""
    import torch

    with torch.no_grad():
        for name, tensor in module.state_dict().items():
            if name.endswith(("embed", "embed_sum", "embedding_sum")):
                tensor.normal_()
            elif name.endswith("weight") and tensor.ndim > 1:
                tensor.normal_(std=0.8 * tensor[0].numel() ** -0.5)
    return module
