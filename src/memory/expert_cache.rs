//! `--moe-cache-mib`: a cache on the GPUs of experts whose weights are in RAM. Follows the constructor of
//! `llama_moe_cache`.

use super::{Device, Footprint, Layout};
use crate::diagnostic::LaunchError;
use crate::engine::Flag;
use crate::launch::Launch;
use crate::model::{Role, Weight};
use crate::units::Bytes;

const CACHED: [Role; 4] = [
    Role::ExpertGateUp,
    Role::ExpertGate,
    Role::ExpertUp,
    Role::ExpertDown,
];
/// Several GPUs share the cache by their free memory, which the reserve only estimates. Each gets this part of the
/// whole as a margin.
const FREE_MEMORY_DOUBT: u64 = 32;

/// The layers of one GPU whose experts have the same types and shapes. They share one bank of slots.
struct Group<'a> {
    gpu: usize,
    tensors: Vec<&'a Weight>,
    layers: u64,
}

impl Group<'_> {
    fn layer_size(&self) -> Bytes {
        self.tensors.iter().map(|weight| weight.size).sum()
    }

    fn host_size(&self) -> f64 {
        (self.layer_size() * self.layers).0 as f64
    }
}

pub fn budget(launch: &Launch) -> Bytes {
    let mib = launch
        .value_of(Flag::MoeCacheMib)
        .and_then(|mib| mib.parse().ok());
    Bytes::mib(mib.unwrap_or(0))
}

fn groups<'a>(layout: &Layout<'a>) -> Vec<Group<'a>> {
    let (model, placement) = (layout.main.model, &layout.main.placement);
    let mut groups: Vec<Group> = Vec::new();
    for (layer, device) in model.layers.iter().zip(&placement.slots) {
        let indices: Vec<usize> = CACHED.iter().filter_map(|role| layer.get(*role)).collect();
        let is_in_ram = |index: &usize| {
            placement.weights[*index] == Some(Device::Host) && !layout.main.is_repacked(*index)
        };
        let gpu = match device.gpu() {
            Some(gpu) if !indices.is_empty() && indices.iter().all(is_in_ram) => gpu,
            _ => continue,
        };
        let tensors: Vec<&Weight> = indices.iter().map(|index| &model.weights[*index]).collect();
        let form = |weight: &&Weight| (weight.kind, weight.shape);
        let is_alike = |group: &&mut Group| {
            group.gpu == gpu && group.tensors.iter().map(form).eq(tensors.iter().map(form))
        };
        match groups.iter_mut().find(is_alike) {
            Some(group) => group.layers += 1,
            None => groups.push(Group {
                gpu,
                tensors,
                layers: 1,
            }),
        }
    }
    groups
}

/// Each group's bank, empty where its budget is too small for one token. `footprint` has the weights and KV caches.
fn banks(layout: &Layout, footprint: &Footprint) -> Vec<(usize, Bytes)> {
    let (model, groups) = (layout.main.model, groups(layout));
    let mut shares = vec![0.0; footprint.gpus.len()];
    let given = layout.main.placement.given_shares(layout.launch);
    for (index, &gpu) in layout.main.placement.gpus.iter().enumerate() {
        if groups.iter().any(|group| group.gpu == gpu) {
            let free = footprint.gpus[gpu].headroom().0.max(1) as f64;
            shares[gpu] = given.as_ref().map_or(free, |given| given[index].into());
        }
    }
    let all_shares: f64 = shares.iter().sum();
    let bank = |group: &Group| {
        let on_gpu: f64 = groups
            .iter()
            .filter(|other| other.gpu == group.gpu)
            .map(Group::host_size)
            .sum();
        let part = shares[group.gpu] / all_shares * group.host_size() / on_gpu;
        let experts = group.tensors[0].shape[2];
        let slot = Bytes((group.layer_size().0 / experts).max(1));
        // A bank has one slot more than it uses.
        let affordable = (budget(layout.launch).0 as f64 * part) as u64 / slot.0;
        let slots = affordable.saturating_sub(1).min(group.layers * experts);
        (
            group.gpu,
            if slots < model.experts_used {
                Bytes::ZERO
            } else {
                slot * (slots + 1)
            },
        )
    };
    groups.iter().map(bank).collect()
}

pub fn add(layout: &Layout, footprint: &mut Footprint) {
    let budget = budget(layout.launch);
    if budget.is_zero() {
        return;
    }
    let banks = banks(layout, footprint);
    for &(gpu, size) in &banks {
        footprint.gpus[gpu].context += size;
    }
    let is_shared = banks.iter().any(|(gpu, _)| *gpu != banks[0].0);
    if is_shared && layout.main.placement.given_shares(layout.launch).is_none() {
        for &gpu in &layout.main.placement.gpus {
            footprint.gpus[gpu].margin += Bytes(budget.0 / FREE_MEMORY_DOUBT);
        }
    }
}

pub fn refusal(layout: &Layout) -> Option<LaunchError> {
    if budget(layout.launch).is_zero() {
        return None;
    }
    let banks = banks(layout, &layout.main_buffers());
    if layout.main.placement.gpus.is_empty() {
        Some(LaunchError::MoeCacheWithoutGpu)
    } else if layout.main.placement.splits_tensors() {
        Some(LaunchError::MoeCacheWithTensorSplit)
    } else if layout.main.model.experts == 0 {
        Some(LaunchError::MoeCacheWithoutExperts)
    } else if !banks.is_empty() && banks.iter().all(|(_, size)| size.is_zero()) {
        Some(LaunchError::SmallMoeCache)
    } else {
        None
    }
}
