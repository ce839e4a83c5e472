pub mod units;
pub mod engine;
pub mod gguf;
