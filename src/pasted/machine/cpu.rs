//! The processor, from the best of the outputs that describe it, and the advice that follows.

use super::cpuinfo::{self, CpuInfo};
use super::extensions::Flags;
use super::lscpu::{self, Summary};
use super::notes::Notes;
use super::topology::Topology;
use super::{FoundMachine, cpu_table, windows};
use crate::diagnostic::{MachineWarning, PasteError};
use crate::hardware::{Core, CpuPreset, Pinning, System};
use crate::pasted::fields::contains_any;
use crate::pasted::text::Line;

const SERVER_CHIPS: [&str; 2] = ["xeon", "epyc"];

/// A machine with only its CPU filled in, and its system if that is Windows or WSL2.
pub(super) fn read(lines: &[Line], notes: &mut Notes) -> Result<FoundMachine, PasteError> {
    let name = lscpu::model_name(lines);
    let lower_name = name.as_deref().unwrap_or("").to_ascii_lowercase();
    let flags = Flags::read(lines);
    let on_windows = windows::processors(lines);
    let is_windows = on_windows.is_some();
    let summary = lscpu::read(lines)?.or(on_windows);
    let mut count = summary.as_ref().and_then(Summary::fast_cores);

    let mut topology = cpu_table::read(lines, notes)?;
    match cpuinfo::read(lines)? {
        CpuInfo::Cores(from_cpuinfo) => topology = topology.or(Some(from_cpuinfo)),
        CpuInfo::Count(cpus) => count = count.or(Some(cpus)),
        CpuInfo::CutShort if topology.is_none() => {
            notes.add(MachineWarning::CpuInfoCutShort);
        }
        CpuInfo::CutShort | CpuInfo::Absent => {}
    }
    let topology = topology.filter(|topology| is_complete(topology, summary.as_ref(), notes));

    // Azure has the same hypervisor, on server chips.
    let mut fields = lines.iter().filter_map(Line::field);
    let is_hyper_v = fields.any(|(_, value)| value == "microsoft");
    let is_wsl = is_hyper_v && !contains_any(&lower_name, &SERVER_CHIPS);
    let mut cores = topology.as_ref().map(Topology::cores).unwrap_or_default();
    let mut pinning = count.map(Pinning::of_count);
    if let Some(topology) = &topology {
        let listed = Pinning::of_cores(&cores);
        if !is_wsl && (topology.shows_core_kinds() || has_one_kind_of_core(&lower_name)) {
            note_caveats(topology, flags.has_hypervisor(), notes);
            pinning = Some(listed);
        } else {
            pinning = Some(Pinning::of_count(listed.threads));
            cores.clear();
        }
    }
    // A known chip's name gives its layout, if all of its CPUs are online.
    let is_virtual = is_hyper_v || flags.has_hypervisor();
    if cores.is_empty()
        && !is_virtual
        && let Some(chip) = CpuPreset::named_in(&lower_name)
        && let Some(summary) = &summary
        && summary.online == summary.cpus
        && summary.cpus as usize == chip.cores().iter().flat_map(|core| &core.cpus).count()
    {
        pinning = Some(Pinning::of_count(chip.fast_cores));
        if !is_windows {
            cores = chip.cores();
            pinning = Some(chip.pinning());
        }
    }
    if is_wsl {
        notes.add(MachineWarning::Wsl);
    } else if !is_windows && cores.is_empty() && (pinning.is_some() || summary.is_some()) {
        notes.add(MachineWarning::NoCpuList);
    }
    note_numa(&cores, lscpu::numa_nodes(lines), notes);
    Ok(FoundMachine {
        pinning,
        cores,
        cpu_name: name,
        extensions: flags.extensions(),
        system: (is_windows || is_wsl).then_some(System::Windows),
        ..FoundMachine::default()
    })
}

fn is_complete(topology: &Topology, summary: Option<&Summary>, notes: &mut Notes) -> bool {
    let listed = topology.cpus.len();
    let online = summary.map_or(0, |summary| summary.online as usize);
    if listed >= online {
        return true;
    }
    notes.add(MachineWarning::PartialCpuTable(listed, online));
    false
}

/// Intel stopped putting the clock ("@ 3.60GHz") in the name with its first hybrid chips.
fn has_one_kind_of_core(lower_name: &str) -> bool {
    contains_any(lower_name, &SERVER_CHIPS) || contains_any(lower_name, &["threadripper", "@"])
}

fn note_caveats(topology: &Topology, is_virtual: bool, notes: &mut Notes) {
    if is_virtual {
        notes.add(MachineWarning::VirtualMachine);
    } else if !topology.has_clocks() {
        notes.add(MachineWarning::NoClocks);
    }
    if topology.has_offline() {
        notes.add(MachineWarning::OfflineCpus);
    }
}

fn note_numa(cores: &[Core], stated_nodes: Option<u64>, notes: &mut Notes) {
    let mut nodes: Vec<u32> = Vec::new();
    for core in cores {
        if !nodes.contains(&core.node) {
            nodes.push(core.node);
        }
    }
    let count = stated_nodes.unwrap_or(0).max(nodes.len() as u64);
    if count < 2 {
        return;
    }
    let node = nodes.first().copied().unwrap_or(0);
    let on_node = cores.iter().filter(|core| core.node == node);
    let mut cpus: Vec<u32> = on_node.filter_map(Core::chosen_cpu).collect();
    if nodes.len() < 2 {
        cpus.clear();
    }
    notes.add(MachineWarning::Numa(count, node, cpus));
}
