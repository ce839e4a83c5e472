//! The GPUs of all the outputs in a paste, each card once.

use super::notes::Notes;
use super::text::{Line, contains_any};
use super::{FoundGpu, MAX_GPUS, PasteError, cuda_init, gpu_csv, gpu_table, list_devices};
use crate::hardware::{Card, System, reserve};

/// Every output may list every card.
const MOST_MENTIONS: usize = 4 * MAX_GPUS;

/// The cards of each output. Equal cards within one are several; across outputs they are the same.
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
        let starts_output = self
            .last_index
            .replace(index)
            .is_none_or(|last| index <= last);
        self.add(starts_output, gpu);
    }
}

pub(super) fn read(
    lines: &[Line],
    notes: &mut Notes,
) -> Result<(Vec<FoundGpu>, Option<System>), PasteError> {
    // The first mention wins: CUDA's order and totals are llama.cpp's, and CSV has whole names.
    let mut listings = Listings::default();
    list_devices::read(lines, &mut listings, notes);
    listings.last_index = None;
    cuda_init::read(lines, &mut listings);
    let csv_system = gpu_csv::read(lines, &mut listings, notes);
    listings.last_index = None;
    let table_system = gpu_table::read(lines, &mut listings, notes);
    if listings.outputs.is_empty() {
        cuda_init::read_names(lines, &mut listings, notes);
    }
    if listings.outputs.iter().map(Vec::len).sum::<usize>() > MOST_MENTIONS {
        return Err(PasteError::TooManyGpus);
    }

    let mut gpus = Vec::new();
    for output in listings.outputs {
        merge(&mut gpus, output);
    }
    if gpus.len() > MAX_GPUS {
        return Err(PasteError::TooManyGpus);
    }
    let is_windows = gpus.iter().any(has_windows_total);
    let system = is_windows
        .then_some(System::Windows)
        .or(table_system)
        .or(csv_system);
    for (index, gpu) in gpus.iter().enumerate() {
        note_gpu(index, gpu, system.unwrap_or_default(), notes);
    }
    if gpus.is_empty() && lines.iter().any(is_smi_failure) {
        notes.add("nvidia-smi is missing or found no card, so no GPU is listed.");
    }
    Ok((gpus, system))
}

fn merge(gpus: &mut Vec<FoundGpu>, output: Vec<FoundGpu>) {
    let mut unmatched: Vec<usize> = (0..gpus.len()).collect();
    for mut gpu in output {
        gpu.card = Card::identify(&gpu.name, gpu.total_mib);
        gpu.is_integrated = gpu.card.is_some_and(|card| card.shares_ram);
        match unmatched
            .iter()
            .position(|known| gpus[*known].could_be(&gpu))
        {
            Some(place) => {
                let known = &mut gpus[unmatched.remove(place)];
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
    /// Less than this beyond the reserve is a driver's or a compositor's small change.
    const NOTABLE_MIB: u64 = 256;

    let name = &gpu.name;
    match gpu.card {
        None => notes.add(format!(
            "\"{name}\" with {} MiB is no one card of the catalogue, so its speed is unknown.",
            gpu.total_mib
        )),
        Some(card) if card.shares_ram => notes.add(format!(
            "The memory of {name} is the machine's RAM: moving weights off the GPU frees nothing."
        )),
        Some(_) => {}
    }
    let beyond_reserve = gpu
        .gpu_now(system)
        .reserve
        .saturating_sub(gpu.gpu(system).reserve);
    if let Some(used) = gpu
        .used_mib
        .filter(|_| beyond_reserve.whole_mib() >= NOTABLE_MIB)
    {
        notes.add(format!(
            "GPU {index} ({name}) has {used} MiB in use, which a plan leaves free. If a running llama-server \
             holds it, stop that, or say that it will be freed."
        ));
    }
}

fn is_smi_failure(line: &Line) -> bool {
    let is_failure = contains_any(&line.text, &["not found", "has failed", "not recognized"]);
    (is_failure && line.text.contains("nvidia-smi")) || line.text == "no devices were found"
}
