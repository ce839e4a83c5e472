//! Which cards a process sees, and in what order: `CUDA_VISIBLE_DEVICES` and `CUDA_DEVICE_ORDER`.

use super::{Gpu, Machine};
use crate::diagnostic::{Diagnostic, LaunchWarning};
use crate::launch::variable;

/// Makes CUDA number the cards as nvidia-smi does. By default it puts the fastest first.
pub const BUS_ORDER: &str = "CUDA_DEVICE_ORDER=PCI_BUS_ID";

/// A machine as one process sees it.
#[derive(Clone, Debug, PartialEq)]
pub struct Visible {
    pub machine: Machine,
    /// For each of its cards, the index among the whole machine's.
    pub indices: Vec<usize>,
    pub warnings: Vec<Diagnostic>,
}

/// The indices of the cards that a `CUDA_VISIBLE_DEVICES` names, given each card's UUID in lower case.
/// Like CUDA, it takes the start of a UUID, stops at the first entry that names no card, and gives none for a repeat.
pub fn visible_indices(list: &str, uuids: &[Option<&str>]) -> Vec<usize> {
    let mut indices = Vec::new();
    for entry in list.split(',') {
        let entry = entry.trim().to_ascii_lowercase();
        let is_named = |uuid: &Option<&str>| {
            is_uuid(&entry) && uuid.is_some_and(|uuid| uuid.starts_with(&entry))
        };
        let by_number = entry.parse().ok().filter(|index| *index < uuids.len());
        match by_number.or_else(|| uuids.iter().position(is_named)) {
            Some(index) if indices.contains(&index) => return Vec::new(),
            Some(index) => indices.push(index),
            None => break,
        }
    }
    indices
}

fn is_uuid(entry: &str) -> bool {
    entry.trim().to_ascii_lowercase().starts_with("gpu-")
}

impl Machine {
    /// Whether the cards differ, and their order is nvidia-smi's, which CUDA follows only on request.
    #[doc(hidden)]
    pub fn needs_device_order(&self) -> bool {
        self.backend().rules().puts_fastest_first
            && self.has_mixed_gpus()
            && !self.gpus.iter().all(|gpu| gpu.in_cuda_order)
    }

    #[doc(hidden)]
    pub fn has_mixed_gpus(&self) -> bool {
        self.gpus
            .windows(2)
            .any(|pair| pair[0].name != pair[1].name)
    }

    /// The cards in CUDA's default order, as far as their speeds are known.
    #[doc(hidden)]
    pub fn fastest_first(&self) -> Self {
        let speed = |gpu: &Gpu| gpu.card.map(|card| card.cuda_cores * card.boost_mhz);
        let mut sorted = self.clone();
        if self.backend().rules().puts_fastest_first
            && self.gpus.iter().all(|gpu| gpu.card.is_some())
        {
            sorted.gpus.sort_by_key(|gpu| std::cmp::Reverse(speed(gpu)));
        }
        sorted
    }

    /// The cards that a process with these `NAME=value` sees. A container's own list narrows them first.
    #[doc(hidden)]
    pub fn seen_with(&self, environment: &[String]) -> Visible {
        let mut seen = Visible {
            machine: self.clone(),
            indices: (0..self.gpus.len()).collect(),
            warnings: Vec::new(),
        };
        if let Some(list) =
            variable(environment, "NVIDIA_VISIBLE_DEVICES").filter(|list| *list != "all")
        {
            // The container's cards keep the host's order.
            let mut entries: Vec<&str> = list.split(',').map(str::trim).collect();
            entries.sort_by_key(|entry| entry.parse::<usize>().ok());
            seen.narrow("NVIDIA_VISIBLE_DEVICES", &entries.join(","));
        }
        for name in self.backend().rules().visibility_variables {
            if let Some(list) = variable(environment, name) {
                let list = seen.without_unused_device(list);
                seen.narrow(name, &list);
            }
        }
        seen
    }
}

impl Visible {
    /// The list as indices of the cards. An integrated GPU that it names is renumbered by its position in the list.
    fn without_unused_device(&mut self, list: &str) -> String {
        let Some(unused) = self.machine.unused_device.take() else {
            return list.to_owned();
        };
        let mut indices = Vec::new();
        for entry in list.split(',') {
            match entry.trim().parse::<u8>() {
                Ok(number) if number == unused => {
                    self.machine.unused_device = Some(indices.len() as u8)
                }
                Ok(number) => indices.push((number - u8::from(number > unused)).to_string()),
                Err(_) => indices.push(entry.to_owned()),
            }
        }
        indices.join(",")
    }

    fn narrow(&mut self, name: &str, list: &str) {
        let gpus = &self.machine.gpus;
        let (present, named) = (gpus.len(), list.split(',').count());
        let is_unknown = list.split(',').any(is_uuid) || list.contains(['$', '%']);
        let smallest = (0..present).min_by_key(|index| gpus[*index].usable());
        let kept = match smallest {
            None => Vec::new(),
            Some(_) if is_unknown && !self.machine.has_mixed_gpus() => {
                (0..named.min(present)).collect()
            }
            // Any card may be meant, so only the smallest is safe.
            Some(smallest) if is_unknown => {
                let warning = LaunchWarning::UnknownVisibleCards(name.into(), list.into());
                self.warnings.push(warning.into());
                vec![smallest; named.min(present)]
            }
            Some(_) => visible_indices(list, &vec![None; present]),
        };
        if present > 0 && kept.len() < named {
            let (entry, machine) = (format!("{name}={list}"), self.machine.name());
            self.warnings.push(match kept.len() {
                0 => LaunchWarning::NoVisibleCard(entry, machine).into(),
                count => LaunchWarning::FewerVisibleCards(entry, machine, count, named).into(),
            });
        }
        self.machine.gpus = kept.iter().map(|index| gpus[*index].clone()).collect();
        self.indices = kept.iter().map(|index| self.indices[*index]).collect();
    }
}
