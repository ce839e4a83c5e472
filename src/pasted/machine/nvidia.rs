//! Merges the NVIDIA cards of all the outputs in a paste, so that each card counts once.

use super::llama_cpp::LlamaDevices;
use super::notes::Notes;
use super::{FoundGpu, MAX_GPUS, gpu_csv, gpu_table};
use crate::diagnostic::{MachineWarning, PasteError};
use crate::hardware::{Card, System, reserve};
use crate::pasted::fields::contains_any;
use crate::pasted::text::Line;

pub(super) const WINDOWS_DRIVER_MODELS: [&str; 3] = ["wddm", "tcc", "mcdm"];

/// Every output may list every card.
const MAX_MENTIONS: usize = 4 * MAX_GPUS;

/// The cards of each output. Identical cards in one output are separate cards; in two outputs, the same card.
#[derive(Default)]
pub(super) struct Listings {
    outputs: Vec<Vec<FoundGpu>>,
    last_index: Option<u64>,
}

impl Listings {
    pub fn add(&mut self, starts_output: bool, gpu: FoundGpu) {
        match self.outputs.last_mut() {
            Some(output) if !starts_output => output.push(gpu),
            _ => self.outputs.push(vec![gpu]),
        }
    }

    /// An index that does not rise starts another output.
    pub fn add_numbered(&mut self, index: u64, gpu: FoundGpu) {
        let last_index = self.last_index.replace(index);
        self.add(last_index.is_none_or(|last| index <= last), gpu);
    }

    pub fn end_output(&mut self) {
        self.last_index = None;
    }
}

pub(super) fn read(
    lines: &[Line],
    devices: &LlamaDevices,
    notes: &mut Notes,
) -> Result<(Vec<FoundGpu>, Option<System>), PasteError> {
    // The first mention wins: CUDA's order and totals are llama.cpp's, and CSV has whole names.
    let mut listings = Listings::default();
    devices.add_cuda(&mut listings, notes);
    let csv_system = gpu_csv::read(lines, &mut listings, notes);
    listings.end_output();
    let table_system = gpu_table::read(lines, &mut listings, notes);
    if listings.outputs.is_empty() {
        devices.add_cuda_by_name(&mut listings, notes);
    }
    if listings.outputs.iter().map(Vec::len).sum::<usize>() > MAX_MENTIONS {
        return Err(PasteError::TooManyGpus(MAX_GPUS));
    }

    let mut gpus = Vec::new();
    for output in listings.outputs {
        merge(&mut gpus, output);
    }
    if gpus.len() > MAX_GPUS {
        return Err(PasteError::TooManyGpus(MAX_GPUS));
    }
    let system = if gpus.iter().any(has_windows_total) {
        Some(System::Windows)
    } else {
        table_system.or(csv_system)
    };
    for (index, gpu) in gpus.iter().enumerate() {
        note_gpu(index, gpu, system.unwrap_or_default(), notes);
    }
    if gpus.is_empty() && lines.iter().any(is_smi_failure) {
        notes.add(MachineWarning::NoNvidiaSmi);
    }
    Ok((gpus, system))
}

fn merge(gpus: &mut Vec<FoundGpu>, output: Vec<FoundGpu>) {
    let mut unmatched: Vec<usize> = (0..gpus.len()).collect();
    for mut gpu in output {
        gpu.card = Card::identify(&gpu.name, gpu.total_mib);
        gpu.is_integrated = gpu.card.is_some_and(|card| card.shares_ram);
        let is_same = |known: &usize| gpus[*known].could_be(&gpu);
        match unmatched.iter().position(is_same) {
            Some(index) => {
                let known = &mut gpus[unmatched.remove(index)];
                known.card = known.card.or(gpu.card);
                known.used_mib = known.used_mib.or(gpu.used_mib);
                known.drives_display = known.drives_display.or(gpu.drives_display);
                known.uuid = known.uuid.take().or(gpu.uuid);
            }
            None => gpus.push(gpu),
        }
    }
}

/// Only on Windows does CUDA see nearly all that nvidia-smi does.
fn has_windows_total(gpu: &FoundGpu) -> bool {
    let card = gpu.card.filter(|card| gpu.is_from_cuda && !card.shares_ram);
    card.is_some_and(|card| {
        let smi_total = card.smi_total_mib.into();
        (reserve::estimated_cuda_total_mib(smi_total, System::Windows)..=smi_total)
            .contains(&gpu.total_mib)
    })
}

fn note_gpu(index: usize, gpu: &FoundGpu, system: System, notes: &mut Notes) {
    /// The driver or the desktop may exceed the reserve by less than this.
    const NOTABLE_MIB: u64 = 256;

    let name = &gpu.name;
    match gpu.card {
        None => notes.add(MachineWarning::UnknownCard(name.clone(), gpu.total_mib)),
        Some(card) if card.shares_ram => notes.add(MachineWarning::SharesRam(name.clone())),
        Some(_) => {}
    }
    let usual_reserve = gpu.gpu(system).reserve;
    let beyond_reserve = gpu.gpu_now(system).reserve.saturating_sub(usual_reserve);
    if let Some(used) = gpu.used_mib
        && beyond_reserve.whole_mib() >= NOTABLE_MIB
    {
        notes.add(MachineWarning::VramInUse(index, name.clone(), used));
    }
}

fn is_smi_failure(line: &Line) -> bool {
    let is_failure = contains_any(&line.text, &["not found", "has failed", "not recognized"]);
    (is_failure && line.text.contains("nvidia-smi")) || line.text == "no devices were found"
}
