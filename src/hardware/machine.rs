//! Everything about a machine that memory and speed depend on.

use super::{Card, CardError, Correction, Gpu, System};
use crate::units::Bytes;

/// The hardware to plan for.
#[derive(Clone, Debug, PartialEq)]
pub struct Machine {
    /// In CUDA's order. A machine may have none.
    #[doc(hidden)]
    pub gpus: Vec<Gpu>,
    /// The RAM that llama.cpp may use.
    #[doc(hidden)]
    pub ram: Bytes,
    /// The measured or expected read speed of the RAM, where it is known.
    #[doc(hidden)]
    pub ram_bandwidth_gb_s: Option<f64>,
    /// The operating system.
    #[doc(hidden)]
    pub system: System,
    /// Replaces the whole reserve of each card.
    #[doc(hidden)]
    pub reserve: Option<Bytes>,
    /// What a measurement has shown of its speeds.
    #[doc(hidden)]
    pub correction: Option<Correction>,
}

impl Default for Machine {
    fn default() -> Self {
        Self {
            gpus: Vec::new(),
            ram: Bytes::mib(32_768),
            ram_bandwidth_gb_s: None,
            system: System::default(),
            reserve: None,
            correction: None,
        }
    }
}

impl Machine {
    /// A headless Linux machine with no GPU, and the RAM that llama.cpp may use.
    pub fn new(ram: Bytes) -> Self {
        Self {
            ram,
            ..Self::default()
        }
    }

    /// Adds a card of the catalogue, matched loosely: "4090" or "RTX 4090".
    pub fn with_card(mut self, name: &str) -> Result<Self, CardError> {
        self.gpus.push(Card::find(name)?.gpu(self.system));
        Ok(self)
    }

    /// Adds a card by the memory that CUDA sees on it.
    pub fn with_vram(mut self, total: Bytes) -> Self {
        self.gpus.push(Gpu::of_size(total, self.system));
        self
    }

    /// The machine by its GPUs, such as "RTX 3090 + 3 × Tesla P40" or "No GPU".
    #[doc(hidden)]
    pub fn name(&self) -> String {
        if self.gpus.is_empty() {
            return "No GPU".to_owned();
        }
        let runs = self
            .gpus
            .chunk_by(|a, b| a.name == b.name)
            .map(|run| match run.len() {
                1 => run[0].name.clone(),
                count => format!("{count} × {}", run[0].name),
            });
        runs.collect::<Vec<_>>().join(" + ")
    }
}
