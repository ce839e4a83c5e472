//! One GPU of a machine, as a memory budget.

use super::{Card, System, reserve};
use crate::units::Bytes;

/// Even the smallest unknown card is taken to have this many multiprocessors.
const FEWEST_MULTIPROCESSORS: u32 = 24;

/// With unified memory, the whole operating system lives in the GPU's total.
const SHARED_RAM_SYSTEM_MIB: u64 = 10_240;

/// A GPU and the part of it that llama.cpp's buffers cannot use.
#[derive(Clone, Debug, PartialEq)]
pub struct Gpu {
    /// The name shown to people.
    pub name: String,
    /// The memory that CUDA sees.
    pub total: Bytes,
    /// The CUDA context, small pools and the desktop.
    pub reserve: Bytes,
    /// The catalogue's entry, where the card is known.
    pub card: Option<&'static Card>,
    /// Whether its place among the machine's cards is CUDA's own, and not nvidia-smi's.
    pub in_cuda_order: bool,
}

impl Gpu {
    /// An unknown card, with the reserve of the largest chip that is sold with so much memory.
    pub fn of_size(total: Bytes, system: System) -> Self {
        Self::new(
            format!("{} MiB GPU", total.whole_mib()),
            total,
            None,
            system,
        )
    }

    pub(crate) fn new(
        name: String,
        total: Bytes,
        card: Option<&'static Card>,
        system: System,
    ) -> Self {
        let total_mib = total.whole_mib();
        let system_mib = match card {
            Some(card) if card.shares_ram => SHARED_RAM_SYSTEM_MIB,
            _ => reserve::system_mib(system, total_mib),
        };
        let reserve = Bytes::mib(context_mib(card, total_mib) + system_mib);
        Self {
            name,
            total,
            reserve,
            card,
            in_cuda_order: false,
        }
    }

    /// The same GPU while other programs hold `in_use` of it.
    pub(crate) fn with_in_use(self, in_use: Bytes) -> Self {
        let context = Bytes::mib(context_mib(self.card, self.total.whole_mib()));
        Self {
            // The desktop is both in the usual reserve and in what is in use, so they do not add.
            reserve: self.reserve.max(in_use + context),
            ..self
        }
    }

    /// What is left for llama.cpp's buffers.
    pub fn usable(&self) -> Bytes {
        self.total.saturating_sub(self.reserve)
    }
}

/// What a running llama.cpp holds outside its buffers on this card, known or not.
pub(crate) fn context_mib(card: Option<&Card>, total_mib: u64) -> u64 {
    let multiprocessors =
        card.map_or_else(|| most_multiprocessors(total_mib), Card::multiprocessors);
    reserve::context_mib(multiprocessors)
}

fn most_multiprocessors(total_mib: u64) -> u32 {
    // A tenth more takes in the cards of the same nominal size, with or without ECC.
    let size_class = total_mib + total_mib / 10;
    Card::all()
        .iter()
        .filter(|card| u64::from(card.smi_total_mib) <= size_class)
        .map(Card::multiprocessors)
        .fold(FEWEST_MULTIPROCESSORS, u32::max)
}
