//! Everything about a machine that memory and speed depend on.

use super::{Gpu, System};
use crate::units::Bytes;

/// The hardware to plan for.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// In CUDA's order. A machine may have none.
    pub gpus: Vec<Gpu>,
    /// The RAM that llama.cpp may use.
    pub ram: Bytes,
    /// The measured or expected read speed of the RAM, where it is known.
    pub ram_bandwidth_gb_s: Option<f64>,
    /// The operating system.
    pub system: System,
}

impl Default for Machine {
    fn default() -> Self {
        Self { gpus: Vec::new(), ram: Bytes::mib(32_768), ram_bandwidth_gb_s: None, system: System::default() }
    }
}

impl Machine {
    /// The machine by its GPUs, such as "RTX 3090 + 3 × Tesla P40" or "No GPU".
    pub fn name(&self) -> String {
        if self.gpus.is_empty() {
            return "No GPU".to_owned();
        }
        let runs = self.gpus.chunk_by(|a, b| a.name == b.name).map(|run| match run.len() {
            1 => run[0].name.clone(),
            count => format!("{count} × {}", run[0].name),
        });
        runs.collect::<Vec<_>>().join(" + ")
    }
}
