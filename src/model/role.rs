//! What a tensor is for, by its name.

macro_rules! roles {
    ($($role:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Role {
            $($role,)*
            /// It counts as a weight like any other, and the compute graph treats it in a general way.
            Other,
        }

        const NAMES: &[(&str, Role)] = &[$(($name, Role::$role),)*];
    };
}

roles! {
    AttentionNorm = "attn_norm",
    Query = "attn_q",
    Key = "attn_k",
    Value = "attn_v",
    QueryKeyValue = "attn_qkv",
    QueryNorm = "attn_q_norm",
    KeyNorm = "attn_k_norm",
    AttentionGate = "attn_gate",
    Sinks = "attn_sinks",
    AttentionOutput = "attn_output",
    PostAttentionNorm = "post_attention_norm",

    QueryDown = "attn_q_a",
    QueryDownNorm = "attn_q_a_norm",
    QueryUp = "attn_q_b",
    LatentDown = "attn_kv_a_mqa",
    LatentNorm = "attn_kv_a_norm",
    LatentUp = "attn_kv_b",
    KeyUp = "attn_k_b",
    ValueUp = "attn_v_b",

    FeedForwardNorm = "ffn_norm",
    Gate = "ffn_gate",
    Up = "ffn_up",
    Down = "ffn_down",
    PostFeedForwardNorm = "post_ffw_norm",

    Router = "ffn_gate_inp",
    RouterBias = "exp_probs_b",
    ExpertGate = "ffn_gate_exps",
    ExpertUp = "ffn_up_exps",
    ExpertGateUp = "ffn_gate_up_exps",
    ExpertDown = "ffn_down_exps",
    ChunkExpertGate = "ffn_gate_chexps",
    ChunkExpertUp = "ffn_up_chexps",
    ChunkExpertDown = "ffn_down_chexps",
    SharedGate = "ffn_gate_shexp",
    SharedUp = "ffn_up_shexp",
    SharedDown = "ffn_down_shexp",
    SharedRouter = "ffn_gate_inp_shexp",
    ExpertNorm = "pre_ffw_norm_2",
    PostDenseNorm = "post_ffw_norm_1",
    PostExpertNorm = "post_ffw_norm_2",

    StateIn = "ssm_in",
    StateConvolution = "ssm_conv1d",
    StateSelect = "ssm_x",
    StateStep = "ssm_dt",
    StateDecay = "ssm_a",
    StateSkip = "ssm_d",
    StateAlpha = "ssm_alpha",
    StateBeta = "ssm_beta",
    StateBetaAlpha = "ssm_ba",
    StateNorm = "ssm_norm",
    StateOut = "ssm_out",
    ShortIn = "shortconv.in_proj",
    ShortConvolution = "shortconv.conv",
    ShortOut = "shortconv.out_proj",

    OutputScale = "layer_output_scale",
    PerLayerGate = "inp_gate",
    PerLayerOut = "proj",
    PerLayerOutNorm = "post_norm",
    ResidualRouterNorm = "altup_router_norm",

    MtpProjection = "nextn.eh_proj",
    MtpEmbeddingNorm = "nextn.enorm",
    MtpHiddenNorm = "nextn.hnorm",
    MtpEmbedding = "nextn.embed_tokens",
    MtpOutput = "nextn.shared_head_head",

    TokenEmbedding = "token_embd",
    PositionEmbedding = "position_embd",
    TokenTypes = "token_types",
    PerLayerEmbedding = "per_layer_token_embd",
    EmbeddingNorm = "token_embd_norm",
    PerLayerProjection = "per_layer_model_proj",
    PerLayerNorm = "per_layer_proj_norm",
    ResidualsIn = "altup_proj",
    ResidualsOut = "altup_unembd_proj",
    RopeFrequencies = "rope_freqs",
    OutputNorm = "output_norm",
    Output = "output",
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
    pub const COUNT: usize = NAMES.len() + 1;

    pub fn named(stem: &str) -> Self {
        NAMES
            .iter()
            .find(|(name, _)| *name == stem)
            .map_or(Self::Other, |(_, role)| *role)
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
