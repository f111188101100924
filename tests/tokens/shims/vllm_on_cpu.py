"""The four CPU kernels that vLLM's wheel lacks, in plain torch. The rest of vLLM is its own.

For vLLM 0.30.0, and a model with as many key-value heads as heads.
"""

from itertools import pairwise

import torch
from torch.nn.functional import scaled_dot_product_attention
from vllm import _custom_ops
from vllm.v1.worker.cpu_worker import CPUWorker

Worker = CPUWorker


def map_slots(query_starts, positions, block_table, slots, block_size):
    for request, (start, end) in enumerate(pairwise(query_starts.tolist())):
        own = positions[start:end]
        slots[start:end] = block_table[request][own // block_size] * block_size + own % block_size


def cache(keys, values, key_cache, value_cache, slots, *_, **__):
    block_size = key_cache.shape[2]
    for new, store in ((keys, key_cache), (values, value_cache)):
        store[slots // block_size, :, slots % block_size] = new[: len(slots)]


def attention(
    *, query, key_cache, value_cache, output, query_start_loc, seq_lens, scale, block_table, **_
):
    spans = pairwise(query_start_loc.tolist())
    for (start, end), length, blocks in zip(spans, seq_lens.tolist(), block_table, strict=False):
        used = blocks[: -(-length // key_cache.shape[2])].long()
        # (blocks, heads, tokens, size) to (heads, tokens, size)
        keys, values = (
            store[used].transpose(0, 1).flatten(1, 2)[:, :length]
            for store in (key_cache, value_cache)
        )
        causal = torch.ones(end - start, length, dtype=torch.bool).tril(length - (end - start))
        heads = scaled_dot_product_attention(
            query[start:end].transpose(0, 1), keys, values, causal, scale=scale
        )
        output[start:end] = heads.transpose(0, 1)


def nothing(*_, **__):
    return None


_custom_ops.cpu_attn_reshape_and_cache = cache
_custom_ops.cpu_attention_with_kv_cache = attention
_custom_ops.cpu_attn_get_scheduler_metadata = nothing
torch.ops._C.compute_slot_mapping_kernel_impl = map_slots
torch.ops._C.init_cpu_memory_env = nothing
torch.ops._C.silu_and_mul = None
# On a CPU with AMX, vLLM would choose more kernels that its wheel lacks.
torch.cpu._is_amx_tile_supported = lambda: False
