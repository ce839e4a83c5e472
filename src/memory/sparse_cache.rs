//! The caches that sparse attention keeps beside the KV cache: the indexer's keys, and DeepSeek V4's compressed cells.
//! Each is a `llama_kv_cache` with one head, in the type of K.

use super::kv_cache::{Side, largest_rotation};
use super::{CELL_PADDING, Context, Device, LayerCache};
use crate::model::{Compression, Sparse, Unit};
use crate::units::Bytes;

impl Context<'_> {
    fn sparse(&self, layer: usize) -> Sparse {
        match self.states()[layer].attention {
            Some(attention) if self.blocks().contains(&layer) => attention.sparse,
            _ => Sparse::default(),
        }
    }

    /// The cells of one stream.
    pub(super) fn compressed_cells(&self, compression: Compression) -> u64 {
        self.stream_cells
            .div_ceil(compression.ratio)
            .next_multiple_of(CELL_PADDING)
    }

    fn keys_alone(
        &self,
        layer: usize,
        width: u64,
        stream_cells: u64,
        is_rotated: bool,
    ) -> Option<LayerCache> {
        let kind = self.cache.k;
        let rotation = if is_rotated || kind.is_quantized() {
            largest_rotation(width)
        } else {
            0
        };
        Some(LayerCache {
            device: self.state_device(layer),
            attention: self.states()[layer].attention?,
            k: Side {
                kind,
                width,
                rotation,
            },
            v: Side {
                kind,
                width: 0,
                rotation: 0,
            },
            stream_cells,
            cells: stream_cells * self.streams,
            engine: self.engine,
        })
    }

    pub(super) fn indexer_cache(&self, layer: usize) -> Option<LayerCache> {
        let sparse = self.sparse(layer);
        let indexer = sparse
            .indexer
            .filter(|indexer| indexer.cache_width > 0 && self.quirks().has_indexers)?;
        let cells = sparse.compression.map_or(self.stream_cells, |compression| {
            self.compressed_cells(compression)
        });
        let mut cache = self.keys_alone(layer, indexer.cache_width, cells, indexer.is_rotated)?;
        if let Unit::Blocks(_) = indexer.unit {
            // Without MLA the cache has a V too, which nothing reads.
            let (kind, width) = (self.cache.v, cache.attention.value_length);
            let rotation = if kind.is_quantized() {
                largest_rotation(width).min(64)
            } else {
                0
            };
            cache.v = Side {
                kind,
                width,
                rotation,
            };
        }
        Some(cache)
    }

    /// The compressed cache that the layer reads, on its own device.
    pub(super) fn compressed_cache(&self, layer: usize) -> Option<LayerCache> {
        let compression = self.sparse(layer).compression?;
        self.keys_alone(
            layer,
            compression.width,
            self.compressed_cells(compression),
            false,
        )
    }

    /// A shared compressed cache has a copy on each device that reads it, which the first reader there owns.
    pub(super) fn owns_compressed_cache(&self, layer: usize) -> bool {
        let source_of = |layer| {
            self.sparse(layer)
                .compression
                .map(|compression| compression.source)
        };
        let Some(source) = source_of(layer) else {
            return false;
        };
        let is_twin = |earlier| {
            source_of(earlier) == Some(source)
                && self.state_device(earlier) == self.state_device(layer)
        };
        !(source..layer).any(is_twin)
    }

    /// The caches that the layer allocates.
    pub(super) fn sparse_caches(&self, layer: usize) -> impl Iterator<Item = LayerCache> {
        let compressed = if self.owns_compressed_cache(layer) {
            self.compressed_cache(layer)
        } else {
            None
        };
        self.indexer_cache(layer).into_iter().chain(compressed)
    }

    pub(super) fn each_sparse_cache(&self, add: &mut dyn FnMut(Device, Bytes)) {
        for cache in self.blocks().flat_map(|layer| self.sparse_caches(layer)) {
            let size = cache.size() + cache.rotations_size();
            self.add_part(cache.device, size, None, add);
        }
    }
}
