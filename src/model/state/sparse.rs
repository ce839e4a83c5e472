//! Sparse attention: an indexer scores the KV cells, and attention reads only the best. The indexer has a cache of its
//! own, and DeepSeek V4 compresses the KV cache too (`create_memory` in `llama-model.cpp`).

use super::Stack;
use crate::model::ModelError;

const INDEXER_TYPES: &str = "attention.indexer.types";
const RATIOS: &str = "attention.compress_ratios";
/// DeepSeek V4's layers with this ratio have an indexer, and each compressed cell overlaps the one before.
const CSA_RATIO: u64 = 4;
/// GLM-5.2 is told from GLM-5 by its trained context, in files that do not list their indexers.
const GLM_5_2_CONTEXT: u64 = 1 << 20;

/// An architecture's kind of sparse attention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sparsity {
    /// DeepSeek sparse attention (`llama_kv_cache_dsa`).
    Dsa {
        is_rotated: bool,
        layers: IndexedLayers,
    },
    /// The indexer scores pools of cells, and keeps so many keys for each cell (`llama_memory_hybrid_idx`).
    Pools {
        keys_per_cell: u8,
        layers: IndexedLayers,
    },
    /// MiniMax sparse attention (`llama_kv_cache_msa`).
    Blocks,
    /// DeepSeek V4 (`llama_kv_cache_dsv4`).
    Compressed,
    /// DeepSeek V4.1, where layers share compressed caches that hold the indexer's keys too.
    SharedCompressed,
}

/// Which layers have an indexer. The others use the choice of the last one that has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexedLayers {
    Every,
    /// As the file lists them, or else every one.
    Listed,
    /// As the file lists them, or else by the version of GLM.
    ListedOrGlm,
}

/// What the indexer scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Cells,
    Pools(u64),
    Blocks(u64),
    CompressedCells,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Indexer {
    pub heads: u64,
    pub key_length: u64,
    pub top_k: u64,
    pub unit: Unit,
    /// The values in a cell of its cache; 0 where its keys lie in the compressed cache.
    pub cache_width: u64,
    /// Its keys get a Hadamard rotation whatever the cache's type (`lid_k_hdmd`).
    pub is_rotated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compression {
    /// The tokens in one compressed cell.
    pub ratio: u64,
    pub width: u64,
    /// The layer that writes the compressed cache.
    pub source: usize,
    /// The f32 values that the compressors keep for one sequence (`llama_dsv4_comp_state`).
    pub state: u64,
}

/// What one layer does in sparse attention.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sparse {
    pub indexer: Option<Indexer>,
    /// Attention is masked by an indexer's choice: this layer's, or an earlier one's.
    pub is_masked: bool,
    pub compression: Option<Compression>,
}

impl Stack<'_> {
    pub(super) fn sparse(
        &self,
        layer: usize,
        key_length: u64,
        slides: bool,
    ) -> Result<Sparse, ModelError> {
        let Some(sparsity) = self.architecture.sparsity else {
            return Ok(Sparse::default());
        };
        let top_k = self.keys.or_zero("attention.indexer.top_k")?;
        // Of the MTP blocks only those with pools have an indexer.
        if top_k == 0 || (layer >= self.trunk && !matches!(sparsity, Sparsity::Pools { .. })) {
            return Ok(Sparse::default());
        }
        let length = self.keys.positive("attention.indexer.key_length")?;
        let heads = self.keys.positive("attention.indexer.head_count")?;
        self.keys
            .product("attention.indexer.key_length", &[heads, length])?;
        let plain = Indexer {
            heads,
            key_length: length,
            top_k,
            unit: Unit::Cells,
            cache_width: length,
            is_rotated: false,
        };
        let masked = |indexer| Sparse {
            indexer,
            is_masked: true,
            compression: None,
        };
        Ok(match sparsity {
            Sparsity::Dsa { .. } if slides => Sparse::default(),
            Sparsity::Dsa { is_rotated, layers } => {
                masked(self.has_indexer(layer, layers)?.then_some(Indexer {
                    is_rotated,
                    ..plain
                }))
            }
            Sparsity::Pools {
                keys_per_cell,
                layers,
            } => {
                let indexer = Indexer {
                    unit: Unit::Pools(self.pool_size()?),
                    cache_width: length * u64::from(keys_per_cell),
                    ..plain
                };
                masked((layer >= self.trunk || self.has_indexer(layer, layers)?).then_some(indexer))
            }
            Sparsity::Blocks => {
                let dense_blocks = self.keys.or_zero("leading_dense_block_count")?;
                let listed = self.keys.per_layer(INDEXER_TYPES, layer)?;
                let unit = Unit::Blocks(self.keys.positive("attention.indexer.block_size")?);
                let is_sparse = listed.map_or(layer as u64 >= dense_blocks, |flag| flag != 0);
                if is_sparse {
                    masked(Some(Indexer { unit, ..plain }))
                } else {
                    Sparse::default()
                }
            }
            Sparsity::Compressed => self.compressed(layer, key_length, plain)?,
            Sparsity::SharedCompressed => self.shared_compressed(layer, key_length, plain)?,
        })
    }

    fn has_indexer(&self, layer: usize, layers: IndexedLayers) -> Result<bool, ModelError> {
        if layers == IndexedLayers::Every {
            return Ok(true);
        }
        if let Some(flag) = self.keys.per_layer(INDEXER_TYPES, layer)? {
            return Ok(flag != 0);
        }
        let is_glm_5_2 = layers == IndexedLayers::ListedOrGlm
            && self.keys.optional("context_length")? >= Some(GLM_5_2_CONTEXT);
        Ok(!is_glm_5_2 || layer < 2 || layer % 4 == 2)
    }

    /// Qwen states it as its layers' compression ratio.
    fn pool_size(&self) -> Result<u64, ModelError> {
        let mut size = self.keys.or_zero("attention.indexer.kpool")?;
        if size == 0 {
            for layer in 0..self.keys.blocks {
                size = size.max(self.ratio(layer)?);
            }
        }
        Ok(size.max(1))
    }

    fn ratio(&self, layer: usize) -> Result<u64, ModelError> {
        Ok(self.keys.per_layer(RATIOS, layer)?.unwrap_or(0))
    }

    fn compressed(
        &self,
        layer: usize,
        key_length: u64,
        indexer: Indexer,
    ) -> Result<Sparse, ModelError> {
        let ratio = self.ratio(layer)?;
        let is_indexed = ratio == CSA_RATIO;
        // A compressor keeps a value and a score for each pending token. With overlap, tokens and values both double.
        let (overlap, width) = if is_indexed {
            (4, key_length + indexer.key_length)
        } else {
            (1, key_length)
        };
        let state = self.keys.product(RATIOS, &[2, overlap, ratio, width])?;
        Ok(Sparse {
            indexer: is_indexed.then_some(Indexer {
                unit: Unit::CompressedCells,
                is_rotated: true,
                ..indexer
            }),
            is_masked: is_indexed,
            compression: (ratio > 0).then_some(Compression {
                ratio,
                width: key_length,
                source: layer,
                state,
            }),
        })
    }

    fn shared_compressed(
        &self,
        layer: usize,
        key_length: u64,
        indexer: Indexer,
    ) -> Result<Sparse, ModelError> {
        const SOURCES: &str = "attention.kv_source_layers";
        let ratio = self.ratio(layer)?;
        if ratio == 0 {
            return Ok(Sparse::default());
        }

        let source = (0..=layer).rfind(|earlier| self.keys.lists(SOURCES, *earlier));
        let source = source.ok_or_else(|| self.keys.missing_or_bad(SOURCES))?;
        let is_indexed = self.keys.lists("attention.indexer.source_layers", layer);
        let state = if source == layer {
            self.keys.product(RATIOS, &[2, ratio, key_length])?
        } else {
            0
        };
        Ok(Sparse {
            indexer: is_indexed.then_some(Indexer {
                unit: Unit::CompressedCells,
                cache_width: 0,
                ..indexer
            }),
            is_masked: true,
            compression: Some(Compression {
                ratio,
                width: key_length + indexer.key_length,
                source,
                state,
            }),
        })
    }
}
