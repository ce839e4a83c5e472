//! Multi-head latent attention, MLA (`models/deepseek2.cpp`), which compresses K and V into one vector.

use super::builder::Builder;
use super::graph::Value;
use crate::model::{Attention, Role};

impl Builder<'_> {
    pub fn latent_attention(&mut self, x: Value, attention: Attention) -> Value {
        let (q, query_input) = if self.layer.has(Role::QueryDown) {
            let compressed = self.product(Role::QueryDown, x);
            let normed = self.norm(Role::QueryDownNorm, compressed);
            (self.product(Role::QueryUp, normed), normed)
        } else {
            (self.product(Role::Query, x), x)
        };
        self.select_cells(x, query_input, attention);
        let mut attended = if attention.latent {
            let rank = self.context.head_sizes(attention).1;
            let rope = attention.key_length.saturating_sub(rank);
            self.absorbed_attention(x, q, (rank, rope), attention)
        } else {
            let rank = self.shape(Role::LatentNorm)[0];
            let rope = self.shape(Role::LatentDown)[1].saturating_sub(rank);
            self.expanded_attention(x, q, (rank, rope), attention)
        };
        if self.layer.has(Role::AttentionGate) {
            let gate = self.product(Role::AttentionGate, x);
            attended = self.graph.in_place(&[attended, gate]);
        }
        self.product(Role::AttentionOutput, attended)
    }

    /// The latent vector, and the part of the key that carries the position.
    fn compress(&mut self, x: Value, rank: u64) -> (Value, Value) {
        let both = self.product(Role::LatentDown, x);
        let latent = self.operation(rank, &[both]);
        (self.norm(Role::LatentNorm, latent), both)
    }

    /// The cache holds the latent vector, and the queries are brought into its space.
    fn absorbed_attention(
        &mut self,
        x: Value,
        q: Value,
        (rank, rope): (u64, u64),
        attention: Attention,
    ) -> Value {
        let absorbed = self.sized_product(Role::KeyUp, self.per_row(rank) * attention.heads, &[q]);
        if rope == 0 {
            let (latent, _) = self.compress(x, rank);
            return self.attend(absorbed.view(), Some((latent, latent)), attention);
        }
        let q_position = self
            .graph
            .operation(self.per_row(rope) * attention.heads, &[q, self.positions]);
        let q = self.graph.operation(
            self.per_row(rank + rope) * attention.heads,
            &[absorbed, q_position],
        );
        if !self.layer.has(Role::LatentDown) {
            return self.attend(q, None, attention);
        }
        let (latent, both) = self.compress(x, rank);
        let k_position = self.operation(rope, &[both, self.positions]);
        let k = self.operation(rank + rope, &[latent, k_position]);
        self.attend(q, Some((k, latent)), attention)
    }

    pub fn expand_latent_values(&mut self, attended: Value, attention: Attention) -> Value {
        let size = self.per_row(self.shape(Role::ValueUp)[1]) * attention.heads;
        self.sized_product(Role::ValueUp, size, &[attended])
    }

    /// A file without `key_length_mla` and `value_length_mla` caches whole K and V.
    fn expanded_attention(
        &mut self,
        x: Value,
        q: Value,
        (rank, rope): (u64, u64),
        attention: Attention,
    ) -> Value {
        let rope_size = self.per_row(rope) * attention.heads;
        let rotated = if self.quirks.has_rope_offset {
            self.positions
        } else {
            self.graph.operation(rope_size, &[q, self.positions])
        };
        let q = self.copy(&[q, rotated]);
        let (latent, both) = self.compress(x, rank);
        let expanded = self.product(Role::LatentUp, latent);
        let v = self.operation(attention.heads * attention.value_length, &[expanded]);
        let k_position = self.operation(rope, &[both, self.positions]);
        let k_position = self.graph.operation(rope_size, &[k_position]);
        let k = self.operation(
            attention.heads * attention.key_length,
            &[expanded, k_position],
        );
        self.attend(q, Some((k, v)), attention)
    }
}
