//! Keys whose length llama.cpp checks before it loads a tensor.

use super::ModelError;
use crate::gguf::{Metadata, Value};

/// `LLAMA_MAX_LAYERS`
pub const MAX_LAYERS: u64 = 512;
/// Each holds one value for all layers, or exactly one for each.
const PER_LAYER_KEYS: [&str; 6] = [
    "feed_forward_length",
    "expert_feed_forward_length",
    "expert_used_count",
    "attention.head_count",
    "attention.head_count_kv",
    "attention.recurrent_layers",
];
/// M-RoPE's time, height, width and extra sections.
const ROPE_SECTIONS: u64 = 4;

/// Follows `llama_model_loader::get_key_or_arr`.
pub fn require_lengths(metadata: &Metadata, architecture: &str) -> Result<(), ModelError> {
    let Some(layers) = metadata
        .int(&format!("{architecture}.block_count"))
        .filter(|layers| *layers > 0)
    else {
        return Ok(());
    };
    if layers > MAX_LAYERS {
        return Err(ModelError::TooManyLayers(layers));
    }
    let per_layer = PER_LAYER_KEYS.map(|name| (name, layers));
    for (name, expected) in per_layer
        .into_iter()
        .chain([("rope.dimension_sections", ROPE_SECTIONS)])
    {
        let key = format!("{architecture}.{name}");
        match metadata.get(&key) {
            Some(Value::Ints(values)) if values.len() as u64 != expected => {
                return Err(ModelError::WrongLength {
                    key,
                    length: values.len(),
                    expected,
                });
            }
            // Too long to be kept, or not of integers.
            Some(Value::Skipped) => return Err(ModelError::BadValue(key)),
            _ => {}
        }
    }
    Ok(())
}
