//! How a real machine differs from its specifications.

use serde::{Deserialize, Serialize};

/// Each part's measured speed over its expected one.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// Reading VRAM and launching kernels, which decide decode on a GPU.
    pub vram: f64,
    /// The GPUs' matrix products, which decide prefill there.
    pub arithmetic: f64,
    /// Reading RAM, and all that the CPU computes.
    pub ram: f64,
    /// PCIe.
    pub link: f64,
}

impl Correction {
    pub const NONE: Self = Self::of([1.0; 4]);
    /// No working part is further than this factor from its specifications.
    pub const MOST: f64 = 100.0;

    pub const fn of([vram, arithmetic, ram, link]: [f64; 4]) -> Self {
        Self {
            vram,
            arithmetic,
            ram,
            link,
        }
    }

    pub fn factors(self) -> [f64; 4] {
        [self.vram, self.arithmetic, self.ram, self.link]
    }
}
