//! The small Gemmas give each layer an embedding of its own.

use super::builder::Builder;
use super::graph::{Kind, Value};
use crate::model::Role;
use crate::units::Bytes;

pub struct PerLayerInputs {
    rows: Value,
    embedding: Value,
    /// All layers' inputs, made when the first layer asks for its own.
    all: Option<Value>,
}

impl Builder<'_> {
    pub fn per_layer_inputs(&mut self, rows: Value, embedding: Value) -> PerLayerInputs {
        let rows = if self.is_current { rows } else { self.graph.in_place(&[rows.view()]) };
        PerLayerInputs { rows, embedding, all: None }
    }

    fn project_per_layer_inputs(&mut self, inputs: &PerLayerInputs) -> Value {
        let size = self.graph.size(inputs.rows);
        let projected = match self.context.model.outer.get(Role::PerLayerProjection) {
            Some(weight) => self.with_weight(Kind::Operation, size, weight, &[inputs.embedding]),
            None => inputs.embedding,
        };
        let normed = self.graph.operation(size, &[projected]);
        if self.is_current {
            let rows = self.graph.in_place(&[inputs.rows]);
            return self.graph.in_place(&[normed, rows.view()]);
        }
        let sum = self.graph.in_place(&[normed, inputs.rows]);
        self.copy(&[sum])
    }

    pub fn add_per_layer_input(&mut self, x: Value, inputs: &mut PerLayerInputs) -> Value {
        let gate = self.product(Role::PerLayerGate, x);
        let all = inputs.all.unwrap_or_else(|| self.project_per_layer_inputs(inputs));
        inputs.all = Some(all);
        // Each layer's slice is a tensor of its own, and it spans the whole table when it crosses to another device.
        let span = if self.is_current { self.graph.size(all) } else { self.graph.size(gate) };
        let slice = self.graph.slice(all, span.max(Bytes(1)));
        let gated = self.graph.in_place(&[gate, slice]);
        let projected = self.product(Role::PerLayerOut, gated);
        let normed = self.norm(Role::PerLayerOutNorm, projected);
        self.graph.in_place(&[x, normed])
    }
}
