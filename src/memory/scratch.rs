//! Flash attention's f16 copy of one layer's cache. In May 2026 it lay outside llama.cpp's buffers and its logs, so a
//! launch that ignores it starts, and runs out of memory as the context fills.

use super::kv_cache::LayerCache;
use super::{Context, Footprint};
use crate::engine::{CachePair, CacheType, Engine};
use crate::hardware::{Gpu, Machine};
use crate::units::Bytes;

const TURING: (u8, u8) = (7, 5);

pub fn add(context: &Context, machine: &Machine, footprint: &mut Footprint) {
    if context.quirks().reserves_f16_cache_copy || !context.flash_attention {
        return;
    }
    let caches = context.layer_caches();
    for &gpu in &context.placement.gpus {
        let runs_here = |(layer, _): &(usize, &Option<LayerCache>)| {
            let staged_on = context.placement.first_gpu().filter(|_| context.op_offload);
            context.placement.slots[*layer]
                .gpu()
                .or_else(|| staged_on?.gpu())
                == Some(gpu)
        };
        let here = caches
            .iter()
            .enumerate()
            .filter(runs_here)
            .filter_map(|(_, cache)| cache.as_ref());
        let copies =
            here.filter(|cache| !has_native_kernel(context.engine, cache, &machine.gpus[gpu]));
        let sizes = copies.map(|cache| cache.f16_copy_of(cache.k) + cache.f16_copy_of(cache.v));
        footprint.gpus[gpu].scratch += sizes.max().unwrap_or(Bytes::ZERO);
    }
}

fn has_native_kernel(engine: Engine, cache: &LayerCache, gpu: &Gpu) -> bool {
    engine
        .quirks()
        .turbo
        .is_some_and(|turbo| turbo.keeps_dequantized_cache)
        && CachePair {
            k: cache.k.kind,
            v: cache.v.kind,
        } == CachePair::both(CacheType::Turbo4)
        && matches!(cache.attention.key_length, 128 | 256)
        && gpu
            .card
            .is_some_and(|card| card.compute_capability >= TURING)
}
