//! The fitted constants. `tests/speed.rs` fits them to published runs, and prints the values to put here.

/// How real runs compare with the hardware's specifications.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Constants {
    /// The share of a card's peak bandwidth at which it reads.
    pub vram_share: f64,
    /// How much faster typical RAM is read than the STREAM benchmark says, whose triad also writes.
    pub ram_gain: f64,
    /// What a layer costs whatever its size: kernel launches and the small operations.
    pub layer_microseconds: f64,
    /// What a layer adds when the CPU computes some of it: the graph split, and the threads' barriers.
    pub cpu_layer_microseconds: f64,
    /// What a layer adds when its KV cache or recurrent state is not where the layer runs.
    pub handoff_microseconds: f64,
    /// What a drafted token costs besides its graph: sampling it, and waiting for the result.
    pub draft_microseconds: f64,
    /// The share of PCIe's peak at which a KV cache or a recurrent state crosses.
    pub cache_link_share: f64,
    /// The share of PCIe's peak at which weights seem to cross for a prompt. Experts that no token uses stay behind.
    pub weight_link_share: f64,
    /// What the tensor cores of one multiprocessor do in a clock cycle, in quantized matrix products (MMQ).
    pub operations_per_cycle: f64,
    /// Flash attention's rate over that of those products.
    pub attention_gain: f64,
    /// How often each input and output of a product passes through VRAM, with the small operations around it.
    pub activation_passes: f64,
    /// MMQ works in tiles, so each expert in use costs as if it had this many more tokens.
    pub idle_expert_tokens: f64,
    /// The share of a card's FP32 peak at which products with a few tokens run (MMVQ).
    pub vector_product_share: f64,
    /// The share of that peak at which the vector kernel attends to a quantized KV cache.
    pub vector_attention_share: f64,
}

impl Constants {
    pub const FITTED: Self = Self {
        vram_share: 0.917,
        ram_gain: 1.75,
        layer_microseconds: 64.9,
        cpu_layer_microseconds: 135.0,
        handoff_microseconds: 246.0,
        draft_microseconds: 1200.0,
        cache_link_share: 0.546,
        weight_link_share: 0.891,
        operations_per_cycle: 710.0,
        attention_gain: 0.737,
        activation_passes: 3.4,
        idle_expert_tokens: 113.0,
        vector_product_share: 0.709,
        vector_attention_share: 0.155,
    };
}
