//! A GPU as a tool printed it, and the budget that follows.

use crate::hardware::{Card, Gpu, GpuSpec, System, gpu, reserve};
use crate::units::Bytes;

/// What running a model adds to the bare CUDA context: up to about 100 MiB in public logs.
const GROWTH_WHEN_RUNNING_MIB: u64 = 128;

/// A GPU in a paste.
#[derive(Clone, Debug, PartialEq)]
pub struct FoundGpu {
    /// As printed, which may be cut short.
    pub name: String,
    /// As printed.
    pub total_mib: u64,
    /// As printed, or the total less what is free.
    pub used_mib: Option<u64>,
    /// The catalogue's entry, where both name and memory agree with one.
    pub card: Option<&'static Card>,
    /// Whether the figures are CUDA's (`--list-devices`) and not nvidia-smi's.
    pub is_from_cuda: bool,
    /// Whether a display is active on it, where the text says.
    pub drives_display: Option<bool>,
    /// As `CUDA_VISIBLE_DEVICES` can name it, in lower case.
    pub uuid: Option<String>,
}

impl FoundGpu {
    pub(super) fn from_smi(name: String, total_mib: u64, used_mib: Option<u64>) -> Self {
        Self {
            name,
            total_mib,
            used_mib,
            card: None,
            is_from_cuda: false,
            drives_display: None,
            uuid: None,
        }
    }

    pub(super) fn from_cuda(name: String, total_mib: u64, free_mib: Option<u64>) -> Self {
        let used_mib = free_mib.and_then(|free| total_mib.checked_sub(free));
        Self {
            is_from_cuda: true,
            ..Self::from_smi(name, total_mib, used_mib)
        }
    }

    /// The GPU with nothing on it but the system.
    pub fn gpu(&self, system: System) -> Gpu {
        let name = self
            .card
            .map_or(self.name.as_str(), |card| card.name)
            .to_owned();
        Gpu::new(
            name,
            Bytes::mib(self.cuda_total_mib(system)),
            self.card,
            system,
        )
    }

    /// The GPU with whatever is in use on it staying there.
    pub fn gpu_now(&self, system: System) -> Gpu {
        self.gpu(system).with_in_use(self.held_by_others(system))
    }

    pub(crate) fn spec(&self, system: System) -> GpuSpec {
        let total_mib = self.cuda_total_mib(system);
        let usual_mib = self.card.map(|card| card.cuda_total_mib(system));
        GpuSpec {
            card: self.card.map(|card| card.id.to_owned()),
            total: (usual_mib != Some(total_mib)).then_some(Bytes::mib(total_mib)),
            in_use: self.held_by_others(system),
            drives_desktop: self.drives_display,
            in_cuda_order: self.is_from_cuda,
        }
    }

    fn held_by_others(&self, system: System) -> Bytes {
        let used_mib = self.used_mib.unwrap_or(0);
        if !self.is_from_cuda {
            return Bytes::mib(used_mib);
        }
        // CUDA's figure includes the bare context of the program that asked.
        let context_mib = gpu::context_mib(self.card, self.cuda_total_mib(system));
        Bytes::mib((used_mib + GROWTH_WHEN_RUNNING_MIB).saturating_sub(context_mib))
    }

    fn cuda_total_mib(&self, system: System) -> u64 {
        if self.is_from_cuda {
            return self.total_mib;
        }
        // Old drivers print a total that is already net of their own share. A total outside
        // that range has ECC set the other way.
        let usual = self
            .card
            .map(|card| card.cuda_total_mib(system)..=card.smi_total_mib.into());
        match usual {
            Some(usual) if usual.contains(&self.total_mib) => *usual.start(),
            _ => reserve::estimated_cuda_total_mib(self.total_mib, system),
        }
    }

    /// Whether another tool's output could be describing this same card.
    pub(super) fn could_be(&self, other: &Self) -> bool {
        let same_model = self
            .card
            .zip(other.card)
            .is_none_or(|(own, others)| own.id == others.id);
        same_model && self.total_mib.abs_diff(other.total_mib) <= self.total_mib / 10
    }
}
