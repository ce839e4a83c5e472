//! `xpu-smi`, fastfetch, dxdiag and `Win32_VideoController`.

use crate::pasted::fields::{Pattern, gpu_mib, integer};
use crate::pasted::machine::FoundGpu;
use crate::pasted::text::Line;
use crate::units::Bytes;

/// `AdapterRAM` is 32 bits wide, so a figure near its top means "4 GB or more".
const LARGEST_ADAPTER_RAM: u64 = 4000 << 20;

/// A GPU's first row has its number and name, which may wrap. Its last row has the memory.
pub fn xpu_smi(lines: &[Line]) -> Vec<FoundGpu> {
    static NAME: Pattern = Pattern::new(" intel", r"^\d+ (intel.*?)(?: on| off)?$");
    let (mut gpus, mut name) = (Vec::new(), None::<String>);
    for line in lines {
        let cells: Vec<&str> = line.text.split('|').map(str::trim).collect();
        let [_, first, second, ..] = cells[..] else {
            continue;
        };
        if let Some([found]) = NAME.captures(first) {
            name = Some(line.as_printed(found));
        } else if second.ends_with("mib")
            && let Some((used, total)) = second.split_once('/')
            && let Some(name) = name.take()
        {
            let (total, used) = (gpu_mib(total), gpu_mib(used));
            gpus.push(FoundGpu::from_other_tool(name, total, used));
        } else if second.is_empty()
            && !first.is_empty()
            && let Some(name) = &mut name
        {
            *name += &format!(" {}", line.as_printed(first));
        }
    }
    gpus
}

/// "GPU 2: AMD Radeon RX 9070 XT @ 2.57 GHz (15.92 GiB) [Discrete]". It calls some integrated GPUs discrete.
pub fn fastfetch(lines: &[Line]) -> Vec<FoundGpu> {
    static LINE: Pattern = Pattern::new(
        "gpu",
        r"^[^:]*gpu[^:]*: ?(.*?)( @ .*| \(.*)? \[(discrete|integrated)\]$",
    );
    static SIZE: Pattern = Pattern::new("ib)", r"([^(/]*ib)\)$");
    let gpu = |line: &Line| {
        let [name, details, kind] = LINE.captures(&line.text)?;
        let total = SIZE.captures(details).and_then(|[size]| size.parse().ok());
        Some(FoundGpu {
            is_integrated: kind == "integrated",
            ..FoundGpu::from_other_tool(line.as_printed(name), total.map(Bytes::whole_mib), None)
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
        let name = std::mem::take(&mut name);
        gpus.push(FoundGpu::from_other_tool(name, total_mib, None));
    }
    gpus
}
