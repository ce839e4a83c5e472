//! Which device holds each layer and each weight (`load_tensors` in `llama-model.cpp`).

use super::speculation;
use crate::engine::Flag;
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
    /// With `--split-mode tensor`, each GPU's share of a tensor. All slots then name the first GPU.
    pub tensor_shares: Option<Vec<f32>>,
}

/// `main_gpu` counts within the listed devices.
fn used_gpus(devices: &Devices, main_gpu: Option<usize>, machine: &Machine) -> Vec<usize> {
    let count = machine.gpus.len().min(MAX_GPUS);
    let gpus: Vec<usize> = match devices {
        Devices::All => (0..count).collect(),
        Devices::Listed(listed) => listed
            .iter()
            .filter_map(|name| machine.index_of(*name))
            .collect(),
    };
    if let Some(main_gpu) = main_gpu {
        gpus.get(main_gpu).copied().into_iter().collect()
    } else {
        gpus
    }
}

/// The GPUs that the main model may use, in llama.cpp's order.
pub fn gpus_in_use(launch: &Launch, machine: &Machine) -> Vec<usize> {
    used_gpus(&launch.devices, launch.only_gpu(), machine)
}

/// The shares of `--tensor-split`, unless they are all zero.
fn given_shares(launch: &Launch, gpus: usize) -> Option<Vec<f32>> {
    let written = |index: usize| launch.tensor_split.get(index)?.parse().ok();
    let shares: Vec<f32> = (0..gpus).map(|gpu| written(gpu).unwrap_or(0.0)).collect();
    shares.iter().any(|share| *share != 0.0).then_some(shares)
}

/// Where each GPU's share ends, from 0 to 1. The f32 arithmetic is llama.cpp's, and decides the layers at the edges.
fn split_points(launch: &Launch, machine: &Machine, gpus: &[usize]) -> Vec<f32> {
    let free = |gpu: &usize| machine.gpus[*gpu].usable().0.max(1) as f32;
    let mut shares =
        given_shares(launch, gpus.len()).unwrap_or_else(|| gpus.iter().map(free).collect());
    let mut sum = 0.0;
    for share in &mut shares {
        sum += *share;
        *share = sum;
    }
    shares.iter().map(|point| point / sum).collect()
}

impl Placement {
    pub fn of_main(model: &Model, launch: &Launch, machine: &Machine) -> Self {
        let gpus = gpus_in_use(launch, machine);
        Self::new(
            model,
            launch,
            machine,
            gpus,
            launch.gpu_layers.unwrap_or(ALL_LAYERS),
            &launch.overrides,
            speculation::uses_mtp(model, launch),
        )
    }

    pub fn of_draft(model: &Model, launch: &Launch, machine: &Machine, uses_mtp: bool) -> Self {
        let gpus = used_gpus(launch.draft_devices(), launch.only_draft_gpu(), machine);
        Self::new(
            model,
            launch,
            machine,
            gpus,
            launch.speculation.draft_gpu_layers,
            &[],
            uses_mtp,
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
        uses_mtp: bool,
    ) -> Self {
        let splits_tensors = launch.value_of(Flag::SplitMode) == Some("tensor")
            && !launch.single_gpu
            && !gpus.is_empty();
        let tensor_shares = splits_tensors
            .then(|| given_shares(launch, gpus.len()).unwrap_or(vec![1.0; gpus.len()]));
        let points = if splits_tensors {
            vec![1.0]
        } else {
            split_points(launch, machine, &gpus)
        };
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
            Mtp::OnRequest => uses_mtp,
            Mtp::Skipped => false,
        };
        let by_slot = |slot: Slot| match slot {
            Slot::Input => Device::Host,
            Slot::Block(block) => slots[block],
            Slot::Output => slots[count - 1],
        };
        let overridden = overridden(model, machine, overrides);
        let by_rule = |device: Device, slot: Slot| match device.gpu() {
            Some(gpu) if !gpus.contains(&gpu) => by_slot(slot),
            _ => device,
        };
        let has_patterns = overrides
            .iter()
            .any(|rule| matches!(rule, Override::Pattern(_)));
        let loaded_blocks = if loads_mtp {
            model.layers.len()
        } else {
            model.trunk_layers()
        };
        // `weight_buft_supported` finds no GPU for a tensor that the back end cannot compute with.
        let largest = machine.backend().rules().largest_tensor;
        let is_too_large = |weight: &Weight| largest.is_some_and(|largest| weight.size > largest);
        let usual = |weight: &Weight| match weight.slot {
            Slot::Block(block) if block >= loaded_blocks => None,
            _ if is_too_large(weight) => Some(Device::Host),
            slot => Some(by_slot(slot)),
        };
        let mut weights: Vec<_> = model.weights.iter().map(usual).collect();
        // The first rule that matches wins, so it is applied last.
        for &(index, device) in overridden.iter().rev() {
            let weight = &model.weights[index];
            if weights[index].is_some() && !is_too_large(weight) {
                weights[index] = Some(by_rule(device, weight.slot));
            }
        }
        let mut output = model.outer.get(Role::Output);
        if model.rules().copies_embedding_as_output {
            output = output.or(model.outer.get(Role::TokenEmbedding));
        }
        let output = output.map(|at| {
            if is_too_large(&model.weights[at]) {
                return (at, Device::Host);
            }
            let rule = overridden.iter().find(|(index, _)| *index == at);
            let moved = rule.map(|(_, device)| by_rule(*device, Slot::Output));
            (at, moved.unwrap_or(by_slot(Slot::Output)))
        });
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
            tensor_shares,
        }
    }

    pub fn splits_tensors(&self) -> bool {
        self.tensor_shares.is_some()
    }

    pub(super) fn given_shares(&self, launch: &Launch) -> Option<Vec<f32>> {
        given_shares(launch, self.gpus.len())
    }

    /// Where large batches run when their weights are in RAM.
    pub fn first_gpu(&self) -> Option<Device> {
        self.gpus.first().map(|gpu| Device::Gpu(*gpu as u8))
    }
}

/// The weights that each rule matches, with its device, in the order of the rules.
fn overridden(model: &Model, machine: &Machine, rules: &[Override]) -> Vec<(usize, Device)> {
    let mut matches = Vec::new();
    for rule in rules {
        let (group, blocks) = match rule {
            Override::Experts(blocks) => (Group::Experts, *blocks),
            Override::AllExperts => (Group::Experts, u32::MAX),
            Override::FeedForward(blocks) => (Group::FeedForward, *blocks),
            Override::Pattern(pattern) => {
                let target = pattern
                    .gpu
                    .and_then(|name| machine.index_of(name))
                    .map_or(Device::Host, |gpu| Device::Gpu(gpu as u8));
                let matching =
                    model.tensors_matching(pattern.to_string(), |name| pattern.matches(name));
                matches.extend(matching.iter().map(|index| (*index, target)));
                continue;
            }
        };
        for &index in &model.feed_forward_weights {
            let weight = &model.weights[index];
            let is_early = matches!(weight.slot, Slot::Block(block) if block < blocks as usize);
            if is_early && weight.role.group() == group {
                matches.push((index, Device::Host));
            }
        }
    }
    matches
}
