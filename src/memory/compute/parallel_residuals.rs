//! AltUp (`models/gemma3n.cpp`) carries a stack of residuals from block to block. A block works on the first, and
//! corrects them all.

use super::builder::Builder;
use super::graph::Value;
use crate::model::Role;
use crate::units::Bytes;

impl Builder<'_> {
    /// The stack, if the model has one. It is made on the output's device, and so may cross to the first block's.
    pub fn stack_residuals(&mut self, x: Value) -> Option<Value> {
        self.layer.get(Role::ResidualsIn)?;
        let repeated = self.graph.operation(self.others_size(), &[x]);
        let projected = self.rescaled_product(Role::ResidualsIn, repeated);
        Some(self.graph.concat(x, projected))
    }

    /// The stack reaches a block on another device three times: whole, rearranged, and as its first residual.
    pub fn block_on_residuals(&mut self, stack: Value, per_layer: Value) -> Value {
        let (rearranged, first) = (self.copy(&[stack]), self.first_residual(stack));
        let routed = self.norm(Role::ResidualRouterNorm, first);
        let mixed = self.copy(&[rearranged, routed]);
        let predicted = self.copy(&[mixed]);
        let predicted = self.graph.in_place(&[predicted, stack]);

        let first = self.first_residual(predicted);
        let result = self.block(first, false);
        let repeated = self.graph.operation(self.graph.size(stack), &[result]);
        let routed = self.norm(Role::ResidualRouterNorm, result);
        let corrected = self.graph.in_place(&[repeated, routed, predicted]);

        let first = self.first_residual(corrected);
        let added = self.add_per_layer_input(first, per_layer);
        let others = self
            .graph
            .operation(self.others_size(), &[corrected, added]);
        self.copy(&[corrected, others])
    }

    pub fn merge_residuals(&mut self, stack: Value) -> Value {
        self.layer = &self.context.model.outer;
        let first = self.first_residual(stack);
        let others = self.graph.slice(stack, self.others_size());
        let projected = self.rescaled_product(Role::ResidualsOut, others);
        self.copy(&[first, projected])
    }

    fn first_residual(&mut self, stack: Value) -> Value {
        self.graph
            .slice(stack, self.per_row(self.context.model.embedding_length))
    }

    /// All the residuals but the first.
    fn others_size(&self) -> Bytes {
        let model = self.context.model;
        let others = model
            .outer
            .get(Role::ResidualsIn)
            .map_or(0, |weight| model.weights[weight].shape[2]);
        self.per_row(model.embedding_length) * others
    }

    /// A product that is scaled by its own magnitude, so that its square lives beside it.
    fn rescaled_product(&mut self, role: Role, x: Value) -> Value {
        let product = self.sized_product(role, self.graph.size(x), &[x]);
        let squared = self.copy(&[product]);
        self.copy(&[product, squared])
    }
}
