//! The machines of the fit table: `rtx-4090,rtx-3090+rtx-3090,24000,none`.
//!
//! A card is a catalogue id, the MiB that CUDA sees, or `id@MiB` for a pasted card.

use crate::hardware::{Card, Gpu, System};
use crate::launch::MAX_GPUS;
use crate::pasted::FoundGpu;
use crate::units::Bytes;

pub const MAX_ROWS: usize = 24;
pub const NO_GPU: &str = "none";

fn read_gpu(text: &str, system: System) -> Result<Gpu, String> {
    let (id, size) = text.split_once('@').unwrap_or((text, text));
    match (Card::by_id(id), size.parse::<Bytes>()) {
        (Some(card), Ok(total)) => {
            // The paste may be from a system on which CUDA sees more.
            Ok(Gpu::new(
                card.name.into(),
                total.min(card.gpu(system).total),
                Some(card),
                system,
            ))
        }
        (Some(card), Err(_)) => Ok(card.gpu(system)),
        (None, total) => total
            .map(|total| Gpu::of_size(total, system))
            .map_err(|error| error.to_string()),
    }
}

pub fn read_rows(text: &str, system: System) -> Result<Vec<Vec<Gpu>>, String> {
    if text.split(',').count() > MAX_ROWS
        || text.split(',').any(|row| row.split('+').count() > MAX_GPUS)
    {
        return Err(format!(
            "the table holds at most {MAX_ROWS} rows, and a machine {MAX_GPUS} GPUs"
        ));
    }
    let read_row = |row: &str| {
        row.split('+')
            .filter(|gpu| *gpu != NO_GPU)
            .map(|gpu| read_gpu(gpu, system))
            .collect()
    };
    text.split(',').map(read_row).collect()
}

/// The row for the cards of a paste.
pub fn found_row(gpus: &[FoundGpu], system: System) -> String {
    let spec = |found: &FoundGpu| {
        let mib = found.gpu(system).total.whole_mib();
        found
            .card
            .map_or(mib.to_string(), |card| format!("{}@{mib}", card.id))
    };
    gpus.iter()
        .take(MAX_GPUS)
        .map(spec)
        .collect::<Vec<_>>()
        .join("+")
}
