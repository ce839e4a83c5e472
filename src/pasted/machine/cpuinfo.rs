//! `/proc/cpuinfo`: a block for each online CPU, with its core on x86, but no caches or maximum clock.

use super::topology::{Cpu, Topology};
use crate::diagnostic::PasteError;
use crate::hardware::MAX_CPUS;
use crate::pasted::fields::integer;
use crate::pasted::text::Line;

pub(super) enum CpuInfo {
    Absent,
    /// Blocks that name no core, as on ARM.
    Count(u32),
    /// Fewer blocks than `siblings` says, as after `head`.
    CutShort,
    Cores(Topology),
}

#[derive(Default)]
struct Block {
    id: u32,
    core: Option<u64>,
    socket: Option<u64>,
    cpus_in_socket: Option<u64>,
}

pub(super) fn read(lines: &[Line]) -> Result<CpuInfo, PasteError> {
    let blocks = blocks(lines)?;
    if blocks.is_empty() {
        return Ok(CpuInfo::Absent);
    }
    if blocks.iter().all(|block| block.core.is_none()) {
        return Ok(CpuInfo::Count(blocks.len() as u32));
    }
    let mut cpus = Vec::new();
    for block in &blocks {
        let in_socket = blocks.iter().filter(|other| other.socket == block.socket);
        let is_complete = block.cpus_in_socket <= Some(in_socket.count() as u64);
        let (Some(core), true) = (block.core, is_complete) else {
            return Ok(CpuInfo::CutShort);
        };
        cpus.push(Cpu {
            id: block.id,
            core,
            socket: block.socket,
            ..Cpu::default()
        });
    }
    Ok(CpuInfo::Cores(Topology {
        rows: cpus.len(),
        cpus,
    }))
}

fn blocks(lines: &[Line]) -> Result<Vec<Block>, PasteError> {
    let mut blocks: Vec<Block> = Vec::new();
    for (label, value) in lines.iter().filter_map(Line::field) {
        let Some(number) = integer(value) else {
            continue;
        };
        match (label, blocks.last_mut()) {
            ("processor", _) if number >= MAX_CPUS.into() => {
                return Err(PasteError::TooManyCpus(MAX_CPUS));
            }
            // The file was pasted a second time.
            ("processor", Some(last)) if number <= last.id.into() => break,
            ("processor", _) => blocks.push(Block {
                id: number as u32,
                ..Block::default()
            }),
            ("core id", Some(block)) => block.core = Some(number),
            ("physical id", Some(block)) => block.socket = Some(number),
            ("siblings", Some(block)) => block.cpus_in_socket = Some(number),
            _ => {}
        }
    }
    Ok(blocks)
}
