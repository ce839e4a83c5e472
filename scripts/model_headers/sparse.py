"""Models with an indexer or a compressed cache, one for each layout.

They have the dimensions of flagship models, so that errors which grow with size show. They are named by architecture,
as they are no copies of published files.
"""

from .model import (
    LATENT_KEYS,
    LAYER_NORM,
    RMS_NORM,
    SIGMOID_GATING,
    Keys,
    Model,
    Signed,
    Tensors,
    Wide,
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

CONTEXT, VOCABULARY, DENSE_HIDDEN, INDEXER_HEAD, STREAMS = 262144, 129280, 12288, 128, 4
HYPER_KEYS: Keys = {
    "hyper_connection.count": STREAMS,
    "hyper_connection.sinkhorn_iterations": 20,
    "hyper_connection.epsilon": 1e-6,
}
KDA_KEYS: Keys = {"ssm.conv_kernel": 4, "kda.head_dim": 128, "kda.gate_lower_bound": -5.0}


def sized(architecture: str, width: int, keys: Keys, blocks: list[Tensors], outside: Tensors | None = None) -> Model:
    tensors = ends(width, VOCABULARY) | (outside or {})
    return Model(f"{architecture}-large", architecture, len(blocks), width, VOCABULARY, CONTEXT, keys, tensors, blocks)


def moe_keys(experts: int, used: int, hidden: int, dense_blocks: int) -> Keys:
    keys = RMS_NORM | SIGMOID_GATING | expert_keys(experts, used, hidden) | {"expert_weights_norm": True}
    keys |= {"expert_shared_count": 1, "expert_weights_scale": 2.5}
    return keys | {"feed_forward_length": DENSE_HIDDEN, "leading_dense_block_count": dense_blocks}


def ffn(width: int, experts: int, hidden: int, *, dense: bool = False) -> Tensors:
    norms = vectors(width, "attn_norm", "ffn_norm")
    if dense:
        return norms | gated_ffn(width, DENSE_HIDDEN)
    mixture = routed_experts(width, hidden, experts) | shared_expert(width, hidden)
    return norms | mixture | {"exp_probs_b.bias": (experts,)}


def indexer_keys(heads: int, top_k: int) -> Keys:
    return {
        "attention.indexer.head_count": heads,
        "attention.indexer.key_length": INDEXER_HEAD,
        "attention.indexer.top_k": top_k,
    }


def indexer(width: int, query_width: int, heads: int) -> Tensors:
    return vectors(INDEXER_HEAD, "indexer.k_norm", "indexer.k_norm.bias") | {
        "indexer.proj": (width, heads),
        "indexer.attn_k": (width, INDEXER_HEAD),
        "indexer.attn_q_b": (query_width, heads * INDEXER_HEAD),
    }


def mla(width: int, heads: int, rank: int = 1536) -> Tensors:
    queries: Tensors = {"attn_q_a": (width, rank), "attn_q_a_norm": (rank,), "attn_q_b": (rank, heads * 192)}
    return latent_attention(width, heads) | queries


def mla_keys(heads: int, kv_heads: int | list[int] = 1) -> Keys:
    return attention_keys(heads, kv_heads) | LATENT_KEYS | LAYER_NORM | {"attention.q_lora_rank": 1536}


def stream_mixes(width: int, mixes: int = 24, scales: int = 3) -> Tensors:
    tensors: Tensors = {}
    for part in ("hc_attn", "hc_ffn"):
        tensors |= {f"{part}_fn": (STREAMS * width, mixes), f"{part}_base": (mixes,), f"{part}_scale": (scales,)}
    return tensors


def stream_head(width: int) -> Tensors:
    return {"output_hc_fn": (STREAMS * width, STREAMS), "output_hc_base": (STREAMS,), "output_hc_scale": (1,)}


def kda(width: int, heads: int) -> Tensors:
    inner = heads * 128
    tensors = attention(width, heads, heads, 128) | {f"ssm_conv1d_{side}": (4, 1, inner) for side in "qkv"}
    tensors |= {"ssm_f_a": (width, 128), "ssm_f_b": (128, inner), "ssm_beta": (width, heads), "ssm_norm": (128,)}
    return tensors | {"ssm_a!": (heads,), "ssm_dt.bias": (inner,)}


def deepseek32() -> Model:
    width, keys = 7168, moe_keys(256, 8, 2048, 3) | mla_keys(128) | indexer_keys(64, 2048)
    keys |= {"expert_group_count": 8, "expert_group_used_count": 4}
    mixer = mla(width, 128) | indexer(width, 1536, 64)
    return sized("deepseek32", width, keys, [mixer | ffn(width, 256, 2048, dense=i < 3) for i in range(61)])


def glm_dsa() -> Model:
    """With the trained context of GLM-5.2, by which llama.cpp knows that most layers share an indexer."""
    width, keys = 6144, moe_keys(256, 8, 2048, 3) | mla_keys(64) | indexer_keys(32, 2048)
    mixer = mla(width, 64) | indexer(width, 1536, 32)
    model = sized("glm-dsa", width, keys, [mixer | ffn(width, 256, 2048, dense=i < 3) for i in range(78)])
    model.context = 1 << 20
    return model


def hy_v4() -> Model:
    width, indexed = 6144, [int(i % 4 == 0) for i in range(48)]
    keys = moe_keys(256, 8, 2048, 1) | mla_keys(64) | indexer_keys(32, 2048) | HYPER_KEYS
    keys |= {"attention.indexer.types": indexed, "hyper_connection.magnitude": 2.0, "swiglu_clamp_exp": 10.0}
    mixer = mla(width, 64) | stream_mixes(width, 8, 2) | {"attn_gate": (width, 64 * 128), "attn_sinks": (64,)}
    blocks = [
        mixer | ffn(width, 256, 2048, dense=i < 1) | (indexer(width, 1536, 32) if has else {})
        for i, has in enumerate(indexed)
    ]
    return sized("hy_v4", width, keys, blocks, stream_head(width))


def dots3note() -> Model:
    width, slides = 5120, [int(i % 4 != 0) for i in range(46)]
    keys = moe_keys(256, 8, 1536, 1) | mla_keys(64) | indexer_keys(64, 2048)
    keys |= {f"{key}_swa": value for key, value in LATENT_KEYS.items()}
    keys |= {"attention.sliding_window": 512, "attention.sliding_window_pattern": slides, "rope.freq_base_swa": 1e4}
    keys |= {"attention.indexer.types": [1 - sliding for sliding in slides]}
    mixer = mla(width, 64) | {"attn_k_norm": (64,), "attn_gate": (width, 64)}
    blocks = [
        mixer | ffn(width, 256, 1536, dense=i < 1) | ({} if sliding else indexer(width, 1536, 64))
        for i, sliding in enumerate(slides)
    ]
    return sized("dots3note", width, keys, blocks)


def mistral_large4() -> Model:
    """Each pair of layers shares a KV cache, and each four an indexer."""
    width, heads, count = 7168, 64, 60
    keys = moe_keys(128, 4, 4096, 3) | mla_keys(heads) | indexer_keys(32, 2048)
    keys |= {"attention.indexer.types": [int(i % 4 == 0) for i in range(count)]}
    keys |= {"attention.kv_source_map": [i - i % 2 for i in range(count)]}
    selector = indexer(width, width, 32) | vectors(width, "indexer.q_norm", "indexer.q_norm.bias")
    selector |= vectors(32, "indexer.ssmax", "indexer.ssmax.bias")
    blocks = []
    for i in range(count):
        block = latent_attention(width, heads) | ffn(width, 128, 4096, dense=i < 3) | (selector if i % 4 == 0 else {})
        block |= {"attn_q": (width, heads * 192)} | vectors(heads, "attn_ssmax", "attn_ssmax.bias")
        absent = ("exp_probs_b.bias", *(("attn_kv_a_mqa", "attn_kv_a_norm") * (i % 2)))
        blocks.append({name: shape for name, shape in block.items() if name not in absent})
    return sized("mistral-large4", width, keys, blocks, {"rope_freqs": (32,)})


def kimi_k31() -> Model:
    width, heads, latent, hidden, attends = 7168, 64, 3584, 3072, [int(i % 4 == 3) for i in range(60)]
    keys = moe_keys(384, 8, hidden, 1) | mla_keys(heads, attends) | indexer_keys(64, 2048) | KDA_KEYS
    keys |= {"expert_latent_length": latent, "attn_res.block_size": 12}
    keys |= {"activation.situ_beta": 4.0, "activation.situ_linear_beta": 25.0}
    experts = routed_experts(latent, hidden, 384) | {"ffn_gate_inp": (width, 384), "ffn_routed_norm": (latent,)}
    experts |= {"ffn_routed_down": (width, latent), "ffn_routed_up": (latent, width)}
    attending = mla(width, heads) | indexer(width, 1536, 64) | {"attn_gate": (width, heads * 128)}
    recurrent = kda(width, heads) | {"ssm_g": (width, heads * 128)}
    blocks = []
    for i, has_attention in enumerate(attends):
        block = ffn(width, 384, hidden, dense=i < 1) | (experts if i else {})
        block |= attending if has_attention else recurrent
        blocks.append(block | vectors(width, "attn_res_score", "ffn_res_score"))
    return sized("kimi-k31", width, keys, blocks, {"output_res_score": (width,)})


def glm5_next() -> Model:
    width, heads, attends = 4096, 64, [int(i % 4 == 3) for i in range(45)]
    keys = moe_keys(288, 8, 2048, 3) | mla_keys(heads, attends) | indexer_keys(32, 2048) | KDA_KEYS | HYPER_KEYS
    keys |= {"attention.key_length": 512, "rope.dimension_count": 0, "attention.indexer.kpool": 4}
    attending = mla(width, heads) | indexer(width, 1536, 32)
    attending |= {"attn_kv_a_mqa": (width, 512), "attn_k_b": (192, 512, heads)}
    attending |= {"indexer_compressor_gate": (width, INDEXER_HEAD), "indexer_compressor_ape": (INDEXER_HEAD, 4)}
    recurrent = kda(width, heads) | {"ssm_g_a": (width, 128), "ssm_g_b": (128, heads * 128)}
    blocks = [
        ffn(width, 288, 2048, dense=i < 3) | stream_mixes(width) | (attending if has_attention else recurrent)
        for i, has_attention in enumerate(attends)
    ]
    return sized("glm5-next", width, keys, blocks)


def ngram_keys(layers: list[int], heads_per_ngram: int, rows: int) -> Keys:
    """Tables of bigrams and trigrams, with so many rows for each head."""
    heads = 2 * heads_per_ngram * len(layers)
    return {
        "ple.layers": layers,
        "ple.ngram_size": 3,
        "ple.heads_per_ngram": heads_per_ngram,
        "ple.layer_multipliers": Wide([3, 5, 7] * len(layers)),
        "ple.head_offsets": Wide([rows * head for head in range(heads)]),
        "ple.head_vocab_sizes": Wide([rows] * heads),
        "embedding_length_per_layer_input": 256,
    }


def qwen4exp() -> Model:
    width, wide, hidden, rank, count, rows = 2560, STREAMS * 2560, 640, 320, 48, 1_000_003
    keys = RMS_NORM | attention_keys(24, 2, 256) | expert_keys(512, 10, hidden) | indexer_keys(4, 2048)
    keys |= ngram_keys([1], 8, rows) | {"ple.conv_kernel": 4, "ple.eos_token_id": 0}
    keys |= {"embedding_length_per_layer_input": width // 16}
    keys |= {"hyper_connection.count": STREAMS, "hyper_connection.low_rank": rank}
    keys |= {"attention.compress_ratios": [4 * (i % 4 == 3) for i in range(count)]}
    keys |= {"rope.dimension_count": 64, "rope.dimension_sections": [11, 11, 10, 0]}
    keys |= {"ssm.conv_kernel": 4, "ssm.state_size": 128, "ssm.group_count": 16, "ssm.time_step_rank": 48}
    keys |= {"ssm.inner_size": 6144, "expert_shared_feed_forward_length": hidden}

    def mix(part: str) -> Tensors:
        return {f"{part}_norm": (width, STREAMS), f"{part}_down": (wide, rank), f"{part}_up": (rank, wide)}

    common = routed_experts(width, hidden, 512) | shared_expert(width, hidden) | {"ffn_gate_inp_shexp": (width,)}
    common |= mix("hc_attn") | mix("hc_ffn") | {"hc_attn_inject": (wide, STREAMS), "hc_ffn_inject": (wide, STREAMS)}
    attending = attention(width, 24, 2, 256) | vectors(256, "attn_q_norm", "attn_k_norm") | {"attn_q": (width, 12288)}
    attending |= {"indexer.q_proj": (width, 4 * INDEXER_HEAD), "indexer.k_proj": (width, INDEXER_HEAD)}
    attending |= vectors(INDEXER_HEAD, "indexer.q_norm", "indexer.k_norm")
    recurrent: Tensors = {"attn_qkv": (width, 10240), "attn_gate": (width, 6144), "ssm_conv1d": (4, 10240)}
    recurrent |= {"ssm_alpha": (width, 48), "ssm_beta": (width, 48), "ssm_norm": (128,), "ssm_out": (6144, width)}
    recurrent |= vectors(48, "ssm_a!", "ssm_dt.bias")
    blocks = [common | (attending if i % 4 == 3 else recurrent) for i in range(count)]
    blocks[1] |= {"ple_key": (width, wide), "ple_value": (width, width), "ple_conv1d": (4, wide)}
    blocks[1] |= {f"ple_norm_{part}": (width, STREAMS) for part in ("key", "query", "conv")}
    outside = mix("output_hc") | {"per_layer_token_embd": (width // 16, 16 * rows)}
    model = sized("qwen4exp", width, keys, blocks, outside)
    del model.outside_blocks["output_norm"]
    return model


def minimax_m3() -> Model:
    width = 6144
    keys = moe_keys(128, 4, 3072, 3) | attention_keys(64, 4, 128) | indexer_keys(4, 16) | {"rope.dimension_count": 64}
    keys |= {"attention.indexer.block_size": 128, "attention.indexer.local_blocks": 1}
    mixer = attention(width, 64, 4, 128) | vectors(128, "attn_q_norm", "attn_k_norm")
    selector = vectors(INDEXER_HEAD, "indexer.q_norm", "indexer.k_norm")
    selector |= {"indexer.q_proj": (width, 4 * INDEXER_HEAD), "indexer.k_proj": (width, INDEXER_HEAD)}
    blocks = [mixer | ffn(width, 128, 3072, dense=i < 3) | (selector if i >= 3 else {}) for i in range(60)]
    return sized("minimax-m3", width, keys, blocks)


def v4_keys(ratios: list[int], indexer_heads: int) -> Keys:
    keys = moe_keys(256, 6, 2048, 0) | attention_keys(64, 1, 512) | indexer_keys(indexer_heads, 512) | HYPER_KEYS
    return keys | {
        "expert_gating_func": 4,
        "swiglu_clamp_exp": 10.0,
        "hash_layer_count": 0,
        "rope.dimension_count": 64,
        "attention.q_lora_rank": 1024,
        "attention.sliding_window": 128,
        "attention.output_group_count": 8,
        "attention.output_lora_rank": 1024,
        "attention.compress_rope_freq_base": 160000.0,
        "attention.compress_ratios": ratios,
    }


def v4_block(width: int) -> Tensors:
    block = ffn(width, 256, 2048) | stream_mixes(width) | {"attn_sinks": (64,)}
    block |= {"attn_q_a": (width, 1024), "attn_q_a_norm": (1024,), "attn_q_b": (1024, 64 * 512)}
    block |= {"attn_kv": (width, 512), "attn_kv_a_norm": (512,)}
    return block | {"attn_output_a": (8 * 512, 1024, 8), "attn_output_b": (8 * 1024, width)}


def compressor(part: str, width: int, head: int, ratio: int) -> Tensors:
    overlapped = head * (2 if ratio == 4 else 1)
    tensors: Tensors = {f"{part}_compressor_{name}": (width, overlapped) for name in ("kv", "gate")}
    return tensors | {f"{part}_compressor_ape": (overlapped, ratio), f"{part}_compressor_norm": (head,)}


def deepseek4() -> Model:
    width, ratios = 4096, [0, 0, *[4, 128] * 20, 4]
    selector = compressor("indexer", width, INDEXER_HEAD, 4)
    selector |= {"indexer.proj": (width, 64), "indexer.attn_q_b": (1024, 64 * INDEXER_HEAD)}
    blocks = [
        v4_block(width) | (compressor("attn", width, 512, ratio) if ratio else {}) | (selector if ratio == 4 else {})
        for ratio in ratios
    ]
    return sized("deepseek4", width, v4_keys(ratios, 64), blocks, stream_head(width))


def deepseek41() -> Model:
    width, ratios, rows = 5120, [0, 0, *[2] * 18, *[1] * 20], 1_000_003
    kv_sources, indexed, with_ngrams = [2, 8, 14, 20], [2, 8, 14, 20, 24, 28, 32, 36], [1, 14]
    keys = v4_keys(ratios, 32) | ngram_keys(with_ngrams, 4, rows)
    keys |= {"engram.pad_token_id": 2, "engram.token_map": [0, 1, 2, 3]}
    keys |= {"attention.kv_source_layers": kv_sources, "attention.indexer.source_layers": indexed}
    keys |= {"attention.indexer.candidate_source_layer": Signed(20), "attention.indexer.candidate_top_k_blocks": 2048}
    keys |= {"attention.indexer.candidate_block_size": 8}
    blocks = [v4_block(width) for _ in ratios]
    for i in kv_sources:
        blocks[i] |= {"attn_compressor_kv": (width, 512), "attn_compressor_norm": (512,)}
        blocks[i] |= {"indexer.attn_k": (512, INDEXER_HEAD), "indexer.k_norm": (INDEXER_HEAD,)}
        if ratios[i] > 1:
            blocks[i]["attn_compressor_gate"] = (width, 512)
    for i in indexed:
        blocks[i] |= {"indexer.proj": (width, 32), "indexer.attn_q_b": (1024, 32 * INDEXER_HEAD)}
    for i in with_ngrams:
        blocks[i] |= {"engram_kv": (8 * 256, (STREAMS + 1) * width), "engram_gate": (width, STREAMS)}
    return sized("deepseek41", width, keys, blocks, {"per_layer_token_embd": (256, 16 * rows)})


MODELS = (
    deepseek32,
    glm_dsa,
    hy_v4,
    dots3note,
    mistral_large4,
    kimi_k31,
    glm5_next,
    qwen4exp,
    minimax_m3,
    deepseek4,
    deepseek41,
)
