//! Hyper-connections: the residual is several streams. Attention and the FFN each read a mix of them, and add their
//! result to all (`build_hc_pre` and `build_hc_post` in `models/deepseek4.cpp`).

use super::builder::Builder;
use super::graph::{Kind, Value};
use crate::memory::Device;
use crate::model::Role;

const MAX_STREAMS: u64 = 1 << 10;

impl Builder<'_> {
    /// The embedding repeated for each stream, if the model has several.
    pub fn open_streams(&mut self, x: Value) -> Option<Value> {
        let streams = self.context.model.key("hyper_connection.count")?;
        let size = self.graph.size(x) * streams.min(MAX_STREAMS);
        (streams > 1).then(|| self.graph.operation(size, &[x]))
    }

    pub fn block_on_streams(&mut self, streams: Value) -> Value {
        let streams = self.add_ngram_embeddings(streams);
        let (x, mixes) =
            self.read_streams(streams, Role::AttentionStreamMix, Role::AttentionStreamGate);
        let normed = self.norm(Role::AttentionNorm, x);
        let mixed = self.mixer(normed).unwrap_or(normed);
        let streams = self.write_streams(mixed, streams, mixes);

        let (x, mixes) = self.read_streams(
            streams,
            Role::FeedForwardStreamMix,
            Role::FeedForwardStreamGate,
        );
        let normed = self.norm(Role::FeedForwardNorm, x);
        let fed = self.feed_forward(normed, normed);
        self.write_streams(fed, streams, mixes)
    }

    /// The input of attention or the FFN, and the weights with which its result goes back.
    fn read_streams(&mut self, streams: Value, mix: Role, gate: Role) -> (Value, Value) {
        let row = self.per_row(self.context.model.embedding_length);
        let normed = self.copy(&[streams]);
        let mixes = if self.layer.has(mix) {
            self.product(mix, normed)
        } else {
            normed
        };
        if !self.layer.has(gate) {
            return (self.graph.operation(row, &[streams, mixes]), mixes);
        }
        // Qwen gates each value of the normalised streams, and reads them again for the way back.
        let gates = self.product(gate, mixes);
        (
            self.graph.operation(row, &[normed, gates]),
            self.operation(1, &[normed]),
        )
    }

    fn write_streams(&mut self, x: Value, streams: Value, mixes: Value) -> Value {
        let size = self.graph.size(streams);
        let sums = self.graph.operation(size, &[x, streams, mixes]);
        // A trial graph turns the fused kernel off if it leaves a layer's device.
        if self.architecture.fuses_stream_sums && self.context.pins_norms {
            return sums;
        }
        // The streams are summed one by one, and concatenated.
        let joined = self.copy(&[sums]);
        self.copy(&[joined, sums])
    }

    /// `build_engram` in `models/deepseek41.cpp`, and `build_ple` in `models/qwen4exp.cpp`.
    fn add_ngram_embeddings(&mut self, streams: Value) -> Value {
        if !self.layer.has(Role::NgramKey) {
            return streams;
        }
        let rows = self.graph.push(
            Kind::Operation,
            self.per_row(self.shape(Role::NgramKey)[0]),
            Some(Device::Host),
            &[],
        );
        let keys = self.product(Role::NgramKey, rows);
        let [normed_streams, normed_keys] =
            [streams, keys].map(|x| self.graph.operation(self.graph.size(streams), &[x]));
        let gated = self.copy(&[normed_streams, normed_keys, keys]);
        self.graph.in_place(&[streams, gated])
    }

    /// Attention residuals (`res_mix` in `models/kimi-k31.cpp`): every few blocks the residual joins a stack, and each
    /// block reads a mix of the whole stack.
    pub fn mix_banked_residuals(&mut self, x: Value) -> Value {
        let Some(period @ 1..) = self.hparams.residual_bank_period else {
            return x;
        };
        let mut mixed = x;
        if let Some(bank) = self.banked_residuals {
            let normed = self.copy(&[bank]);
            let scores = self.operation(1, &[normed]);
            mixed = self.graph.operation(self.graph.size(x), &[bank, scores, x]);
        }
        if (self.block as u64).is_multiple_of(period) {
            self.banked_residuals = Some(
                self.banked_residuals
                    .map_or(x, |bank| self.graph.concat(bank, x)),
            );
        }
        mixed
    }
}
