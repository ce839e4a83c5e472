//! Measured speeds: the output of `llama-bench`, or the timings in a server's log or response.

mod bench;
mod timings;

use crate::launch::WrittenFlag;
use crate::speed::Test;
use crate::units::{Bytes, Tokens};

pub const MAX_MEASUREMENT_BYTES: usize = super::MAX_LOG_BYTES;
/// Only the last runs of a longer series are used.
const MAX_RUNS: usize = 200;

/// One speed.
#[derive(Clone, Debug, PartialEq)]
pub struct MeasuredRun {
    pub test: Test,
    pub depth: Tokens,
    pub tokens_per_second: f64,
    /// A server's timings do not say what ran.
    pub bench: Option<BenchSetup>,
}

/// What `llama-bench` says that it ran.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct BenchSetup {
    /// Such as "qwen3moe 30B.A3B Q4_K - Medium".
    pub model: String,
    /// Such as "CUDA".
    pub backend: Option<String>,
    pub weights: Option<Bytes>,
    pub parameters: Option<f64>,
    /// Its settings, as llama-server's flags.
    pub flags: Vec<WrittenFlag>,
    /// `--fit-target` placed the model, in a way that the output does not show.
    pub is_placed_by_fit: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    /// At least one.
    pub runs: Vec<MeasuredRun>,
    /// The names of the cards, where the text has them.
    pub cards: Vec<String>,
}

impl Measurement {
    pub fn read(text: &str) -> Result<Self, String> {
        if text.len() > MAX_MEASUREMENT_BYTES {
            let limit = MAX_MEASUREMENT_BYTES >> 20;
            return Err(format!("The measurement is over the limit of {limit} MiB."));
        }
        let lines: Vec<String> = super::text::clean_lines(text).collect();
        let (mut runs, mut cards) = bench::read(&lines);
        if runs.is_empty() {
            runs = timings::read(&lines)?;
        }
        runs.retain(|run| run.tokens_per_second > 0.0);
        if runs.is_empty() {
            return Err("No speed was found. Give the output of llama-bench with its header (a table, CSV or JSON), or the \"eval time\" lines of a server's log.".into());
        }
        runs.drain(..runs.len().saturating_sub(MAX_RUNS));
        if cards.is_empty() {
            let gpus = super::Log::from_lines(lines).map(|log| log.gpus);
            cards.extend(gpus.into_iter().flatten().map(|gpu| gpu.name));
        }
        Ok(Self { runs, cards })
    }
}
