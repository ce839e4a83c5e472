//! A mixture of experts (`build_moe_ffn`). The router's tensors are tiny, and matter for the gaps that they leave.

use super::builder::Builder;
use super::feed_forward::Network;
use super::graph::Value;
use crate::model::{Role, Suffix};
use crate::units::Bytes;

const EXPERTS: Network = Network {
    gate: Role::ExpertGate,
    up: Role::ExpertUp,
    down: Role::ExpertDown,
};

/// Which experts each token goes to, and with what weight.
#[derive(Clone, Copy)]
pub struct Choice {
    ids: Value,
    weights: Value,
}

impl Builder<'_> {
    pub fn route(&mut self, x: Value) -> Choice {
        let model = self.context.model;
        let used = self.per_row(self.context.model.experts_used);
        let logits = self.product(Role::Router, x);
        let scores = self.graph.in_place(&[logits]);
        let mut ranked = self.apply(Role::RouterBias, Suffix::Bias, scores);
        if model.expert_groups > 1 {
            ranked = self.keep_best_groups(ranked, model.expert_groups);
        }
        let ids = self.copy(&[ranked]);
        self.graph.barrier(ids);
        if self.context.rules().works_behind_results {
            let size = self.graph.size(ids);
            self.graph.node(ids).set_extra(size);
        }
        let mut weights = self.graph.operation(used, &[scores, ids]);
        let mut steps = vec![logits, scores, ranked, ids, weights];
        if self.hparams.normalises_expert_weights {
            let sum = self.operation(1, &[weights]);

            weights = self.graph.operation(used, &[weights, sum]);
            steps.extend([sum, weights]);
        }
        if self.hparams.scales_expert_weights {
            weights = self.copy(&[weights]);
        }
        self.graph.expand(weights);
        if self.has_fused_router() {
            self.graph.write(None, &steps);
        }
        Choice { ids, weights }
    }

    /// CUDA picks the experts in one kernel, and all steps stay allocated until it ends (`ggml_cuda_topk_moe_fusion`).
    fn has_fused_router(&self) -> bool {
        let model = self.context.model;
        let has_kernel = (model.experts.is_power_of_two() && model.experts <= 512)
            || matches!(model.experts, 288 | 384 | 576);
        let runs_on_gpu = self
            .placed(Role::Router)
            .is_some_and(|(_, device)| self.runs_on(device, self.rows).is_gpu());
        // A staged bias starts a new split in the middle.
        let is_one_split = self
            .layer
            .with_suffix(Role::RouterBias, Suffix::Bias)
            .is_none_or(|bias| self.device_of(bias).is_gpu());
        // gpt-oss, whose router has a bias, takes its softmax after the choice.
        let is_plain = model.expert_groups <= 1
            && self.layer.with_suffix(Role::Router, Suffix::Bias).is_none()
            && !self.architecture.weights_before_experts;
        self.fusions().router && has_kernel && runs_on_gpu && is_one_split && is_plain
    }

    /// DeepSeek V3 picks groups of experts first, by the sum of each group's two best scores.
    fn keep_best_groups(&mut self, scores: Value, groups: u64) -> Value {
        let model = self.context.model;
        let sorted = self.copy(&[scores]);
        let best_two = self
            .graph
            .operation(self.per_row(2) * groups, &[scores, sorted]);
        let sums = self.operation(groups, &[best_two]);
        let best_groups = self.copy(&[sums]);
        let kept = self.operation(model.experts / 2, &[scores, best_groups]);
        let masked = self.copy(&[scores]);
        self.graph.write(None, &[kept, best_groups, masked]);
        masked
    }

    fn expert_product(&mut self, role: Role, x: Value, ids: Value) -> Value {
        let model = self.context.model;
        let size = self.per_row(self.shape(role)[1]) * model.experts_used;
        let mut product = self.sized_product(role, size, &[x, ids]);
        if self.context.rules().works_behind_results {
            // `ggml_metal_op_mul_mat_id_extra_ids`, and about as much for the tiles.
            let tables = (self.per_row(model.experts_used) + Bytes(4) * model.experts) * 2;
            self.graph.node(product).set_extra(tables);
        }
        if let Some(weight) = self.layer.with_suffix(role, Suffix::Scale) {
            // It comes in through a view, and so starts no split of its own.
            let scales = self
                .graph
                .state(model.weights[weight].size, self.device_of(weight));
            let repeated = self.operation(model.experts, &[scales]);
            let picked = self.operation(model.experts_used, &[repeated, ids]);
            product = self.graph.in_place(&[product, picked]);
        }
        match self.layer.with_suffix(role, Suffix::Bias) {
            Some(bias) => self.in_place_with(bias, &[product, ids]),
            None => product,
        }
    }

    pub fn experts(&mut self, mut x: Value, Choice { ids, weights }: Choice) -> Value {
        let used = self.context.model.experts_used;
        let row = self.per_row(self.shape(Role::ExpertDown)[1]);
        if self.architecture.weights_before_experts {
            let repeated = self.graph.operation(row * used, &[x]);
            x = self.graph.in_place(&[repeated, weights]);
        }
        let gate = self
            .layer
            .has(Role::ExpertGate)
            .then(|| self.expert_product(Role::ExpertGate, x, ids));
        let up = if self.layer.has(Role::ExpertGateUp) {
            Role::ExpertGateUp
        } else {
            Role::ExpertUp
        };
        let up = self.expert_product(up, x, ids);
        let activated = self.activate(EXPERTS, (gate, up), x, used);
        self.hoist_shared_expert(activated, [x, ids]);
        let down = self.expert_product(Role::ExpertDown, activated, ids);
        let weighted = if self.architecture.weights_before_experts {
            down
        } else {
            self.graph.in_place(&[down, weights])
        };
        // The fused kernel for the weighted sum reads the experts' outputs until the sum is done.
        let held = if self.fusions().expert_sum {
            &[weighted, down, weights][..]
        } else {
            &[weighted]
        };
        let sum = self.graph.operation(row, held);
        self.graph.expand(sum);
        sum
    }
}
