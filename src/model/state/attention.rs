//! The shape of a layer's attention: its heads and their lengths (`load_hparams` in `llama-model.cpp`).

use super::{Attention, Stack};
use crate::model::ModelError;

pub const HEADS: &str = "attention.head_count";
pub const KEY_LENGTH: &str = "attention.key_length";
pub const VALUE_LENGTH: &str = "attention.value_length";

impl Stack<'_> {
    /// `None` for a layer without KV heads, as in the pruned Llama-Nemotron models.
    pub(super) fn attention(&self, layer: usize) -> Result<Option<Attention>, ModelError> {
        let (heads, kv_heads) = (self.heads(layer)?, self.kv_heads(layer)?);
        if kv_heads == 0 {
            return Ok(None);
        }
        if heads == 0 {
            return Err(self.keys.missing_or_bad(HEADS));
        }
        let window = self.window(layer)?;
        let length = |key: &str| {
            let sliding_key = [key, "_swa"].concat();
            let key = if window.is_some() && self.keys.has(&sliding_key) {
                &sliding_key
            } else {
                key
            };
            let length = self.head_length(key)?;
            self.keys
                .product(key, &[heads.max(kv_heads), length])
                .map(|_| length)
        };
        let value_key = if self.architecture.value_is_latent_rank {
            "attention.kv_lora_rank"
        } else {
            VALUE_LENGTH
        };
        let key_length = length(KEY_LENGTH)?;
        Ok(Some(Attention {
            heads,
            kv_heads,
            key_length,
            sparse: self.sparse(layer, key_length, window.is_some())?,
            value_length: length(value_key)?,
            window,
            latent: self.is_latent()?,
            cache: self.cache(layer)?,
        }))
    }

    pub(super) fn heads(&self, layer: usize) -> Result<u64, ModelError> {
        Ok(self.keys.per_layer(HEADS, layer)?.unwrap_or(0))
    }

    pub(super) fn kv_heads(&self, layer: usize) -> Result<u64, ModelError> {
        self.keys
            .per_layer("attention.head_count_kv", layer)?
            .map_or_else(|| self.heads(layer), Ok)
    }

    /// Without its key, a length is the model's width over the heads of layer 0, whichever layer asks.
    pub(super) fn head_length(&self, key: &str) -> Result<u64, ModelError> {
        if self.keys.has(key) {
            return self.keys.positive(key);
        }
        let width = self.keys.positive("embedding_length")?;
        match width.checked_div(self.heads(0)?) {
            Some(length @ 1..) => Ok(length),
            _ => Err(self.keys.missing_or_bad(HEADS)),
        }
    }

    /// DeepSeek files from before these keys cache whole K and V.
    fn is_latent(&self) -> Result<bool, ModelError> {
        if self.architecture.compresses_cache() {
            return Ok(true);
        }
        Ok(self.architecture.latent
            && self.keys.or_zero("attention.key_length_mla")? > 0
            && self.keys.or_zero("attention.value_length_mla")? > 0)
    }
}
