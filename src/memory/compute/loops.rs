//! What lies between the passes of a model that runs its blocks several times.

use super::builder::Builder;
use super::graph::Value;
use crate::model::{Loops, Role, Suffix};

impl Builder<'_> {
    /// Nanbeige applies the output norm after each pass but the last (`models/nanbeige.cpp`).
    pub fn norm_between_passes(&mut self, x: Value) -> Value {
        let (model, done) = (self.context.model, self.block + 1);
        let (Some(Loops::Repeated), Some(weight)) =
            (model.rules().loops, model.outer.get(Role::OutputNorm))
        else {
            return x;
        };
        let ends_pass = done.is_multiple_of(model.layers.len() / self.count("num_loops"));
        if !ends_pass || done == model.layers.len() || model.key("skip_loop_final_norm") == Some(1)
        {
            return x;
        }
        let normed = self.graph.in_place(&[x]);
        self.pin_to_layer(normed);
        self.in_place_with(weight, &[normed])
    }

    /// HRM keeps a high and a low state. Each pass reads their sum and replaces one of them, and no norm has a weight
    /// (`models/hrm-text.cpp`). `end` is the number of layers to build.
    pub fn two_stacks(&mut self, embedding: Value, end: usize) -> Value {
        let model = self.context.model;
        let length = self.count("hrm.layers_per_stack");
        let low_runs = self.count("hrm.l_cycles");
        let mut x = embedding;
        if self.hparams.has_embedding_scale {
            x = self.graph.in_place(&[x]);
        }
        let (mut high, mut low) = (x, None);
        for (pass, first) in (0..end).step_by(length).enumerate() {
            x = match low {
                Some(low) => self.graph.in_place(&[high, low]),
                None => self.apply(Role::FirstLowState, Suffix::Weight, high),
            };
            for block in first..end.min(first + length) {
                (self.block, self.layer) = (block, &model.layers[block]);
                x = self.block_without_norm_weights(x);
            }
            x = self.graph.in_place(&[x]);
            if pass % (low_runs + 1) == low_runs {
                high = x;
            } else {
                low = Some(x);
            }
        }
        self.keep_outputs(x)
    }

    fn block_without_norm_weights(&mut self, input: Value) -> Value {
        let normed = self.graph.in_place(&[input]);
        let attended = self.mixer(normed).unwrap_or(normed);
        let residual = self.graph.in_place(&[attended, input]);
        let normed = self.graph.in_place(&[residual]);
        let fed = self.feed_forward(normed, residual);
        self.graph.expand(fed);
        self.graph.in_place(&[fed, residual])
    }

    /// A key that counts passes or layers.
    fn count(&self, key: &str) -> usize {
        let model = self.context.model;
        model
            .key(key)
            .unwrap_or(1)
            .clamp(1, model.layers.len() as u64) as usize
    }
}
