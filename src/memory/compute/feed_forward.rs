//! Feed-forward networks (`build_ffn`): dense, shared beside experts, or both.

use super::builder::Builder;
use super::graph::Value;
use crate::model::{Part, Role};

/// The weights of one network.
#[derive(Clone, Copy)]
pub struct Network {
    pub gate: Role,
    pub up: Role,
    pub down: Role,
}

const DENSE: Network = Network {
    gate: Role::Gate,
    up: Role::Up,
    down: Role::Down,
};
const SHARED: Network = Network {
    gate: Role::SharedGate,
    up: Role::SharedUp,
    down: Role::SharedDown,
};

impl Builder<'_> {
    pub fn feed_forward(&mut self, x: Value, residual: Value) -> Value {
        let dense = self.layer.has(Role::Down).then(|| {
            let fed = self.network(DENSE, x);
            self.norm(Role::PostDenseNorm, fed)
        });
        if !self.layer.has(Role::ExpertDown) {
            return dense.unwrap_or(x);
        }
        let mut sum = if self.layer.has(Role::ExpertNorm) {
            // Gemma 4 normalises the residual anew for the router, and again for the experts.
            let routed = self.graph.in_place(&[residual]);
            let routed = self.apply(Role::Router, Part::Scale, routed);
            let choice = self.route(routed);
            let normed = self.norm(Role::ExpertNorm, residual);
            let fed = self.experts(normed, choice);
            self.norm(Role::PostExpertNorm, fed)
        } else {
            let choice = self.route(x);
            self.experts(x, choice)
        };
        if self.layer.has(Role::SharedDown) {
            let mut shared = self.network(SHARED, x);
            if self.layer.has(Role::SharedRouter) {
                let gate = self.product(Role::SharedRouter, x);
                shared = self.graph.in_place(&[shared, gate]);
            }
            sum = self.graph.in_place(&[sum, shared]);
        }
        dense.map_or(sum, |dense| self.graph.in_place(&[dense, sum]))
    }

    fn network(&mut self, network: Network, x: Value) -> Value {
        let gate = self
            .layer
            .has(network.gate)
            .then(|| self.product(network.gate, x));
        let up = self.product(network.up, x);
        let activated = self.activate(network, (gate, up), x, 1);
        self.product(network.down, activated)
    }

    /// The activation between the up and the down projection, with so many experts for each token.
    pub fn activate(
        &mut self,
        network: Network,
        (gate, up): (Option<Value>, Value),
        x: Value,
        experts: u64,
    ) -> Value {
        let size = self.per_row(self.shape(network.down)[0]) * experts;
        match gate {
            // The fused kernel reads the input until the activation is done.
            Some(gate) if self.is_fused(network) => self.graph.operation(size, &[gate, up, x]),
            Some(gate) => self.graph.operation(size, &[gate, up]),
            None if self.graph.size(up) > size => self.graph.operation(size, &[up]),
            None => self.graph.in_place(&[up]),
        }
    }

    fn is_fused(&self, network: Network) -> bool {
        let (Some(gate), Some(up)) = (self.layer.get(network.gate), self.layer.get(network.up))
        else {
            return false;
        };
        self.quirks.fused_kernels_hold_inputs
            && self.context.model.weights[gate].is_quantized()
            && self.layer.part(network.up, Part::Bias).is_none()
            && self.device_of(gate).is_gpu()
            && self.device_of(gate) == self.device_of(up)
    }
}
