//! DeepSeek V4's attention (`models/deepseek4.cpp` and `models/deepseek41.cpp`): a sliding window of whole cells,
//! joined to a cache in which several tokens are compressed into one cell.

use super::builder::Builder;
use super::graph::Value;
use crate::memory::LayerCache;
use crate::model::{Attention, Indexer, Role};
use crate::units::Bytes;

/// Without flash attention, V4.1 scores its keys in chunks of at least so many values, and in at most so many chunks.
const CHUNK_VALUES: u64 = 1 << 26;
const MOST_CHUNKS: u64 = 64;

impl Builder<'_> {
    pub fn compressed_attention(&mut self, x: Value, attention: Attention) -> Value {
        let compressed_q = self.product(Role::QueryDown, x);
        let compressed_q = self.norm(Role::QueryDownNorm, compressed_q);
        let q = self.product(Role::QueryUp, compressed_q);
        let q = self.copy(&[q, self.positions]);
        let kv = self.product(Role::KeyValue, x);
        let kv = self.norm(Role::LatentNorm, kv);
        let kv = self.copy(&[kv, self.positions]);

        if let Some(cache) = self.context.compressed_cache(self.block) {
            self.run_compressor(x, [Role::Compressor, Role::CompressorGate], cache);
            self.run_compressor(
                x,
                [Role::IndexerCompressor, Role::IndexerCompressorGate],
                cache,
            );
            if let Some(indexer) = attention.sparse.indexer {
                self.selection.chosen =
                    Some(self.top_compressed_cells(x, compressed_q, indexer, cache));
            }
        }
        let attended = self.attend(q, Some((kv, kv)), attention);
        let unrotated = self.copy(&[attended, self.positions]);
        let [_, rank, groups, _] = self.shape(Role::OutputDown);
        let grouped =
            self.sized_product(Role::OutputDown, self.per_row(rank) * groups, &[unrotated]);
        let joined = self.copy(&[grouped]);
        self.product(Role::OutputUp, joined)
    }

    /// Projects values and scores, joins them to the pending ones, gathers them by cell, and stores their weighted sums.
    fn run_compressor(&mut self, x: Value, roles: [Role; 2], cache: LayerCache) {
        if !self.layer.has(roles[0]) {
            return;
        }
        let projected =
            roles.map(|role| self.product(if self.layer.has(role) { role } else { roles[0] }, x));
        let gathered = projected.map(|rows| {
            let joined = self.copy(&[rows]);
            self.graph.operation(self.graph.size(joined) * 2, &[joined])
        });
        let [values, scores] = gathered.map(|rows| self.graph.half(rows));
        let weighted = self.graph.in_place(&[values, scores]);
        self.graph.store(cache.device, &[weighted]);
        self.graph.store(cache.device, &projected);
    }

    fn compressed_mask(&mut self, cache: LayerCache) -> Value {
        let compression = cache.attention.sparse.compression;
        let ratio = compression.map_or(0, |compression| compression.ratio);
        if let Some(mask) = self.compressed_masks.get(&ratio) {
            return *mask;
        }
        let mask = self.graph.input(self.mask_size(cache));
        self.compressed_masks.insert(ratio, mask);
        mask
    }

    fn top_compressed_cells(
        &mut self,
        x: Value,
        compressed_q: Value,
        indexer: Indexer,
        cache: LayerCache,
    ) -> Value {
        let cells = cache.stream_cells;
        let mut q = self.indexer_queries(compressed_q, indexer);
        let weights = self.product(Role::IndexerWeights, x);
        let (keys, mask) = match self.context.indexer_cache(self.block) {
            Some(own) => (
                self.graph.state(own.size(), own.device),
                self.indexer_mask(cells),
            ),
            None => {
                let mut keys = self.graph.state(cache.size(), cache.device);
                if cache.k.kind.is_quantized() || !self.context.flash_attention {
                    keys = self
                        .graph
                        .operation(Bytes(4) * indexer.key_length * cache.cells, &[keys]);
                }
                if !self.context.flash_attention {
                    let per_token = indexer.heads.saturating_mul(cache.cells);
                    let tokens = self
                        .rows
                        .div_ceil(MOST_CHUNKS)
                        .max(CHUNK_VALUES / per_token)
                        .min(self.rows);
                    let products = self
                        .graph
                        .operation(Bytes(4) * per_token * tokens, &[keys, q]);
                    q = self.copy(&[products]);
                }
                (keys, self.compressed_mask(cache))
            }
        };
        let scores = self.indexer_scores(indexer, cells, &[q, keys, weights, mask]);
        let scores = self.narrow_to_candidates(scores, cells);
        let best = self.top_k(scores, cells, indexer.top_k);
        self.copy(&[best])
    }

    /// In V4.1 one indexer picks candidate blocks of cells, and the later ones choose among those.
    fn narrow_to_candidates(&mut self, scores: Value, cells: u64) -> Value {
        let key = |name: &str| {
            self.context
                .model
                .key(&format!("attention.indexer.candidate_{name}"))
        };
        let (Some(source), Some(size @ 1..), Some(count)) =
            (key("source_layer"), key("block_size"), key("top_k_blocks"))
        else {
            return scores;
        };
        let blocks = cells.div_ceil(size);
        if source == self.block as u64 {
            let pinned = self.graph.input(self.per_row(blocks));
            let best_of_each = self.operation(blocks, &[scores]);
            let biased = self.copy(&[best_of_each, pinned]);
            self.selection.candidates = Some(self.top_k(biased, blocks, count));
        } else if let Some(candidates) = self.selection.candidates {
            let block_mask = self.operation(blocks, &[candidates]);
            let repeated = self.operation(cells, &[block_mask]);
            let cell_mask = self.copy(&[repeated]);
            return self.graph.in_place(&[scores, cell_mask]);
        }
        scores
    }

    /// Joins the compressed cells to the window's. Returns the joined keys and mask, and a cache of their size.
    pub fn join_compressed_cells(
        &mut self,
        window: (Value, Value),
        cache: LayerCache,
    ) -> Option<(Value, Value, LayerCache)> {
        let compressed = self.context.compressed_cache(self.block)?;
        let as_window = LayerCache {
            cells: compressed.cells,
            ..cache
        };
        let mut keys = self.graph.state(compressed.size(), compressed.device);
        if compressed.k.width != cache.k.width {
            // V4.1 cuts the indexer's keys off. A quantized cache goes through f32 for that, and is rotated there.
            if cache.k.kind.is_quantized() {
                keys = self
                    .graph
                    .operation(as_window.f16_copy_of(cache.k) * 2, &[keys]);
                keys = self.copy(&[keys]);
            }
            keys = self.graph.operation(as_window.size(), &[keys]);
        }
        let joined = LayerCache {
            cells: cache.cells + compressed.cells,
            stream_cells: cache.stream_cells + compressed.stream_cells,
            ..cache
        };
        let keys = self.graph.operation(joined.size(), &[window.0, keys]);
        let mask = self.compressed_mask(compressed);
        let mask = self.masked_by_selection(mask, cache.attention);
        Some((keys, self.graph.concat(window.1, mask), joined))
    }
}
