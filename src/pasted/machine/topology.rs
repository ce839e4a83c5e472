//! From logical CPUs to physical cores, and which of those are the fast ones.

use crate::hardware::Core;

/// A core without a sibling is an E-core if its clock is this far below every core with one.
const BELOW_SMT_CORES_PERCENT: u64 = 10;

/// Among cores that all have siblings: alike Ryzen cores differ by 16%, Zen 5c ones by 36%.
const COMPACT_CORE_PERCENT: u64 = 25;

/// Without SMT, the step between neighbouring clocks: favoured cores and a V-Cache die are under
/// 9% apart, and Arrow Lake's E-cores are 10% or more below its P-cores.
const CLOCK_STEP_PERCENT: u64 = 9;

/// An online logical CPU. What the text does not say is `None`.
#[derive(Clone, Copy, Default)]
pub(super) struct Cpu {
    pub id: u32,
    pub core: u64,
    pub socket: Option<u64>,
    pub node: u32,
    pub l1: Option<u64>,
    pub l2: Option<u64>,
    pub max_mhz: Option<u64>,
}

impl Cpu {
    /// ARM's core ids restart in each cluster, so caches or clocks have to agree as well.
    fn is_sibling_of(&self, other: &Self) -> bool {
        let alike = match (self.l1, other.l1) {
            (Some(own), Some(others)) => {
                own == others || (self.l2.is_some() && self.l2 == other.l2)
            }
            _ => self.max_mhz == other.max_mhz,
        };
        self.core == other.core && self.socket == other.socket && alike
    }
}

/// The online CPUs of a machine, lowest id first.
#[derive(Default)]
pub(super) struct Topology {
    pub cpus: Vec<Cpu>,
    /// Offline rows included.
    pub rows: usize,
}

struct Siblings {
    first: Cpu,
    ids: Vec<u32>,
}

impl Topology {
    /// Whether CPUs are marked offline or left out, so that a core may have lost its sibling.
    pub fn has_offline(&self) -> bool {
        let ids_in_use = self.cpus.last().map_or(0, |cpu| cpu.id as usize + 1);
        self.cpus.len() < self.rows.max(ids_in_use)
    }

    pub fn has_clocks(&self) -> bool {
        self.cpus.iter().all(|cpu| cpu.max_mhz.is_some())
    }

    /// Whether anything in the text could tell a fast core from a slow one.
    pub fn shows_core_kinds(&self) -> bool {
        let cores = self.siblings();
        let with_smt = cores.iter().filter(|core| core.ids.len() > 1).count();
        let smt_decides = with_smt == cores.len() || (with_smt > 0 && !self.has_offline());
        smt_decides || self.has_clocks() || self.has_l2()
    }

    /// The cores, every one marked fast unless the text shows it to be slow.
    pub fn cores(&self) -> Vec<Core> {
        let cores = self.siblings();
        let fast = match cores.iter().filter(|core| core.ids.len() > 1).count() {
            0 => self.fast_without_smt(&cores),
            with_smt if with_smt == cores.len() => fast_with_smt(&cores),
            _ => self.fast_with_some_smt(&cores),
        };
        let marked = cores.into_iter().zip(fast);
        marked
            .map(|(core, fast)| Core {
                cpus: core.ids,
                fast,
                node: core.first.node,
            })
            .collect()
    }

    fn has_l2(&self) -> bool {
        self.cpus.iter().all(|cpu| cpu.l2.is_some())
    }

    fn siblings(&self) -> Vec<Siblings> {
        let mut cores: Vec<Siblings> = Vec::new();
        for cpu in &self.cpus {
            match cores.iter_mut().find(|core| core.first.is_sibling_of(cpu)) {
                Some(core) => core.ids.push(cpu.id),
                None => cores.push(Siblings {
                    first: *cpu,
                    ids: vec![cpu.id],
                }),
            }
        }
        cores
    }

    /// Cores with two threads are P-cores. One with a single thread may only have lost its sibling.
    fn fast_with_some_smt(&self, cores: &[Siblings]) -> Vec<bool> {
        let with_smt = cores.iter().filter(|core| core.ids.len() > 1);
        let slowest_with_smt = with_smt.filter_map(|core| core.first.max_mhz).min();
        let threads_decide = !self.has_clocks() && !self.has_l2() && !self.has_offline();
        let is_fast = |core: &Siblings| {
            let mhz = core.first.max_mhz;
            let is_slower = is_below(mhz, slowest_with_smt, BELOW_SMT_CORES_PERCENT);
            core.ids.len() > 1 || !(threads_decide || is_slower || shares_l2(core, cores))
        };
        cores.iter().map(is_fast).collect()
    }

    fn fast_without_smt(&self, cores: &[Siblings]) -> Vec<bool> {
        let own_l2: Vec<bool> = cores.iter().map(|core| !shares_l2(core, cores)).collect();
        let l2_differs = self.has_l2() && own_l2.contains(&true) && own_l2.contains(&false);
        // An offline neighbour leaves a core with an L2 that only looks like its own.
        if l2_differs && !self.has_offline() {
            return own_l2;
        }
        let floor = slowest_fast_clock(cores);
        let is_fast = |core: &Siblings| core.first.max_mhz.is_none_or(|mhz| mhz >= floor);
        cores.iter().map(is_fast).collect()
    }
}

fn fast_with_smt(cores: &[Siblings]) -> Vec<bool> {
    let top = cores.iter().filter_map(|core| core.first.max_mhz).max();
    let is_fast = |core: &Siblings| !is_below(core.first.max_mhz, top, COMPACT_CORE_PERCENT);
    cores.iter().map(is_fast).collect()
}

/// The lowest clock above the first large gap. A single fastest core is grouped with the next fastest.
fn slowest_fast_clock(cores: &[Siblings]) -> u64 {
    let clocks = || cores.iter().filter_map(|core| core.first.max_mhz);
    let mut floor = clocks().max().unwrap_or(0);
    while let Some(next) = clocks().filter(|mhz| *mhz < floor).max() {
        let is_wide_step = is_below(Some(next), Some(floor), CLOCK_STEP_PERCENT);
        if is_wide_step && clocks().filter(|mhz| *mhz >= floor).count() > 1 {
            break;
        }
        floor = next;
    }
    floor
}

fn shares_l2(core: &Siblings, cores: &[Siblings]) -> bool {
    let Cpu { id, l2, .. } = core.first;
    let is_neighbour = |other: &Siblings| other.first.l2 == l2 && other.first.id != id;
    l2.is_some() && cores.iter().any(is_neighbour)
}

fn is_below(mhz: Option<u64>, reference: Option<u64>, percent: u64) -> bool {
    mhz.zip(reference)
        .is_some_and(|(mhz, reference)| mhz * 100 < reference * (100 - percent))
}
