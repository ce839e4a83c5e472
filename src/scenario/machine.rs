//! The machines of the fit table. A row is a whole machine, with its own cards, RAM and system.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::CpuChoice;
use super::fields::count_in;
use crate::backend::Backend;
use crate::diagnostic::Diagnostic;
use crate::hardware::{Card, Correction, GpuSpec, Machine, System, expected_read_gb_s};
use crate::units::Bytes;

pub const MAX_MACHINES: usize = 24;
const COMMON_MAC: &str = "m4-10";

/// A generation of RAM and its speed, written as `DDR5-5600`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RamKind {
    pub generation: String,
    pub megatransfers: u32,
}

impl fmt::Display for RamKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}-{}", self.generation, self.megatransfers)
    }
}

impl FromStr for RamKind {
    type Err = Diagnostic;
    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let (generation, speed) = text.rsplit_once('-').unwrap_or(("RAM", text));
        Ok(Self {
            generation: generation.into(),
            megatransfers: count_in(speed, 100..=30_000)?,
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MachineChoice {
    /// In the back end's order. A machine may have none.
    pub gpus: Vec<GpuSpec>,
    /// `None` is the GPUs' usual one.
    pub backend: Option<Backend>,
    pub ram: Bytes,
    pub system: System,
    /// Replaces the whole reserve of each card.
    pub reserve: Option<Bytes>,
    pub ram_kind: Option<RamKind>,
    pub ram_channels: u32,
    /// A measured speed, which wins over the kind of RAM.
    pub ram_bandwidth_gb_s: Option<f64>,
    /// From a measured run. It holds for these cards and this RAM only.
    pub correction: Option<Correction>,
    pub cpu: CpuChoice,
    /// It came from a piece of advice or a log, and may be no machine that the user has. It is shared, but never stored.
    pub is_what_if: bool,
}

impl Default for MachineChoice {
    fn default() -> Self {
        Self {
            gpus: Vec::new(),
            backend: None,
            ram: Machine::default().ram,
            system: System::default(),
            reserve: None,
            ram_kind: None,
            ram_channels: 2,
            ram_bandwidth_gb_s: None,
            correction: None,
            cpu: CpuChoice::Unknown,
            is_what_if: false,
        }
    }
}

impl MachineChoice {
    pub fn machine(&self) -> Machine {
        let speed_of = |kind: &RamKind| expected_read_gb_s(kind.megatransfers, self.ram_channels);
        let expected = self.ram_kind.as_ref().map(speed_of);
        Machine {
            gpus: GpuSpec::gpus(&self.gpus, self.system),
            ram: self.ram,
            ram_bandwidth_gb_s: self.ram_bandwidth_gb_s.or(expected),
            system: self.system,
            reserve: self.reserve,
            correction: self.correction,
            unused_device: None,
        }
        .settled(self.backend)
    }

    /// The back ends that run on all of its GPUs.
    pub fn backends(&self) -> Vec<Backend> {
        let runs = |backend: &Backend| {
            let mut choice = self.clone();
            choice.backend = Some(*backend);
            let machine = choice.machine();
            machine.conflict().is_none() && machine.system.is_macos() == self.system.is_macos()
        };
        Backend::ALL.iter().copied().filter(runs).collect()
    }

    /// A machine like this one around other GPUs. An integrated one brings its usual RAM, and an Apple chip its system.
    pub fn with_gpus(&self, gpus: Vec<GpuSpec>) -> Self {
        let mut new = Self {
            gpus,
            backend: None,
            ..self.clone()
        };
        if new.system.is_macos() && new.machine().conflict().is_some() {
            new.system = System::LinuxDesktop;
        }
        let machine = new.machine();
        new.system = machine.system;
        new.backend = self
            .backend
            .filter(|backend| new.backends().contains(backend));
        if machine.sharing().is_some() {
            new.ram = new.gpus[0].usual_ram().unwrap_or(new.ram);
        }
        for gpu in &mut new.gpus {
            gpu.named_ram = None;
        }
        new
    }

    /// For a GPU that shares the RAM. `None` is the system's own limit, which a GPU outside the catalogue lacks.
    pub fn set_gpu_limit(&mut self, limit: Option<Bytes>) {
        if let Some(gpu) = self.gpus.first_mut()
            && (limit.is_some() || gpu.card.is_some())
        {
            gpu.total = limit;
        }
    }

    /// For the GPUs that the catalogue has no speed for or, if there is none such, for all.
    pub fn set_gpu_bandwidth(&mut self, gb_s: Option<f64>) {
        let is_unlisted = |gpu: &GpuSpec| gpu.known_card().is_none();
        let has_unlisted = self.gpus.iter().any(is_unlisted);
        for gpu in &mut self.gpus {
            let applies = is_unlisted(gpu) || !has_unlisted;
            gpu.bandwidth_gb_s = if applies { gb_s } else { None };
        }
    }

    pub fn gpu_bandwidth(&self) -> Option<f64> {
        self.gpus.iter().find_map(|gpu| gpu.bandwidth_gb_s)
    }

    /// Whether its GPUs are the same models as those, in the same order.
    pub(super) fn has_cards(&self, gpus: &[GpuSpec]) -> bool {
        let own = self.gpus.iter().map(|gpu| &gpu.card);
        own.eq(gpus.iter().map(|gpu| &gpu.card))
    }

    /// Applies an edit. A measurement is dropped if the parts that it measured have changed.
    fn edit(&mut self, edit: impl FnOnce(&mut Self)) {
        let before = self.clone();
        edit(self);
        let (old, new) = (before.machine(), self.machine());
        let has_same_parts = self.has_cards(&before.gpus)
            && new.backend() == old.backend()
            && new.ram_bandwidth_gb_s == old.ram_bandwidth_gb_s;
        if !has_same_parts && self.correction == before.correction {
            self.correction = None;
        }
    }

    /// CUDA sees less of a card on Linux than on Windows, so a pasted total must not outlast the system that it is
    /// from. A total above the card's own is a modified card, and stays.
    pub fn set_system(&mut self, system: System) {
        self.system = system;
        for spec in &mut self.gpus {
            if let Some(card) = spec.known_card().filter(|card| !card.shares_ram)
                && let Some(total) = &mut spec.total
                && *total <= Bytes::mib(card.smi_total_mib.into())
            {
                *total = card.gpu(system).total.min(*total);
            }
        }
    }
}

/// At least one machine, of which one is chosen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hardware {
    machines: Vec<MachineChoice>,
    chosen: usize,
}

impl Default for Hardware {
    fn default() -> Self {
        Self::presets(&MachineChoice::default())
    }
}

impl Hardware {
    pub fn new(mut machines: Vec<MachineChoice>, chosen: usize) -> Self {
        if machines.is_empty() {
            machines.push(MachineChoice::default());
        }
        machines.truncate(MAX_MACHINES);
        Self {
            chosen: chosen.min(machines.len() - 1),
            machines,
        }
    }

    /// The five common cards, each in a machine that is otherwise `like`.
    pub fn presets(like: &MachineChoice) -> Self {
        let with_card = |card| MachineChoice {
            gpus: vec![GpuSpec::of_card(card)],
            correction: None,
            ..like.clone()
        };
        Self::new(Card::defaults().map(with_card).into(), 0)
    }

    /// What a new visitor sees. On a Mac, the five common cards are in Linux desktops, after a common Mac.
    pub fn for_visitor(system: System) -> Self {
        let is_mac = system.is_macos();
        let like = MachineChoice {
            system: if is_mac { System::LinuxDesktop } else { system },
            ..MachineChoice::default()
        };
        let mut hardware = Self::presets(&like);
        if let Some(chip) = Card::by_id(COMMON_MAC)
            && is_mac
        {
            hardware.insert(0, like.with_gpus(vec![GpuSpec::of_card(chip)]));
        }
        hardware
    }

    pub fn machines(&self) -> &[MachineChoice] {
        &self.machines
    }

    pub fn chosen_index(&self) -> usize {
        self.chosen
    }

    pub fn chosen(&self) -> &MachineChoice {
        &self.machines[self.chosen]
    }

    /// A what-if machine that the user edits has become one of theirs.
    pub fn edit_chosen(&mut self, edit: impl FnOnce(&mut MachineChoice)) {
        let machine = &mut self.machines[self.chosen];
        machine.edit(edit);
        machine.is_what_if = false;
    }

    pub fn choose(&mut self, index: usize) {
        self.chosen = index.min(self.machines.len() - 1);
    }

    pub fn is_full(&self) -> bool {
        self.machines.len() >= MAX_MACHINES
    }

    /// Adds a machine and chooses it, or chooses the equal one that is there.
    pub fn add(&mut self, machine: MachineChoice) {
        match self.machines.iter().position(|other| *other == machine) {
            Some(index) => self.chosen = index,
            None => self.insert(self.machines.len(), machine),
        }
    }

    /// Adds a machine at that index and chooses it. A full table stays as it is.
    pub fn insert(&mut self, index: usize, machine: MachineChoice) {
        if !self.is_full() {
            self.machines.insert(index, machine);
            self.chosen = index;
        }
    }

    /// The last machine stays.
    pub fn remove(&mut self, index: usize) {
        if self.machines.len() > 1 && index < self.machines.len() {
            self.machines.remove(index);
            self.choose(self.chosen - usize::from(index < self.chosen));
        }
    }

    /// Gives every machine the chosen one's RAM, CPU and system, so that the rows differ only in their cards.
    /// A Mac and a PC stay apart.
    pub fn make_all_like_chosen(&mut self) {
        let like = self.chosen().clone();
        for machine in self.machines.iter_mut().filter(|machine| {
            !machine.is_what_if && machine.machine().system.is_macos() == like.system.is_macos()
        }) {
            machine.edit(|machine| {
                *machine = MachineChoice {
                    gpus: machine.gpus.clone(),
                    backend: machine.backend,
                    correction: machine.correction,
                    is_what_if: false,
                    ..like.clone()
                };
            });
            machine.set_system(like.system);
        }
    }

    pub fn without_what_ifs(&self) -> Self {
        let mut real = self.clone();
        for (index, machine) in self.machines.iter().enumerate().rev() {
            if machine.is_what_if {
                // Advice copies the cards, so the machine with the same ones is where it came from.
                let is_same =
                    |other: &MachineChoice| other.gpus == machine.gpus && !other.is_what_if;
                let is_similar = |other: &MachineChoice| other.has_cards(&machine.gpus);
                let same = real.machines.iter().position(is_same);
                let origin = same.or(real.machines.iter().position(is_similar));
                if real.chosen == index {
                    real.chosen = origin.unwrap_or(0);
                }
                real.remove(index);
            }
        }
        real
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::Change;
    use crate::scenario::Scenario;

    #[test]
    fn the_choice_follows_its_machine_when_another_is_removed() {
        let mut hardware = Hardware::default();
        hardware.choose(3);
        hardware.remove(0);
        assert_eq!(hardware.chosen().machine().name(), "RTX 4090");
        for _ in 0..9 {
            hardware.remove(0);
        }
        assert_eq!(hardware.chosen().machine().name(), "RTX 5090");
    }

    #[test]
    fn a_measurement_outlasts_more_ram_but_not_another_card() {
        let mut hardware = Hardware::default();
        hardware.edit_chosen(|machine| machine.correction = Some(Correction::NONE));
        hardware.edit_chosen(|machine| machine.ram = Bytes::mib(65_536));
        hardware.make_all_like_chosen();
        let is_measured = |machine: &MachineChoice| machine.correction.is_some();
        assert!(is_measured(hardware.chosen()) && !is_measured(&hardware.machines()[1]));
        hardware.edit_chosen(|machine| machine.gpus.clear());
        assert!(!is_measured(hardware.chosen()));
    }

    #[test]
    fn advice_on_ram_adds_one_machine_and_leaves_the_real_ones() {
        let mut scenario = Scenario::default();
        scenario.hardware.choose(2);
        let before = scenario.hardware.clone();
        for _ in 0..2 {
            scenario.apply(Change::Ram(Bytes::mib(65_536)));
        }
        assert_eq!(scenario.hardware.machines().len(), 6);
        assert_eq!(scenario.machine().ram, Bytes::mib(65_536));
        assert_eq!(scenario.hardware.without_what_ifs(), before);
    }

    #[test]
    fn a_total_from_windows_shrinks_on_linux_but_a_modified_card_keeps_its_size() {
        let card = Card::find("4090").unwrap();
        let with_total = |mib| GpuSpec {
            total: Some(Bytes::mib(mib)),
            ..GpuSpec::of_card(card)
        };
        let mut choice = MachineChoice {
            gpus: vec![with_total(24_563), with_total(49_000)],
            ..MachineChoice::default()
        };
        choice.set_system(System::LinuxDesktop);
        let totals: Vec<Bytes> = choice.machine().gpus.iter().map(|gpu| gpu.total).collect();
        assert_eq!(
            totals,
            [card.gpu(System::LinuxDesktop).total, Bytes::mib(49_000)]
        );
    }
}
