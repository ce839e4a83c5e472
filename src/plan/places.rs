//! Where a launch puts the parts of each block.

use crate::memory::{Device, Layout};
use crate::model::{Group, Slot};
use crate::units::Bytes;

/// Where the parts of one block are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BlockPlace {
    /// Where `-ngl` puts the block, before any `--override-tensor`.
    pub layer: Device,
    /// Of its attention or recurrent weights.
    pub attention: Device,
    /// Of its experts, or its dense feed-forward weights.
    pub feed_forward: Device,
    /// Only some of those weights are there, and the others with the layer.
    pub is_divided: bool,
    /// Of its KV cache or recurrent state; `None` if it keeps neither.
    pub state: Option<Device>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Places {
    pub blocks: Vec<BlockPlace>,
    /// What an override keeps in RAM besides those parts: shared experts, routers, norms or the output.
    pub other_weights_in_ram: Bytes,
}

impl Places {
    pub fn of(layout: &Layout) -> Self {
        let (context, placement) = (&layout.main, &layout.main.placement);
        let place = |block: usize| {
            let state = context.states()[block];
            let keeps_state = state.attention.is_some() || state.recurrent.is_some();
            let layer = placement.slots[block];
            BlockPlace {
                layer,
                attention: layer,
                feed_forward: layer,
                is_divided: false,
                state: keeps_state.then(|| context.state_device(block)),
            }
        };
        let mut blocks: Vec<BlockPlace> = context.blocks().map(place).collect();
        let mut other_weights_in_ram = Bytes::ZERO;
        let model = context.model;
        let movable = if model.has_experts() {
            Group::Experts
        } else {
            Group::FeedForward
        };
        let mut keeps_matrix = vec![false; blocks.len()];
        for (index, weight) in model.weights.iter().enumerate() {
            let (Slot::Block(block), Some(device)) = (weight.slot, placement.weights[index]) else {
                continue;
            };
            let Some(place) = blocks.get_mut(block) else {
                continue;
            };
            let is_matrix = weight.shape[1] > 1;
            if place.layer == device {
                keeps_matrix[block] |= is_matrix && weight.role.group() == movable;
                continue;
            }
            if weight.role.group() != Group::Rest {
                place.feed_forward = device;
            } else if is_matrix && !model.header.tensors[index].name.contains("ffn_") {
                place.attention = device;
            } else if !device.is_gpu() {
                other_weights_in_ram += weight.size;
            }
        }
        for (place, keeps_matrix) in blocks.iter_mut().zip(keeps_matrix) {
            place.is_divided = keeps_matrix && place.feed_forward != place.layer;
        }
        if let Some((output, Device::Host)) = placement.output
            && placement.slots.last().is_some_and(|device| device.is_gpu())
        {
            other_weights_in_ram += model.weights[output].size;
        }
        Self {
            blocks,
            other_weights_in_ram,
        }
    }
}
