//! MiniMax sparse attention (`models/minimax-m3.cpp`): each KV head attends to its own best blocks of cells.
//!
//! Its scores are sized by the positions in use, not by the cache. So the graph of a full context is larger than the
//! one that is reserved, and the compute buffer grows as the chat goes on.

use super::builder::Builder;
use super::graph::Value;
use crate::memory::scratch::{MulMat, Operation, Storage};
use crate::memory::{CELL_PADDING, Context, LayerCache};
use crate::model::{Attention, Role, Unit};
use crate::units::Bytes;

/// The inputs that all sparse layers share.
#[derive(Clone, Copy)]
pub struct BlockInputs {
    f32_mask: Value,
    position_mask: Value,
    block_bias: Value,
}

/// The cells in one of the layer's blocks. llama.cpp falls back to dense attention without flash attention, and where
/// slots share a unified cache.
pub fn block_size(context: &Context, attention: Attention) -> Option<u64> {
    let is_enabled = context.flash_attention && context.streams == context.slots;
    match attention.sparse.indexer?.unit {
        Unit::Blocks(size) if is_enabled => Some(size),
        _ => None,
    }
}

impl Builder<'_> {
    /// Stores the indexer's keys, and returns its queries.
    pub fn block_indexer_queries(&mut self, x: Value, attention: Attention) -> Option<Value> {
        block_size(self.context, attention)?;
        self.store_indexer_keys(x, self.context.indexer_cache(self.block)?);
        let projected = self.product(Role::IndexerQuery, x);
        Some(self.copy(&[projected]))
    }

    /// One flash attention for each stream, each with a mask for every KV head.
    pub fn block_sparse_attention(
        &mut self,
        [q, k, v]: [Value; 3],
        indexer_q: Value,
        attention: Attention,
    ) -> Option<Value> {
        let size = block_size(self.context, attention)?;
        let indexer = attention.sparse.indexer?;
        let cache = self.cache_read(attention)?;
        let index_cache = self.context.indexer_cache(self.block)?;
        let cells = cache.stream_cells;
        let streams = if self.is_filled {
            1
        } else {
            self.context.streams
        };
        let positions = if self.is_filled { cells } else { CELL_PADDING }.next_multiple_of(size);
        let (tokens, blocks) = (self.rows.div_ceil(streams), positions / size);
        let inputs = self.block_inputs(attention, positions, blocks);
        let for_each_head = |values: u64| Bytes(4) * values * indexer.heads * tokens;

        let mut joined: Option<Value> = None;
        for _ in 0..streams {
            // Every layer takes its own views of the inputs, and the scheduler copies each view to the layer's GPU.
            let mut share = |input: Value| {
                let span = Bytes(self.graph.size(input).0 / streams);
                self.graph.slice(input, span)
            };
            let inputs = BlockInputs {
                f32_mask: share(inputs.f32_mask),
                position_mask: share(inputs.position_mask),
                block_bias: share(inputs.block_bias),
            };
            let stored = self.graph.state(
                Bytes(index_cache.size_of(index_cache.k).0 / self.context.streams),
                index_cache.device,
            );
            let keys = self
                .graph
                .operation(Bytes(4) * indexer.key_length * positions, &[stored]);
            let scores = self
                .graph
                .operation(for_each_head(positions), &[keys, indexer_q]);
            let product = MulMat {
                storage: Storage::F32,
                inputs: indexer.key_length,
                outputs: positions,
                matrices: 1,
                tokens,
                columns_per_token: indexer.heads,
                has_experts: false,
                reads_cache: false,
                is_precise: true,
            };
            let block_scores = self
                .graph
                .operation(for_each_head(blocks), &[scores, inputs.position_mask]);
            let biased = self.graph.in_place(&[block_scores, inputs.block_bias]);
            let best = self
                .graph
                .operation(for_each_head(indexer.top_k.min(blocks)), &[biased]);
            let top_k = Operation::TopK {
                row_length: blocks,
                rows: indexer.heads * tokens,
            };
            self.graph
                .operations
                .extend([(scores, Operation::MulMat(product)), (best, top_k)]);

            let block_mask = self
                .graph
                .operation(Bytes(for_each_head(blocks).0 / 2), &[best]);
            let by_cell = self.graph.operation(for_each_head(cells), &[block_mask]);
            let transposed = self.copy(&[by_cell]);
            let mask = self.graph.operation(
                Bytes(for_each_head(cells).0 / 2),
                &[transposed, inputs.f32_mask],
            );
            let one_stream = LayerCache { cells, ..cache };
            let result = Bytes(4) * attention.heads * attention.value_length * tokens;
            let attended =
                self.flash_attention([q, k, v], [mask; 2], result, Some(one_stream), attention);
            let attended = self.graph.operation(result, &[attended]);
            joined = Some(joined.map_or(attended, |earlier| self.graph.concat(earlier, attended)));
        }
        joined
    }

    fn block_inputs(&mut self, attention: Attention, positions: u64, blocks: u64) -> BlockInputs {
        if let Some(inputs) = self.block_inputs {
            return inputs;
        }
        let mask = self.inputs_for(attention).mask;
        let inputs = BlockInputs {
            f32_mask: self.graph.operation(self.graph.size(mask) * 2, &[mask]),
            position_mask: self.graph.input(self.per_row(positions)),
            block_bias: self.graph.input(self.per_row(blocks)),
        };
        *self.block_inputs.insert(inputs)
    }
}
