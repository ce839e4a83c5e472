//! Seconds, kept apart by what they are spent on.

use std::ops::{Add, Mul};

use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

/// What a launch waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, EnumCount, VariantArray)]
#[serde(rename_all = "kebab-case")]
pub enum Limit {
    /// The CPU reads weights from RAM.
    Ram,
    /// The CPU multiplies matrices.
    Cpu,
    /// A GPU reads weights from its VRAM.
    Vram,
    /// A GPU multiplies matrices.
    Gpu,
    /// Weights or the KV cache cross PCIe.
    Pcie,
    /// Any device reads the KV cache and attends to it.
    Attention,
    /// Kernel launches and the small operations.
    Overhead,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Time([f64; Limit::COUNT]);

impl Time {
    pub(super) fn spend(&mut self, limit: Limit, seconds: f64) {
        self.0[limit as usize] += seconds;
    }

    pub fn seconds(self) -> f64 {
        self.0.iter().sum()
    }

    /// What takes the most of it.
    pub fn limit(self) -> Limit {
        let mut most = Limit::Vram;
        for limit in Limit::VARIANTS {
            if self.0[*limit as usize] > self.0[most as usize] {
                most = *limit;
            }
        }
        most
    }

    /// From 0 to 1.
    pub fn share(self, limit: Limit) -> f64 {
        self.0[limit as usize] / self.seconds()
    }
}

impl Add for Time {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(std::array::from_fn(|part| self.0[part] + other.0[part]))
    }
}

impl Mul<f64> for Time {
    type Output = Self;
    fn mul(self, times: f64) -> Self {
        Self(self.0.map(|seconds| seconds * times))
    }
}
