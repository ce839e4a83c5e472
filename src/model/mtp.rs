//! Files that have the tensors of multi-token prediction, and have lost the key that claims them.

use super::weight::split_block;
use crate::gguf::{Header, Metadata, Value};

/// The metadata that the file should have had, and the `--override-kv` values that give it to llama.cpp.
pub fn restore_lost_keys(header: &Header, architecture: &str) -> (Metadata, Vec<String>) {
    let mut metadata = header.metadata.clone();
    let mut repairs = Vec::new();
    let blocks = header
        .tensors
        .iter()
        .filter_map(|tensor| split_block(&tensor.name));
    let mtp_blocks = blocks
        .filter(|(_, name)| name.starts_with("nextn."))
        .map(|(block, _)| block as u64);
    let key = |name: &str| format!("{architecture}.{name}");

    if let (Some(first), Some(last)) = (mtp_blocks.clone().min(), mtp_blocks.max())
        && metadata.int(&key("nextn_predict_layers")).unwrap_or(0) == 0
    {
        for (name, value) in [
            ("nextn_predict_layers", last - first + 1),
            ("block_count", last + 1),
        ] {
            if metadata.int(&key(name)) != Some(value) {
                repairs.push(format!("{}=int:{value}", key(name)));
                metadata.insert(key(name), Value::Int(value as i64));
            }
        }
    }
    (metadata, repairs)
}
