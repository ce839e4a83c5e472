//! What the TurboQuant forks do to a cache without saying so.

use super::Context;
use crate::engine::CacheType::{self, F16, Q8_0, Turbo2, Turbo2Tcq};
use crate::engine::{CachePair, Engine};
use crate::model::Attention;
use crate::units::Bytes;

/// Each cache with a turbo K has two 128 × 128 f32 matrices.
pub const ROTATION_MATRICES: Bytes = Bytes(128 << 10);
const HEAD_PADDING: u64 = 128;
const LARGEST_BUUN_HEAD: u64 = 512;
/// From so many queries to a key, `turboquant` finds a turbo K too coarse.
const GROUPING_FOR_Q8_KEYS: u64 = 6;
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
    match context.engine {
        _ if !asked.has_turbo() => asked,
        Engine::Buun => {
            // Its test for a turbo type forgets turbo2_tcq.
            let is_noticed = [asked.k, asked.v]
                .iter()
                .any(|kind| kind.is_turbo() && *kind != Turbo2Tcq);
            let instead = |kind: CacheType, other| if kind.is_turbo() { other } else { kind };
            if is_noticed && !context.state_device(layer).is_gpu() {
                CachePair::both(Q8_0)
            } else if attention.key_length > LARGEST_BUUN_HEAD {
                CachePair {
                    k: instead(asked.k, F16),
                    v: instead(asked.v, F16),
                }
            } else {
                asked
            }
        }
        _ => {
            let first = context.attentions().next().unwrap_or(attention);
            let coarse_keys =
                asked.k == asked.v && first.heads / first.kv_heads >= GROUPING_FOR_Q8_KEYS;
            let blocks = context.model.layers.len();
            let at_edge = blocks >= LAYERS_FOR_Q8_EDGES && (layer < 2 || layer + 2 >= blocks);
            CachePair {
                k: if coarse_keys { Q8_0 } else { asked.k },
                v: if asked.v == Turbo2 && at_edge {
                    Q8_0
                } else {
                    asked.v
                },
            }
        }
    }
}
