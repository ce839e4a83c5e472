//! Layers that read an earlier layer's cache and allocate none (`has_kv` in `llama-hparams.cpp`).

use super::Stack;
use crate::model::ModelError;

const SOURCE_MAP: &str = "attention.kv_source_map";
const SHARED_LAYERS: &str = "attention.shared_kv_layers";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    Never,
    /// From this layer on, whatever the file says.
    FromLayer(u8),
    /// The file says how many.
    LastLayers,
    /// The file names the layer whose cache each reads.
    Listed,
}

impl Stack<'_> {
    /// Of the layers with a cache, the last serves the global layers after it, and the one before it the sliding ones.
    pub(super) fn cache_source(&self, layer: usize) -> Result<Option<usize>, ModelError> {
        let owners = match self.architecture.sharing {
            Sharing::Never => return Ok(None),
            Sharing::Listed => {
                let source = self
                    .keys
                    .per_layer(SOURCE_MAP, layer)?
                    .map_or(layer, |source| source as usize);
                return if source > layer {
                    Err(self.keys.bad(SOURCE_MAP))
                } else {
                    Ok((source < layer).then_some(source))
                };
            }
            Sharing::FromLayer(first) => first.into(),
            Sharing::LastLayers => self
                .keys
                .blocks
                .saturating_sub(self.keys.or_zero(SHARED_LAYERS)? as usize),
        };
        if layer < owners {
            return Ok(None);
        }
        let steps_back = if self.window(layer)?.is_some() { 2 } else { 1 };
        owners
            .checked_sub(steps_back)
            .map(Some)
            .ok_or_else(|| self.keys.bad(SHARED_LAYERS))
    }
}
