//! What a back end allocates while it works, outside llama.cpp's buffers and its memory breakdown.
//!
//! Under CUDA most of it comes from a pool (`ggml_cuda_pool_vmm`), one for each context and GPU. An operation frees its
//! temporaries when it ends, and the pool never shrinks, so it grows to the most that any operation needs.

mod chip;
mod flash_attention;
mod mul_mat;
mod preallocated;

pub use flash_attention::FlashAttention;
pub use mul_mat::{MulMat, Storage};

use super::Context;
use crate::backend::Scratch;
use crate::hardware::{Gpu, Machine};
use crate::units::Bytes;
use chip::Chip;

/// The pool grows in the driver's pages.
const POOL_GRANULE: u64 = 2 << 20;
/// `SSM_SSD_MIN_TOKENS` and `SSM_SSD_CHUNK_SIZE`.
const SSD_MIN_TOKENS: u64 = 128;
const SSD_CHUNK: u64 = 256;
/// The radix top-k has 256 counters for each 1,024 values of a row, and at most 64 such histograms.
const TOP_K_HISTOGRAM: u64 = 256 * 4;

/// An operation of the graph whose kernel needs temporaries.
#[derive(Debug)]
pub enum Operation {
    MulMat(MulMat),
    FlashAttention(Box<FlashAttention>),
    /// Mamba-2's scan, which runs a prompt as matrix products over chunks (`ssm-scan.cu`).
    Scan {
        heads: u64,
        head_size: u64,
        state_size: u64,
        tokens: u64,
    },
    /// `top_k_radix_cuda`.
    TopK {
        row_length: u64,
        rows: u64,
    },
}

/// What one operation needs. Each field is an allocation of its own, which later operations reuse.
#[derive(Clone, Copy, Default)]
struct Temporaries {
    pool: Bytes,
    cublas_workspace: Bytes,
    /// `buun` keeps these three for good (`kv_dequant_k_buf`, `kv_dequant_v_buf`, `q_rot_buf`).
    dequantized_k: Bytes,
    dequantized_v: Bytes,
    rotated_q: Bytes,
}

impl Temporaries {
    fn from_pool(pool: Bytes) -> Self {
        Self {
            pool,
            ..Self::default()
        }
    }

    fn max(self, other: Self) -> Self {
        Self {
            pool: self.pool.max(other.pool),
            cublas_workspace: self.cublas_workspace.max(other.cublas_workspace),
            dequantized_k: self.dequantized_k.max(other.dequantized_k),
            dequantized_v: self.dequantized_v.max(other.dequantized_v),
            rotated_q: self.rotated_q.max(other.rotated_q),
        }
    }

    fn total(self) -> Bytes {
        let pool = Bytes(POOL_GRANULE) * self.pool.0.div_ceil(POOL_GRANULE);
        pool + self.cublas_workspace + self.dequantized_k + self.dequantized_v + self.rotated_q
    }
}

/// The circumstances in which an operation runs.
#[derive(Clone, Copy)]
struct Run<'a> {
    context: &'a Context<'a>,
    chip: Chip,
    /// The slots that have tokens in the ubatch.
    busy_slots: u64,
}

impl Run<'_> {
    /// Attention reads the KV cache of each of these at once.
    fn busy_streams(self) -> u64 {
        self.busy_slots.min(self.context.streams)
    }

    fn cublas_workspace(self) -> Bytes {
        if self.context.quirks().has_one_cublas_path {
            self.chip.cublas_workspace()
        } else {
            Bytes::ZERO
        }
    }
}

impl Operation {
    fn temporaries(&self, run: Run) -> Temporaries {
        match *self {
            Self::MulMat(product) => product.temporaries(run),
            Self::FlashAttention(ref attention) => attention.temporaries(run),
            Self::Scan {
                heads,
                head_size,
                state_size,
                tokens,
            } => {
                if !run.context.quirks().scans_with_cublas || !run.chip.has_turing_mma() {
                    return Temporaries::default();
                }
                // For each head and token of a chunk: X, B and a row of the causal matrix in f16, and C in f32.
                let chunk = Bytes(2 * (head_size + SSD_CHUNK) + 6 * state_size) * heads * SSD_CHUNK;
                let sequences = run
                    .busy_slots
                    .min(tokens.saturating_sub(1) / SSD_MIN_TOKENS);
                Temporaries {
                    cublas_workspace: run.cublas_workspace(),
                    ..Temporaries::from_pool(chunk * sequences + Bytes(8) * heads * tokens)
                }
            }
            Self::TopK { row_length, rows } => Temporaries::from_pool(
                Bytes(TOP_K_HISTOGRAM * row_length.div_ceil(1024).min(64)) * rows,
            ),
        }
    }
}

/// What these operations add on a GPU once so many slots have filled their contexts together.
pub fn of(operations: &[&Operation], context: &Context, gpu: &Gpu, busy_slots: u64) -> Bytes {
    match context.rules().scratch {
        Scratch::None => Bytes::ZERO,
        Scratch::Preallocated => preallocated::scratch(operations, context, gpu, busy_slots),
        Scratch::Pool => pool(operations, context, Chip::candidates(gpu), busy_slots),
        Scratch::BufferList {
            has_mmq_for_experts,
        } => {
            let chips = vec![Chip::converting(has_mmq_for_experts)];
            // A buffer that is too small for a later request stays in the list, so there may be as much again.
            let hungriest = pool(operations, context, chips, busy_slots);
            (hungriest + Bytes(hungriest.0 / 20)) * 2
        }
    }
}

/// The most of any of these chips.
fn pool(operations: &[&Operation], context: &Context, chips: Vec<Chip>, busy_slots: u64) -> Bytes {
    let mut most = Bytes::ZERO;
    for chip in chips {
        let run = Run {
            context,
            chip,
            busy_slots,
        };
        let mut held = Temporaries::default();
        for operation in operations {
            held = held.max(operation.temporaries(run));
        }
        most = most.max(held.total());
    }
    most
}

/// The machine's GPUs, as bits, that fuse quantized gate and up products. An unknown card is taken to.
pub fn fusing_gpus(machine: &Machine) -> u64 {
    let mut bits = 0;
    for (index, gpu) in machine.gpus.iter().enumerate().take(64) {
        bits |= u64::from(
            Chip::candidates(gpu)
                .iter()
                .any(|chip| chip.has_turing_mma()),
        ) << index;
    }
    bits
}
