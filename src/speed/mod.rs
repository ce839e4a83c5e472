//! Tokens per second, estimated from what each device reads and computes. `docs/speed.md` has the method.
//!
//! `work` sums what a launch keeps on each device, `pass` times one ubatch through it, and [`Workload`] makes prompts
//! and answers of those passes.

mod constants;
mod evidence;
mod least_squares;
mod measured;
mod pass;
mod rates;
mod time;
mod work;
mod workload;

pub use constants::Constants;
pub use evidence::Evidence;
pub use least_squares::least_squares;
pub use measured::{Sample, correction_for};
pub use rates::{GpuRates, TYPICAL_RAM_GB_S};
pub use time::{Limit, Time};
pub use workload::{Mtp, Workload};

use crate::hardware::Gpu;
use crate::memory::Layout;
use crate::units::Tokens;

/// The factors by which a real run may be faster or slower. They hold nine in ten runs whose card or model is left out of the fit.
const SPREAD: Speed = Speed {
    decode: 1.4,
    prefill: 1.7,
};

/// The same for decode with MTP, which also depends on the text.
const MTP_SPREAD: f64 = 1.7;

/// Tokens per second.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub struct Speed {
    pub decode: f64,
    pub prefill: f64,
}

impl Speed {
    /// The bounds that hold most measured runs.
    pub fn range(self, uses_mtp: bool) -> (Self, Self) {
        let decode_spread = if uses_mtp { MTP_SPREAD } else { SPREAD.decode };
        let low = Self {
            decode: self.decode / decode_spread,
            prefill: self.prefill / SPREAD.prefill,
        };
        let high = Self {
            decode: self.decode * decode_spread,
            prefill: self.prefill * SPREAD.prefill,
        };
        (low, high)
    }
}

/// Whether every card that the launch uses has a known bandwidth, or the machine has been measured. Otherwise an
/// estimate serves only to compare launches.
pub fn is_known(layout: &Layout) -> bool {
    let (machine, mut gpus) = (layout.machine, layout.main.placement.gpus.iter());
    let has_bandwidth = |gpu: &Gpu| {
        gpu.bandwidth_gb_s.is_some() || gpu.card.is_some_and(|card| card.bandwidth_gb_s > 0)
    };
    machine.correction.is_some() || gpus.all(|gpu| has_bandwidth(&machine.gpus[*gpu]))
}

/// The speed of one request with `depth` tokens in its context.
pub fn estimate(layout: &Layout, depth: Tokens) -> Speed {
    Workload::of(layout).speed(depth)
}
