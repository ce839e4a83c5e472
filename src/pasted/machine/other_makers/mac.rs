//! A Mac, from `system_profiler`, `sysctl` and `sw_vers`.

use crate::backend::Backend;
use crate::hardware::{Card, MAX_CPUS, System};
use crate::pasted::fields::{gpu_mib, integer};
use crate::pasted::machine::FoundGpu;
use crate::pasted::text::{Line, values};
use crate::units::Bytes;

const FIRST_MACOS_WITH_LARGER_LIMIT: u64 = 26;
const MAX_RAM: Bytes = Bytes::mib(4 << 20);

pub struct Mac {
    pub chip: Option<String>,
    pub ram: Option<Bytes>,
    /// The performance cores, which llama.cpp takes for its threads.
    pub threads: Option<u32>,
    version: Option<u64>,
    gpu_cores: Option<u64>,
    /// `iogpu.wired_limit_mb`, where it is set.
    limit_mib: Option<u64>,
}

/// The 8 of "12 (8 performance and 4 efficiency)". The fastest kind is named first.
fn fastest_cores(value: &str) -> Option<u64> {
    integer(value.split_once('(')?.1.split(' ').next()?)
}

impl Mac {
    pub fn read(lines: &[Line]) -> Option<Self> {
        let chip_in = |label| {
            lines.iter().find_map(|line| {
                let name = line.value_of(label)?;
                name.starts_with("apple m").then(|| line.as_printed(name))
            })
        };
        let labels = ["chip", "chipset model", "machdep.cpu.brand_string"];
        let chip = labels.into_iter().find_map(chip_in);
        let first = |label, read: fn(&str) -> Option<u64>| values(lines, label).find_map(read);
        let threads = first("hw.perflevel0.physicalcpu", integer)
            .or(first("total number of cores", fastest_cores));
        let limit_mib = first("iogpu.wired_limit_mb", |value| {
            gpu_mib(value.rsplit(' ').next()?)
        });
        let ram = first("hw.memsize", integer).map(Bytes).or_else(|| {
            let gib = first("memory", |value| {
                integer(value.strip_suffix("gb")?.trim_end())
            })?;
            chip.is_some().then(|| Bytes::mib(1024) * gib)
        });
        let mac = Self {
            chip,
            ram: ram.filter(|ram| (Bytes::mib(1024)..=MAX_RAM).contains(ram)),
            threads: threads
                .filter(|count| (1..=MAX_CPUS.into()).contains(count))
                .map(|count| count as u32),
            version: first("productversion", |value| integer(value.split('.').next()?)),
            gpu_cores: first("total number of cores", integer),
            limit_mib: limit_mib.filter(|mib| *mib > 0),
        };
        let is_mac =
            mac.chip.is_some() || mac.threads.is_some() || mac.ram.is_some() || limit_mib.is_some();
        is_mac.then_some(mac)
    }

    pub fn system(&self) -> System {
        if self.version >= Some(FIRST_MACOS_WITH_LARGER_LIMIT) {
            System::MacOs26
        } else {
            System::MacOs
        }
    }

    pub(super) fn card(&self) -> Option<&'static Card> {
        let chip = self.chip.as_ref()?;
        let find = |variant: String| Card::find(&format!("{chip} {variant}")).ok();
        let by_cores = self.gpu_cores.and_then(|n| find(format!("{n}-core")));
        let gb = self.ram.map(|ram| ram.whole_mib() / 1024);
        let by_ram = gb.and_then(|gb| find(format!("{gb}GB")));
        by_cores.or(by_ram).or(Card::find(chip).ok())
    }

    pub(super) fn gpu(&self) -> Option<FoundGpu> {
        Some(FoundGpu {
            is_integrated: true,
            backend: Some(Backend::Metal),
            ..FoundGpu::from_other_tool(self.chip.clone()?, self.limit_mib, None)
        })
    }
}
