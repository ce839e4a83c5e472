//! What PowerShell's `Get-CimInstance ... | Format-List`, or `wmic ... /value`, prints of the processor and the RAM.

use super::lscpu::Summary;
use super::memory::Ram;
use crate::hardware::MAX_CPUS;
use crate::pasted::fields::integer;
use crate::pasted::text::{Line, values};
use crate::units::Bytes;

/// Each processor has a line of its own.
fn total(lines: &[Line], label: &str) -> Option<u64> {
    values(lines, label)
        .filter_map(integer)
        .reduce(u64::saturating_add)
}

pub(super) fn processors(lines: &[Line]) -> Option<Summary> {
    let count = |label| total(lines, label).and_then(|count| u32::try_from(count).ok());
    let cpus = count("numberoflogicalprocessors").filter(|cpus| (1..=MAX_CPUS).contains(cpus))?;
    Some(Summary {
        cpus,
        online: cpus,
        cores: count("numberofcores").filter(|cores| (1..=cpus).contains(cores)),
    })
}

pub(super) fn ram(lines: &[Line]) -> Option<Ram> {
    let size = |label| total(lines, label).map(|kib| Bytes(kib) * 1024);
    Some(Ram {
        total: size("totalvisiblememorysize")?,
        available: size("freephysicalmemory"),
    })
}
