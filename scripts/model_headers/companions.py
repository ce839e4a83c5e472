"""Files that run beside one of the oracle's models: LoRA adapters and MTP heads."""

from .model import (
    RMS_NORM,
    Keys,
    Model,
    Tensors,
    attention,
    attention_keys,
    ends,
    expert_keys,
    gated_ffn,
    routed_experts,
    shared_expert,
    vectors,
)

ADAPTER: Keys = {"general.type": "adapter", "adapter.type": "lora", "adapter.lora.alpha": 32.0}


def lora(weights: Tensors, rank: int) -> Tensors:
    pairs: Tensors = {}
    for name, (inputs, outputs, *experts) in weights.items():
        pairs[f"{name}.weight.lora_a"] = (inputs, rank, *experts)
        pairs[f"{name}.weight.lora_b"] = (rank, outputs, *experts)
    return pairs


def qwen3_8b_lora() -> Model:
    block = lora(attention(4096, 32, 8, 128) | gated_ffn(4096, 12288), 64)
    return Model("lora-Qwen3-8B", "qwen3", 36, 4096, 151936, 40960, {}, {}, [block] * 36, ADAPTER, "F16")


def qwen3_30b_lora() -> Model:
    experts = {name: shape for name, shape in routed_experts(2048, 768, 128).items() if name.endswith("_exps")}
    block = lora(attention(2048, 32, 4, 128) | experts, 8)
    return Model("lora-Qwen3-30B-A3B", "qwen3moe", 48, 2048, 151936, 40960, {}, {}, [block] * 48, ADAPTER, "F16")


def gemma_4_assistant() -> Model:
    """Four narrow blocks that read the KV cache of Gemma 4 26B."""
    width, backbone, vocabulary, hidden, slides = 1024, 2816, 262144, 8192, [1, 1, 1, 0]
    keys = RMS_NORM | attention_keys(16, [8, 8, 8, 2], 512)
    keys |= {
        "feed_forward_length": hidden,
        "embedding_length_out": backbone,
        "nextn_predict_layers": 4,
        "attention.sliding_window": 1024,
        "attention.sliding_window_pattern": slides,
        "attention.key_length_swa": 256,
        "attention.value_length_swa": 256,
        "rope.dimension_count": 512,
        "rope.dimension_count_swa": 256,
    }
    common = vectors(width, "attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm") | gated_ffn(width, hidden)
    blocks: list[Tensors] = []
    for head in (256 if sliding else 512 for sliding in slides):
        queries: Tensors = {"attn_q": (width, 16 * head), "attn_q_norm": (head,), "attn_output": (16 * head, width)}
        blocks.append(common | queries | {"layer_output_scale": (1,)})
    outside = ends(width, vocabulary, tied=True) | {"rope_freqs": (256,)}
    outside |= {"nextn.pre_projection": (2 * backbone, width), "nextn.post_projection": (width, backbone)}
    return Model("gemma-4-26B-A4B-assistant", "gemma4-assistant", 4, width, vocabulary, 262144, keys, outside, blocks)


def qwen36_mtp_head() -> Model:
    """The MTP block of Qwen3.6-35B-A3B, without the 40 blocks before it."""
    width, vocabulary, hidden = 2048, 248320, 512
    keys = RMS_NORM | attention_keys(16, 2, 256) | expert_keys(256, 8, hidden)
    keys |= {
        "nextn_predict_layers": 1,
        "expert_shared_feed_forward_length": hidden,
        "rope.dimension_count": 64,
        "rope.dimension_sections": [11, 11, 10, 0],
        "ssm.conv_kernel": 4,
        "ssm.state_size": 128,
        "ssm.group_count": 16,
        "ssm.time_step_rank": 32,
        "ssm.inner_size": 4096,
    }
    block = vectors(width, "attn_norm", "post_attention_norm", "ffn_gate_inp_shexp", "nextn.enorm", "nextn.hnorm")
    block |= attention(width, 16, 2, 256) | vectors(256, "attn_q_norm", "attn_k_norm")
    block |= routed_experts(width, hidden, 256) | shared_expert(width, hidden)
    block |= {"attn_q": (width, 2 * 16 * 256), "nextn.eh_proj": (2 * width, width), "nextn.shared_head_norm": (width,)}
    blocks = [*({} for _ in range(40)), block]
    outside = ends(width, vocabulary)
    return Model("mtp-Qwen3.6-35B-A3B", "qwen35moe", 41, width, vocabulary, 262144, keys, outside, blocks)


MODELS = (qwen3_8b_lora, qwen3_30b_lora, gemma_4_assistant, qwen36_mtp_head)
