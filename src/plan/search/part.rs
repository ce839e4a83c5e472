//! Part of a layer in RAM, by `--override-tensor`, so that less than a layer's worth of VRAM is left unused.

use crate::launch::{Override, TensorPattern};
use crate::model::{Group, Model, Role};
use crate::units::Bytes;

/// The feed-forward matrices of a layer that stay in RAM. They run in the order up, gate, down, so these leave one
/// run of them on each device, as `--fit` does (`common_layer_fraction_t`).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerPart {
    Down,
    GateAndDown,
}

impl LayerPart {
    /// Those that leave no more of the block than `room` holds, the smallest first.
    pub fn fitting(model: &Model, block: u32, room: Bytes) -> impl Iterator<Item = Self> {
        let fits = move |part: &Self| part.rest(model, block).is_some_and(|rest| rest <= room);
        [Self::Down, Self::GateAndDown].into_iter().filter(fits)
    }

    fn holds(self, role: Role) -> bool {
        match role {
            Role::Down | Role::ExpertDown => true,
            Role::Gate | Role::ExpertGate => self == Self::GateAndDown,
            _ => false,
        }
    }

    /// What the block's other matrices then take of a GPU. `None` if it does not divide in this way.
    fn rest(self, model: &Model, block: u32) -> Option<Bytes> {
        let group = if model.has_experts() {
            Group::Experts
        } else {
            Group::FeedForward
        };
        let (mut in_ram, mut on_gpu, mut has_gate) = (Bytes::ZERO, Bytes::ZERO, false);
        for index in &model.layers.get(block as usize)?.all {
            let weight = &model.weights[*index];
            if weight.role.group() != group {
                continue;
            }
            has_gate |= matches!(weight.role, Role::Gate | Role::ExpertGate);
            if self.holds(weight.role) {
                in_ram += weight.size;
            } else {
                on_gpu += weight.size_on_gpu;
            }
        }
        let divides = !in_ram.is_zero() && !on_gpu.is_zero() && (has_gate || self == Self::Down);
        divides.then_some(on_gpu)
    }

    pub fn rule(self, model: &Model, block: u32) -> Override {
        let matrices = match self {
            Self::Down => "down",
            Self::GateAndDown => "(gate|down)",
        };
        let ending = if model.has_experts() { "_exps" } else { r"\." };
        let pattern = TensorPattern::parse(&format!(r"blk\.{block}\.ffn_{matrices}{ending}=CPU"));
        Override::Pattern(pattern.expect("the pattern is well formed"))
    }
}
