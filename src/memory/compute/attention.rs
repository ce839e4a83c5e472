//! Attention (`build_attn` and `build_attn_mha` in `llama-graph.cpp`): the projections, the Hadamard rotations of a
//! quantized KV cache, and the product with or without flash attention.

use super::builder::Builder;
use super::dialect::Rope;
use super::graph::{Graph, Kind, Value};
use crate::engine::CacheType;
use crate::memory::kv_cache::Side;
use crate::memory::{CELL_PADDING, Device, LayerCache};
use crate::model::{Attention, Cache, Role};
use crate::units::Bytes;

/// The inputs that all layers of one cache share (`llm_graph_input_attn_kv`).
#[derive(Clone, Copy)]
pub struct AttentionInputs {
    mask: Value,
    /// An f32 mask is cast to f16 by the first flash attention that reads it.
    cast_mask: Option<Value>,
    cell_indices: Value,
    /// Without flash attention V is stored transposed, with an index for every value.
    value_indices: Value,
    /// `kv_rows`: slots that share a unified cache each get a list of their cells.
    cell_lists: Option<Value>,
    rotations: [Value; 2],
}

impl Builder<'_> {
    /// The cache that the block reads.
    pub fn cache_read(&self, attention: Attention) -> Option<LayerCache> {
        self.caches[if let Cache::SharedWith(owner) = attention.cache {
            owner
        } else {
            self.block
        }]
    }

    pub fn attention(&mut self, x: Value, attention: Attention) -> Value {
        if self.layer.has(Role::LatentDown) {
            return self.latent_attention(x, attention);
        }
        let [q_size, k_size, v_size, out_size] = [
            self.per_row(attention.heads * attention.key_length),
            self.per_row(attention.kv_heads * attention.key_length),
            self.per_row(attention.kv_heads * attention.value_length),
            self.per_row(attention.heads * attention.value_length),
        ];
        let fused = self
            .layer
            .has(Role::QueryKeyValue)
            .then(|| self.product(Role::QueryKeyValue, x));
        let queries = fused.unwrap_or_else(|| self.product(Role::Query, x));
        let q = self.positioned(queries, Role::QueryNorm, q_size, attention);
        let fresh = (!matches!(attention.cache, Cache::SharedWith(_))).then(|| {
            let keys = fused.unwrap_or_else(|| self.product(Role::Key, x));
            let mut v = if self.layer.has(Role::Value) {
                self.product(Role::Value, x)
            } else {
                keys
            };
            let is_rotated = self
                .cache_read(attention)
                .is_some_and(|cache| cache.v.rotation > 0);
            if self.dialect.normalises_values || (fused.is_some() && is_rotated) {
                v = self.graph.operation(v_size, &[v]);
            }
            (self.positioned(keys, Role::KeyNorm, k_size, attention), v)
        });

        let mut attended = self.attend(q, fresh, attention);
        if fused.is_none() && self.graph.size(queries) > q_size {
            // Qwen3.5 projects a gate along with the queries.
            let gate = self.graph.operation(out_size, &[queries]);
            attended = self
                .graph
                .push(Kind::InPlace, out_size, None, &[attended, gate]);
        } else if self.layer.has(Role::AttentionGate) {
            let gate = self.product(Role::AttentionGate, x);
            attended = self.graph.operation(out_size, &[attended, gate]);
        }
        self.product(Role::AttentionOutput, attended)
    }

    /// Splits a projection into heads, normalises them and applies RoPE.
    fn positioned(
        &mut self,
        projected: Value,
        norm: Role,
        size: Bytes,
        attention: Attention,
    ) -> Value {
        let spans_all_heads = self.per_row(self.shape(norm)[0]) == size;
        let heads = if self.layer.has(norm) && !spans_all_heads {
            let heads = self.graph.operation(size, &[projected]);
            self.norm(norm, heads)
        } else {
            self.norm(norm, projected).view()
        };
        let has_rope = match self.dialect.rope {
            Rope::Always => true,
            Rope::Never => false,
            Rope::SkipsEveryFourth => !(self.block + 1).is_multiple_of(4),
            Rope::OnlySliding => attention.window.is_some(),
        };
        if !has_rope {
            return heads;
        }
        // Each device has its own copy of the frequencies, and a sliding Gemma layer does without.
        let frequencies = self.context.model.outer.get(Role::RopeFrequencies);
        let frequencies =
            frequencies.filter(|_| attention.window.is_none() || !self.dialect.normalises_values);
        let frequencies = frequencies
            .map(|weight| self.weight_on(weight, self.context.placement.slots[self.block]));
        let sources = [heads, self.positions, frequencies.unwrap_or(self.positions)];
        self.graph.push(Kind::InPlace, size, None, &sources)
    }

    /// The Hadamard matrix that rotates K or V of a quantized cache, and its size.
    fn rotation(
        &mut self,
        side: Side,
        shared_input: Value,
        device: Device,
    ) -> Option<(Value, u64)> {
        let size = Bytes(4) * side.rotation * side.rotation;
        let matrix = |graph: &mut Graph| graph.push(Kind::Weight, size, Some(device), &[]);
        (side.rotation > 0).then(|| {
            (
                if self.context.quirks().keeps_rotations_with_cache {
                    matrix(&mut self.graph)
                } else {
                    shared_input
                },
                side.rotation,
            )
        })
    }

    fn rotated(&mut self, x: Value, width: u64, rotation: Option<(Value, u64)>) -> Value {
        let Some((matrix, block)) = rotation else {
            return x;
        };
        let device = self
            .graph
            .node(matrix)
            .device
            .filter(|_| self.context.quirks().keeps_rotations_with_cache);
        let device = device.map(|device| self.runs_on(device, self.rows * (width / block)));
        self.graph
            .push(Kind::Operation, self.per_row(width), device, &[matrix, x])
            .view()
    }

    fn inputs_for(
        &mut self,
        attention: Attention,
        cells: u64,
        cache: Option<LayerCache>,
    ) -> AttentionInputs {
        let (context, flash) = (self.context, self.context.flash_attention);
        let mask_size = Bytes(if flash && self.quirks.has_f16_mask {
            2
        } else {
            4
        }) * cells
            * self.rows;
        let lists_cells = self.quirks.has_kv_rows
            && flash
            && context.slots > context.streams
            && !context.cache.k.is_quantized()
            && !context.cache.v.is_quantized();
        let indices = Bytes(8) * self.rows;
        let [k, v] = cache.map_or([0, 0], |cache| [cache.k.rotation, cache.v.rotation]);
        let graph = &mut self.graph;
        *self.attention_inputs[usize::from(attention.window.is_some())].get_or_insert_with(|| {
            AttentionInputs {
                rotations: [k, v].map(|side| graph.input(Bytes(4) * side * side)),
                cell_indices: graph.input(indices),
                value_indices: graph.input(
                    indices
                        * if flash {
                            1
                        } else {
                            cache.map_or(0, |cache| cache.v.width)
                        },
                ),
                mask: graph.input(mask_size),
                cast_mask: None,
                cell_lists: lists_cells.then(|| graph.input(Bytes(4) * cells * context.slots)),
            }
        })
    }

    /// `build_attn`: stores the ubatch's K and V, and attends over the whole cache.
    pub fn attend(
        &mut self,
        q: Value,
        fresh: Option<(Value, Value)>,
        attention: Attention,
    ) -> Value {
        let cache = self.cache_read(attention);
        let cells = cache.map_or(self.rows.next_multiple_of(CELL_PADDING), |cache| {
            cache.stream_cells
        });
        let inputs = self.inputs_for(attention, cells, cache);
        let rotated_cache = cache.filter(|_| !attention.latent);
        let k_rotation = rotated_cache
            .and_then(|cache| self.rotation(cache.k, inputs.rotations[0], cache.device));
        let v_rotation = rotated_cache
            .and_then(|cache| self.rotation(cache.v, inputs.rotations[1], cache.device));
        let q = self.rotated(q, attention.heads * attention.key_length, k_rotation);
        // The forks rotate queries and results for a turbo cache; keys and values are rotated as they are stored.
        let [turbo_k, turbo_v] = cache.map_or([false; 2], |cache| {
            [cache.k.kind.is_turbo(), cache.v.kind.is_turbo()]
        });
        let q = if turbo_k {
            self.graph
                .operation(self.per_row(attention.heads * attention.key_length), &[q])
        } else {
            q
        };
        self.graph.expand(q);
        let fresh = fresh.map(|(k, v)| {
            let k = self.rotated(k, attention.kv_heads * attention.key_length, k_rotation);
            let v = self.rotated(v, attention.kv_heads * attention.value_length, v_rotation);
            // Models with a sliding cache compute K before V, the others V before K.
            let slides = self
                .caches
                .iter()
                .flatten()
                .any(|cache| cache.attention.window.is_some());
            if slides { [k, v] } else { [v, k] }
                .into_iter()
                .for_each(|side| self.graph.expand(side));
            (k, v)
        });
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
                (
                    self.graph.state(cache.size_of(cache.k), cache.device),
                    self.graph.state(v_size, cache.device),
                )
            }
            (None, Some((k, v))) => (self.copy(&[k]), self.copy(&[v])),
            (None, None) => (q, q),
        };
        let size = self.per_row(attention.heads * self.context.head_sizes(attention).1);
        let attended = if self.context.flash_attention {
            self.flash_attention([q, k, v], inputs, size, attention)
        } else {
            self.plain_attention([q, k, v], inputs.mask, (cells, size), attention)
        };
        let attended = if turbo_v {
            self.copy(&[attended])
        } else {
            attended
        };
        self.graph.expand(attended);
        self.rotated(
            attended,
            attention.heads * attention.value_length,
            v_rotation,
        )
    }

    fn flash_attention(
        &mut self,
        qkv: [Value; 3],
        inputs: AttentionInputs,
        size: Bytes,
        layer: Attention,
    ) -> Value {
        let [q, mut k, mut v] = qkv;
        let mut f16_copies = Bytes::ZERO;
        if let Some(cache) = self.cache_read(layer) {
            let v_side = if layer.latent {
                Side {
                    width: self.context.head_sizes(layer).1,
                    ..cache.k
                }
            } else {
                cache.v
            };
            // A latent V shares K's f16 copy, unless the two have been copied from another device.
            let is_near = |role| {
                self.layer
                    .get(role)
                    .is_none_or(|weight| self.device_of(weight) == cache.device)
            };
            let stays_a_view = layer.latent
                && cache.device.is_gpu()
                && [Role::QueryUp, Role::KeyUp].into_iter().all(is_near);
            for (value, side, is_copied) in
                [(&mut k, cache.k, true), (&mut v, v_side, !stays_a_view)]
            {
                if side.kind == CacheType::F32 {
                    *value = self.graph.operation(cache.f16_copy_of(side), &[*value]);
                } else if self.context.quirks().reserves_f16_cache_copy
                    && is_copied
                    && self.rows > 2 * self.context.streams
                {
                    f16_copies += cache.f16_copy_of(side);
                }
            }
        }
        let mut mask = inputs.cast_mask.unwrap_or(inputs.mask);
        if !self.quirks.has_f16_mask && inputs.cast_mask.is_none() {
            mask = self
                .graph
                .operation(Bytes(self.graph.size(mask).0 / 2), &[mask]);
            let cast = AttentionInputs {
                cast_mask: Some(mask),
                ..inputs
            };
            self.attention_inputs[usize::from(layer.window.is_some())] = Some(cast);
        }
        let sinks = self
            .layer
            .get(Role::Sinks)
            .map(|weight| (weight, self.device_of(weight)));
        let sources = [
            q,
            k,
            v,
            mask,
            inputs.cell_lists.unwrap_or(mask),
            sinks.map_or(mask, |(weight, device)| self.weight_on(weight, device)),
        ];
        let attended = if self.context.has_kernel(layer) && !self.context.placement.gpus.is_empty()
        {
            let device = sinks
                .filter(|_| self.quirks.sinks_place_attention)
                .map(|(_, device)| self.runs_on(device, self.rows));
            self.graph
                .push(Kind::Operation, size + f16_copies, device, &sources)
        } else {
            self.graph.push(Kind::HostOnly, size, None, &sources)
        };
        if !layer.latent {
            return attended.view();
        }
        let expanded = self.expand_latent_values(attended, layer);
        self.copy(&[expanded])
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
        let scores = self
            .graph
            .operation(self.per_row(cells) * layer.heads, &[k, q]);
        let weights = match self.layer.get(Role::Sinks) {
            Some(sinks) => self.with_weight(
                Kind::InPlace,
                self.graph.size(scores),
                sinks,
                &[scores, mask],
            ),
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
