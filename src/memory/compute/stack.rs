//! The graph from tokens to logits.

use super::builder::Builder;
use super::graph::{Kind, Value};
use crate::memory::Device;
use crate::model::{Cache, Part, Role};
use crate::units::Bytes;

impl Builder<'_> {
    pub fn model(&mut self) {
        let (context, model) = (self.context, self.context.model);
        let per_layer_rows = self.look_up(Role::PerLayerEmbedding);
        let mut x = self.embedding();
        let mut per_layer = per_layer_rows.map(|rows| self.per_layer_inputs(rows, x));
        // May's Qwen3.5 and every model that feeds MTP keep all rows to the end.
        let keeps_rows = context.feeds_mtp || context.is_mtp;
        for block in context.blocks() {
            (self.block, self.layer) = (block, &model.layers[block]);
            if context.is_mtp {
                x = self.join_hidden_state(x);
            }
            if self.skips_unused_rows(block) && !keeps_rows {
                x = self.keep_outputs(x);
            }
            x = self.block(x, !keeps_rows && block + 1 == context.blocks().end);
            if let Some(inputs) = &mut per_layer {
                x = self.add_per_layer_input(x, inputs);
            }
        }
        self.logits(x, keeps_rows);
    }

    /// Picks the batch's rows from a table.
    fn look_up(&mut self, role: Role) -> Option<Value> {
        let weight = self.context.model.outer.get(role)?;
        let table = &self.context.model.weights[weight];
        let has_kernel = self.is_current || table.kind.is_some_and(|kind| kind.has_early_row_kernel());
        let device = if has_kernel { self.device_of(weight) } else { Device::Host };
        Some(self.graph.push(Kind::Operation, self.per_row(table.shape[0]), Some(device), &[]))
    }

    fn embedding(&mut self) -> Value {
        let size = self.per_row(self.context.model.embedding_length);
        // A batch may bring embeddings instead of tokens, and now both at once. The graph has room for each way.
        let given = self.graph.input(size);
        let x = self.look_up(Role::TokenEmbedding).unwrap_or(given);
        if self.is_current && !self.context.is_mtp {
            let tokens = self.look_up(Role::TokenEmbedding).unwrap_or(given);
            let mixed = self.graph.input(size);
            let joined = self.copy(&[mixed]);
            // Nothing reads the result, so nothing frees it.
            self.graph.node(joined).is_output = true;
            self.graph.operation(Bytes::ZERO, &[tokens, joined]);
        }
        let x = self.norm(Role::EmbeddingNorm, x);
        if self.context.model.architecture_name.starts_with("gemma") { self.graph.in_place(&[x]) } else { x }
    }

    fn join_hidden_state(&mut self, tokens: Value) -> Value {
        let hidden = self.graph.input(self.graph.size(tokens));
        let sources = [self.norm(Role::MtpEmbeddingNorm, tokens), self.norm(Role::MtpHiddenNorm, hidden)];
        let joined = self.graph.operation(self.graph.size(tokens) * 2, &sources);
        self.product(Role::MtpProjection, joined)
    }

    /// Gemma 4's last layers write no cache, so only the rows that give logits pass through them.
    fn skips_unused_rows(&self, block: usize) -> bool {
        let attention = self.context.states()[block].attention;
        let shares = attention.is_some_and(|attention| matches!(attention.cache, Cache::SharedWith(_)));
        self.is_current
            && shares
            && self.context.model.architecture_name == "gemma4"
            && self.rows > self.context.outputs
    }

    fn keep_outputs(&mut self, x: Value) -> Value {
        self.rows = self.context.outputs;
        self.attention_inputs = [None, None];
        self.graph.operation(self.per_row(self.context.model.embedding_length), &[x])
    }

    fn block(&mut self, mut input: Value, is_last: bool) -> Value {
        let layer = self.layer;
        let normed = self.norm(Role::AttentionNorm, input);
        let has_feed_forward = layer.has(Role::Down) || layer.has(Role::ExpertDown);
        let mut mixed = self.mixer(normed);
        let is_parallel =
            layer.has(Role::AttentionNorm) && !layer.has(Role::FeedForwardNorm) && !layer.has(Role::PostAttentionNorm);
        let mut parallel_input = normed;
        if is_last {
            mixed = mixed.map(|mixed| self.keep_outputs(mixed));
            input = self.keep_outputs(input);
            if is_parallel && has_feed_forward {
                parallel_input = self.keep_outputs(normed);
            }
        }
        if !has_feed_forward {
            return mixed.map_or(input, |mixed| self.graph.in_place(&[mixed, input]));
        }
        if is_parallel {
            let fed = self.feed_forward(parallel_input, parallel_input);
            let sum = self.graph.in_place(&[fed, input]);
            return mixed.map_or(sum, |mixed| self.graph.in_place(&[sum, mixed]));
        }
        // The same name serves for a norm after attention and, where there is no other, for the one before the rest.
        let has_post_norms = layer.has(Role::FeedForwardNorm) || layer.has(Role::PostFeedForwardNorm);
        let residual = mixed.map_or(input, |mixed| {
            let mixed = if has_post_norms { self.norm(Role::PostAttentionNorm, mixed) } else { mixed };
            self.graph.in_place(&[mixed, input])
        });
        let normed = self.norm(if has_post_norms { Role::FeedForwardNorm } else { Role::PostAttentionNorm }, residual);
        let fed = self.feed_forward(normed, residual);
        let fed = self.norm(Role::PostFeedForwardNorm, fed);
        self.graph.in_place(&[fed, residual])
    }

    /// Attention, a recurrent layer, or both side by side.
    fn mixer(&mut self, x: Value) -> Option<Value> {
        let state = self.context.states()[self.block];
        let attended = state.attention.map(|attention| self.attention(x, attention));
        let other = self.other_products(x);
        let recurred = state.recurrent.map(|kept| self.recurrent(x, other, kept));
        let parts = [attended, recurred.or(other)];
        parts.into_iter().flatten().reduce(|first, second| self.graph.in_place(&[first, second]))
    }

    fn logits(&mut self, x: Value, hands_over_rows: bool) {
        let model = self.context.model;
        let own_head = self.layer.get(Role::MtpOutput).filter(|_| self.context.is_mtp);
        self.layer = &model.outer;
        let mut x = self.norm(Role::OutputNorm, x);
        if hands_over_rows {
            self.graph.node(x).is_output = true;
            x = self.keep_outputs(x);
        }
        self.graph.node(x).is_output = true;
        if let Some(head) = own_head.map(|head| (head, self.device_of(head))).or(self.context.placement.output) {
            let logits = self.with_weight_on(Kind::Operation, self.per_row(model.vocabulary), head, &[x]);
            self.apply(Role::Output, Part::Bias, logits);
        }
    }
}
