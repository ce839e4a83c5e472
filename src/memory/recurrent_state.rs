//! The state of recurrent layers: always f32, one for each slot, and the same at any context. Follows the constructor of
//! `llama_memory_recurrent`.

use super::{Context, Device};
use crate::model::Role;
use crate::units::Bytes;

impl Context<'_> {
    fn state_of_one_slot(&self, layer: usize) -> Bytes {
        if !self.blocks().contains(&layer) {
            return Bytes::ZERO;
        }
        let state = self.states()[layer];
        // DeepSeek V4's compressors keep their pending tokens in the same way.
        let compression = state
            .attention
            .and_then(|attention| attention.sparse.compression);
        let pending = compression.map_or(0, |compression| compression.state);
        Bytes(4) * (state.recurrent.map_or(0, |kept| kept.conv + kept.state) + pending)
    }

    pub fn state_copies(&self) -> u64 {
        self.slots * (1 + self.rollback)
    }

    pub fn recurrent_state(&self, layer: usize) -> Bytes {
        self.state_of_one_slot(layer) * self.state_copies()
    }

    pub(super) fn each_recurrent_state(&self, add: &mut dyn FnMut(Device, Bytes)) {
        for layer in self.blocks() {
            let is_cut = self.model.layers[layer].has(Role::StateOut);
            let cut = if is_cut {
                self.cut_of_heads(layer)
            } else {
                None
            };
            let size = self.recurrent_state(layer);
            self.add_part(self.state_device(layer), size, cut, add);
        }
    }

    pub fn recurrent_state_of_one_slot(&self) -> Bytes {
        self.blocks()
            .map(|layer| self.state_of_one_slot(layer))
            .sum()
    }
}
