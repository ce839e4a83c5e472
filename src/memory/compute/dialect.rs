//! Where an architecture's graph departs from what its tensors suggest. Most of it leaves the same tensors live at once,
//! and changes the order of allocations, and so the gaps.

use super::builder::OFFLOAD_ROWS;
use super::margin::Fidelity;
use crate::memory::Context;
use crate::model::Support;

/// The architectures whose graphs Headroom follows node by node, as the recorded cases show.
const FOLLOWED: &str = "llama mistral3 smollm3 qwen2 qwen3 qwen3moe qwen3next qwen35 qwen35moe gemma2 gemma3 \
    gemma4 phi3 gpt-oss glm4 glm4moe deepseek2 minimax-m2 command-r cohere2 nemotron_h_moe granitehybrid mamba2 lfm2 \
    lfm2moe olmo2 starcoder2 falcon phi2";

#[derive(Clone, Copy, PartialEq)]
pub enum Rope {
    Always,
    Never,
    SkipsEveryFourth,
    OnlySliding,
}

#[derive(Clone, Copy)]
pub struct Dialect {
    pub fidelity: Fidelity,
    pub rope: Rope,
    /// Unlike an RMS norm, a layer norm never works in place.
    pub has_layer_norms: bool,
    pub scales_embedding: bool,
    pub scales_before_residual: bool,
    pub normalises_values: bool,
    /// Whether a sum lands on the residual rather than on the new part: after the mixer, and after the feed-forward.
    pub adds_onto_residual: [bool; 2],
    /// Layers that write no cache compute only the rows that give logits.
    pub prunes_shared_layers: bool,
    /// The table of all layers' inputs is copied into layer order.
    pub rearranges_per_layer_inputs: bool,
    /// The last block computes every row.
    pub crops_after_last_block: bool,
    pub weights_before_experts: bool,
    pub normalises_expert_weights: bool,
    pub scales_expert_weights: bool,
    pub scans_in_chunks: bool,
}

impl Dialect {
    pub fn of(context: &Context) -> Self {
        let (model, is_current) = (context.model, context.engine.is_current());
        let name = model.architecture_name.as_str();
        let float = |key: &str| model.header.metadata.float(&format!("{name}.{key}"));
        Self {
            fidelity: fidelity(context),
            has_layer_norms: float("attention.layer_norm_rms_epsilon").is_none(),
            rope: match name {
                "smollm3" | "llama4" => Rope::SkipsEveryFourth,
                "cohere2" => Rope::OnlySliding,
                "nemotron_h" | "nemotron_h_moe" | "jamba" => Rope::Never,
                "granitehybrid" if model.key("rope.scaling.finetuned") == Some(0) => Rope::Never,
                _ => Rope::Always,
            },
            scales_embedding: name.starts_with("gemma") || name.starts_with("granite"),
            scales_before_residual: name.starts_with("granite"),
            normalises_values: matches!(name, "gemma4" | "gemma3n"),
            adds_onto_residual: [
                name.starts_with("lfm2"),
                name.starts_with("lfm2") || name == "phi3",
            ],
            prunes_shared_layers: is_current && name == "gemma4",
            rearranges_per_layer_inputs: !is_current || name == "gemma3n",
            crops_after_last_block: (!is_current && name.starts_with("qwen35"))
                || name == "gemma3n",
            weights_before_experts: name == "llama4",
            normalises_expert_weights: match name {
                "llama4" => false,
                "deepseek2" | "glm4moe" => model.key("expert_weights_norm") == Some(1),
                _ => true,
            },
            scales_expert_weights: float("expert_weights_scale")
                .is_some_and(|scale| scale != 0.0 && scale != 1.0),
            scans_in_chunks: !is_current && misplaces_a_scan(context),
        }
    }
}

/// In May 2026 the delta net's fused kernel was given up in every layer if a trial batch of 16 tokens for each slot ran
/// it away from one layer's device. Two slots make that batch large enough to leave the CPU.
fn misplaces_a_scan(context: &Context) -> bool {
    let placement = &context.placement;
    let leaves_cpu = context.slots > 1 && context.op_offload && !placement.gpus.is_empty();
    let is_on_cpu = |block: usize| {
        context.states()[block].recurrent.is_some() && !placement.slots[block].is_gpu()
    };
    placement.divides_a_mixer || (leaves_cpu && context.blocks().any(is_on_cpu))
}

fn fidelity(context: &Context) -> Fidelity {
    let (model, engine) = (context.model, context.engine);

    let is_followed = FOLLOWED
        .split(' ')
        .any(|name| name == model.architecture_name);
    // A batch of one token for each slot is reserved too, and once that stages weights it can have the larger gaps.
    let has_one_peak = context.slots < OFFLOAD_ROWS;
    let is_usual = has_one_peak && !context.placement.divides_a_mixer;
    match model.rules().support {
        Support::Checked if is_followed && is_usual && !engine.build().is_fork => Fidelity::Order,
        Support::Checked => Fidelity::Sizes,
        _ => Fidelity::General,
    }
}
