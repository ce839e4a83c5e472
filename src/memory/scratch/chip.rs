//! What `ggml-cuda/common.cuh` asks of a GPU when it picks a kernel.

use crate::hardware::{Family, Gpu};
use crate::units::Bytes;

const PASCAL: (u8, u8) = (6, 0);
/// The GTX 10 series: it has `__dp4a`, and no fast f16.
const DP4A: (u8, u8) = (6, 1);
const VOLTA: (u8, u8) = (7, 0);
const TURING: (u8, u8) = (7, 5);
const AMPERE: (u8, u8) = (8, 0);
const HOPPER: (u8, u8) = (9, 0);
const BLACKWELL: (u8, u8) = (12, 0);

#[derive(Clone, Copy, Debug)]
pub struct Chip {
    compute_capability: (u8, u8),
    pub multiprocessors: u64,
    lacks_mmq: bool,
}

/// The largest GeForce chip for each set of kernels. Blackwell picks the same as Ampere and Ada.
const GENERATIONS: [Chip; 3] = [
    Chip {
        compute_capability: DP4A,
        multiprocessors: 30,
        lacks_mmq: false,
    },
    Chip {
        compute_capability: TURING,
        multiprocessors: 72,
        lacks_mmq: false,
    },
    Chip {
        compute_capability: BLACKWELL,
        multiprocessors: 170,
        lacks_mmq: false,
    },
];

impl Chip {
    /// The card's chip, or those that an unknown card may have.
    pub fn candidates(gpu: &Gpu) -> Vec<Self> {
        match gpu.card.filter(|card| card.family == Family::Nvidia) {
            Some(card) => vec![Self {
                compute_capability: card.compute_capability,
                multiprocessors: card.multiprocessors().into(),
                lacks_mmq: false,
            }],
            None => GENERATIONS.to_vec(),
        }
    }

    /// The worst case for another maker's chip: like a Volta, it converts dense weights to f16.
    pub fn converting(has_mmq_for_experts: bool) -> Self {
        Self {
            compute_capability: VOLTA,
            multiprocessors: 96,
            lacks_mmq: !has_mmq_for_experts,
        }
    }

    /// `fast_fp16_hardware_available`.
    pub fn has_fast_f16(self) -> bool {
        self.compute_capability >= PASCAL && self.compute_capability != DP4A
    }

    /// `fast_bf16_hardware_available`.
    pub fn has_fast_bf16(self) -> bool {
        self.compute_capability >= AMPERE
    }

    /// `fp16_mma_hardware_available`.
    pub fn has_tensor_cores(self) -> bool {
        self.compute_capability >= VOLTA
    }

    /// `turing_mma_available`.
    pub fn has_turing_mma(self) -> bool {
        self.compute_capability >= TURING
    }

    /// Whether a large batch of a quantized type goes to MMQ rather than cuBLAS (`ggml_cuda_should_use_mmq`).
    pub fn prefers_mmq(self) -> bool {
        self.has_turing_mma() || (self.compute_capability >= DP4A && !self.has_tensor_cores())
    }

    /// Volta and the P100 use MMQ for experts alone.
    pub fn has_mmq_for_experts(self) -> bool {
        self.compute_capability >= PASCAL && !self.lacks_mmq
    }

    pub fn cublas_workspace(self) -> Bytes {
        Bytes::mib(if self.compute_capability >= HOPPER {
            32
        } else {
            4
        })
    }
}
