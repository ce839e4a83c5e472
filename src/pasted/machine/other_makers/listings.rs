//! The short listings: `--list-devices` on a back end other than CUDA, `xpu-smi`, fastfetch, dxdiag and
//! `Win32_VideoController`.

use crate::backend::{Backend, DeviceName};
use crate::hardware::Card;
use crate::pasted::machine::text::{Line, gpu_mib, integer};
use crate::pasted::machine::{FoundGpu, list_devices};
use crate::pasted::scan::rocm_chip;
use crate::units::Bytes;

/// `AdapterRAM` is 32 bits wide, so a figure near its top means "4 GB or more".
const LARGEST_ADAPTER_RAM: u64 = 4000 << 20;

/// Leaves out a device that an earlier output has listed, and those of a second back end, which repeat the GPUs.
pub fn each_once(found: impl Iterator<Item = FoundGpu>) -> Vec<FoundGpu> {
    let mut gpus: Vec<FoundGpu> = Vec::new();
    for gpu in found {
        if gpus
            .iter()
            .all(|other| other.device != gpu.device && other.backend == gpu.backend)
        {
            gpus.push(gpu);
        }
    }
    gpus
}

/// ROCm names the chip in a banner above the list, which tells a card without a model from an integrated GPU.
fn banner_chip(lines: &[Line], device: DeviceName) -> Option<&str> {
    let label = format!("device {}:", device.number);
    let mut banners = lines.iter().filter(|line| line.text.starts_with(&label));
    banners
        .find_map(|line| rocm_chip(&line.text))
        .filter(|_| device.backend == Backend::Rocm)
}

pub fn list_devices(lines: &[Line]) -> Vec<FoundGpu> {
    let device = |line: &Line| {
        let (label, listed) = list_devices::device(line)?;
        // Older builds have one device, "Metal".
        let device = DeviceName::parse(if label == "metal" { "MTL0" } else { label })?;
        (device.backend != Backend::Cuda).then(|| FoundGpu {
            is_integrated: device.backend == Backend::Metal,
            backend: Some(device.backend),
            device: Some(device),
            ..FoundGpu::printed(listed.name, Some(listed.total_mib), listed.used_mib)
        })
    };
    let mut gpus = each_once(lines.iter().filter_map(device));
    for gpu in gpus.iter_mut().filter(|gpu| Card::is_nameless(&gpu.name)) {
        if let Some(chip) = gpu.device.and_then(|device| banner_chip(lines, device)) {
            gpu.name += &format!(" ({chip})");
        }
    }
    gpus
}

/// It looks like nvidia-smi's table. A GPU's first row has its number and name, which may wrap, and its last the memory.
pub fn xpu_smi(lines: &[Line]) -> Vec<FoundGpu> {
    let (mut gpus, mut name) = (Vec::new(), None::<String>);
    for line in lines {
        let cells: Vec<&str> = line.text.split('|').map(str::trim).collect();
        let [_, first, second, ..] = cells[..] else {
            continue;
        };
        let numbered = first
            .split_once(' ')
            .filter(|(number, _)| integer(number).is_some());
        if let Some((_, rest)) = numbered.filter(|(_, rest)| rest.starts_with("intel")) {
            name = Some(line.as_printed(rest.trim_end_matches(" off").trim_end_matches(" on")));
        } else if let Some((used, total)) =
            second.split_once('/').filter(|_| second.ends_with("mib"))
        {
            gpus.extend(
                name.take()
                    .map(|name| FoundGpu::printed(name, gpu_mib(total), gpu_mib(used))),
            );
        } else if let Some(name) = name
            .as_mut()
            .filter(|_| second.is_empty() && !first.is_empty())
        {
            *name += &format!(" {}", line.as_printed(first));
        }
    }
    gpus
}

/// "GPU 2: AMD Radeon RX 9070 XT @ 2.57 GHz (15.92 GiB) [Discrete]". It calls some integrated GPUs discrete.
pub fn fastfetch(lines: &[Line]) -> Vec<FoundGpu> {
    let gpu = |line: &Line| {
        let (label, value) = line.field()?;
        let (description, kind) = value.strip_suffix(']')?.rsplit_once(" [")?;
        let name = description.split(" @ ").next()?.split(" (").next()?;
        let size = description
            .strip_suffix("ib)")
            .and_then(|rest| rest.rsplit(['(', '/']).next());
        let total = size.and_then(|size| format!("{size}iB").parse::<Bytes>().ok());
        (label.contains("gpu") && matches!(kind, "discrete" | "integrated")).then(|| FoundGpu {
            is_integrated: kind == "integrated",
            ..FoundGpu::printed(line.as_printed(name), total.map(Bytes::whole_mib), None)
        })
    };
    lines.iter().filter_map(gpu).collect()
}

/// dxdiag's "Card name" and "Dedicated Memory", or the `AdapterRAM` of `Win32_VideoController`, as a list or a table.
pub fn windows(lines: &[Line]) -> Vec<FoundGpu> {
    let (mut gpus, mut name) = (Vec::new(), String::new());
    let adapter_mib = |text: &str| {
        integer(text)
            .filter(|bytes| *bytes < LARGEST_ADAPTER_RAM)
            .map(|bytes| bytes >> 20)
    };
    for (index, line) in lines.iter().enumerate() {
        let total_mib = match line.field() {
            Some(("card name" | "name", value)) => {
                name = line.as_printed(value);
                continue;
            }
            Some(("dedicated memory", size)) => size.strip_suffix("mb").and_then(gpu_mib),
            Some(("adapterram", bytes)) => adapter_mib(bytes),
            _ if index >= 2 && lines[index - 2].text == "adapterram" => adapter_mib(&line.text),
            _ => continue,
        };
        gpus.push(FoundGpu::printed(
            std::mem::take(&mut name),
            total_mib,
            None,
        ));
    }
    gpus
}
