//! The fitted constants. `tests/speed.rs` fits them again, and prints the values to put here.

/// How real runs compare with the hardware's specifications.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tuning {
    /// The share of a card's peak bandwidth at which it reads.
    pub vram_share: f64,
    /// Reading RAM over STREAM's triad, which counts only three of the four transfers that it causes.
    pub ram_gain: f64,
    /// What a block costs whatever its size: kernel launches and the small operations.
    pub block_microseconds: f64,
    /// The share of PCIe's peak at which a cache or a recurrent state crosses.
    pub cache_link_share: f64,
    /// The wait in each block whose cache or state is not where the block runs.
    pub handoff_microseconds: f64,
    /// The share of a card's FP32 peak at which one token attends to a quantized cache.
    pub quantized_attention_share: f64,
    /// Matrix products on tensor cores over the card's FP32 peak.
    pub tensor_core_gain: f64,
    /// The share of that rate which experts reach, as each gets only a few tokens of a batch.
    pub expert_share: f64,
    /// The share of PCIe's peak at which weights seem to be staged. Uneven routing leaves some experts behind.
    pub staging_share: f64,
}

impl Tuning {
    pub const FITTED: Self = Self {
        vram_share: 0.912,
        ram_gain: 1.31,
        block_microseconds: 68.7,
        cache_link_share: 0.55,
        handoff_microseconds: 262.0,
        quantized_attention_share: 0.146,
        tensor_core_gain: 2.4,
        expert_share: 0.174,
        staging_share: 0.953,
    };
}
