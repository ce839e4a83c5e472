//! `llama-server --list-devices`: "CUDA0: NVIDIA GeForce RTX 3090 (24154 MiB, 23892 MiB free)".

use super::FoundGpu;
use super::gpus::Listings;
use super::notes::Notes;
use super::text::{Line, gpu_mib, integer};

pub(super) fn read(lines: &[Line], listings: &mut Listings, notes: &mut Notes) {
    for line in lines {
        let Some((device, gpu)) = device(line) else {
            continue;
        };
        match device.strip_prefix("cuda").and_then(integer) {
            Some(index) => listings.add_numbered(index, gpu),
            None => notes.add(format!(
                "{} ({}) is left out: Headroom plans for one back end at a time.",
                line.as_printed(device),
                gpu.name
            )),
        }
    }
}

pub(super) fn device(line: &Line) -> Option<(&str, FoundGpu)> {
    let (description, memory) = line.text.strip_suffix("free)")?.rsplit_once('(')?;
    let (label, name) = description.rsplit_once(':')?;
    let (total, free) = memory.split_once(',')?;
    let total_mib = gpu_mib(total).filter(|total| *total > 0)?;
    let gpu = FoundGpu::from_cuda(
        line.as_printed(name.trim()),
        total_mib,
        Some(gpu_mib(free)?),
    );
    Some((label.trim_end().rsplit(' ').next()?, gpu))
}
