//! Recognises the files that people mistake for a GGUF.

use super::GgufError;

/// Enough to tell every kind below.
pub const SNIFF_BYTES: usize = 24;

pub fn identify(start: &[u8]) -> GgufError {
    let text = start
        .strip_prefix(b"\xEF\xBB\xBF")
        .unwrap_or(start)
        .trim_ascii_start();
    match start {
        [] => GgufError::Empty,
        [b'l', b'm', b'g', b'g', ..]
        | [b'f', b'm', b'g', b'g', ..]
        | [b't', b'j', b'g', b'g', ..] => GgufError::Ggml,
        // The length of a JSON table, then the table.
        [_, _, _, _, 0, 0, 0, 0, b'{', ..] => GgufError::Safetensors,
        _ if text.starts_with(b"version https://git") => GgufError::LfsPointer,
        _ if text.starts_with(b"<") => GgufError::Html,
        _ => GgufError::NotGguf,
    }
}
