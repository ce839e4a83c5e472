//! The indexer of sparse attention, and the mask that its choice becomes (`models/deepseek32.cpp` and its relatives).

use super::builder::Builder;
use super::graph::{Kind, Value};
use crate::engine::CacheType;
use crate::memory::LayerCache;
use crate::memory::scratch::Operation;
use crate::model::{Attention, Indexer, Role, Unit};
use crate::units::Bytes;

/// `kpool_pad`.
const POOL_PADDING: u64 = 64;

/// What passes from layer to layer.
#[derive(Default)]
pub struct Selection {
    /// The last indexer's top-k cells. An indexer of pools leaves the finished mask.
    pub chosen: Option<Value>,
    /// The indexers' own f16 KQ mask.
    pub mask: Option<Value>,
    /// DeepSeek V4.1's candidate blocks.
    pub candidates: Option<Value>,
}

impl Builder<'_> {
    /// Runs the layer's indexer, if it has one. `query_input` is the compressed query where there is one.
    pub fn select_cells(&mut self, x: Value, query_input: Value, attention: Attention) {
        let (Some(indexer), Some(cache)) = (
            attention.sparse.indexer,
            self.context.indexer_cache(self.block),
        ) else {
            return;
        };
        self.selection.chosen = match indexer.unit {
            Unit::Cells => Some(self.top_cells(x, query_input, indexer, cache, attention)),
            Unit::Pools(size) => Some(self.mask_of_pools(x, query_input, indexer, cache, size)),
            Unit::Blocks(_) | Unit::CompressedCells => return,
        };
    }

    /// The KQ mask of a layer whose cells an indexer chooses (`build_top_k_mask`).
    pub fn masked_by_selection(&mut self, mask: Value, attention: Attention) -> Value {
        let chosen = match self.selection.chosen {
            Some(chosen) if attention.sparse.is_masked => chosen,
            _ => return mask,
        };
        let is_finished = self.context.attentions().any(|layer| {
            layer
                .sparse
                .indexer
                .is_some_and(|indexer| matches!(indexer.unit, Unit::Pools(_)))
        });
        if is_finished {
            chosen
        } else {
            self.copy(&[mask, chosen])
        }
    }

    /// The indexer's queries, with RoPE and the Hadamard rotation.
    pub fn indexer_queries(&mut self, query_input: Value, indexer: Indexer) -> Value {
        let projected = self.product(Role::IndexerQuery, query_input);
        let positioned = self.copy(&[projected, self.positions]);
        if indexer.is_rotated {
            self.copy(&[positioned])
        } else {
            positioned
        }
    }

    /// `ggml_lightning_indexer`: a score for each token and each of so many keys.
    pub fn indexer_scores(&mut self, indexer: Indexer, keys: u64, sources: &[Value]) -> Value {
        // `ggml_cuda_lightning_indexer_supported`.
        let has_kernel = indexer.key_length == 128
            && matches!(indexer.heads, 4 | 32 | 64)
            && (matches!(indexer.unit, Unit::Pools(_))
                || !matches!(self.context.cache.k, CacheType::Iq4Nl | CacheType::F8E4m3));
        let kind = if has_kernel {
            Kind::Operation
        } else {
            Kind::HostOnly
        };
        self.graph.push(kind, self.per_row(keys), None, sources)
    }

    pub fn top_k(&mut self, scores: Value, keys: u64, top_k: u64) -> Value {
        let best = self.operation(top_k.min(keys), &[scores]);
        let kernel = Operation::TopK {
            row_length: keys,
            rows: self.rows,
        };
        self.graph.operations.push((best, kernel));
        best
    }

    /// A KQ mask over this cache: f16 for flash attention, and else f32.
    pub fn mask_size(&self, cache: LayerCache) -> Bytes {
        Bytes(if self.context.flash_attention { 2 } else { 4 }) * cache.stream_cells * self.rows
    }

    pub fn indexer_mask(&mut self, keys: u64) -> Value {
        let (size, graph) = (Bytes(2) * keys * self.rows, &mut self.graph);
        *self.selection.mask.get_or_insert_with(|| graph.input(size))
    }

    pub fn store_indexer_keys(&mut self, x: Value, cache: LayerCache) {
        let keys = self.product(Role::IndexerKey, x);
        let packed = self.operation(cache.k.width, &[keys]);
        self.graph.store(cache.device, &[packed]);
    }

    fn top_cells(
        &mut self,
        x: Value,
        query_input: Value,
        indexer: Indexer,
        cache: LayerCache,
        attention: Attention,
    ) -> Value {
        self.store_indexer_keys(x, cache);
        let q = self.indexer_queries(query_input, indexer);
        let weights = self.product(Role::IndexerWeights, x);
        let keys = self.graph.state(cache.size(), cache.device);
        let cells = cache.stream_cells;
        // Where attention's mask is f16 too, one serves both. A hybrid model casts attention's.
        let is_hybrid = self
            .context
            .states()
            .iter()
            .any(|state| state.recurrent.is_some());
        let mask = match (self.context.flash_attention, is_hybrid) {
            (true, _) => self.inputs_for(attention).mask,
            (false, true) => {
                let wide = self.inputs_for(attention).mask;
                self.graph.operation(Bytes(2) * cells * self.rows, &[wide])
            }
            (false, false) => self.indexer_mask(cells),
        };
        let scores = self.indexer_scores(indexer, cells, &[q, keys, weights, mask]);
        let best = self.top_k(scores, cells, indexer.top_k);
        self.copy(&[best])
    }

    /// `build_kpool_select` in `models/glm5-next.cpp`, and `build_qsa_sel` in `models/qwen4exp.cpp`. The reserved graph
    /// pools every cell anew, for each slot.
    fn mask_of_pools(
        &mut self,
        x: Value,
        query_input: Value,
        indexer: Indexer,
        cache: LayerCache,
        size: u64,
    ) -> Value {
        let new_pools = cache.stream_cells / size * self.context.slots;
        let pools = (new_pools + 1).next_multiple_of(POOL_PADDING);
        let keys_of = |count: u64| Bytes(4) * indexer.key_length * count;
        // GLM pools by a softmax over gates that it stores beside the keys, and Qwen takes the mean.
        let is_gated = self.layer.has(Role::IndexerCompressorGate);
        let mask = self.indexer_mask(pools);
        self.store_indexer_keys(x, cache);

        let stored = self.graph.state(cache.size(), cache.device);
        let members = self.graph.operation(
            keys_of(new_pools) * size * (1 + u64::from(is_gated)),
            &[stored],
        );
        let weighted = if is_gated {
            let logits = self.graph.operation(keys_of(new_pools) * size, &[members]);
            let by_pool = self.copy(&[logits]);
            let shares = self.copy(&[by_pool]);
            let keys = self.graph.operation(keys_of(new_pools) * size, &[members]);
            self.copy(&[shares, keys])
        } else {
            members
        };
        let pooled = self.graph.operation(keys_of(new_pools), &[weighted]);
        let pooled = if is_gated {
            pooled
        } else {
            self.copy(&[pooled])
        };
        self.graph.store(cache.device, &[pooled]);

        let mut q = self.product(Role::IndexerQuery, query_input);
        if !is_gated {
            q = self.copy(&[q]);
        }
        let keys = self.graph.operation(keys_of(pools), &[stored]);
        let weights = if self.layer.has(Role::IndexerWeights) {
            self.product(Role::IndexerWeights, x)
        } else {
            q
        };
        let scores = self.indexer_scores(indexer, pools, &[q, keys, weights, mask]);
        let best = self.top_k(scores, pools, indexer.top_k / size);
        self.graph.operation(self.mask_size(cache), &[best, scores])
    }
}
