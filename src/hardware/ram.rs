//! Kinds of RAM, and how fast they read.

/// STREAM's triad over the peak bandwidth on a Core i9-10900F: 23.8 of 42.7 GB/s, and 13.3 of 23.5.
const SHARE_OF_PEAK: f64 = 0.56;

const BYTES_PER_TRANSFER: f64 = 8.0;

/// A generation of RAM.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RamKind {
    /// Such as "DDR5".
    pub name: &'static str,
    /// The speeds that it is commonly sold at, in MT/s.
    pub speeds_mts: &'static [u32],
}

/// The kinds of RAM to choose from, oldest first.
pub const RAM_KINDS: &[RamKind] = &[
    RamKind {
        name: "DDR3",
        speeds_mts: &[1333, 1600, 1866],
    },
    RamKind {
        name: "DDR4",
        speeds_mts: &[2133, 2400, 2667, 2933, 3200, 3600],
    },
    RamKind {
        name: "DDR5",
        speeds_mts: &[4800, 5200, 5600, 6000, 6400, 7200],
    },
    RamKind {
        name: "LPDDR5X",
        speeds_mts: &[6400, 7500, 8000, 8533],
    },
];

/// The GB/s to expect of STREAM's triad. A channel is 64 bits wide, so a 128-bit LPDDR bus is two.
pub fn expected_read_gb_s(mts: u32, channels: u32) -> f64 {
    f64::from(mts) * f64::from(channels) * BYTES_PER_TRANSFER / 1000.0 * SHARE_OF_PEAK
}
