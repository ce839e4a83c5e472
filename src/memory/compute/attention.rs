//! Attention: the projections, the rotations of a quantized cache, and the product with or without flash attention.

use super::builder::Builder;
use super::graph::{Kind, Value};
use crate::engine::CacheType;
use crate::memory::{Device, LayerCache};
use crate::model::{Attention, Cache, Role};
use crate::units::Bytes;

/// The inputs that all layers of one cache share.
#[derive(Clone, Copy)]
pub struct AttentionInputs {
    mask: Value,
    /// In May 2026 the mask came as f32, and its first user cast it for flash attention.
    cast_mask: Option<Value>,
    cell_indices: Value,
    /// Without flash attention V is stored transposed, with an index for every value.
    value_indices: Value,
}

impl Builder<'_> {
    /// The cache that the block reads.
    pub fn cache_read(&self, attention: Attention) -> Option<LayerCache> {
        self.caches[if let Cache::SharedWith(owner) = attention.cache { owner } else { self.block }]
    }

    pub fn attention(&mut self, x: Value, attention: Attention) -> Value {
        if self.layer.has(Role::LatentDown) {
            return self.latent_attention(x, attention);
        }
        let cache = self.cache_read(attention);
        let [k_rotation, v_rotation] = cache.map_or([0, 0], |cache| [cache.k.rotation, cache.v.rotation]);
        let [q_size, k_size, v_size] = [
            self.per_row(attention.heads * attention.key_length),
            self.per_row(attention.kv_heads * attention.key_length),
            self.per_row(attention.kv_heads * attention.value_length),
        ];
        let fused = self.layer.has(Role::QueryKeyValue).then(|| self.product(Role::QueryKeyValue, x));
        let queries = fused.unwrap_or_else(|| self.product(Role::Query, x));
        let q = self.positioned(queries, Role::QueryNorm, q_size);
        let q = self.rotated(q, q_size, k_rotation);

        let mut fresh = None;
        if !matches!(attention.cache, Cache::SharedWith(_)) {
            let slides_anywhere = self.caches.iter().flatten().any(|cache| cache.attention.window.is_some());
            let values = |builder: &mut Self, keys: Option<Value>| {
                let keys = keys.filter(|_| !builder.layer.has(Role::Value));
                let v = fused.or(keys).unwrap_or_else(|| builder.product(Role::Value, x));
                let is_normed = builder.context.model.architecture_name.starts_with("gemma4");
                let v = if is_normed { builder.graph.operation(v_size, &[v]) } else { v };
                builder.rotated(v, v_size, v_rotation)
            };
            // Models with a sliding cache compute K before V, the others V before K.
            let early_v = (!slides_anywhere).then(|| values(self, None));
            let keys = fused.unwrap_or_else(|| self.product(Role::Key, x));
            let k = self.positioned(keys, Role::KeyNorm, k_size);
            let k = self.rotated(k, k_size, k_rotation);
            fresh = Some((k, early_v.unwrap_or_else(|| values(self, Some(keys)))));
        }

        let out_size = self.per_row(attention.heads * attention.value_length);
        let attended = self.attend(q, fresh, attention);
        let mut attended = self.rotated(attended, out_size, v_rotation).view();
        if fused.is_none() && self.graph.size(queries) > q_size {
            // Qwen3.5 projects a gate along with the queries.
            let gate = self.graph.operation(out_size, &[queries]);
            attended = self.graph.in_place(&[gate, attended]);
        } else if self.layer.has(Role::AttentionGate) {
            let gate = self.product(Role::AttentionGate, x);
            attended = self.graph.operation(out_size, &[attended, gate]);
        }
        self.product(Role::AttentionOutput, attended)
    }

    /// Splits a projection into heads, normalises them and applies RoPE.
    fn positioned(&mut self, projected: Value, norm: Role, size: Bytes) -> Value {
        let spans_all_heads = Bytes(4 * self.shape(norm)[0]) * self.rows == size;
        if !self.layer.has(norm) || spans_all_heads {
            let projected = if spans_all_heads { self.norm(norm, projected) } else { projected };
            return self.graph.operation(size, &[projected, self.positions]);
        }
        let heads = self.graph.operation(size, &[projected]);
        let normed = self.norm(norm, heads);
        self.graph.in_place(&[normed, self.positions])
    }

    fn rotated(&mut self, x: Value, size: Bytes, rotation: u64) -> Value {
        if rotation == 0 {
            return x;
        }
        let device = self.context.state_device(self.block);
        if !self.is_current {
            return self.graph.operation(size, &[x]);
        }
        let matrix = self.graph.state(Bytes(4) * rotation * rotation, device);
        self.graph.operation(size, &[matrix, x])
    }

    fn inputs_for(&mut self, attention: Attention, cells: u64, v_width: u64) -> AttentionInputs {
        let flash = self.context.flash_attention;
        let mask_size = Bytes(if flash && self.is_current { 2 } else { 4 }) * cells * self.rows;
        let indices = Bytes(8) * self.rows;
        let graph = &mut self.graph;
        *self.attention_inputs[usize::from(attention.window.is_some())].get_or_insert_with(|| AttentionInputs {
            cell_indices: graph.input(indices),
            value_indices: graph.input(if flash { indices } else { indices * v_width }),
            mask: graph.input(mask_size),
            cast_mask: None,
        })
    }

    /// Stores the batch's keys and values, and attends over the whole cache.
    pub fn attend(&mut self, q: Value, fresh: Option<(Value, Value)>, attention: Attention) -> Value {
        let cache = self.cache_read(attention);
        let cells = cache.map_or(self.rows.next_multiple_of(256), |cache| cache.stream_cells);
        let inputs = self.inputs_for(attention, cells, cache.map_or(0, |cache| cache.v.width));
        let (k, v) = match (cache, fresh) {
            (Some(cache), _) => {
                if let Some((k, v)) = fresh {
                    self.graph.store(cache.device, &[k, inputs.cell_indices]);
                    if !attention.latent {
                        self.graph.store(cache.device, &[v, inputs.value_indices]);
                    }
                }
                // A latent V is a view of K, and crosses to another device as a second copy.
                let v_size = cache.size_of(if attention.latent { cache.k } else { cache.v });
                (self.graph.state(cache.size_of(cache.k), cache.device), self.graph.state(v_size, cache.device))
            }
            (None, Some((k, v))) => (self.copy(&[k]), self.copy(&[v])),
            (None, None) => (q, q),
        };
        let size = self.per_row(attention.heads * self.context.head_sizes(attention).1);
        if self.context.flash_attention {
            self.flash_attention([q, k, v], inputs, size, attention)
        } else {
            self.plain_attention([q, k, v], inputs.mask, (cells, size), attention)
        }
    }

    fn flash_attention(&mut self, qkv: [Value; 3], inputs: AttentionInputs, size: Bytes, layer: Attention) -> Value {
        let [q, mut k, mut v] = qkv;
        let mut f16_copies = Bytes::ZERO;
        if let Some(cache) = self.cache_read(layer) {
            let v_side = if layer.latent { cache.k } else { cache.v };
            for (value, side, is_copied) in [(&mut k, cache.k, true), (&mut v, v_side, !layer.latent)] {
                if side.kind == CacheType::F32 {
                    *value = self.graph.operation(cache.f16_copy_of(side), &[*value]);
                } else if self.is_current && is_copied && self.rows > 2 * self.context.streams {
                    f16_copies += cache.f16_copy_of(side);
                }
            }
        }
        let mut mask = inputs.cast_mask.unwrap_or(inputs.mask);
        if !self.is_current && inputs.cast_mask.is_none() {
            mask = self.graph.operation(Bytes(self.graph.size(mask).0 / 2), &[mask]);
            let cast = AttentionInputs { cast_mask: Some(mask), ..inputs };
            self.attention_inputs[usize::from(layer.window.is_some())] = Some(cast);
        }
        if self.context.has_kernel(layer) && !self.context.placement.gpus.is_empty() {
            self.graph.operation(size + f16_copies, &[q, k, v, mask])
        } else {
            self.graph.push(Kind::HostOnly, size, None, &[q, k, v, mask])
        }
    }

    fn plain_attention(
        &mut self,
        qkv: [Value; 3],
        mask: Value,
        (cells, size): (u64, Bytes),
        layer: Attention,
    ) -> Value {
        let [q, k, mut v] = qkv;
        if layer.latent {
            v = self.graph.operation(self.graph.size(v), &[v]);
        }
        let scores = self.graph.operation(self.per_row(cells) * layer.heads, &[k, q]);
        let weights = match self.layer.get(Role::Sinks) {
            Some(sinks) => self.with_weight(Kind::InPlace, self.graph.size(scores), sinks, &[scores, mask]),
            None => self.graph.in_place(&[scores, mask]),
        };
        let mut attended = self.graph.operation(size, &[v, weights]);
        if layer.latent {
            attended = self.expand_latent_values(attended, layer);
        }
        let merged = self.copy(&[attended]);
        if !self.context.cache_on_gpu {
            self.graph.node(merged).device = Some(Device::Host);
        }
        merged
    }
}
