"""Models with recurrent state in some blocks or in all."""

from typing import NamedTuple

from .model import (
    LATENT_KEYS,
    LAYER_NORM,
    RMS_NORM,
    SIGMOID_GATING,
    Keys,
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
    with_biases,
)

CONV_KERNEL = 4


class StateSpace(NamedTuple):
    inner: int
    state: int
    heads: int
    groups: int

    def keys(self) -> Keys:
        return {
            "ssm.conv_kernel": CONV_KERNEL,
            "ssm.inner_size": self.inner,
            "ssm.state_size": self.state,
            "ssm.time_step_rank": self.heads,
            "ssm.group_count": self.groups,
        }

    def channels(self) -> int:
        return self.inner + 2 * self.groups * self.state

    def mamba_2(self, width: int) -> Tensors:
        return with_biases({"ssm_conv1d": (CONV_KERNEL, self.channels())}) | {
            "ssm_in": (width, self.inner + self.channels() + self.heads),
            "ssm_dt.bias": (self.heads,),
            "ssm_a!": (1, self.heads),
            "ssm_d!": (1, self.heads),
            "ssm_norm": (self.inner // self.groups, self.groups),
            "ssm_out": (self.inner, width),
        }


def codestral_mamba() -> Model:
    blocks, width, vocabulary = 64, 4096, 32768
    ssm = StateSpace(inner=8192, state=128, heads=128, groups=8)
    keys = RMS_NORM | ssm.keys() | {"feed_forward_length": 0, "attention.head_count": 0}
    block = vectors(width, "attn_norm") | ssm.mamba_2(width)
    outside = ends(width, vocabulary)
    return Model("Mamba-Codestral-7B", "mamba2", blocks, width, vocabulary, 1048576, keys, outside, [block] * blocks)


def granite_4_h() -> Model:
    blocks, width, vocabulary, hidden, shared_hidden = 40, 4096, 100352, 768, 1536
    ssm = StateSpace(inner=8192, state=128, heads=128, groups=1)
    kv_heads = [8 if i % 10 == 5 else 0 for i in range(blocks)]
    keys = (
        RMS_NORM
        | ssm.keys()
        | attention_keys(32, kv_heads)
        | expert_keys(72, 10)
        | {
            "feed_forward_length": hidden,
            "expert_shared_feed_forward_length": shared_hidden,
            "rope.scaling.finetuned": False,
            "attention.scale": 0.0078125,
            "embedding_scale": 12.0,
            "residual_scale": 0.22,
            "logit_scale": 16.0,
        }
    )
    common = vectors(width, "attn_norm", "ffn_norm") | routed_experts(width, hidden, 72)
    common |= shared_expert(width, shared_hidden)
    tensors = [common | (attention(width, 32, kv, 128) if kv else ssm.mamba_2(width)) for kv in kv_heads]
    outside = ends(width, vocabulary, tied=True)
    return Model("granite-4.0-h-small", "granitehybrid", blocks, width, vocabulary, 1048576, keys, outside, tensors)


def falcon_h1() -> Model:
    blocks, width, vocabulary, hidden = 44, 3072, 130048, 12288
    ssm = StateSpace(inner=3072, state=256, heads=24, groups=1)
    keys = RMS_NORM | ssm.keys() | attention_keys(12, 2, 128) | {"feed_forward_length": hidden}
    block = vectors(width, "attn_norm", "ffn_norm!") | ssm.mamba_2(width) | attention(width, 12, 2, 128)
    block |= gated_ffn(width, hidden)
    outside = ends(width, vocabulary)
    return Model("Falcon-H1-7B", "falcon-h1", blocks, width, vocabulary, 262144, keys, outside, [block] * blocks)


def jamba() -> Model:
    blocks, width, vocabulary, hidden, inner, state, rank = 32, 4096, 65536, 14336, 8192, 16, 256
    kv_heads = [8 if i % 8 == 4 else 0 for i in range(blocks)]
    keys = (
        RMS_NORM
        | attention_keys(32, kv_heads)
        | expert_keys(16, 2)
        | {
            "feed_forward_length": hidden,
            "ssm.conv_kernel": CONV_KERNEL,
            "ssm.inner_size": inner,
            "ssm.state_size": state,
            "ssm.time_step_rank": rank,
        }
    )
    mamba = with_biases({"ssm_conv1d": (CONV_KERNEL, inner), "ssm_dt": (rank, inner)})
    mamba |= vectors(state, "ssm_b_norm", "ssm_c_norm") | {
        "ssm_in": (width, 2 * inner),
        "ssm_x": (inner, rank + 2 * state),
        "ssm_dt_norm": (rank,),
        "ssm_a!": (state, inner),
        "ssm_d!": (inner,),
        "ssm_out": (inner, width),
    }
    tensors = [
        vectors(width, "attn_norm", "ffn_norm")
        | (attention(width, 32, kv, 128) if kv else mamba)
        | (routed_experts(width, hidden, 16) if i % 2 else gated_ffn(width, hidden))
        for i, kv in enumerate(kv_heads)
    ]
    return Model("Jamba-Mini-1.7", "jamba", blocks, width, vocabulary, 262144, keys, ends(width, vocabulary), tensors)


def qwen3_next() -> Model:
    blocks, width, vocabulary, hidden = 48, 2048, 151936, 512
    ssm = StateSpace(inner=4096, state=128, heads=32, groups=16)
    keys = RMS_NORM | ssm.keys() | attention_keys(16, 2, 256) | expert_keys(512, 10, hidden)
    keys |= {"feed_forward_length": 5120, "expert_shared_feed_forward_length": hidden, "rope.dimension_count": 64}
    gated_attention = attention(width, 16, 2, 256) | vectors(256, "attn_q_norm", "attn_k_norm")
    gated_attention["attn_q"] = (width, 2 * 16 * 256)
    delta_net = vectors(ssm.heads, "ssm_dt.bias", "ssm_a!") | {
        "attn_qkv": (width, ssm.channels()),
        "attn_gate": (width, ssm.inner),
        "ssm_conv1d": (CONV_KERNEL, ssm.channels()),
        "ssm_ba": (width, 2 * ssm.heads),
        "ssm_norm": (ssm.state,),
        "ssm_out": (ssm.inner, width),
    }
    common = vectors(width, "attn_norm", "post_attention_norm", "ffn_gate_inp_shexp")
    common |= routed_experts(width, hidden, 512) | shared_expert(width, hidden)
    tensors = [common | (gated_attention if i % 4 == 3 else delta_net) for i in range(blocks)]
    outside = ends(width, vocabulary)
    return Model("Qwen3-Next-80B-A3B", "qwen3next", blocks, width, vocabulary, 262144, keys, outside, tensors)


def kimi_linear() -> Model:
    blocks, width, vocabulary, heads, head_size, dense_hidden, hidden = 27, 2304, 163840, 32, 128, 9216, 1024
    inner = heads * head_size
    kv_heads = [int(i % 4 == 3 or i == blocks - 1) for i in range(blocks)]
    keys = (
        RMS_NORM
        | LATENT_KEYS
        | SIGMOID_GATING
        | attention_keys(heads, kv_heads)
        | expert_keys(256, 8, hidden)
        | {
            "feed_forward_length": dense_hidden,
            "leading_dense_block_count": 1,
            "ssm.conv_kernel": CONV_KERNEL,
            "kda.head_dim": head_size,
            "expert_shared_count": 1,
            "expert_weights_scale": 2.446,
        }
    )
    # The converter leaves this at the default, which no quantized cache type's block divides.
    keys["attention.value_length"] = width // heads
    delta = attention(width, heads, heads, head_size) | {
        "ssm_conv1d_q": (CONV_KERNEL, 1, inner),
        "ssm_conv1d_k": (CONV_KERNEL, 1, inner),
        "ssm_conv1d_v": (CONV_KERNEL, 1, inner),
        "ssm_f_a": (width, head_size),
        "ssm_f_b": (head_size, inner),
        "ssm_g_a": (width, head_size),
        "ssm_g_b": (head_size, inner),
        "ssm_beta": (width, heads),
        "ssm_a!": (1, heads),
        "ssm_dt.bias": (inner,),
        "ssm_norm": (head_size,),
    }
    latent = latent_attention(width, heads) | {"attn_q": (width, heads * 192)}
    sparse = routed_experts(width, hidden, 256) | shared_expert(width, hidden) | {"exp_probs_b.bias": (256,)}
    tensors = [
        vectors(width, "attn_norm", "ffn_norm")
        | (latent if kv else delta)
        | (sparse if i else gated_ffn(width, dense_hidden))
        for i, kv in enumerate(kv_heads)
    ]
    outside = ends(width, vocabulary)
    return Model("Kimi-Linear-48B-A3B", "kimi-linear", blocks, width, vocabulary, 1048576, keys, outside, tensors)


def lfm(name: str, architecture: str, attention_blocks: set[int], ffns: list[Tensors], extra: Keys) -> Model:
    blocks, width, vocabulary, taps = len(ffns), 2048, 65536, 3
    kv_heads = [8 if i in attention_blocks else 0 for i in range(blocks)]
    keys = RMS_NORM | attention_keys(32, kv_heads) | {"shortconv.l_cache": taps} | extra
    attending = attention(width, 32, 8, 64) | vectors(64, "attn_q_norm", "attn_k_norm")
    convolving: Tensors = {
        "shortconv.conv": (taps, width),
        "shortconv.in_proj": (width, 3 * width),
        "shortconv.out_proj": (width, width),
    }
    norms = vectors(width, "attn_norm", "ffn_norm")
    tensors = [norms | (attending if kv else convolving) | ffn for kv, ffn in zip(kv_heads, ffns, strict=True)]
    outside: Tensors = {"token_embd": (width, vocabulary), "token_embd_norm": (width,)}
    return Model(name, architecture, blocks, width, vocabulary, 128000, keys, outside, tensors)


def lfm_2() -> Model:
    return lfm("LFM2-1.2B", "lfm2", {2, 5, 8, 10, 12, 14}, [gated_ffn(2048, 8192)] * 16, {"feed_forward_length": 8192})


def lfm_2_moe() -> Model:
    keys = SIGMOID_GATING | expert_keys(32, 4, 1792) | {"feed_forward_length": 7168, "leading_dense_block_count": 2}
    sparse = routed_experts(2048, 1792, 32) | {"exp_probs_b.bias": (32,)}
    return lfm("LFM2-8B-A1B", "lfm2moe", {2, 6, 10, 14, 18, 21}, [gated_ffn(2048, 7168)] * 2 + [sparse] * 22, keys)


def rwkv_7() -> Model:
    blocks, width, vocabulary, hidden = 32, 2560, 65536, 10240
    decay_rank, rate_rank, value_rank, gate_rank = 96, 96, 64, 320
    keys = LAYER_NORM | {
        "feed_forward_length": hidden,
        "attention.head_count": 0,
        "wkv.head_size": 64,
        "attention.decay_lora_rank": decay_rank,
        "attention.iclr_lora_rank": rate_rank,
        "attention.value_residual_mix_lora_rank": value_rank,
        "attention.gate_lora_rank": gate_rank,
    }

    def low_rank(letter: str, rank: int) -> Tensors:
        return {f"time_mix_{letter}1": (width, rank), f"time_mix_{letter}2": (rank, width)}

    common = with_biases(vectors(width, "attn_norm", "attn_norm_2", "time_mix_ln"))
    common |= vectors(width, *(f"time_mix_{name}" for name in ("w0", "a0", "v0", "k_k", "k_a", "r_k")))
    common |= {f"time_mix_{name}": (width, width) for name in ("key", "value", "receptance", "output")}
    common |= (
        low_rank("w", decay_rank)
        | low_rank("a", rate_rank)
        | low_rank("g", gate_rank)
        | {
            "time_mix_lerp_fused": (width, 1, 1, 6),
            "channel_mix_lerp_k": (width,),
            "channel_mix_key": (width, hidden),
            "channel_mix_value": (hidden, width),
        }
    )
    # The first block has no value residual; the converter fills its place with the rate's matrices.
    tensors = [common | low_rank("v", value_rank if i else rate_rank) for i in range(blocks)]
    outside = ends(width, vocabulary) | with_biases(vectors(width, "output_norm", "token_embd_norm"))
    return Model("RWKV7-World-2.9B", "rwkv7", blocks, width, vocabulary, 1048576, keys, outside, tensors)


MODELS = (codestral_mamba, granite_4_h, falcon_h1, jamba, qwen3_next, kimi_linear, lfm_2, lfm_2_moe, rwkv_7)
