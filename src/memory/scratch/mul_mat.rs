//! The temporaries of a matrix product (`ggml_cuda_mul_mat` and `ggml_cuda_mul_mat_id`).

use super::{Run, Temporaries};
use crate::engine::{CacheType, TensorType};
use crate::units::Bytes;

/// `MMVQ_MAX_BATCH_SIZE`. The vector kernels for so few tokens convert no matrix.
const VECTOR_TOKENS: u64 = 8;
/// `MATRIX_ROW_PADDING`.
const ROW_PADDING: u64 = 512;
/// MMQ's stream-k fixup holds at most one tile of 128 × 128 f32 values for each multiprocessor.
const MMQ_TILE: Bytes = Bytes(4 * 128 * 128);
/// `max_src0_convert_size`.
const LARGEST_CONVERSION: Bytes = Bytes::mib(512);

/// How a matrix is stored, as far as that decides the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    F32,
    F16,
    Bf16,
    /// A quantized type that MMQ reads as it is.
    Mmq,
    /// Any other type, which is converted for cuBLAS.
    Other,
}

impl Storage {
    pub fn of_weight(kind: Option<&TensorType>) -> Self {
        match kind {
            Some(kind) if kind.has_mmq_kernel() => Self::Mmq,
            Some(kind) if kind.name == "F32" => Self::F32,
            Some(kind) if kind.name == "F16" => Self::F16,
            Some(kind) if kind.name == "BF16" => Self::Bf16,
            _ => Self::Other,
        }
    }

    pub fn of_cache(kind: CacheType) -> Self {
        match kind {
            CacheType::F32 => Self::F32,
            CacheType::F16 => Self::F16,
            CacheType::Bf16 => Self::Bf16,
            _ if kind.is_quantized() && !kind.is_turbo() => Self::Mmq,
            _ => Self::Other,
        }
    }

    fn value_bytes(self) -> u64 {
        if self == Self::F32 { 4 } else { 2 }
    }
}

/// `src0`, a stack of matrices, times `src1`, which is f32.
#[derive(Clone, Copy, Debug)]
pub struct MulMat {
    pub storage: Storage,
    pub inputs: u64,
    pub outputs: u64,
    /// One for a dense weight; otherwise the experts or the heads.
    pub matrices: u64,
    pub tokens: u64,
    /// The columns of `src1` for each token: one, or the experts used, or the heads.
    pub columns_per_token: u64,
    pub has_experts: bool,
    /// `src0` is a KV cache, with as many matrices again for each further stream.
    pub reads_cache: bool,
    /// It asks for more range than f16 has, as KQ does (`ggml_prec_set_acc`).
    pub is_precise: bool,
}

impl MulMat {
    fn columns(self) -> u64 {
        self.tokens.saturating_mul(self.columns_per_token)
    }

    pub fn result_size(self) -> Bytes {
        Bytes(4) * self.outputs * self.columns()
    }

    pub(super) fn temporaries(self, run: Run) -> Temporaries {
        let is_vector = self.tokens <= VECTOR_TOKENS;
        let has_mmq =
            run.chip.prefers_mmq() || (self.has_experts && run.chip.has_mmq_for_experts());
        if self.storage == Storage::Mmq && (has_mmq || is_vector) {
            return Temporaries::from_pool(self.mmq(run));
        }
        // Experts in a float type have no vector kernel before Volta.
        if is_vector && !self.has_experts {
            return Temporaries::default();
        }
        Temporaries {
            cublas_workspace: run.cublas_workspace(),
            ..Temporaries::from_pool(if self.has_experts {
                self.sorted_by_expert(run)
            } else {
                self.cublas(run)
            })
        }
    }

    /// `ggml_cuda_mul_mat_q` quantizes `src1` to q8_1, 9 bits a value.
    fn mmq(self, run: Run) -> Bytes {
        let quantized = Bytes(self.inputs.next_multiple_of(ROW_PADDING) / 8 * 9) * self.columns();
        let expert_ids = Bytes(8 * u64::from(self.has_experts)) * self.columns();
        let has_fixup = run.chip.has_tensor_cores() && self.tokens > VECTOR_TOKENS;
        quantized
            + expert_ids
            + MMQ_TILE
                * if has_fixup {
                    run.chip.multiprocessors
                } else {
                    0
                }
    }

    /// Without MMQ, all columns and results are copied in the order of their experts, and each expert is one product.
    fn sorted_by_expert(self, run: Run) -> Bytes {
        let one_expert = Self {
            matrices: 1,
            columns_per_token: 1,
            ..self
        };
        Bytes(4) * (self.inputs + self.outputs + 2) * self.columns() + one_expert.cublas(run)
    }

    /// The type that `ggml_cuda_mul_mat_cublas` computes in.
    fn compute_type(self, run: Run) -> Storage {
        let wants_bf16 = self.storage == Storage::Bf16 || self.is_precise;
        match self.storage {
            Storage::F32 => Storage::F32,
            _ if wants_bf16 && run.chip.has_fast_bf16() => Storage::Bf16,
            _ if !wants_bf16 && run.chip.has_fast_f16() => Storage::F16,
            _ => Storage::F32,
        }
    }

    /// `ggml_cuda_mul_mat_cublas_impl` converts whichever of `src0`, `src1` and the result has another type.
    fn cublas(self, run: Run) -> Bytes {
        let compute = self.compute_type(run);
        let has_one_path = run.context.quirks().has_one_cublas_path;
        let value = Bytes(compute.value_bytes());
        let streams = if self.reads_cache {
            run.busy_streams()
        } else {
            1
        };
        let values = |each: Bytes| each * self.inputs * self.outputs * self.matrices * streams;

        let mut pool = Bytes::ZERO;
        if self.storage != compute {
            pool = values(value);
            let is_half = matches!(self.storage, Storage::F16 | Storage::Bf16);
            if has_one_path && is_half && compute == Storage::F32 {
                pool = pool.min(LARGEST_CONVERSION);
            }
        }
        if !has_one_path && self.reads_cache && compute == Storage::F32 {
            // `ggml_cuda_op_mul_mat` first makes its view of the cache contiguous.
            pool += values(Bytes(self.storage.value_bytes()));
        }
        if compute != Storage::F32 {
            pool += value * self.inputs * self.columns();
        }
        if compute == Storage::F16 || (compute == Storage::Bf16 && !has_one_path) {
            pool += value * self.outputs * self.columns();
        }
        pool
    }
}
