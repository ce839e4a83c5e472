//! Per-layer embeddings, as in Gemma E2B and E4B (`project_per_layer_inputs` in `models/gemma4.cpp`).

use super::builder::Builder;
use super::graph::{Kind, Value};
use crate::model::Role;

impl Builder<'_> {
    /// Whether the table of all layers' inputs is copied into layer order.
    fn rearranges_per_layer_inputs(&self) -> bool {
        self.architecture.rearranges_per_layer_inputs || !self.quirks.prunes_shared_kv_layers
    }

    pub fn scale_per_layer_rows(&mut self, rows: Value) -> Value {
        if !self.rearranges_per_layer_inputs() {
            return self.graph.in_place(&[rows]).view();
        }
        let scaled = self.graph.in_place(&[rows]);
        self.graph.expand(scaled);
        scaled
    }

    /// All layers' inputs, in one table.
    pub fn project_per_layer_inputs(&mut self, rows: Value, embedding: Value) -> Value {
        let size = self.graph.size(rows);
        let projected = match self.context.model.outer.get(Role::PerLayerProjection) {
            Some(weight) => self.with_weight(Kind::Operation, size, weight, &[embedding]),
            None => embedding,
        };
        let normed = self.graph.operation(size, &[projected]);
        let sum = self.graph.in_place(&[normed, rows]);
        if self.rearranges_per_layer_inputs() {
            self.copy(&[sum])
        } else {
            sum
        }
    }

    pub fn add_per_layer_input(&mut self, x: Value, table: Value) -> Value {
        let gate = self.product(Role::PerLayerGate, x);
        let is_cropped =
            self.rows < self.context.ubatch || self.block + 1 == self.context.blocks().end;
        // Unless the table is rearranged, a layer's slice spans all of it when it crosses to another device.
        let span = self.graph.size(if self.rearranges_per_layer_inputs() {
            gate
        } else {
            table
        });
        let mut slice = self.graph.slice(table, span);
        if is_cropped {
            slice = self
                .graph
                .operation(self.graph.size(gate), &[slice, self.output_rows]);
        }
        let gated = self.graph.in_place(&[gate, slice]);
        let projected = self.product(Role::PerLayerOut, gated);
        let normed = self.norm(Role::PerLayerOutNorm, projected);
        self.graph.in_place(&[x, normed])
    }
}
