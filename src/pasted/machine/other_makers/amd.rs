//! `rocm-smi`, `amd-smi` and `rocminfo`.

use crate::pasted::machine::FoundGpu;
use crate::pasted::machine::text::{Line, gpu_mib, integer};
use crate::units::Bytes;

const NAME: &str = "card series";
const TOTAL: &str = "vram total memory (b)";
const USED: &str = "vram total used memory (b)";

fn bytes_as_mib(text: &str) -> Option<u64> {
    gpu_mib(&(integer(text.trim())? >> 20).to_string())
}

pub fn rocm_smi(lines: &[Line]) -> Vec<FoundGpu> {
    let outputs = [
        rocm_smi_csv(lines),
        rocm_smi_fields(lines),
        rocm_smi_concise(lines),
    ];
    outputs
        .into_iter()
        .find(|gpus| !gpus.is_empty())
        .unwrap_or_default()
}

fn rocm_smi_csv(lines: &[Line]) -> Vec<FoundGpu> {
    let is_header = |line: &Line| {
        line.text.starts_with("device,") && (line.text.contains(TOTAL) || line.text.contains(NAME))
    };
    let Some(start) = lines.iter().position(is_header) else {
        return Vec::new();
    };
    let rows = lines[start + 1..]
        .iter()
        .take_while(|line| line.text.starts_with("card"));
    let gpu = |row: &Line| {
        let cell = |label| {
            let column = lines[start]
                .text
                .split(',')
                .position(|header| header.trim() == label)?;
            row.text.split(',').nth(column)
        };
        let name = cell(NAME)
            .map(|name| row.as_printed(name.trim()))
            .unwrap_or_default();
        FoundGpu::printed(
            name,
            cell(TOTAL).and_then(bytes_as_mib),
            cell(USED).and_then(bytes_as_mib),
        )
    };
    rows.map(gpu).collect()
}

/// "GPU[0] : VRAM Total Memory (B): 17163091968"
fn rocm_smi_fields(lines: &[Line]) -> Vec<FoundGpu> {
    let field = |number: usize, label: &str| {
        let start = format!("gpu[{number}]");
        lines.iter().find_map(|line| {
            let rest = line
                .text
                .strip_prefix(&start)?
                .trim_start_matches([' ', ':']);
            let value = rest.strip_prefix(label)?.strip_prefix(':')?.trim();
            Some(line.as_printed(value))
        })
    };
    let gpu = |number| {
        let size = |label| field(number, label).and_then(|bytes| bytes_as_mib(&bytes));
        let (name, total) = (field(number, NAME), size(TOTAL));
        (name.is_some() || total.is_some())
            .then(|| FoundGpu::printed(name.unwrap_or_default(), total, size(USED)))
    };
    (0..=crate::pasted::machine::MAX_GPUS)
        .map_while(gpu)
        .collect()
}

/// The table of a plain `rocm-smi` has neither names nor sizes.
fn rocm_smi_concise(lines: &[Line]) -> Vec<FoundGpu> {
    let table = lines
        .iter()
        .skip_while(|line| !line.text.contains("concise info"));
    let is_row = |line: &&Line| {
        line.text.ends_with('%') && line.text.split(' ').next().and_then(integer).is_some()
    };
    let rows = table
        .take_while(|line| !line.text.contains("end of rocm"))
        .filter(is_row);
    rows.map(|_| FoundGpu::printed(String::new(), None, None))
        .collect()
}

/// The table, where a GPU has two rows, and the fields of `amd-smi static`. Its "MB" are MiB.
pub fn amd_smi(lines: &[Line]) -> Vec<FoundGpu> {
    let mut gpus = Vec::new();
    let mut in_vram_section = false;
    for (index, line) in lines.iter().enumerate() {
        if let Some(name) = line.value_of("market_name") {
            gpus.push(FoundGpu::printed(line.as_printed(name), None, None));
        } else if let Some(size) = line.value_of("size").filter(|_| in_vram_section)
            && let Some(gpu) = gpus.last_mut()
        {
            let total = size.strip_suffix("mb").and_then(gpu_mib);
            *gpu = FoundGpu::printed(gpu.name.clone(), total, None);
        } else if let Some(next) = lines.get(index + 1) {
            gpus.extend(amd_smi_row(line, next));
        }
        if line.text.ends_with(':') {
            in_vram_section = line.text == "vram:";
        }
    }
    gpus
}

fn amd_smi_row(first: &Line, second: &Line) -> Option<FoundGpu> {
    let (address, name) = first
        .text
        .strip_prefix("| ")?
        .split(" |")
        .next()?
        .split_once(' ')?;
    let (used, total) = second
        .text
        .strip_suffix(" mb |")?
        .rsplit(' ')
        .next()?
        .split_once('/')?;
    let is_bus_address = address.matches(':').count() == 2;
    is_bus_address.then(|| FoundGpu::printed(first.as_printed(name), gpu_mib(total), gpu_mib(used)))
}

/// A CPU or a GPU of `rocminfo`. Its pools repeat the same memory.
struct Agent {
    name: String,
    is_gpu: bool,
    is_apu: bool,
    first_pool: Option<Bytes>,
}

fn agents(lines: &[Line]) -> Vec<Agent> {
    let mut agents: Vec<Agent> = Vec::new();
    for line in lines {
        match (line.field(), agents.last_mut()) {
            (Some(("marketing name", name)), _) => agents.push(Agent {
                name: line.as_printed(name),
                is_gpu: false,
                is_apu: false,
                first_pool: None,
            }),
            (Some(("device type", kind)), Some(agent)) => agent.is_gpu = kind == "gpu",
            (Some(("memory properties", kind)), Some(agent)) => agent.is_apu = kind == "apu",
            (Some(("size", size)), Some(agent))
                if size.ends_with("kb") && agent.first_pool.is_none() =>
            {
                let kib = size.split('(').next().and_then(integer);
                agent.first_pool = kib.map(|kib| Bytes(kib) * 1024);
            }
            _ => {}
        }
    }
    agents
}

pub fn rocminfo(lines: &[Line]) -> Vec<FoundGpu> {
    let gpu = |agent: Agent| FoundGpu {
        is_integrated: agent.is_apu,
        ..FoundGpu::printed(agent.name, agent.first_pool.map(Bytes::whole_mib), None)
    };
    agents(lines)
        .into_iter()
        .filter(|agent| agent.is_gpu)
        .map(gpu)
        .collect()
}

/// The first agent is the CPU, and its pools are the RAM.
pub fn rocminfo_ram(lines: &[Line]) -> Option<Bytes> {
    agents(lines)
        .first()
        .filter(|agent| !agent.is_gpu)?
        .first_pool
}
