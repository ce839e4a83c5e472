//! A model of graphics card: its specifications, and how much of its memory CUDA sees.

use std::num::NonZeroU32;

use super::catalogue::{CARDS, DEFAULT_IDS};
use super::{Gpu, System, reserve};
use crate::units::Bytes;

/// An entry of the catalogue.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Card {
    /// The stable name used in links, such as "rtx-4090".
    pub id: &'static str,
    /// The name shown to people.
    pub name: &'static str,
    /// The size on the box.
    pub memory_gb: u32,
    /// The total that nvidia-smi prints.
    pub smi_total_mib: u32,
    /// The lowest total that CUDA reports on Linux, where a log shows one.
    pub linux_total_mib: Option<NonZeroU32>,
    /// The same on Windows.
    pub windows_total_mib: Option<NonZeroU32>,
    /// Whether its memory is the machine's RAM, so that moving weights off the GPU frees nothing.
    pub shares_ram: bool,
    /// Peak memory bandwidth.
    pub bandwidth_gb_s: u32,
    /// FP32 cores.
    pub cuda_cores: u32,
    /// The rated boost clock. A laptop's depends on its power limit.
    pub boost_mhz: u32,
    /// CUDA's major and minor version of the chip.
    pub compute_capability: (u8, u8),
    /// The newest PCIe generation that it speaks.
    pub pcie_generation: u8,
    /// The most PCIe lanes that it uses.
    pub pcie_lanes: u8,
}

impl Card {
    /// The whole catalogue, by family, newest first.
    pub fn all() -> &'static [Self] {
        CARDS
    }

    /// The card with exactly this id.
    pub fn by_id(id: &str) -> Option<&'static Self> {
        CARDS.iter().find(|card| card.id == id)
    }

    /// The cards shown when none is chosen.
    pub fn defaults() -> [&'static Self; 5] {
        DEFAULT_IDS.map(|id| Self::by_id(id).expect("the default cards are in the catalogue"))
    }

    /// This card in a machine that runs `system`.
    pub fn gpu(&'static self, system: System) -> Gpu {
        let total = Bytes::mib(self.cuda_total_mib(system));
        Gpu::new(self.name.to_owned(), total, Some(self), system)
    }

    /// Whether the total on `system` is worked out from nvidia-smi's, for want of a log.
    pub fn is_estimated(&self, system: System) -> bool {
        self.logged_total_mib(system).is_none()
    }

    /// The peak speed of its PCIe link in one direction.
    pub fn pcie_gb_s(&self) -> f64 {
        let lane_mb_s = match self.pcie_generation {
            ..=3 => 985.0,
            4 => 1969.0,
            _ => 3938.0,
        };
        lane_mb_s * f64::from(self.pcie_lanes) / 1000.0
    }

    /// Streaming multiprocessors, with which the CUDA context grows.
    pub fn multiprocessors(&self) -> u32 {
        let cores_in_each = match self.compute_capability {
            (6 | 8, 0) | (7, _) => 64,
            _ => 128,
        };
        self.cuda_cores / cores_in_each
    }

    pub(crate) fn cuda_total_mib(&self, system: System) -> u64 {
        match self.logged_total_mib(system) {
            Some(total) => total.get().into(),
            None => reserve::estimated_cuda_total_mib(self.smi_total_mib.into(), system),
        }
    }

    fn logged_total_mib(&self, system: System) -> Option<NonZeroU32> {
        match system {
            System::LinuxHeadless | System::LinuxDesktop => self.linux_total_mib,
            System::Windows => self.windows_total_mib,
        }
    }
}
