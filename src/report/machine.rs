//! A machine in words: as chosen, as pasted, and as a browser names it.

use serde::{Deserialize, Serialize};

use crate::hardware::{Card, GpuSpec, System};
use crate::pasted::FoundMachine;
use crate::scenario::{CpuChoice, MachineChoice};
use crate::units::Bytes;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MachineLabel {
    /// By its cards, such as "2 × RTX 3090".
    pub name: String,
    /// Such as "32 GiB, Windows".
    pub rest: String,
    pub is_what_if: bool,
}

impl MachineLabel {
    pub fn of(choice: &MachineChoice) -> Self {
        let ram = choice.ram.to_string().replace(".0 ", " ");
        Self {
            name: choice.machine().name(),
            rest: format!("{ram}, {}", choice.system.label()),
            is_what_if: choice.is_what_if,
        }
    }
}

/// What a paste says about a machine, and the choices that follow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PasteReport {
    pub findings: Vec<String>,
    pub notes: Vec<String>,
    pub gpus: Vec<GpuSpec>,
    pub system: Option<System>,
    pub cpu: Option<CpuChoice>,
    pub ram: Option<Bytes>,
    pub ram_available: Option<Bytes>,
}

impl PasteReport {
    pub fn of(found: &FoundMachine) -> Self {
        let mut findings = Vec::new();
        for gpu in &found.gpus {
            let in_use = gpu
                .used_mib
                .map(|mib| format!(", {mib} MiB in use"))
                .unwrap_or_default();
            findings.push(format!("GPU: {}, {} MiB{in_use}", gpu.name, gpu.total_mib));
        }
        if let Some(pinning) = &found.pinning {
            let name = found.cpu_name.as_deref().unwrap_or("CPU");
            let list = pinning
                .cpu_list()
                .map_or("no list for taskset".into(), |list| {
                    format!("taskset -c {list}")
                });
            findings.push(format!("{name}: --threads {}, {list}", pinning.threads));
        }
        if !found.extensions.is_empty() {
            findings.push(format!("Extensions: {}", found.extensions.join(", ")));
        }
        findings.extend(found.ram_total.map(|total| format!("RAM: {total}")));
        Self {
            findings,
            notes: found.notes.clone(),
            gpus: found.specs(),
            system: found.system,
            cpu: CpuChoice::of_paste(found),
            ram: found.ram_total.map(|total| Bytes::mib(total.whole_mib())),
            ram_available: found
                .ram_available
                .map(|available| Bytes::mib(available.whole_mib())),
        }
    }

    /// Sets what differs from the paste before it. What the user has changed by hand since then, such as a card
    /// that they added, stays.
    pub fn apply(&self, earlier: Option<&Self>, machine: &mut MachineChoice) {
        if let Some(system) = self
            .system
            .filter(|_| earlier.is_none_or(|it| it.system != self.system))
        {
            machine.set_system(system);
        }
        if let Some(ram) = self
            .ram
            .filter(|_| earlier.is_none_or(|it| it.ram != self.ram))
        {
            machine.ram = ram;
        }
        if let Some(cpu) = self
            .cpu
            .as_ref()
            .filter(|_| earlier.is_none_or(|it| it.cpu != self.cpu))
        {
            machine.cpu = cpu.clone();
        }
        let earlier_gpus = earlier.map_or(&[][..], |it| &it.gpus);
        if self.gpus.is_empty() || self.gpus == earlier_gpus {
            return;
        }
        let mut added = if earlier_gpus.is_empty() {
            Vec::new()
        } else {
            std::mem::take(&mut machine.gpus)
        };
        for pasted in earlier_gpus {
            let is_it = |gpu: &GpuSpec| {
                gpu.card == pasted.card && gpu.total.is_some() == pasted.total.is_some()
            };
            if let Some(index) = added.iter().position(is_it) {
                added.remove(index);
            }
        }
        machine.gpus = [self.gpus.clone(), added].concat();
    }
}

/// The JSON of `headroom hardware`. The keys are a stable interface.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct HardwareFigures {
    threads: Option<u32>,
    threads_batch: Option<u32>,
    cpu_list: Option<String>,
    extensions: Vec<&'static str>,
    gpus: Vec<GpuFigures>,
    ram_total_mib: Option<u64>,
    warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
struct GpuFigures {
    name: String,
    total_mib: u64,
    used_mib: Option<u64>,
}

impl HardwareFigures {
    pub fn of(found: &FoundMachine) -> Self {
        let pinning = found.pinning.as_ref();
        let gpus = found.gpus.iter().map(|gpu| GpuFigures {
            name: gpu.name.clone(),
            total_mib: gpu.total_mib,
            used_mib: gpu.used_mib,
        });
        Self {
            threads: pinning.map(|pinning| pinning.threads),
            threads_batch: pinning.map(|pinning| pinning.threads_batch),
            cpu_list: pinning.and_then(|pinning| pinning.cpu_list()),
            extensions: found.extensions.clone(),
            gpus: gpus.collect(),
            ram_total_mib: found.ram_total.map(Bytes::whole_mib),
            warnings: found.notes.clone(),
        }
    }
}

/// The cards that WebGL's name for the renderer may stand for: one, or the sizes that it is sold in.
pub fn card_in_browser(renderer: &str) -> Vec<&'static Card> {
    // Firefox names one old card for a whole generation.
    let Some((_, name)) = renderer
        .rsplit_once("NVIDIA ")
        .filter(|_| !renderer.contains("or similar"))
    else {
        return Vec::new();
    };
    let end = [" Direct3D", " (0x", "/", ",", ")"]
        .iter()
        .filter_map(|end| name.find(end))
        .min();
    let name = &name[..end.unwrap_or(name.len())];
    let chip = name
        .trim_start_matches("GeForce ")
        .replace(" Laptop GPU", " Laptop")
        .to_ascii_lowercase();
    let is_size = |word: &str| word.trim_end_matches("gb").parse::<u8>().is_ok();
    let is_it = |card: &&Card| {
        let name = card.name.to_ascii_lowercase();
        name == chip
            || name
                .split(' ')
                .filter(|word| !is_size(word))
                .eq(chip.split(' '))
    };
    Card::all().iter().filter(is_it).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pasted::read_paste;

    #[test]
    fn a_browser_names_a_card_or_nothing() {
        let names = |renderer| {
            card_in_browser(renderer)
                .iter()
                .map(|card| card.name)
                .collect::<Vec<_>>()
        };
        assert_eq!(
            names(
                "ANGLE (NVIDIA, NVIDIA GeForce RTX 4090 (0x00002684) Direct3D11 vs_5_0 ps_5_0, D3D11)"
            ),
            ["RTX 4090"]
        );
        assert!(
            names("ANGLE (NVIDIA Corporation, NVIDIA GeForce RTX 3060/PCIe/SSE2, OpenGL 4.5.0)")
                .contains(&"RTX 3060 12GB")
        );
        assert!(names("NVIDIA GeForce GTX 1080, or similar").is_empty());
        assert!(
            names(
                "ANGLE (Google, Vulkan 1.3.0 (SwiftShader Device (Subzero)), SwiftShader driver)"
            )
            .is_empty()
        );
    }

    #[test]
    fn editing_a_paste_keeps_what_was_set_by_hand() {
        let report = |used: u32| {
            let text = format!(
                "name, memory.total [MiB], memory.used [MiB]\nNVIDIA GeForce RTX 3060, 12288 MiB, {used} MiB\nMemTotal: 16777216 kB"
            );
            PasteReport::of(&read_paste(&text).unwrap())
        };
        let (first, second) = (report(20), report(2000));
        let mut machine = MachineChoice::default();
        first.apply(None, &mut machine);
        assert_eq!(machine.ram, Bytes::mib(16_384));
        machine
            .gpus
            .push(GpuSpec::of_card(Card::find("3090").unwrap()));
        machine.ram = Bytes::mib(8192);
        second.apply(Some(&first), &mut machine);
        assert_eq!(machine.machine().name(), "RTX 3060 12GB + RTX 3090");
        assert_eq!(
            (machine.gpus[0].in_use, machine.ram),
            (Bytes::mib(2000), Bytes::mib(8192))
        );
    }
}
