//! Where an architecture's graph in `models/*.cpp` departs from what its tensors suggest. Most of this only changes the
//! order of allocations, and with it the gaps in the compute buffer.

use super::builder::OFFLOAD_ROWS;
use super::margin::Fidelity;
use crate::memory::Context;
use crate::model::Support;

/// The architectures whose graphs Headroom follows node by node, as the recorded cases show.
const FOLLOWED: &[&str] = &[
    "llama",
    "mistral3",
    "smollm3",
    "qwen2",
    "qwen3",
    "qwen3moe",
    "qwen3next",
    "qwen35",
    "qwen35moe",
    "gemma2",
    "gemma3",
    "gemma4",
    "phi3",
    "gpt-oss",
    "glm4",
    "glm4moe",
    "deepseek2",
    "minimax-m2",
    "command-r",
    "cohere2",
    "nemotron_h_moe",
    "granitehybrid",
    "mamba2",
    "lfm2",
    "lfm2moe",
    "olmo2",
    "starcoder2",
    "falcon",
    "phi2",
    "deepseek32",
    "glm-dsa",
    "dots3note",
    "mistral-large4",
    "hy_v4",
    "glm5-next",
    "qwen4exp",
    "minimax-m3",
    "deepseek4",
    "deepseek41",
    "gemma4-assistant",
];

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
    /// Whether the residual is `ggml_add`'s first operand, and so is overwritten: after attention, and after the FFN.
    pub adds_onto_residual: [bool; 2],
    /// Layers that write no cache compute only the rows that give logits.
    pub prunes_shared_layers: bool,
    /// The table of all layers' inputs is copied into layer order.
    pub rearranges_per_layer_inputs: bool,
    /// `inp_out_ids` is applied after the last block, not inside it.
    pub crops_after_last_block: bool,
    pub weights_before_experts: bool,
    pub normalises_expert_weights: bool,
    pub scales_expert_weights: bool,
    pub scans_in_chunks: bool,
    /// Hyper-connections use `ggml_dsv4_hc_post`. A trial graph turns it off if it leaves a layer's device.
    pub fuses_stream_sums: bool,
    /// Every so many blocks, the residual joins the stack of attention residuals.
    pub residual_bank_period: Option<u64>,
}

impl Dialect {
    pub fn of(context: &Context) -> Self {
        let (model, quirks) = (context.model, &context.quirks().graph);
        let name = model.architecture_name.as_str();
        let float = |key: &str| model.header.metadata.float(&format!("{name}.{key}"));
        Self {
            fidelity: fidelity(context),
            has_layer_norms: float("attention.layer_norm_rms_epsilon").is_none(),
            rope: match name {
                "smollm3" | "llama4" => Rope::SkipsEveryFourth,
                "cohere2" => Rope::OnlySliding,
                "nemotron_h" | "nemotron_h_moe" | "jamba" | "inkling2" => Rope::Never,
                "granitehybrid" if model.key("rope.scaling.finetuned") == Some(0) => Rope::Never,
                _ => Rope::Always,
            },
            scales_embedding: name.starts_with("gemma") || name.starts_with("granite"),
            scales_before_residual: name.starts_with("granite"),
            normalises_values: matches!(name, "gemma4" | "gemma3n" | "gemma4-assistant"),
            adds_onto_residual: [
                name.starts_with("lfm2"),
                name.starts_with("lfm2") || name == "phi3",
            ],
            prunes_shared_layers: quirks.prunes_shared_kv_layers && name == "gemma4",
            rearranges_per_layer_inputs: !quirks.prunes_shared_kv_layers || name == "gemma3n",
            crops_after_last_block: (quirks.crops_qwen_after_last_block
                && name.starts_with("qwen35"))
                || name == "gemma3n",
            weights_before_experts: name == "llama4",
            normalises_expert_weights: match name {
                "llama4" => false,
                "deepseek2" | "deepseek32" | "glm-dsa" | "glm4moe" => {
                    model.key("expert_weights_norm") == Some(1)
                }
                _ => true,
            },
            scales_expert_weights: float("expert_weights_scale")
                .is_some_and(|scale| scale != 0.0 && scale != 1.0),
            fuses_stream_sums: name != "hy_v4" && context.pins_norms,
            residual_bank_period: model.key("attn_res.block_size"),
            scans_in_chunks: quirks.gives_up_fused_delta_net && misplaces_a_scan(context),
        }
    }
}

/// Whether `sched_reserve` finds a fused gated delta net away from its layer's device. Its trial ubatch has 16 tokens
/// for each slot, so from two slots on a CPU layer's operations are offloaded.
fn misplaces_a_scan(context: &Context) -> bool {
    let placement = &context.placement;
    let leaves_cpu = context.slots > 1 && context.op_offload && !placement.gpus.is_empty();
    let is_on_cpu = |block: usize| {
        context.states()[block].recurrent.is_some() && !placement.slots[block].is_gpu()
    };
    placement.divides_a_mixer || (leaves_cpu && context.blocks().any(is_on_cpu))
}

fn fidelity(context: &Context) -> Fidelity {
    let model = context.model;

    let is_followed = FOLLOWED.contains(&model.architecture_name.as_str());
    // The graph for generation is reserved too. With so many slots it stages weights, and may be the larger one.
    let has_one_peak = context.slots < OFFLOAD_ROWS;
    let is_usual = has_one_peak && !context.placement.divides_a_mixer;
    // The reads and writes of Metis's memory of earlier passes are not replayed.
    let has_depth_memory = model
        .key("metis.memory_length")
        .is_some_and(|length| length > 0);
    match model.rules().support {
        Support::Checked if has_depth_memory => Fidelity::General,
        Support::Checked if is_followed && is_usual => Fidelity::Order,
        Support::Checked => Fidelity::Sizes,
        _ => Fidelity::General,
    }
}
