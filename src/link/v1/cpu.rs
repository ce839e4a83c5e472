//! The settings `cpu`, `cores` and `pasted-cores`.

use super::settings::known;
use crate::diagnostic::ValueProblem;
use crate::hardware::{Core, CpuLayout, CpuPreset, MAX_CPUS};
use crate::scenario::CpuChoice;
use crate::scenario::fields::{self, Read};

const PASTED: &str = "pasted";
const DEFAULT_CORES: u32 = 8;

/// The values of the three settings.
pub fn write(cpu: &CpuChoice) -> [String; 3] {
    let none = String::new;
    match cpu {
        CpuChoice::Unknown => [none(), none(), none()],
        CpuChoice::Preset(id) => [id.clone(), none(), none()],
        CpuChoice::Layout { layout, fast_cores } => {
            [layout.key().into(), fast_cores.to_string(), none()]
        }
        CpuChoice::Cores(cores) => {
            let cores = Vec::from_iter(cores.iter().map(write_core));
            [PASTED.into(), none(), cores.join(",")]
        }
        CpuChoice::Threads(threads) => [PASTED.into(), none(), threads.to_string()],
    }
}

pub fn read(cpu: &str, cores: &str, pasted: &str) -> Read<CpuChoice> {
    if let Some(layout) = CpuLayout::from_key(cpu) {
        let fast_cores = fields::optional(cores, fields::fast_cores)?.unwrap_or(DEFAULT_CORES);
        Ok(CpuChoice::Layout { layout, fast_cores })
    } else if cpu == PASTED {
        read_pasted(pasted).ok_or(ValueProblem::DamagedCores.into())
    } else {
        known(CpuPreset::by_id(cpu)).map(|preset| CpuChoice::Preset(preset.id.into()))
    }
}

/// `p0:0+8` is a performance core on NUMA node 0 with CPUs 0 and 8; `e` marks an efficiency core.
fn write_core(core: &Core) -> String {
    let cpus: Vec<String> = core.cpus.iter().map(u32::to_string).collect();
    let kind = if core.fast { 'p' } else { 'e' };
    format!("{kind}{}:{}", core.node, cpus.join("+"))
}

fn read_core(word: &str) -> Option<Core> {
    let (node, cpus) = word.get(1..)?.split_once(':')?;
    let cpu = |id: &str| id.parse().ok().filter(|id| *id < MAX_CPUS);
    Some(Core {
        cpus: cpus.split('+').map(cpu).collect::<Option<_>>()?,
        fast: word.starts_with('p'),
        node: node.parse().ok()?,
    })
}

fn read_pasted(text: &str) -> Option<CpuChoice> {
    if let Ok(threads @ 1..=MAX_CPUS) = text.parse() {
        return Some(CpuChoice::Threads(threads));
    }
    let words = text.split(',').take(MAX_CPUS as usize);
    let cores: Vec<Core> = words.map(read_core).collect::<Option<_>>()?;
    let has_fast_core = cores.iter().any(|core| core.fast);
    has_fast_core.then_some(CpuChoice::Cores(cores))
}
