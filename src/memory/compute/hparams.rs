//! The keys of a file that change its graph, read once for each replay (`llama_hparams`).

use crate::model::Model;

#[derive(Clone, Copy)]
pub struct Hparams {
    /// Unlike an RMS norm, a layer norm never works in place.
    pub has_layer_norms: bool,
    pub has_embedding_scale: bool,
    pub has_rope_sections: bool,
    pub rope_finetuned: bool,
    pub normalises_expert_weights: bool,
    pub scales_expert_weights: bool,
    /// Every so many blocks, the residual joins the stack of attention residuals.
    pub residual_bank_period: Option<u64>,
}

impl Hparams {
    pub fn of(model: &Model) -> Self {
        let metadata = &model.header.metadata;
        let key = |name: &str| format!("{}.{name}", model.architecture_name);
        let float = |name| metadata.float(&key(name));
        let hard_coded = model.rules().graph.normalises_expert_weights;
        Self {
            has_layer_norms: float("attention.layer_norm_rms_epsilon").is_none(),
            has_embedding_scale: float("embedding_scale").is_some_and(|scale| scale != 0.0),
            has_rope_sections: metadata.get(&key("rope.dimension_sections")).is_some(),
            rope_finetuned: model.key("rope.scaling.finetuned") != Some(0),
            normalises_expert_weights: hard_coded
                .unwrap_or_else(|| model.key("expert_weights_norm") == Some(1)),
            scales_expert_weights: float("expert_weights_scale")
                .is_some_and(|scale| scale != 0.0 && scale != 1.0),
            residual_bank_period: model.key("attn_res.block_size"),
        }
    }
}
