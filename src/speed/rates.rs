//! The specifications of the devices that a launch uses, in bytes and operations a second.

use super::Constants;
use crate::backend::Efficiency;
use crate::hardware::{Card, Family, Gpu};
use crate::memory::Layout;

/// A desktop with two channels, between DDR4-3200 and DDR5-5600. It stands for RAM whose speed is not given.
pub const TYPICAL_RAM_GB_S: f64 = 35.0;

/// What a CPU gets of the bandwidth that an integrated GPU has, and at most. Both are assumed, not fitted.
const CPU_SHARE_OF_SHARED_RAM: f64 = 0.4;
const FASTEST_CPU_GB_S: f64 = 80.0;

/// A bandwidth below this is taken for a typing mistake.
const SLOWEST_RAM_GB_S: f64 = 0.1;

/// The matrix operations a second of a desktop CPU of about eight cores. It is assumed, not fitted.
const CPU_MATRIX_RATE: f64 = 600e9;
/// The most that two channels give. A machine with more has more channels, and is taken to have more cores in step.
const FASTEST_DESKTOP_RAM_GB_S: f64 = 65.0;

/// They stand for a GPU that is not in the catalogue.
const MID_RANGE_CARD: &str = "rtx-4070";
const MID_RANGE_INTEGRATED: &str = "radeon-780m";

const VOLTA: (u8, u8) = (7, 0);
const ADA: (u8, u8) = (8, 9);

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GpuRates {
    pub bandwidth: f64,
    /// PCIe, in one direction.
    pub link: f64,
    pub(super) fp32: f64,
    /// The clock cycles of all multiprocessors together, where they have tensor cores.
    tensor_cycles: Option<f64>,
    /// Another maker's rate in matrix products with many tokens.
    matrix: Option<f64>,
    /// The most tokens for which the vector kernel attends to a quantized cache (`ggml_cuda_get_best_fattn_kernel`).
    pub(super) vector_attention_tokens: u64,
}

impl GpuRates {
    pub fn of(gpu: &Gpu) -> Self {
        Self::with_efficiency(gpu, gpu.backend.rules().efficiency)
    }

    pub(super) fn with_efficiency(gpu: &Gpu, efficiency: Efficiency) -> Self {
        let mut rates = Self::by_specifications(gpu);
        rates.bandwidth *= efficiency.reading;
        rates.matrix = rates.matrix.map(|rate| rate * efficiency.multiplying);
        rates.tensor_cycles = rates
            .tensor_cycles
            .map(|cycles| cycles * efficiency.multiplying);
        rates
    }

    fn by_specifications(gpu: &Gpu) -> Self {
        let listed = gpu.card.filter(|card| card.bandwidth_gb_s > 0);
        let stand_in = if gpu.sharing().is_some() {
            MID_RANGE_INTEGRATED
        } else {
            MID_RANGE_CARD
        };
        let card = listed.or_else(|| Card::by_id(stand_in));
        let card = card.expect("the mid-range card is in the catalogue");
        let clock = f64::from(card.boost_mhz) * 1e6;
        // The GTX 16 series is Turing without them.
        let has_tensor_cores = card.compute_capability >= VOLTA && !card.id.starts_with("gtx");
        let bandwidth_gb_s = gpu.bandwidth_gb_s.unwrap_or(card.bandwidth_gb_s.into());
        // The stand-in's arithmetic is scaled like its bandwidth.
        let scale = if listed.is_some() {
            1.0
        } else {
            bandwidth_gb_s / f64::from(card.bandwidth_gb_s)
        };
        let clock = clock * scale;
        let f16 = (card.family != Family::Nvidia).then(|| f64::from(card.f16_gflops) * 1e9 * scale);
        Self {
            bandwidth: bandwidth_gb_s * 1e9,
            matrix: f16.map(|rate| rate * card.family.matrix_gain()),
            link: card.pcie_gb_s() * 1e9,
            fp32: f16.unwrap_or(2.0 * f64::from(card.cuda_cores) * clock),
            tensor_cycles: has_tensor_cores.then(|| f64::from(card.multiprocessors()) * clock),
            vector_attention_tokens: if (VOLTA..ADA).contains(&card.compute_capability) {
                1
            } else {
                2
            },
        }
    }

    /// The operations a second in quantized matrix products with many tokens.
    pub(super) fn matrix_rate(&self, constants: &Constants) -> f64 {
        match self.tensor_cycles {
            Some(cycles) => cycles * constants.operations_per_cycle,
            None => self.matrix.unwrap_or(self.fp32),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Rates {
    /// One for each of the machine's GPUs.
    pub gpus: Vec<GpuRates>,
    /// The back end's speed at a layer's fixed costs, beside CUDA's.
    pub launching: f64,
    pub cpu_matrix: f64,
    ram_bandwidth: f64,
    /// Of the cards in use.
    least_vram_bandwidth: f64,
    /// Of the first card in use, to which llama.cpp sends what is in RAM.
    link: f64,
}

impl Rates {
    pub fn of(layout: &Layout) -> Self {
        let gpus: Vec<GpuRates> = layout.machine.gpus.iter().map(GpuRates::of).collect();
        let in_use = || layout.main.placement.gpus.iter().map(|gpu| gpus[*gpu]);
        let ram_gb_s = layout.machine.ram_bandwidth_gb_s;
        let ram_gb_s = ram_gb_s.filter(|speed| speed.is_finite() && *speed > 0.0);
        let usual_gb_s = match layout.machine.sharing() {
            Some(_) => (gpus[0].bandwidth / 1e9 * CPU_SHARE_OF_SHARED_RAM).min(FASTEST_CPU_GB_S),
            None => TYPICAL_RAM_GB_S,
        };
        let ram_gb_s = ram_gb_s.unwrap_or(usual_gb_s).max(SLOWEST_RAM_GB_S);
        let desktops = (ram_gb_s / FASTEST_DESKTOP_RAM_GB_S).max(1.0);
        Self {
            launching: layout.main.rules().efficiency.launching,
            cpu_matrix: CPU_MATRIX_RATE * desktops,
            ram_bandwidth: ram_gb_s * 1e9,
            least_vram_bandwidth: in_use().fold(f64::MAX, |least, gpu| least.min(gpu.bandwidth)),
            link: in_use().next().map_or(f64::MAX, |gpu| gpu.link),
            gpus,
        }
    }

    /// RAM is never taken to outrun a card, so that a weight always gains by moving to one.
    pub fn ram(&self, constants: &Constants) -> f64 {
        let vram = self.least_vram_bandwidth * constants.vram_share;
        vram.min(self.ram_bandwidth * constants.ram_gain)
    }

    /// What crosses PCIe is first read from RAM.
    pub fn link(&self, share_of_peak: f64, constants: &Constants) -> f64 {
        self.ram(constants).min(self.link * share_of_peak)
    }
}
