//! Tokens per second, estimated from what each device reads and computes. `docs/speed.md` has the method.

mod rates;
mod tuning;

mod work;

pub use rates::TYPICAL_RAM_GB_S;
pub use tuning::Tuning;
pub use work::Workload;

use crate::memory::Layout;
use crate::units::Tokens;

/// The factors by which a real run may be faster or slower. They hold nine in ten runs on a card left out of the fit.
const SPREAD: Speed = Speed {
    decode: 1.35,
    prefill: 1.5,
};

/// Tokens per second.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Speed {
    pub decode: f64,
    pub prefill: f64,
}

impl Speed {
    /// The bounds that hold most measured runs.
    pub fn range(self) -> (Self, Self) {
        let low = Self {
            decode: self.decode / SPREAD.decode,
            prefill: self.prefill / SPREAD.prefill,
        };
        let high = Self {
            decode: self.decode * SPREAD.decode,
            prefill: self.prefill * SPREAD.prefill,
        };
        (low, high)
    }
}

/// Whether every card that the launch uses is in the catalogue. Otherwise an estimate serves only to compare.
pub fn is_known(layout: &Layout) -> bool {
    layout
        .main
        .placement
        .gpus
        .iter()
        .all(|gpu| layout.machine.gpus[*gpu].card.is_some())
}

/// The speed of one request with `depth` tokens in its context.
pub fn estimate(layout: &Layout, depth: Tokens) -> Speed {
    Workload::new(layout, depth).speed(&Tuning::FITTED)
}
