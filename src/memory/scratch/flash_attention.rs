//! The temporaries of flash attention (`launch_fattn` in `fattn-common.cuh`).

use super::{Run, Temporaries};
use crate::engine::CacheType;
use crate::memory::LayerCache;
use crate::memory::kv_cache::Side;
use crate::units::Bytes;

/// The blocks that a multiprocessor runs at once. The driver works it out from the compiled kernel; this is what the
/// kernels ask for in their launch bounds.
const OCCUPANCY: u64 = 2;
/// The most query columns, tokens times heads, in one tile of the MMA kernel and of the tile kernel.
const MMA_COLUMNS: u64 = 64;
const TILE_COLUMNS: u64 = 32;
/// The tile kernel adds parallel blocks until its waves are 95% full, which so many whole waves always are.
const WAVES_TO_BE_EFFICIENT: u64 = 19;

#[derive(Clone, Copy, Debug)]
pub struct FlashAttention {
    pub heads: u64,
    pub key_length: u64,
    pub value_length: u64,
    pub tokens: u64,
    /// `None` in an encoder, whose K and V are f16 already.
    pub cache: Option<LayerCache>,
}

impl FlashAttention {
    pub(super) fn temporaries(self, run: Run) -> Temporaries {
        let mut held = Temporaries::from_pool(self.partial_results(run));
        let Some(cache) = self.cache else { return held };
        let quirks = run.context.quirks();
        if quirks.reserves_f16_cache_copy {
            return held;
        }

        let has_turbo = cache.k.kind.is_turbo() || cache.v.kind.is_turbo();
        let keeps_copies = has_turbo
            && quirks
                .turbo
                .is_some_and(|fork| fork.keeps_dequantized_cache);
        if keeps_copies {
            let is_fused = self.has_fused_turbo_kernel(&cache, run);
            // Otherwise a turbo4 K is rotated back as it is converted.
            if is_fused || (cache.k.kind.is_turbo() && cache.k.kind != CacheType::Turbo4) {
                held.rotated_q = Bytes(4) * self.heads * self.key_length * self.tokens;
            }
            if is_fused {
                return held;
            }
        }
        let mut copy = |side: Side| {
            // Beside a turbo type, q8_0 has no kernel for the largest heads, and is converted in the same way.
            if keeps_copies && (side.kind.is_turbo() || self.key_length > 256) {
                return cache.f16_copy_of(side);
            }
            if side.kind != CacheType::F32 {
                held.pool +=
                    Bytes(cache.f16_copy_of(side).0 / run.context.streams) * run.busy_streams();
            }
            Bytes::ZERO
        };
        let (dequantized_k, dequantized_v) = (copy(cache.k), copy(cache.v));
        Temporaries {
            dequantized_k,
            dequantized_v,
            ..held
        }
    }

    /// `buun` reads a turbo4 K and V without converting them.
    fn has_fused_turbo_kernel(self, cache: &LayerCache, run: Run) -> bool {
        [cache.k.kind, cache.v.kind] == [CacheType::Turbo4; 2]
            && matches!(self.key_length, 128 | 256)
            && run.chip.has_turing_mma()
    }

    /// Blocks that share a tile each write their own result, which a second kernel combines. The count of blocks
    /// depends on the length of a prompt's last ubatch, so this is its upper bound.
    fn partial_results(self, run: Run) -> Bytes {
        let wave = OCCUPANCY * run.chip.multiprocessors;
        let column = Bytes(4) * (self.value_length + 4);
        if run.chip.has_tensor_cores() {
            return column * MMA_COLUMNS * wave;
        }
        let tile = if self.value_length > 256 {
            TILE_COLUMNS / 2
        } else {
            TILE_COLUMNS
        };
        let columns = self.tokens.saturating_mul(self.heads);
        (column * columns * OCCUPANCY)
            .max(column * columns + column * tile * wave * WAVES_TO_BE_EFFICIENT)
    }
}
