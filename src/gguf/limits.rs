//! Limits on a header, each far above real use. A count from a file is checked against them before anything is read.

/// The largest real header, Gemma 4's, has 15 MiB.
pub const MAX_HEADER_BYTES: u64 = 128 << 20;
pub const MAX_KEYS: u64 = 4096;
pub const MAX_KEY_BYTES: u64 = 1024;
/// Over all shards. Kimi-K2.6 has 1096.
pub const MAX_TENSORS: u64 = 65_536;
pub const MAX_TENSOR_NAME_BYTES: u64 = 63;
pub const MAX_DIMENSION: u64 = 1 << 32;
pub const MAX_TENSOR_VALUES: u64 = 1 << 42;
pub const MAX_FILE_BYTES: u64 = 1 << 46;
pub const MAX_SHARDS: u32 = 4096;

/// No more than one chunk is read beyond a header.
pub const FIRST_CHUNK_BYTES: u64 = 64 << 10;
pub const MAX_CHUNK_BYTES: u64 = 1 << 20;

/// Longer strings (chat templates, licences) and arrays say nothing about memory, and are skipped.
pub const MAX_KEPT_TEXT_BYTES: u64 = 512;
pub const MAX_KEPT_ITEMS: u64 = 1024;
