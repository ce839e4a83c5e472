//! `rocm-smi`, `amd-smi` and `rocminfo`.

use std::collections::BTreeMap;

use crate::pasted::fields::{MAX_GPU_MIB, Pattern, cell, gpu_mib, integer};
use crate::pasted::machine::{FoundGpu, MAX_GPUS};
use crate::pasted::text::Line;
use crate::units::Bytes;

const NAME: &str = "card series";
const TOTAL: &str = "vram total memory (b)";
const USED: &str = "vram total used memory (b)";

fn bytes_as_mib(text: &str) -> Option<u64> {
    Some(integer(text)? >> 20).filter(|mib| *mib <= MAX_GPU_MIB)
}

pub fn rocm_smi(lines: &[Line]) -> Vec<FoundGpu> {
    let outputs = [rocm_smi_csv, rocm_smi_fields, rocm_smi_concise].map(|read| read(lines));
    let first = outputs.into_iter().find(|gpus| !gpus.is_empty());
    first.unwrap_or_default()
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
    let columns: Vec<&str> = lines[start].text.split(',').map(str::trim).collect();
    let gpu = |row: &Line| {
        let cells: Vec<&str> = row.text.split(',').map(str::trim).collect();
        let size = |column| bytes_as_mib(cell(&columns, &cells, column)?);
        let name = cell(&columns, &cells, NAME).unwrap_or_default();
        FoundGpu::from_other_tool(row.as_printed(name), size(TOTAL), size(USED))
    };
    rows.map(gpu).collect()
}

/// "GPU[0] : VRAM Total Memory (B): 17163091968"
fn rocm_smi_fields(lines: &[Line]) -> Vec<FoundGpu> {
    static FIELD: Pattern = Pattern::new("gpu[", r"^gpu\[(\d+)\][ :]*([^:]+): ?(.*)");
    let mut fields = BTreeMap::new();
    for line in lines {
        if let Some([index, label, value]) = FIELD.captures(&line.text) {
            fields
                .entry((integer(index), label))
                .or_insert(line.as_printed(value));
        }
    }
    let gpu = |index| {
        let field = |label| fields.get(&(Some(index), label));
        let size = |label| bytes_as_mib(field(label)?);
        let (name, total) = (field(NAME).cloned(), size(TOTAL));
        (name.is_some() || total.is_some())
            .then(|| FoundGpu::from_other_tool(name.unwrap_or_default(), total, size(USED)))
    };
    (0..=MAX_GPUS as u64).map_while(gpu).collect()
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
    rows.map(|_| FoundGpu::from_other_tool(String::new(), None, None))
        .collect()
}

/// The table, where a GPU has two rows, and the fields of `amd-smi static`. Its "MB" are MiB.
pub fn amd_smi(lines: &[Line]) -> Vec<FoundGpu> {
    let mut gpus = Vec::new();
    let mut in_vram_section = false;
    for (index, line) in lines.iter().enumerate() {
        if let Some(name) = line.value_of("market_name") {
            gpus.push(FoundGpu::from_other_tool(line.as_printed(name), None, None));
        } else if in_vram_section
            && let Some(size) = line.value_of("size")
            && let Some(gpu) = gpus.last_mut()
        {
            let total = size.strip_suffix("mb").and_then(gpu_mib);
            *gpu = FoundGpu::from_other_tool(gpu.name.clone(), total, None);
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
    static ADDRESS_AND_NAME: Pattern =
        Pattern::new("|", r"^\| [^ :]*:[^ :]*:[^ :]* ([^|]*?)(?: \||$)");
    static MEMORY: Pattern = Pattern::new(" mb |", r"([^ /]*)/(\S*) mb \|$");
    let [used, total] = MEMORY.captures(&second.text)?;
    let [name] = ADDRESS_AND_NAME.captures(&first.text)?;
    let (name, total, used) = (first.as_printed(name), gpu_mib(total), gpu_mib(used));
    Some(FoundGpu::from_other_tool(name, total, used))
}

/// What `rocminfo` calls an agent is a CPU or a GPU. All its pools describe the same memory.
#[derive(Default)]
struct Agent {
    name: String,
    is_gpu: bool,
    is_apu: bool,
    first_pool: Option<Bytes>,
}

pub struct RocmInfo(Vec<Agent>);

impl RocmInfo {
    pub fn read(lines: &[Line]) -> Self {
        let mut agents: Vec<Agent> = Vec::new();
        for line in lines {
            match (line.field(), agents.last_mut()) {
                (Some(("marketing name", name)), _) => agents.push(Agent {
                    name: line.as_printed(name),
                    ..Agent::default()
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
        Self(agents)
    }

    pub fn gpus(&self) -> Vec<FoundGpu> {
        let gpu = |agent: &Agent| FoundGpu {
            is_integrated: agent.is_apu,
            ..FoundGpu::from_other_tool(
                agent.name.clone(),
                agent.first_pool.map(Bytes::whole_mib),
                None,
            )
        };
        let agents = self.0.iter().filter(|agent| agent.is_gpu);
        agents.map(gpu).collect()
    }

    /// The first agent is the CPU, and its pools are the RAM.
    pub fn ram(&self) -> Option<Bytes> {
        self.0.first().filter(|agent| !agent.is_gpu)?.first_pool
    }
}
