//! The KV cache, as the constructor of `llama_kv_cache` allocates it: full, sliding-window and MLA layers, and the
//! Hadamard matrices that rotate a quantized cache.

use super::context::CELL_PADDING;
use super::{Context, Device, turbo};
use crate::engine::{CachePair, CacheType, Engine};
use crate::hardware::Machine;
use crate::launch::{FlashAttention, Launch};
use crate::model::{Attention, Cache, LayerState, Model, Mtp};
use crate::units::{Bytes, Tokens};

/// V is rotated in blocks of this size, and no side with a head that it does not divide.
const ROTATION_BLOCK: u64 = 64;

/// K is rotated in the largest blocks of a power of two that divide its head; 0 if it is not rotated.
pub(super) fn largest_rotation(head: u64) -> u64 {
    if head > 0 && head.is_multiple_of(ROTATION_BLOCK) {
        1 << head.trailing_zeros()
    } else {
        0
    }
}

/// The keys or the values of one layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Side {
    pub kind: CacheType,
    /// The values in one cell.
    pub width: u64,
    /// The side of the matrix that rotates it; 0 for none.
    pub rotation: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LayerCache {
    pub device: Device,
    pub attention: Attention,
    pub k: Side,
    /// An MLA layer stores no V, which then has no width.
    pub v: Side,
    pub stream_cells: u64,
    /// Over all streams.
    pub cells: u64,
    pub(super) engine: Engine,
}

impl LayerCache {
    pub fn size_of(&self, side: Side) -> Bytes {
        Bytes(side.kind.block(self.engine).row_bytes(side.width)) * self.cells
    }

    pub fn size(&self) -> Bytes {
        self.size_of(self.k) + self.size_of(self.v)
    }

    /// The Hadamard matrices of K and V.
    pub fn rotations_size(&self) -> Bytes {
        Bytes(4) * (self.k.rotation.pow(2) + self.v.rotation.pow(2))
    }

    pub fn cell_size(&self) -> Bytes {
        Bytes(self.size().0 / self.cells)
    }

    /// Flash attention works on an f16 copy of each side that is stored otherwise.
    pub fn f16_copy_of(&self, side: Side) -> Bytes {
        if side.kind == CacheType::F16 {
            Bytes::ZERO
        } else {
            Bytes(2 * side.width) * self.cells
        }
    }
}

impl Context<'_> {
    /// A sliding layer keeps one window for each sequence that shares the cache, and room for the ubatch.
    /// Follows the constructor of `llama_kv_cache_iswa`.
    fn cells_for(&self, window: Option<Tokens>) -> u64 {
        match window {
            Some(window) if !self.full_window_cache => {
                let wanted = window.0 * (self.slots / self.streams) + self.ubatch;
                wanted.min(self.stream_cells).next_multiple_of(CELL_PADDING)
            }
            _ => self.stream_cells,
        }
    }

    fn owns_cache(&self, layer: usize, attention: Attention) -> bool {
        let is_mtp_block = layer >= self.model.trunk_layers();
        if self.is_mtp {
            return is_mtp_block;
        }
        let is_loaded = self.model.rules().mtp(self.engine.generation()) == Mtp::Always;
        attention.cache == Cache::Own
            || (is_mtp_block && is_loaded && self.quirks().caches_mtp_blocks)
    }

    /// The cache of each block that has its own.
    pub fn layer_caches(&self) -> Vec<Option<LayerCache>> {
        if let Some(borrowed) = self.borrowed_caches {
            let of_its_kind =
                |state: &LayerState| borrowed[usize::from(state.attention?.window.is_some())];
            return self.states().iter().map(of_its_kind).collect();
        }
        let states = self.states().iter().enumerate();
        let owners: Vec<Option<Attention>> = states
            .map(|(layer, state)| {
                state
                    .attention
                    .filter(|found| self.owns_cache(layer, *found))
            })
            .collect();
        let widest_v = owners
            .iter()
            .flatten()
            .map(|layer| layer.kv_heads * layer.value_length)
            .max()
            .unwrap_or(0);
        // The full and the sliding layers are two caches, and each is rotated only if its heads are all alike.
        let common_head = |sliding: bool, head: fn(&Attention) -> u64| {
            let mut heads = owners
                .iter()
                .flatten()
                .filter(|layer| layer.window.is_some() == sliding)
                .map(head);
            let first = heads.next().unwrap_or(0);
            Some(first).filter(|size| {
                size.is_multiple_of(ROTATION_BLOCK) && heads.all(|other| other == *size)
            })
        };
        let k_heads = [false, true].map(|sliding| common_head(sliding, |layer| layer.key_length));
        let v_heads = [false, true].map(|sliding| common_head(sliding, |layer| layer.value_length));

        let cache = |layer: usize, attention: Attention| {
            let device = self.state_device(layer);
            let kind = usize::from(attention.window.is_some());
            let pair = turbo::types_in_layer(self, layer, attention);
            let rotates = |kind: CacheType| {
                kind.is_quantized() && !kind.is_turbo() && self.quirks().rotates_quantized_cache
            };
            let side = |kind: CacheType, head: u64, rotation: Option<u64>| Side {
                kind,
                width: attention.kv_heads * turbo::padded_head(kind, head),
                rotation: if rotates(kind) {
                    rotation.unwrap_or(0)
                } else {
                    0
                },
            };
            let k = side(
                pair.k,
                attention.key_length,
                k_heads[kind].map(largest_rotation),
            );
            let mut v = side(
                pair.v,
                attention.value_length,
                v_heads[kind].map(|_| ROTATION_BLOCK),
            );
            if attention.latent {
                (v.width, v.rotation) = (0, 0);
            } else if self.transposes_v {
                v.width = widest_v;
            }
            let stream_cells = self.cells_for(attention.window);
            let cells = stream_cells * self.streams;
            LayerCache {
                device,
                attention,
                k,
                v,
                stream_cells,
                cells,
                engine: self.engine,
            }
        };
        owners
            .iter()
            .enumerate()
            .map(|(layer, owner)| owner.map(|attention| cache(layer, attention)))
            .collect()
    }

    /// The caches of the last global layer and of the last sliding-window layer.
    pub(super) fn last_caches(&self) -> [Option<LayerCache>; 2] {
        let caches = self.layer_caches();
        [false, true].map(|sliding| {
            caches
                .iter()
                .flatten()
                .rfind(|cache| cache.attention.window.is_some() == sliding)
                .copied()
        })
    }

    pub(super) fn each_kv_cache(&self, add: &mut dyn FnMut(Device, Bytes)) {
        if self.borrowed_caches.is_some() {
            return;
        }
        let caches = self.layer_caches();
        for (layer, cache) in caches.iter().enumerate() {
            let Some(cache) = cache else { continue };
            self.add_part(cache.device, cache.size(), self.cut_of_heads(layer), add);
            if self.quirks().keeps_rotations_with_cache {
                self.add_part(cache.device, cache.rotations_size(), None, add);
            }
        }
        for sliding in [false, true] {
            let mut layers = caches
                .iter()
                .flatten()
                .filter(|cache| cache.attention.window.is_some() == sliding);
            if let Some(cache) = layers.find(|cache| cache.k.kind.is_turbo()) {
                add(cache.device, turbo::ROTATION_MATRICES);
            }
        }
    }
}

/// What one more token of context costs. Sliding layers and recurrent state do not grow with it.
pub fn bytes_per_token(model: &Model, engine: Engine, cache: CachePair) -> Bytes {
    let launch = Launch {
        cache,
        flash_attention: FlashAttention::On,
        ..Launch::new(engine)
    };
    let mut context = Context::main(model, &launch, &Machine::default());
    context.placement.slots.fill(Device::Gpu(0));
    let caches = context.layer_caches();
    let growing = caches
        .iter()
        .flatten()
        .filter(|cache| cache.attention.window.is_none());
    let mut bytes = growing.map(LayerCache::cell_size).sum();
    for cache in context
        .blocks()
        .flat_map(|layer| context.sparse_caches(layer))
    {
        let compression = cache.attention.sparse.compression;
        bytes +=
            Bytes(cache.cell_size().0 / compression.map_or(1, |compression| compression.ratio));
    }
    bytes
}
