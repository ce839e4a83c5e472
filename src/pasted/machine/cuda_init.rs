//! What `ggml_cuda_init` logs: "Device 0: NVIDIA GeForce RTX 3090, compute capability 8.6, VMM: yes, VRAM: 24126 MiB".

use super::FoundGpu;
use super::gpus::Listings;
use super::notes::Notes;
use super::text::{Line, gpu_mib, integer};
use crate::hardware::{Card, System};

struct Device {
    index: u64,
    name: String,
    /// Older builds print no memory.
    total_mib: Option<u64>,
    free_mib: Option<u64>,
}

fn device(line: &Line) -> Option<Device> {
    let (description, details) = line.text.split_once(", compute capability")?;
    let (index, name) = description.rsplit_once("device ")?.1.split_once(':')?;
    let size_after = |label| gpu_mib(details.split_once(label)?.1.split_once("mib")?.0);
    Some(Device {
        index: integer(index)?,
        name: line.as_printed(name.trim()),
        total_mib: size_after("vram:").filter(|total| *total > 0),
        free_mib: size_after("("),
    })
}

/// Adds the devices whose memory is printed.
pub(super) fn read(lines: &[Line], listings: &mut Listings) {
    for device in lines.iter().filter_map(device) {
        if let Some(total_mib) = device.total_mib {
            listings.add_numbered(
                device.index,
                FoundGpu::from_cuda(device.name, total_mib, device.free_mib),
            );
        }
    }
}

/// Adds the devices by their names alone, for a text that says no more. One unknown card would renumber the others,
/// so it is all or none.
pub(super) fn read_names(lines: &[Line], listings: &mut Listings, notes: &mut Notes) {
    let mut found = Vec::new();
    for device in lines.iter().filter_map(device) {
        let Ok(card) = Card::find(&device.name) else {
            return notes.add(format!(
                "The log does not give the memory of {}. Paste the output of `llama-server --list-devices`.",
                device.name
            ));
        };
        found.push((
            device.index,
            FoundGpu::from_cuda(device.name, card.total_mib_on(System::LinuxHeadless), None),
        ));
    }
    for (index, gpu) in found {
        listings.add_numbered(index, gpu);
    }
}
