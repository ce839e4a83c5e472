//! The Walsh-Hadamard rotations that the TurboQuant forks put around attention (`ggml_turbo_wht` in their
//! `llama-graph.cpp`). K and V are rotated as they are stored, which takes no room.

use super::builder::Builder;
use super::graph::Value;
use crate::memory::LayerCache;
use crate::memory::turbo::padded_head;
use crate::model::Attention;

impl Builder<'_> {
    /// The head sizes of K and V, with a turbo cache's padding.
    pub fn padded_head_sizes(&self, attention: Attention) -> (u64, u64) {
        let (k, v) = self.context.head_sizes(attention);
        match self.cache_read(attention) {
            Some(cache) => (padded_head(cache.k.kind, k), padded_head(cache.v.kind, v)),
            None => (k, v),
        }
    }

    fn rotates_in_graph(&self) -> bool {
        self.context
            .quirks()
            .turbo
            .is_some_and(|fork| fork.rotates_queries_in_graph)
    }

    pub fn turbo_queries(&mut self, mut q: Value, cache: LayerCache) -> Value {
        let attention = cache.attention;
        if !cache.k.kind.is_turbo() || !self.rotates_in_graph() {
            return q;
        }
        let head = padded_head(cache.k.kind, attention.key_length);
        if head != attention.key_length {
            q = self.operation(attention.heads * head, &[q]);
        }
        self.turbo_rotation(q, cache)
    }

    pub fn turbo_result(&mut self, attended: Value, cache: LayerCache) -> Value {
        let attention = cache.attention;
        if !cache.v.kind.is_turbo() {
            return attended;
        }
        let attended = if self.rotates_in_graph() {
            attended
        } else {
            self.copy(&[attended])
        };
        let rotated = self.turbo_rotation(attended, cache);
        if attention.latent
            || padded_head(cache.v.kind, attention.value_length) == attention.value_length
        {
            return rotated;
        }
        self.operation(attention.heads * attention.value_length, &[rotated])
    }

    fn turbo_rotation(&mut self, x: Value, cache: LayerCache) -> Value {
        let rotated = self.copy(&[x]);
        let is_sliding = cache.attention.window.is_some();
        let first_layer = self
            .caches
            .iter()
            .flatten()
            .find(|other| other.attention.window.is_some() == is_sliding);
        if let Some(first) = first_layer
            && first.device.is_gpu()
            && cache.k.kind.is_turbo()
            && self.rotates_in_graph()
        {
            self.graph.tied_to_gpu.push((rotated, first.device));
        }
        rotated
    }
}
