//! GPUs as the tools of Apple, AMD, Intel, Vulkan and Windows print them. Many of these give no size, and some no name.

mod amd;
mod listings;
mod mac;
mod vulkan;

pub(super) use amd::rocminfo_ram;
pub(super) use mac::Mac;

use super::FoundGpu;
use super::notes::Notes;
use super::text::Line;
use crate::hardware::Card;

/// The GPUs of the output that says the most, with what the other outputs add to it.
pub(super) fn read(lines: &[Line], mac: Option<&Mac>) -> Vec<FoundGpu> {
    let outputs = [
        listings::list_devices(lines),
        Vec::from_iter(mac.and_then(Mac::gpu)),
        vulkan::banner(lines),
        vulkan::vulkaninfo(lines),
        amd::rocm_smi(lines),
        amd::amd_smi(lines),
        amd::rocminfo(lines),
        listings::xpu_smi(lines),
        listings::fastfetch(lines),
        listings::windows(lines),
    ];
    let mut gpus: Vec<FoundGpu> = Vec::new();
    for mut output in outputs {
        output.iter_mut().for_each(identify);
        if gpus.is_empty() {
            gpus = output;
        } else {
            fill_in(&mut gpus, output);
        }
    }
    if let Some(chip) = mac.and_then(Mac::card) {
        // Only system_profiler tells a chip's variants apart.
        gpus.iter_mut().for_each(|gpu| gpu.card = Some(chip));
    }
    gpus
}

fn identify(gpu: &mut FoundGpu) {
    let total_mib = gpu.is_total_printed.then_some(gpu.total_mib);
    gpu.card = Card::named_by_driver(&gpu.name, total_mib, gpu.is_integrated);
    gpu.is_integrated |= gpu.card.is_some_and(|card| card.shares_ram);
}

fn fill_in(gpus: &mut [FoundGpu], mut others: Vec<FoundGpu>) {
    for gpu in gpus {
        let is_it = |other: &FoundGpu| {
            other.name == gpu.name || (gpu.card.is_some() && other.card == gpu.card)
        };
        let Some(other) = others
            .iter()
            .position(is_it)
            .map(|place| others.remove(place))
        else {
            continue;
        };
        gpu.is_integrated |= other.is_integrated;
        if !gpu.is_total_printed && other.is_total_printed {
            (gpu.total_mib, gpu.used_mib, gpu.is_total_printed) =
                (other.total_mib, other.used_mib, true);
        }
        identify(gpu);
    }
}

pub(super) fn add_notes(gpus: &[FoundGpu], notes: &mut Notes) {
    let has_card = gpus.iter().any(|gpu| !gpu.is_integrated);
    for gpu in gpus {
        let name = if gpu.name.is_empty() {
            "a GPU"
        } else {
            &gpu.name
        };
        if gpu.is_integrated && has_card {
            notes.add(format!(
                "{name} is integrated. Beside a card llama.cpp does not use it, though it may take a device number."
            ));
        } else if gpu.is_integrated {
            notes.add(format!(
                "The memory of {name} is the machine's RAM. Give the RAM as it is installed, with what the BIOS sets aside."
            ));
        } else if !gpu.is_sized() {
            notes.add(format!(
                "The text does not give the memory of {name}, so it is left out. Paste the output of `llama-server \
                 --list-devices`, or of `rocm-smi --showproductname --showmeminfo vram`."
            ));
        } else if gpu.card.is_none() {
            notes.add(format!(
                "\"{name}\" with {} MiB is no one card of the catalogue. Give its bandwidth to get speeds.",
                gpu.total_mib
            ));
        }
    }
}
