//! The types that weights are stored in.

use super::Engine;

/// A quantization block: how many values it holds, and in how many bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Block {
    pub values: u16,
    pub bytes: u16,
}

impl Block {
    pub const fn of(values: u16, bytes: u16) -> Self {
        Self { values, bytes }
    }

    pub fn row_bytes(self, values: u64) -> u64 {
        values
            .div_ceil(self.values.into())
            .saturating_mul(self.bytes.into())
    }

    pub fn divides(self, values: u64) -> bool {
        values.is_multiple_of(self.values.into())
    }

    pub fn bits_per_value(self) -> f64 {
        8.0 * f64::from(self.bytes) / f64::from(self.values)
    }

    pub fn is_quantized(self) -> bool {
        self.values > 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Origin {
    Upstream,
    /// Only the engines whose quirks name it.
    SomeEngines,
    OtherFork,
}

#[derive(Debug, PartialEq, Eq)]
pub struct TensorType {
    pub id: u16,
    pub name: &'static str,
    pub block: Block,
    /// Some of ik_llama.cpp's types keep a scale for each row.
    row_extra: u8,
    origin: Origin,
}

const fn upstream(id: u16, name: &'static str, values: u16, bytes: u16) -> TensorType {
    TensorType {
        id,
        name,
        block: Block::of(values, bytes),
        row_extra: 0,
        origin: Origin::Upstream,
    }
}

const fn in_some_engines(id: u16, name: &'static str, values: u16, bytes: u16) -> TensorType {
    TensorType {
        origin: Origin::SomeEngines,
        ..upstream(id, name, values, bytes)
    }
}

const fn fork(id: u16, name: &'static str, values: u16, bytes: u16, row_extra: u8) -> TensorType {
    TensorType {
        row_extra,
        origin: Origin::OtherFork,
        ..upstream(id, name, values, bytes)
    }
}

/// Forks reuse ids, so an id may be listed twice. Upstream's meaning comes first.
static TYPES: &[TensorType] = &[
    upstream(0, "F32", 1, 4),
    upstream(1, "F16", 1, 2),
    upstream(2, "Q4_0", 32, 18),
    upstream(3, "Q4_1", 32, 20),
    upstream(6, "Q5_0", 32, 22),
    upstream(7, "Q5_1", 32, 24),
    upstream(8, "Q8_0", 32, 34),
    upstream(9, "Q8_1", 32, 36),
    upstream(10, "Q2_K", 256, 84),
    upstream(11, "Q3_K", 256, 110),
    upstream(12, "Q4_K", 256, 144),
    upstream(13, "Q5_K", 256, 176),
    upstream(14, "Q6_K", 256, 210),
    upstream(15, "Q8_K", 256, 292),
    upstream(16, "IQ2_XXS", 256, 66),
    upstream(17, "IQ2_XS", 256, 74),
    upstream(18, "IQ3_XXS", 256, 98),
    upstream(19, "IQ1_S", 256, 50),
    upstream(20, "IQ4_NL", 32, 18),
    upstream(21, "IQ3_S", 256, 110),
    upstream(22, "IQ2_S", 256, 82),
    upstream(23, "IQ4_XS", 256, 136),
    upstream(24, "I8", 1, 1),
    upstream(25, "I16", 1, 2),
    upstream(26, "I32", 1, 4),
    upstream(27, "I64", 1, 8),
    upstream(28, "F64", 1, 8),
    upstream(29, "IQ1_M", 256, 56),
    upstream(30, "BF16", 1, 2),
    upstream(34, "TQ1_0", 256, 54),
    upstream(35, "TQ2_0", 256, 66),
    upstream(39, "MXFP4", 32, 17),
    upstream(40, "NVFP4", 64, 36),
    upstream(41, "Q1_0", 128, 18),
    in_some_engines(42, "Q2_0", 64, 18),
    in_some_engines(43, "F8_E4M3", 1, 1),
    in_some_engines(45, "TQ3_1S", 32, 16),
    in_some_engines(46, "TQ4_1S", 32, 20),
    // PrismML and others.
    fork(42, "PQ2_0", 128, 34, 0),
    fork(43, "MXFP8", 32, 33, 0),
    fork(142, "PQ2_0", 128, 34, 0),
    fork(143, "PTQ1_0", 128, 28, 0),
    // ik_llama.cpp.
    fork(31, "Q4_0_4_4", 32, 18, 0),
    fork(32, "Q4_0_4_8", 32, 18, 0),
    fork(33, "Q4_0_8_8", 32, 18, 0),
    fork(133, "Q6_0", 32, 26, 0),
    fork(134, "IQ1_BN", 64, 13, 2),
    fork(135, "IQ2_BN", 64, 16, 4),
    fork(137, "IQ2_K", 256, 76, 0),
    fork(138, "IQ3_K", 256, 110, 0),
    fork(139, "IQ4_K", 256, 144, 0),
    fork(140, "IQ5_K", 256, 176, 0),
    fork(141, "IQ6_K", 256, 212, 0),
    fork(144, "IQ4_KS", 256, 136, 4),
    fork(145, "IQ2_KS", 256, 70, 2),
    fork(146, "IQ4_KSS", 256, 128, 4),
    fork(151, "Q8_KV", 32, 32, 8),
    fork(152, "IQ5_KS", 256, 168, 4),
    fork(153, "IQ2_KT", 256, 68, 4),
    fork(154, "IQ3_KT", 256, 100, 4),
    fork(155, "IQ4_KT", 256, 128, 4),
    fork(156, "IQ3_KS", 256, 102, 2),
    fork(157, "IQ2_KL", 256, 86, 2),
    fork(158, "IQ1_KT", 256, 56, 4),
    fork(219, "IQ1_S_R4", 32, 6, 2),
    fork(229, "IQ1_M_R4", 32, 7, 2),
    fork(233, "Q6_0_R4", 32, 26, 0),
    fork(353, "MXFP4_R8", 32, 17, 0),
    fork(398, "Q8_KV_R8", 32, 32, 4),
    fork(399, "Q8_K_R8", 256, 258, 0),
];

/// ik_llama.cpp numbers the interleaved form of a type this far above it.
const INTERLEAVED: u32 = 200;

impl TensorType {
    /// Every type that some build stores under this id.
    pub fn with_id(id: u32) -> impl Iterator<Item = &'static Self> {
        TYPES.iter().filter(move |kind| u32::from(kind.id) == id)
    }

    /// The type whose size an interleaved type shares.
    pub fn base_of(id: u32) -> Option<&'static Self> {
        Self::with_id(id.checked_sub(INTERLEAVED)?).next()
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        TYPES.iter().find(|kind| kind.name == name)
    }

    /// The size of a tensor, or `None` if its rows are not a whole number of blocks.
    pub fn size(&self, row: u64, rows: u64) -> Option<u64> {
        let extra = u64::from(self.row_extra);
        let row_bytes = self.block.row_bytes(row).saturating_add(extra);
        let size = row_bytes.saturating_mul(rows);
        self.block.divides(row).then_some(size)
    }

    pub fn loads_in(&self, engine: Engine) -> bool {
        match self.origin {
            Origin::Upstream => true,
            Origin::SomeEngines => engine.quirks().further_weight_types.contains(&self.name),
            Origin::OtherFork => false,
        }
    }

    /// Whether CUDA multiplies it without converting it (`ggml_cuda_should_use_mmq`).
    pub fn has_mmq_kernel(&self) -> bool {
        const WITHOUT: [&str; 7] = [
            "IQ1_M", "Q8_1", "Q8_K", "TQ1_0", "TQ2_0", "TQ3_1S", "TQ4_1S",
        ];
        self.block.is_quantized() && !WITHOUT.contains(&self.name)
    }

    /// `ggml_cuda_mmq_fusion_supported`.
    pub fn has_fused_mmq_kernel(&self) -> bool {
        matches!(
            self.name,
            "Q4_K" | "Q5_K" | "Q6_K" | "Q8_0" | "IQ4_XS" | "NVFP4"
        )
    }

    /// Whether CUDA has `ggml_get_rows` for it.
    pub fn has_get_rows_kernel(&self, engine: Engine) -> bool {
        const OLDEST: [&str; 9] = [
            "F32", "F16", "BF16", "I32", "Q4_0", "Q4_1", "Q5_0", "Q5_1", "Q8_0",
        ];
        engine.quirks().gets_rows_of_any_type || OLDEST.contains(&self.name)
    }

    /// Whether the CPU back end repacks it on x86 (`ggml_repack_get_optimal_repack_type`).
    pub fn is_repacked(&self) -> bool {
        matches!(self.name, "Q4_0" | "Q4_K" | "IQ4_NL" | "MXFP4" | "Q2_K")
    }
}
