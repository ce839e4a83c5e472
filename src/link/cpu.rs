//! The CPU that the `taskset` command is for.

use super::{Key, Settings};
use crate::hardware::{CPU_PRESETS, Core, CpuLayout, CpuPreset, MAX_CPUS, Pinning};
use crate::pasted::FoundMachine;
use crate::units::parse_count;

#[derive(Clone, Debug, PartialEq)]
pub struct Cpu {
    pub name: String,
    /// The user has not said which CPU they have.
    pub is_assumed: bool,
    pub cores: Vec<Core>,
    pub pinning: Pinning,
}

impl Default for Cpu {
    fn default() -> Self {
        Self {
            is_assumed: true,
            ..Self::with_cores(CPU_PRESETS[0].name.into(), CPU_PRESETS[0].cores())
        }
    }
}

impl Cpu {
    pub const PASTED: &str = "pasted";

    fn with_cores(name: String, cores: Vec<Core>) -> Self {
        Self {
            name,
            is_assumed: false,
            pinning: Pinning::of_cores(&cores),
            cores,
        }
    }

    pub(super) fn read(settings: &Settings) -> Result<Self, (Key, String)> {
        let choice = settings.get(Key::Cpu);
        if let Some(preset) = CpuPreset::by_id(choice) {
            Ok(Self::with_cores(preset.name.into(), preset.cores()))
        } else if let Some(layout) = CpuLayout::from_key(choice) {
            let count = parse_count(settings.get(Key::Cores))
                .ok()
                .filter(|count| (1..=512).contains(count));
            let count = count.ok_or((
                Key::Cores,
                "it takes a number of cores from 1 to 512".into(),
            ))?;
            Ok(Self::with_cores(
                format!("CPU with {count} performance cores ({})", layout.label()),
                layout.cores(count, 0),
            ))
        } else if choice == Self::PASTED {
            Self::read_pasted(settings.get(Key::PastedCores))
                .ok_or((Key::Cpu, "paste your machine again".into()))
        } else {
            Ok(Self::default())
        }
    }

    /// A paste's cores as words such as `p0:0+8` and `e0:16`: kind, NUMA node and CPUs. Or just a count of threads.
    pub fn write_pasted(report: &FoundMachine) -> Option<String> {
        let word = |core: &Core| {
            let cpus: Vec<String> = core.cpus.iter().map(u32::to_string).collect();
            format!(
                "{}{}:{}",
                if core.fast { 'p' } else { 'e' },
                core.node,
                cpus.join("+")
            )
        };
        let pinning = report.pinning.as_ref()?;
        Some(match pinning.cpus {
            Some(_) => report.cores.iter().map(word).collect::<Vec<_>>().join(","),
            None => pinning.threads.to_string(),
        })
    }

    fn read_pasted(text: &str) -> Option<Self> {
        let name = "pasted CPU".to_string();
        if let Ok(threads @ 1..=MAX_CPUS) = text.parse() {
            return Some(Self {
                name,
                is_assumed: false,
                cores: Vec::new(),
                pinning: Pinning::of_count(threads),
            });
        }
        let core = |word: &str| {
            let (node, cpus) = word.get(1..)?.split_once(':')?;
            let cpus = cpus
                .split('+')
                .map(|cpu| cpu.parse().ok().filter(|cpu| *cpu < MAX_CPUS))
                .collect::<Option<_>>()?;
            Some(Core {
                cpus,
                fast: word.starts_with('p'),
                node: node.parse().ok()?,
            })
        };
        let cores: Vec<Core> = text
            .split(',')
            .take(MAX_CPUS as usize)
            .map(core)
            .collect::<Option<_>>()?;
        cores
            .iter()
            .any(|core| core.fast)
            .then(|| Self::with_cores(name, cores))
    }
}
