//! How fast each device and the link between them work, and so how long a pass takes.

use super::Tuning;
use super::work::{Load, Pass};
use crate::hardware::Card;
use crate::memory::Layout;

/// A desktop with two channels, between DDR4-3200 and DDR5-5600. It stands for RAM whose speed is not given.
pub const TYPICAL_RAM_GB_S: f64 = 35.0;

/// It stands for a card that is not in the catalogue.
const MID_RANGE_CARD: &str = "rtx-4070";

/// Operations a second on a desktop CPU of about eight cores. Assumed: no measured run depends on them.
const CPU_MATRIX_RATE: f64 = 600e9;
const CPU_ATTENTION_RATE: f64 = 150e9;

/// A bandwidth below this is a slip of the keyboard.
const SLOWEST_RAM_GB_S: f64 = 0.1;

/// A card's specifications, in bytes and operations a second.
#[derive(Clone, Copy, Debug)]
struct Peak {
    bandwidth: f64,
    fp32: f64,
    link: f64,
    has_tensor_cores: bool,
}

impl Peak {
    fn of(card: &Card) -> Self {
        Self {
            bandwidth: f64::from(card.bandwidth_gb_s) * 1e9,
            fp32: 2.0 * f64::from(card.cuda_cores) * f64::from(card.boost_mhz) * 1e6,
            link: card.pcie_gb_s() * 1e9,
            // The GTX 16 series is Turing without them.
            has_tensor_cores: card.compute_capability >= (7, 0) && !card.id.starts_with("gtx"),
        }
    }

    fn seconds(&self, load: &Load, tuning: &Tuning) -> f64 {
        let matrix_rate = self.fp32
            * if self.has_tensor_cores {
                tuning.tensor_core_gain
            } else {
                1.0
            };
        load.bytes / (self.bandwidth * tuning.vram_share)
            + (load.dense_operations + load.attention_operations) / matrix_rate
            + load.expert_operations / (matrix_rate * tuning.expert_share)
            + load.quantized_attention_operations / (self.fp32 * tuning.quantized_attention_share)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Hardware {
    /// The GPUs in use, in llama.cpp's order, each with its index in the machine.
    gpus: Vec<(usize, Peak)>,
    ram_bandwidth: f64,
}

impl Hardware {
    pub fn of(layout: &Layout) -> Self {
        let peak = |gpu: &usize| {
            let card = layout.machine.gpus[*gpu]
                .card
                .or_else(|| Card::by_id(MID_RANGE_CARD));
            (
                *gpu,
                Peak::of(card.expect("the mid-range card is in the catalogue")),
            )
        };
        let ram_gb_s = layout
            .machine
            .ram_bandwidth_gb_s
            .filter(|speed| speed.is_finite() && *speed > 0.0);
        Self {
            gpus: layout.main.placement.gpus.iter().map(peak).collect(),
            ram_bandwidth: ram_gb_s.unwrap_or(TYPICAL_RAM_GB_S).max(SLOWEST_RAM_GB_S) * 1e9,
        }
    }

    /// The devices take turns, so their times add up.
    pub fn seconds(&self, pass: &Pass, tuning: &Tuning) -> f64 {
        // RAM is never taken to outrun a card, so that a weight always gains by moving to one.
        let vram_rates = self
            .gpus
            .iter()
            .map(|(_, peak)| peak.bandwidth * tuning.vram_share);
        let ram_rate = vram_rates.fold(self.ram_bandwidth * tuning.ram_gain, f64::min);
        let link_rate = |share: f64| {
            self.gpus
                .first()
                .map_or(ram_rate, |(_, peak)| ram_rate.min(peak.link * share))
        };

        let on_gpus: f64 = self
            .gpus
            .iter()
            .map(|(gpu, peak)| peak.seconds(&pass.gpus[*gpu], tuning))
            .sum();
        let on_cpu = pass.host.bytes / ram_rate
            + (pass.host.dense_operations + pass.host.expert_operations) / CPU_MATRIX_RATE
            + (pass.host.attention_operations + pass.host.quantized_attention_operations)
                / CPU_ATTENTION_RATE;
        let on_link = pass.staged_bytes / link_rate(tuning.staging_share)
            + pass.crossing_bytes / link_rate(tuning.cache_link_share);
        let waiting = pass.blocks as f64 * tuning.block_microseconds
            + f64::from(pass.handoffs) * tuning.handoff_microseconds;
        on_gpus + on_cpu + on_link + waiting * 1e-6
    }
}
