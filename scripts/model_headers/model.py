"""A model's description, and the groups of tensors that most architectures share."""

from dataclasses import dataclass, field


@dataclass
class Wide:
    """An array of 64-bit integers."""

    values: list[int]


@dataclass
class Signed:
    """An i32, where a plain integer is a u32."""

    value: int


Value = bool | int | float | str | list[int] | Wide | Signed
Keys = dict[str, Value]
Shape = tuple[int, ...]
# A name with no suffix stands for NAME.weight; one that ends in "!" has no suffix in the file.
Tensors = dict[str, Shape]


@dataclass
class Model:
    name: str
    architecture: str
    blocks: int
    width: int
    vocabulary: int
    context: int
    keys: Keys  # without the architecture's prefix
    outside_blocks: Tensors
    block_tensors: list[Tensors]
    other_keys: Keys = field(default_factory=dict)  # with their prefixes
    quantization: str = "Q4_K_M"


def ends(width: int, vocabulary: int, *, tied: bool = False) -> Tensors:
    output: Tensors = {} if tied else {"output": (width, vocabulary)}
    return output | {"output_norm": (width,), "token_embd": (width, vocabulary)}


def vectors(length: int, *names: str) -> Tensors:
    return dict.fromkeys(names, (length,))


def with_biases(tensors: Tensors) -> Tensors:
    return tensors | {f"{name}.bias": shape[-1:] for name, shape in tensors.items()}


def attention(width: int, heads: int, kv_heads: int, head_size: int) -> Tensors:
    return {
        "attn_q": (width, heads * head_size),
        "attn_k": (width, kv_heads * head_size),
        "attn_v": (width, kv_heads * head_size),
        "attn_output": (heads * head_size, width),
    }


def attention_keys(heads: int, kv_heads: int | list[int], head_size: int | None = None) -> Keys:
    keys: Keys = {"attention.head_count": heads, "attention.head_count_kv": kv_heads}
    if head_size is not None:
        keys |= {"attention.key_length": head_size, "attention.value_length": head_size}
    return keys


def plain_ffn(width: int, hidden: int) -> Tensors:
    return {"ffn_up": (width, hidden), "ffn_down": (hidden, width)}


def gated_ffn(width: int, hidden: int) -> Tensors:
    return {"ffn_gate": (width, hidden)} | plain_ffn(width, hidden)


def shared_expert(width: int, hidden: int) -> Tensors:
    return {f"{name}_shexp": shape for name, shape in gated_ffn(width, hidden).items()}


def routed_experts(width: int, hidden: int, count: int) -> Tensors:
    stacked: Tensors = {f"{name}_exps": (*shape, count) for name, shape in gated_ffn(width, hidden).items()}
    return {"ffn_gate_inp": (width, count)} | stacked


def expert_keys(count: int, used: int, hidden: int | None = None) -> Keys:
    keys: Keys = {"expert_count": count, "expert_used_count": used}
    return keys if hidden is None else keys | {"expert_feed_forward_length": hidden}


def latent_attention(width: int, heads: int) -> Tensors:
    """MLA without its query, in the sizes that all its users share: rank 512, heads of 128 + 64 rotated."""
    return {
        "attn_kv_a_mqa": (width, 576),
        "attn_kv_a_norm": (512,),
        "attn_k_b": (128, 512, heads),
        "attn_v_b": (512, 128, heads),
        "attn_output": (heads * 128, width),
    }


LATENT_KEYS: Keys = {
    "attention.key_length": 576,
    "attention.value_length": 512,
    "attention.key_length_mla": 192,
    "attention.value_length_mla": 128,
    "attention.kv_lora_rank": 512,
    "rope.dimension_count": 64,
}
RMS_NORM: Keys = {"attention.layer_norm_rms_epsilon": 1e-5}
LAYER_NORM: Keys = {"attention.layer_norm_epsilon": 1e-5}
SOFTMAX_GATING: Keys = {"expert_gating_func": 1}
SIGMOID_GATING: Keys = {"expert_gating_func": 2}
