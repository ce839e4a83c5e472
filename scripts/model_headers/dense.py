"""Transformers with one feed-forward network in each block."""

from .model import (
    LAYER_NORM,
    RMS_NORM,
    Keys,
    Model,
    Tensors,
    attention,
    attention_keys,
    ends,
    gated_ffn,
    plain_ffn,
    vectors,
    with_biases,
)

SANDWICH_NORMS = ("attn_norm", "post_attention_norm", "ffn_norm", "post_ffw_norm")


def gemma_2() -> Model:
    blocks, width, vocabulary, hidden = 42, 3584, 256000, 14336
    keys = (
        RMS_NORM
        | attention_keys(16, 8, 256)
        | {
            "feed_forward_length": hidden,
            "attention.sliding_window": 4096,
            "attn_logit_softcapping": 50.0,
            "final_logit_softcapping": 30.0,
        }
    )
    block = vectors(width, *SANDWICH_NORMS) | attention(width, 16, 8, 256) | gated_ffn(width, hidden)
    outside = ends(width, vocabulary, tied=True)
    return Model("gemma-2-9b", "gemma2", blocks, width, vocabulary, 8192, keys, outside, [block] * blocks)


def gemma_3n() -> Model:
    blocks, width, vocabulary, hidden, per_layer, streams = 35, 2048, 262144, 16384, 256, 4
    keys = (
        RMS_NORM
        | attention_keys(8, 2, 256)
        | {
            "feed_forward_length": hidden,
            "attention.sliding_window": 512,
            "attention.shared_kv_layers": 15,
            "embedding_length_per_layer_input": per_layer,
            "altup.num_inputs": streams,
            "altup.active_idx": 0,
        }
    )
    block = attention(width, 8, 2, 256) | vectors(256, "attn_q_norm", "attn_k_norm") | gated_ffn(width, hidden)
    block |= vectors(width, *SANDWICH_NORMS, "post_norm", "laurel_post_norm")
    block |= vectors(width, "altup_correct_scale", "altup_router_norm") | {
        "inp_gate": (width, per_layer),
        "proj": (per_layer, width),
        "altup_correct_coef": (streams, streams),
        "altup_predict_coef": (streams, streams * streams),
        "altup_router": (width, streams),
        "laurel_l": (width, 64),
        "laurel_r": (64, width),
    }
    outside = ends(width, vocabulary, tied=True) | {
        "altup_proj": (width, width, streams - 1),
        "altup_unembd_proj": (width, width, streams - 1),
        "per_layer_token_embd": (per_layer * blocks, vocabulary),
        "per_layer_model_proj": (width, per_layer * blocks),
        "per_layer_proj_norm": (per_layer,),
    }
    return Model("gemma-3n-E4B", "gemma3n", blocks, width, vocabulary, 32768, keys, outside, [block] * blocks)


def command_r() -> Model:
    blocks, width, vocabulary, hidden = 40, 8192, 256000, 24576
    keys = LAYER_NORM | attention_keys(64, 8) | {"feed_forward_length": hidden, "logit_scale": 0.0625}
    block = vectors(width, "attn_norm") | attention(width, 64, 8, 128) | gated_ffn(width, hidden)
    outside = ends(width, vocabulary, tied=True)
    return Model("Command-R-08-2024", "command-r", blocks, width, vocabulary, 131072, keys, outside, [block] * blocks)


def command_r7b() -> Model:
    blocks, width, vocabulary, hidden = 32, 4096, 256000, 14336
    keys = LAYER_NORM | attention_keys(32, 8, 128)
    keys |= {"feed_forward_length": hidden, "logit_scale": 0.25, "attention.sliding_window": 4096}
    block = vectors(width, "attn_norm") | attention(width, 32, 8, 128) | gated_ffn(width, hidden)
    outside = ends(width, vocabulary, tied=True)
    return Model("Command-R7B", "cohere2", blocks, width, vocabulary, 132096, keys, outside, [block] * blocks)


def olmo(name: str, blocks: int, width: int, hidden: int, vocabulary: int, context: int, extra: Keys) -> Model:
    heads = width // 128
    keys = RMS_NORM | attention_keys(heads, heads) | {"feed_forward_length": hidden} | extra
    block = vectors(width, "attn_q_norm", "attn_k_norm", "post_attention_norm", "post_ffw_norm")
    block |= attention(width, heads, heads, 128) | gated_ffn(width, hidden)
    return Model(name, "olmo2", blocks, width, vocabulary, context, keys, ends(width, vocabulary), [block] * blocks)


def olmo_2() -> Model:
    return olmo("OLMo-2-13B", 40, 5120, 13824, 100352, 4096, {})


def olmo_3() -> Model:
    return olmo("Olmo-3-7B", 32, 4096, 11008, 100278, 65536, {"attention.sliding_window": 4096})


def mistral_small() -> Model:
    blocks, width, vocabulary, hidden = 40, 5120, 131072, 32768
    keys = RMS_NORM | attention_keys(32, 8, 128) | {"feed_forward_length": hidden}
    block = vectors(width, "attn_norm", "ffn_norm") | attention(width, 32, 8, 128) | gated_ffn(width, hidden)
    outside = ends(width, vocabulary)
    return Model(
        "Mistral-Small-3.2-24B", "mistral3", blocks, width, vocabulary, 131072, keys, outside, [block] * blocks
    )


def glm_4() -> Model:
    blocks, width, vocabulary, hidden = 61, 6144, 151552, 23040
    keys = RMS_NORM | attention_keys(48, 2, 128) | {"feed_forward_length": hidden, "rope.dimension_count": 64}
    fused_ffn: Tensors = {"ffn_up": (width, 2 * hidden), "ffn_down": (hidden, width)}
    block = vectors(width, *SANDWICH_NORMS) | attention(width, 48, 2, 128) | fused_ffn
    outside = ends(width, vocabulary)
    return Model("GLM-4-32B-0414", "glm4", blocks, width, vocabulary, 32768, keys, outside, [block] * blocks)


def phi_2() -> Model:
    blocks, width, vocabulary, hidden = 32, 2560, 51200, 10240
    keys = LAYER_NORM | attention_keys(32, 32) | {"feed_forward_length": hidden, "rope.dimension_count": 32}
    block = with_biases(vectors(width, "attn_norm") | attention(width, 32, 32, 80) | plain_ffn(width, hidden))
    outside = ends(width, vocabulary) | {"output.bias": (vocabulary,), "output_norm.bias": (width,)}
    return Model("phi-2", "phi2", blocks, width, vocabulary, 2048, keys, outside, [block] * blocks)


def starcoder_2() -> Model:
    blocks, width, vocabulary, hidden = 32, 4608, 49152, 18432
    keys = LAYER_NORM | attention_keys(36, 4) | {"feed_forward_length": hidden}
    block = with_biases(
        vectors(width, "attn_norm", "ffn_norm") | attention(width, 36, 4, 128) | plain_ffn(width, hidden)
    )
    outside = ends(width, vocabulary, tied=True) | {"output_norm.bias": (width,)}
    return Model("StarCoder2-7B", "starcoder2", blocks, width, vocabulary, 16384, keys, outside, [block] * blocks)


def falcon() -> Model:
    blocks, width, vocabulary, hidden = 32, 4544, 65024, 18176
    keys = LAYER_NORM | attention_keys(71, 1) | {"feed_forward_length": hidden}
    block = with_biases(vectors(width, "attn_norm")) | plain_ffn(width, hidden)
    block |= {"attn_qkv": (width, width + 2 * 64), "attn_output": (width, width)}
    outside = ends(width, vocabulary) | {"output_norm.bias": (width,)}
    return Model("Falcon-7B", "falcon", blocks, width, vocabulary, 2048, keys, outside, [block] * blocks)


def bge_large() -> Model:
    blocks, width, vocabulary, hidden, context = 24, 1024, 30522, 4096, 512
    keys = LAYER_NORM | attention_keys(16, 16)
    keys |= {"feed_forward_length": hidden, "attention.causal": False, "pooling_type": 2}
    norms = vectors(width, "attn_output_norm", "layer_output_norm")
    block = with_biases(norms | attention(width, 16, 16, 64) | plain_ffn(width, hidden))
    outside = with_biases(vectors(width, "token_embd_norm"))
    outside |= {"token_embd": (width, vocabulary), "token_types": (width, 2), "position_embd": (width, context)}
    model = Model("bge-large-en-v1.5", "bert", blocks, width, vocabulary, context, keys, outside, [block] * blocks)
    model.other_keys = {"tokenizer.ggml.token_type_count": 2}
    return model


MODELS = (
    gemma_2,
    gemma_3n,
    command_r,
    command_r7b,
    olmo_2,
    olmo_3,
    mistral_small,
    glm_4,
    phi_2,
    starcoder_2,
    falcon,
    bge_large,
)
