//! LoRA adapters. Each pair of matrices lies on the device of the weight that it changes.

use super::{Context, Device};
use crate::engine::Flag;
use crate::launch::Launch;
use crate::model::LoraPair;
use crate::units::Bytes;

/// The files that `--lora` and `--lora-scaled` name.
pub fn adapter_paths(launch: &Launch) -> Vec<&str> {
    let mut paths = Vec::new();
    for flag in &launch.kept {
        let items = flag.value().split(',');
        match flag.known {
            Some(Flag::Lora) => paths.extend(items),
            Some(Flag::LoraScaled) => {
                paths.extend(items.map(|item| item.rsplit_once(':').map_or(item, |(path, _)| path)))
            }
            _ => {}
        }
    }
    paths
}

impl Context<'_> {
    pub(super) fn lora_pairs(&self, weight: usize) -> impl Iterator<Item = LoraPair> {
        let name = &self.model.header.tensors[weight].name;
        self.adapters
            .iter()
            .filter_map(move |adapter| adapter.pair(name))
    }

    pub(super) fn each_adapter_weight(&self, add: &mut dyn FnMut(Device, Bytes)) {
        if self.adapters.is_empty() {
            return;
        }
        for (weight, device) in self.placement.weights.iter().enumerate() {
            let size = self.lora_pairs(weight).map(|pair| pair.size_on_gpu).sum();
            // Under a tensor split each GPU has all of it.
            self.add_part(device.unwrap_or(Device::Host), size, None, add);
        }
    }
}
