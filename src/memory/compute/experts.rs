//! A mixture of experts. The router's tensors are tiny, and matter for the gaps that they leave.

use super::builder::Builder;
use super::feed_forward::Network;
use super::graph::Value;
use crate::model::{Part, Role};

const EXPERTS: Network = Network { gate: Role::ExpertGate, up: Role::ExpertUp, down: Role::ExpertDown };

/// Which experts each token goes to, and with what weight.
#[derive(Clone, Copy)]
pub struct Choice {
    ids: Value,
    weights: Value,
}

impl Builder<'_> {
    pub fn route(&mut self, x: Value) -> Choice {
        let used = self.per_row(self.context.model.experts_used);
        let logits = self.product(Role::Router, x);
        let scores = self.graph.in_place(&[logits]);
        let biased = self.apply(Role::RouterBias, Part::Bias, scores);
        let ids = self.copy(&[biased]);
        let picked = self.graph.operation(used, &[scores, ids]);
        let sum = self.graph.operation(self.per_row(1), &[picked]);
        Choice { ids, weights: self.graph.operation(used, &[picked, sum]) }
    }

    pub fn experts(&mut self, x: Value, choice: Choice) -> Value {
        let (model, used) = (self.context.model, self.context.model.experts_used);
        let product = |builder: &mut Self, role: Role, x: Value| {
            let size = builder.per_row(builder.shape(role)[1]) * used;
            let product = builder.sized_product(role, size, &[x, choice.ids]);
            let scaled = builder.apply(role, Part::Scale, product);
            builder.apply(role, Part::Bias, scaled)
        };
        let gate = self.layer.has(Role::ExpertGate).then(|| product(self, Role::ExpertGate, x));
        let up = product(self, if self.layer.has(Role::ExpertGateUp) { Role::ExpertGateUp } else { Role::ExpertUp }, x);
        let activated = self.activate(EXPERTS, (gate, up), x, used);
        let down = product(self, Role::ExpertDown, activated);
        let weighted = self.graph.in_place(&[down, choice.weights]);
        // The fused kernel for the weighted sum reads the experts' outputs until the sum is done.
        let sources = [weighted, down];
        self.graph.operation(self.per_row(model.embedding_length), &sources[..1 + usize::from(self.is_current)])
    }
}
