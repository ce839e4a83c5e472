//! What the weights take of each device, once they are placed.

use super::{Context, Device};
use crate::engine::TensorType;
use crate::model::Role;
use crate::units::Bytes;

impl Context<'_> {
    pub fn size_on_gpu(&self, weight: usize) -> Bytes {
        let weight = &self.model.weights[weight];
        if self.rules().pads_rows {
            weight.size_on_gpu
        } else {
            weight.size
        }
    }

    /// Whether `GET_ROWS` on a GPU reads this type.
    pub fn looks_up(&self, kind: &TensorType) -> bool {
        self.rules().looks_up_every_type || kind.has_get_rows_kernel(self.engine)
    }

    pub fn is_repacked(&self, weight: usize) -> bool {
        self.repacks
            && self.placement.weights[weight] == Some(Device::Host)
            && self.model.weights[weight]
                .kind
                .is_some_and(TensorType::is_repacked)
    }

    pub fn each_weight(&self, add: &mut dyn FnMut(Device, Bytes)) {
        let weights = &self.model.weights;
        // A search asks for this many times, so whole tensors are summed here.
        let gpus = self.placement.gpus.iter().max().map_or(0, |last| last + 1);
        let (mut in_ram, mut on_gpus) = (Bytes::ZERO, vec![Bytes::ZERO; gpus]);
        for (index, device) in self.placement.weights.iter().enumerate() {
            match *device {
                None => {}
                Some(Device::Host) => in_ram += weights[index].size,
                Some(device) if self.placement.splits_tensors() => {
                    let cut = self.cut_of_weight(&weights[index]);
                    self.add_part(device, self.size_on_gpu(index), cut, add);
                }
                Some(Device::Gpu(gpu)) => on_gpus[usize::from(gpu)] += self.size_on_gpu(index),
            }
        }
        add(Device::Host, in_ram);
        for (gpu, size) in (0..).zip(on_gpus) {
            add(Device::Gpu(gpu), size);
        }
        // A tied output is a second copy, unless both land in the same kind of buffer.
        if let Some((index, device)) = self.placement.output
            && weights[index].role == Role::TokenEmbedding
        {
            let is_pinned = !self.placement.gpus.is_empty();
            let differs = |kind: &TensorType| {
                (self.repacks && kind.is_repacked()) || (is_pinned && !self.looks_up(kind))
            };
            if weights[index].kind.is_some_and(differs)
                || self.placement.weights[index] != Some(device)
            {
                let size = match device {
                    Device::Host => weights[index].size,
                    Device::Gpu(_) => self.size_on_gpu(index),
                };
                self.add_part(device, size, None, add);
            }
        }
    }
}
