//! How many published runs stand behind an estimate.

use super::Speed;
use crate::backend::Backend;
use crate::hardware::{Family, Gpu};
use crate::memory::Layout;

/// The integrated GPUs of AMD and NVIDIA that have runs.
const MEASURED_INTEGRATED: [&str; 3] = ["ryzen-ai-max-395", "gb10", "jetson-agx-orin-64gb"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Evidence {
    Ample,
    /// A few devices of the kind, on builds that differ much.
    Thin,
    None,
}

impl Evidence {
    /// The weakest among the GPUs in use. A measurement of the machine is ample.
    pub fn of(layout: &Layout) -> Self {
        let (machine, gpus) = (layout.machine, layout.main.placement.gpus.iter());
        if machine.correction.is_some() {
            return Self::Ample;
        }
        let weakest = gpus.map(|gpu| Self::for_gpu(&machine.gpus[*gpu])).max();
        weakest.unwrap_or(Self::Ample)
    }

    fn for_gpu(gpu: &Gpu) -> Self {
        let Some(card) = gpu.card else {
            return Self::None;
        };
        match (card.family, gpu.backend) {
            (Family::Apple | Family::AppleWithMatrixUnits, _) => Self::Ample,
            _ if card.shares_ram && !MEASURED_INTEGRATED.contains(&card.id) => Self::None,
            (Family::Nvidia, Backend::Cuda) if !card.shares_ram => Self::Ample,
            (Family::Nvidia, Backend::Cuda)
            | (Family::Rdna3 | Family::Rdna4, _)
            | (Family::Xe2, Backend::Sycl) => Self::Thin,
            _ => Self::None,
        }
    }

    /// From the bounds that hold most runs on a well-measured card.
    pub fn widen(self, (low, high): (Speed, Speed)) -> (Speed, Speed) {
        let widening = match self {
            Self::Ample => 1.0,
            Self::Thin => 1.2,
            Self::None => 1.6,
        };
        let scaled = |speed: Speed, factor: f64| Speed {
            decode: speed.decode * factor,
            prefill: speed.prefill * factor,
        };

        (scaled(low, 1.0 / widening), scaled(high, widening))
    }
}
