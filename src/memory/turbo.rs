//! The changes that the TurboQuant forks make to the cache types that were asked for.

use super::Context;
use crate::engine::CachePair;
use crate::engine::CacheType::{self, F16, Q8_0, Turbo2, Turbo2Tcq};
use crate::model::Attention;
use crate::units::Bytes;

/// Each cache with a turbo K has two 128 × 128 f32 matrices.
pub const ROTATION_MATRICES: Bytes = Bytes(128 << 10);
const HEAD_PADDING: u64 = 128;

const LAYERS_FOR_Q8_EDGES: usize = 8;

pub fn padded_head(kind: CacheType, head: u64) -> u64 {
    if kind.is_turbo() {
        head.next_multiple_of(HEAD_PADDING)
    } else {
        head
    }
}

/// The types that a layer really gets.
pub fn types_in_layer(context: &Context, layer: usize, attention: Attention) -> CachePair {
    let asked = context.cache;
    let fork = match context.quirks().turbo {
        Some(fork) if asked.has_turbo() => fork,
        _ => return asked,
    };
    // buun's test for a turbo type forgets turbo2_tcq as K.
    let is_noticed = asked.v.is_turbo() || asked.k != Turbo2Tcq;
    if !fork.has_cpu_kernels && is_noticed && !context.state_device(layer).is_gpu() {
        return CachePair::both(Q8_0);
    }
    let mut pair = asked;
    for (kind, head) in [
        (&mut pair.k, attention.key_length),
        (&mut pair.v, attention.value_length),
    ] {
        if kind.is_turbo() && fork.largest_head.is_some_and(|largest| head > largest) {
            *kind = F16;
        }
    }
    let first = context.attentions().next().unwrap_or(attention);
    let gqa_ratio = first.heads / first.kv_heads;
    if asked.k == asked.v
        && fork
            .gqa_ratio_for_q8_keys
            .is_some_and(|least| gqa_ratio >= least)
    {
        pair.k = Q8_0;
    }
    let blocks = context.model.layers.len();
    let is_at_edge = blocks >= LAYERS_FOR_Q8_EDGES && (layer < 2 || layer + 2 >= blocks);
    if fork.protects_edge_values && asked.v == Turbo2 && is_at_edge {
        pair.v = Q8_0;
    }
    pair
}
