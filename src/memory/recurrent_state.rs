//! The state of recurrent layers: always f32, one for each slot, and the same at any context. Follows the constructor of
//! `llama_memory_recurrent`.

use super::{Context, Device};
use crate::units::Bytes;

impl Context<'_> {
    fn state_of_one_slot(&self, layer: usize) -> Bytes {
        let kept = self.states()[layer]
            .recurrent
            .filter(|_| self.blocks().contains(&layer));
        kept.map_or(Bytes::ZERO, |kept| Bytes(4 * (kept.conv + kept.state)))
    }

    pub fn state_copies(&self) -> u64 {
        self.slots * (1 + self.rollback)
    }

    pub fn recurrent_state(&self, layer: usize) -> Bytes {
        self.state_of_one_slot(layer) * self.state_copies()
    }

    pub(super) fn each_recurrent_state(&self, add: &mut dyn FnMut(Device, Bytes)) {
        self.blocks()
            .for_each(|layer| add(self.state_device(layer), self.recurrent_state(layer)));
    }

    pub fn recurrent_state_of_one_slot(&self) -> Bytes {
        self.blocks()
            .map(|layer| self.state_of_one_slot(layer))
            .sum()
    }
}
