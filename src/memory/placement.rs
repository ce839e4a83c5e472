//! Which device holds each layer and each weight (`load_tensors` in `llama-model.cpp`).

use crate::hardware::Machine;
use crate::launch::{ALL_LAYERS, Devices, Launch, MAX_GPUS, Override};
use crate::model::{Group, Model, Mtp, Role, Slot, Weight};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Device {
    Gpu(u8),
    Host,
}

impl Device {
    pub fn gpu(self) -> Option<usize> {
        match self {
            Self::Gpu(index) => Some(index.into()),
            Self::Host => None,
        }
    }

    pub fn is_gpu(self) -> bool {
        self != Self::Host
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Placement {
    /// The GPUs that take part, in llama.cpp's order.
    pub gpus: Vec<usize>,
    /// Each block's device, then the output's.
    pub slots: Vec<Device>,
    /// Each weight's device; `None` if it is not loaded.
    pub weights: Vec<Option<Device>>,
    /// The weight that makes the logits, which is the token embedding where they are tied, and its device.
    pub output: Option<(usize, Device)>,
    /// `--override-tensor` moves an attention or recurrent weight away from its block's device.
    pub divides_a_mixer: bool,
}

/// `main_gpu` counts within the listed devices.
fn used_gpus(devices: &Devices, main_gpu: Option<usize>, machine: &Machine) -> Vec<usize> {
    let count = machine.gpus.len().min(MAX_GPUS);
    let gpus: Vec<usize> = match devices {
        Devices::All => (0..count).collect(),
        Devices::Listed(listed) => listed.iter().copied().filter(|gpu| *gpu < count).collect(),
    };
    if let Some(main_gpu) = main_gpu {
        gpus.get(main_gpu).copied().into_iter().collect()
    } else {
        gpus
    }
}

/// Where each GPU's share ends, from 0 to 1. The f32 arithmetic is llama.cpp's, and decides the layers at the edges.
fn split_points(launch: &Launch, machine: &Machine, gpus: &[usize]) -> Vec<f32> {
    let written = |index: usize| {
        launch
            .tensor_split
            .get(index)
            .and_then(|share| share.parse().ok())
            .unwrap_or(0.0)
    };
    let mut shares: Vec<f32> = (0..gpus.len()).map(written).collect();
    if shares.iter().all(|share| *share == 0.0) {
        shares = gpus
            .iter()
            .map(|gpu| machine.gpus[*gpu].usable().0.max(1) as f32)
            .collect();
    }
    let mut sum = 0.0;
    for share in &mut shares {
        sum += *share;
        *share = sum;
    }
    shares.iter().map(|point| point / sum).collect()
}

impl Placement {
    pub fn of_main(model: &Model, launch: &Launch, machine: &Machine) -> Self {
        let gpus = used_gpus(&launch.devices, launch.only_gpu(), machine);
        Self::new(
            model,
            launch,
            machine,
            gpus,
            launch.gpu_layers.unwrap_or(ALL_LAYERS),
            &launch.overrides,
        )
    }

    pub fn of_draft(model: &Model, launch: &Launch, machine: &Machine) -> Self {
        let gpus = used_gpus(launch.draft_devices(), launch.only_draft_gpu(), machine);
        Self::new(
            model,
            launch,
            machine,
            gpus,
            launch.speculation.draft_gpu_layers,
            &[],
        )
    }

    /// `gpu_layers` counts from the output down, so it takes one more than the blocks to move them all.
    fn new(
        model: &Model,
        launch: &Launch,
        machine: &Machine,
        gpus: Vec<usize>,
        gpu_layers: u32,
        overrides: &[Override],
    ) -> Self {
        let points = split_points(launch, machine, &gpus);
        let count = model.layers.len() + 1;
        let offloaded = if gpus.is_empty() {
            0
        } else {
            count.min(gpu_layers as usize)
        };
        let slot_device = |slot: usize| match slot.checked_sub(count - offloaded) {
            Some(rank) => {
                let share = points
                    .iter()
                    .position(|point| *point > rank as f32 / offloaded as f32);
                Device::Gpu(gpus[share.unwrap_or(gpus.len() - 1)] as u8)
            }
            None => Device::Host,
        };
        let slots: Vec<Device> = (0..count).map(slot_device).collect();

        let loads_mtp = match model.rules().mtp(launch.engine.generation()) {
            Mtp::Ordinary | Mtp::Always => true,
            Mtp::OnRequest => launch.speculation.uses_mtp(),
            Mtp::Skipped => false,
        };
        let by_slot = |slot: Slot| match slot {
            Slot::Input => Device::Host,
            Slot::Block(block) => slots[block],
            Slot::Output => slots[count - 1],
        };
        let by_rule = |index: usize| {
            let device = overrides
                .iter()
                .find_map(|rule| overridden(rule, model, index));
            device.filter(|device| device.gpu().is_none_or(|gpu| gpus.contains(&gpu)))
        };
        let has_patterns = overrides
            .iter()
            .any(|rule| matches!(rule, Override::Pattern(_)));
        let loaded_blocks = if loads_mtp {
            model.layers.len()
        } else {
            model.trunk_layers()
        };
        let mut weights = Vec::with_capacity(model.weights.len());
        for weight in &model.weights {
            weights.push(match weight.slot {
                Slot::Block(block) if block >= loaded_blocks => None,
                slot if !has_patterns && weight.role.group() == Group::Rest => Some(by_slot(slot)),
                slot => by_rule(weights.len()).or(Some(by_slot(slot))),
            });
        }
        let tied = model
            .outer
            .get(Role::TokenEmbedding)
            .filter(|_| model.rules().copies_embedding_as_output());
        let output = model.outer.get(Role::Output).or(tied);
        let output = output.map(|at| (at, by_rule(at).unwrap_or(by_slot(Slot::Output))));
        let is_away = |(weight, device): (&Weight, &Option<Device>)| {
            let is_mixer =
                matches!(weight.slot, Slot::Block(_)) && weight.role.group() == Group::Rest;
            is_mixer && device.is_some_and(|device| device != by_slot(weight.slot))
        };
        let divides_a_mixer = has_patterns && model.weights.iter().zip(&weights).any(is_away);
        Self {
            weights,
            output,
            gpus,
            slots,
            divides_a_mixer,
        }
    }

    /// Where large batches run when their weights are in RAM.
    pub fn first_gpu(&self) -> Option<Device> {
        self.gpus.first().map(|gpu| Device::Gpu(*gpu as u8))
    }
}

fn overridden(rule: &Override, model: &Model, index: usize) -> Option<Device> {
    let weight = &model.weights[index];
    let covers = |group, blocks: u32| {
        weight.role.group() == group
            && matches!(weight.slot, Slot::Block(block) if block < blocks as usize)
    };
    match rule {
        Override::Experts(blocks) => covers(Group::Experts, *blocks).then_some(Device::Host),
        Override::AllExperts => covers(Group::Experts, u32::MAX).then_some(Device::Host),
        Override::FeedForward(blocks) => {
            covers(Group::FeedForward, *blocks).then_some(Device::Host)
        }
        Override::Pattern(pattern) if pattern.matches(&model.header.tensors[index].name) => Some(
            pattern
                .gpu
                .map_or(Device::Host, |gpu| Device::Gpu(gpu as u8)),
        ),
        Override::Pattern(_) => None,
    }
}
