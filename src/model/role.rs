//! What a tensor is for, by its name (`LLM_TENSOR_NAMES` in `llama-arch.cpp`).

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::EnumCount)]
pub enum Role {
    #[strum(serialize = "attn_norm")]
    AttentionNorm,
    #[strum(serialize = "attn_q")]
    Query,
    #[strum(serialize = "attn_k")]
    Key,
    #[strum(serialize = "attn_v")]
    Value,
    #[strum(serialize = "attn_qkv")]
    QueryKeyValue,
    #[strum(serialize = "attn_q_norm")]
    QueryNorm,
    #[strum(serialize = "attn_k_norm")]
    KeyNorm,
    #[strum(serialize = "attn_gate")]
    AttentionGate,
    #[strum(serialize = "attn_sinks")]
    Sinks,
    #[strum(serialize = "attn_output")]
    AttentionOutput,
    #[strum(serialize = "post_attention_norm")]
    PostAttentionNorm,

    #[strum(serialize = "attn_q_a")]
    QueryDown,
    #[strum(serialize = "attn_q_a_norm")]
    QueryDownNorm,
    #[strum(serialize = "attn_q_b")]
    QueryUp,
    #[strum(serialize = "attn_kv_a_mqa")]
    LatentDown,
    #[strum(serialize = "attn_kv_a_norm")]
    LatentNorm,
    #[strum(serialize = "attn_kv_b")]
    LatentUp,
    #[strum(serialize = "attn_k_b")]
    KeyUp,
    #[strum(serialize = "attn_v_b")]
    ValueUp,

    #[strum(serialize = "ffn_norm")]
    FeedForwardNorm,
    #[strum(serialize = "ffn_gate")]
    Gate,
    #[strum(serialize = "ffn_up")]
    Up,
    #[strum(serialize = "ffn_down")]
    Down,
    #[strum(serialize = "post_ffw_norm")]
    PostFeedForwardNorm,

    #[strum(serialize = "ffn_gate_inp")]
    Router,
    #[strum(serialize = "exp_probs_b")]
    RouterBias,
    #[strum(serialize = "ffn_gate_exps")]
    ExpertGate,
    #[strum(serialize = "ffn_up_exps")]
    ExpertUp,
    #[strum(serialize = "ffn_gate_up_exps")]
    ExpertGateUp,
    #[strum(serialize = "ffn_down_exps")]
    ExpertDown,
    #[strum(serialize = "ffn_gate_chexps")]
    ChunkExpertGate,
    #[strum(serialize = "ffn_up_chexps")]
    ChunkExpertUp,
    #[strum(serialize = "ffn_down_chexps")]
    ChunkExpertDown,
    #[strum(serialize = "ffn_gate_shexp")]
    SharedGate,
    #[strum(serialize = "ffn_up_shexp")]
    SharedUp,
    #[strum(serialize = "ffn_down_shexp")]
    SharedDown,
    #[strum(serialize = "ffn_gate_inp_shexp")]
    SharedRouter,
    #[strum(serialize = "pre_ffw_norm_2")]
    ExpertNorm,
    #[strum(serialize = "post_ffw_norm_1")]
    PostDenseNorm,
    #[strum(serialize = "post_ffw_norm_2")]
    PostExpertNorm,

    #[strum(serialize = "ssm_in")]
    StateIn,
    #[strum(serialize = "ssm_conv1d")]
    StateConvolution,
    #[strum(serialize = "ssm_x")]
    StateSelect,
    #[strum(serialize = "ssm_dt")]
    StateStep,
    #[strum(serialize = "ssm_a")]
    StateDecay,
    #[strum(serialize = "ssm_d")]
    StateSkip,
    #[strum(serialize = "ssm_alpha")]
    StateAlpha,
    #[strum(serialize = "ssm_beta")]
    StateBeta,
    #[strum(serialize = "ssm_ba")]
    StateBetaAlpha,
    #[strum(serialize = "ssm_norm")]
    StateNorm,
    #[strum(serialize = "ssm_out")]
    StateOut,
    #[strum(serialize = "shortconv.in_proj")]
    ShortIn,
    #[strum(serialize = "shortconv.conv")]
    ShortConvolution,
    #[strum(serialize = "shortconv.out_proj")]
    ShortOut,

    #[strum(serialize = "layer_output_scale")]
    OutputScale,
    #[strum(serialize = "inp_gate")]
    PerLayerGate,
    #[strum(serialize = "proj")]
    PerLayerOut,
    #[strum(serialize = "post_norm")]
    PerLayerOutNorm,
    #[strum(serialize = "altup_router_norm")]
    ResidualRouterNorm,

    #[strum(serialize = "nextn.eh_proj")]
    MtpProjection,
    #[strum(serialize = "nextn.enorm")]
    MtpEmbeddingNorm,
    #[strum(serialize = "nextn.hnorm")]
    MtpHiddenNorm,
    #[strum(serialize = "nextn.embed_tokens")]
    MtpEmbedding,
    #[strum(serialize = "nextn.shared_head_head")]
    MtpOutput,

    #[strum(serialize = "token_embd")]
    TokenEmbedding,
    #[strum(serialize = "position_embd")]
    PositionEmbedding,
    #[strum(serialize = "token_types")]
    TokenTypes,
    #[strum(serialize = "per_layer_token_embd")]
    PerLayerEmbedding,
    #[strum(serialize = "token_embd_norm")]
    EmbeddingNorm,
    #[strum(serialize = "per_layer_model_proj")]
    PerLayerProjection,
    #[strum(serialize = "per_layer_proj_norm")]
    PerLayerNorm,
    #[strum(serialize = "altup_proj")]
    ResidualsIn,
    #[strum(serialize = "altup_unembd_proj")]
    ResidualsOut,
    #[strum(serialize = "rope_freqs")]
    RopeFrequencies,
    #[strum(serialize = "output_norm")]
    OutputNorm,
    #[strum(serialize = "output")]
    Output,

    /// It counts as a weight like any other, and the compute graph treats it in a general way.
    Other,
}

/// The sets of tensors that llama-server's placement flags move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// `--n-cpu-moe`
    Experts,
    /// `--n-cpu-ffn`
    FeedForward,
    Rest,
}

impl Role {
    pub const COUNT: usize = <Self as strum::EnumCount>::COUNT;

    pub fn named(stem: &str) -> Self {
        stem.parse().unwrap_or(Self::Other)
    }

    pub fn group(self) -> Group {
        use Role::*;
        match self {
            ExpertGate | ExpertUp | ExpertGateUp | ExpertDown => Group::Experts,
            ChunkExpertGate | ChunkExpertUp | ChunkExpertDown => Group::Experts,
            Gate | Up | Down => Group::FeedForward,
            _ => Group::Rest,
        }
    }
}
