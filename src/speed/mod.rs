//! Tokens per second, estimated from the bytes that each device reads.

use crate::memory::Layout;
use crate::model::{Group, Slot};
use crate::units::Tokens;

/// Tokens per second.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Speed {
    pub decode: f64,
    pub prefill: f64,
}

impl Speed {
    pub fn decode_in_words(self) -> String {
        let (low, high) = self.range();
        format!("{}–{}", crate::units::with_decimals(low.decode, 0), crate::units::with_decimals(high.decode, 0))
    }

    pub fn prefill_in_words(self) -> String {
        let (low, high) = self.range();
        format!("{}–{}", crate::units::with_decimals(low.prefill, 0), crate::units::with_decimals(high.prefill, 0))
    }

    /// The bounds that hold most measured runs.
    pub fn range(self) -> (Self, Self) {
        let scaled = |by: f64| Self { decode: self.decode * by, prefill: self.prefill * by };
        (scaled(0.75), scaled(1.25))
    }
}

/// Whether every card that the launch uses is in the catalogue. Otherwise an estimate serves only to compare.
pub fn is_known(layout: &Layout) -> bool {
    layout.main.placement.gpus.iter().all(|gpu| layout.machine.gpus[*gpu].card.is_some())
}

/// The speed with `depth` tokens in the context.
pub fn estimate(layout: &Layout, depth: Tokens) -> Speed {
    let (context, model) = (&layout.main, layout.main.model);
    let rate = |on_gpu: bool| if on_gpu { 400e9 } else { 40e9 };
    let mut seconds = 0.0;
    for (weight, device) in model.weights.iter().zip(&context.placement.weights).filter(|(w, _)| w.slot != Slot::Input)
    {
        let share =
            if weight.role.group() == Group::Experts { model.experts_used as f64 / model.experts as f64 } else { 1.0 };
        seconds += device.map_or(0.0, |device| weight.size.0 as f64 * share / rate(device.is_gpu()));
    }
    for cache in context.layer_caches().iter().flatten() {
        seconds += (cache.cell_size() * depth.0.min(cache.stream_cells)).0 as f64 / rate(cache.device.is_gpu());
    }
    Speed { decode: 1.0 / seconds, prefill: 20.0 / seconds }
}
