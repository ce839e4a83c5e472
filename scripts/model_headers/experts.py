"""Mixtures of experts with attention in every block."""

from .model import (
    LATENT_KEYS,
    RMS_NORM,
    SIGMOID_GATING,
    SOFTMAX_GATING,
    Model,
    Tensors,
    attention,
    attention_keys,
    ends,
    expert_keys,
    gated_ffn,
    latent_attention,
    routed_experts,
    shared_expert,
    vectors,
)


def mixtral() -> Model:
    blocks, width, vocabulary, hidden = 32, 4096, 32000, 14336
    keys = RMS_NORM | attention_keys(32, 8) | expert_keys(8, 2) | {"feed_forward_length": hidden}
    block = vectors(width, "attn_norm", "ffn_norm") | attention(width, 32, 8, 128) | routed_experts(width, hidden, 8)
    outside = ends(width, vocabulary)
    return Model("Mixtral-8x7B", "llama", blocks, width, vocabulary, 32768, keys, outside, [block] * blocks)


def llama_4_scout() -> Model:
    blocks, width, vocabulary, hidden = 48, 5120, 202048, 8192
    keys = RMS_NORM | attention_keys(40, 8, 128) | expert_keys(16, 1, hidden)
    keys |= {"feed_forward_length": 16384, "interleave_moe_layer_step": 1}
    block = vectors(width, "attn_norm", "ffn_norm") | attention(width, 40, 8, 128)
    block |= routed_experts(width, hidden, 16) | shared_expert(width, hidden)
    outside = ends(width, vocabulary) | {"rope_freqs": (64,)}
    return Model("Llama-4-Scout", "llama4", blocks, width, vocabulary, 10485760, keys, outside, [block] * blocks)


def minimax_m2() -> Model:
    blocks, width, vocabulary, hidden = 62, 3072, 200064, 1536
    keys = RMS_NORM | SIGMOID_GATING | attention_keys(48, 8, 128) | expert_keys(256, 8, hidden)
    keys |= {"feed_forward_length": hidden, "rope.dimension_count": 64}
    block = vectors(width, "attn_norm", "ffn_norm") | attention(width, 48, 8, 128) | routed_experts(width, hidden, 256)
    block |= {"attn_q_norm": (48 * 128,), "attn_k_norm": (8 * 128,), "exp_probs_b.bias": (256,)}
    outside = ends(width, vocabulary)
    return Model("MiniMax-M2", "minimax-m2", blocks, width, vocabulary, 196608, keys, outside, [block] * blocks)


def deepseek_v3() -> Model:
    """As in the files in circulation, whose converter left out the MTP block and its key."""
    blocks, dense_blocks, width, vocabulary, heads, dense_hidden, hidden = 61, 3, 7168, 129280, 128, 18432, 2048
    keys = (
        RMS_NORM
        | LATENT_KEYS
        | SIGMOID_GATING
        | attention_keys(heads, 1)
        | expert_keys(256, 8, hidden)
        | {
            "feed_forward_length": dense_hidden,
            "leading_dense_block_count": dense_blocks,
            "attention.q_lora_rank": 1536,
            "expert_shared_count": 1,
            "expert_group_count": 8,
            "expert_group_used_count": 4,
            "expert_weights_scale": 2.5,
            "expert_weights_norm": True,
        }
    )
    mixer = vectors(width, "attn_norm", "ffn_norm") | latent_attention(width, heads)
    mixer |= {"attn_q_a": (width, 1536), "attn_q_a_norm": (1536,), "attn_q_b": (1536, heads * 192)}
    sparse = routed_experts(width, hidden, 256) | shared_expert(width, hidden) | {"exp_probs_b.bias": (256,)}
    tensors = [mixer | (gated_ffn(width, dense_hidden) if i < dense_blocks else sparse) for i in range(blocks)]
    return Model("DeepSeek-V3", "deepseek2", blocks, width, vocabulary, 163840, keys, ends(width, vocabulary), tensors)


def deepseek_v2_lite() -> Model:
    """A file from before the MLA keys, which pays for whole K and V."""
    blocks, width, vocabulary, heads, dense_hidden, hidden = 27, 2048, 102400, 16, 10944, 1408
    keys = (
        RMS_NORM
        | SOFTMAX_GATING
        | attention_keys(heads, heads)
        | expert_keys(64, 6, hidden)
        | {
            "feed_forward_length": dense_hidden,
            "leading_dense_block_count": 1,
            "attention.key_length": 192,
            "attention.value_length": 128,
            "attention.kv_lora_rank": 512,
            "rope.dimension_count": 64,
            "expert_shared_count": 2,
            "expert_weights_scale": 1.0,
        }
    )
    mixer: Tensors = vectors(width, "attn_norm", "ffn_norm") | {
        "attn_q": (width, heads * 192),
        "attn_kv_a_mqa": (width, 576),
        "attn_kv_a_norm": (512,),
        "attn_kv_b": (512, heads * 256),
        "attn_output": (heads * 128, width),
    }
    sparse = routed_experts(width, hidden, 64) | shared_expert(width, 2 * hidden)
    tensors = [mixer | (sparse if i else gated_ffn(width, dense_hidden)) for i in range(blocks)]
    outside = ends(width, vocabulary)
    return Model("DeepSeek-V2-Lite", "deepseek2", blocks, width, vocabulary, 163840, keys, outside, tensors)


MODELS = (mixtral, llama_4_scout, minimax_m2, deepseek_v3, deepseek_v2_lite)
