//! The table of `nvidia-smi`: a row with a card's name, then a row with its memory.

use super::FoundGpu;
use super::notes::Notes;
use super::nvidia::{Listings, WINDOWS_DRIVER_MODELS};
use crate::diagnostic::MachineWarning;
use crate::hardware::System;
use crate::pasted::fields::{Pattern, contains_any, gpu_mib, integer};
use crate::pasted::text::Line;

/// "| 0 nvidia geforce rtx 3090 off | 00000000:41:00.0 off | n/a |"
static NAME_ROW: Pattern = Pattern::new(
    "|",
    r"^[| ]*([0-9]+) ([^|]+) ([^| ]+) ?\| ?[^| :]*:[^| :]*:[^| :]* ([^| ]+)",
);

/// "| 30% 43c p8 20w / 350w | 4225mib / 24576mib | 0% default |"
static MEMORY_ROW: Pattern = Pattern::new("mib", r"(?:^|\|) ?(\d+) ?mib ?/ ?(\d+) ?mib");

static VERSIONS: Pattern =
    Pattern::new("driver version", r"nvidia-smi (\S+).*driver version: (\S+)");

/// Adds the cards, and returns the system that the table shows.
pub(super) fn read(lines: &[Line], listings: &mut Listings, notes: &mut Notes) -> Option<System> {
    let (mut has_card, mut is_desktop, mut is_windows) = (false, false, false);
    for (row, line) in lines.iter().enumerate() {
        // Under WSL2, Linux's nvidia-smi talks to the Windows driver, which has another version.
        if let Some([tool, driver]) = VERSIONS.captures(&line.text) {
            is_windows |= tool != driver;
        }
        let Some([index, name, mode, display]) = NAME_ROW.captures(&line.text) else {
            continue;
        };
        let (index, name) = (integer(index)?, line.as_printed(name));
        if let Some((used_mib, total_mib)) = lines.get(row + 1).and_then(memory) {
            let mut gpu = FoundGpu::from_smi(name, total_mib, Some(used_mib));
            gpu.drives_display = Some(display == "on");
            listings.add_numbered(index, gpu);
            has_card = true;
            is_desktop |= display == "on";
            is_windows |= contains_any(mode, &WINDOWS_DRIVER_MODELS);
        } else if let Some(gpu) = FoundGpu::integrated_from_smi(&name) {
            listings.add_numbered(index, gpu);
        } else {
            notes.add(MachineWarning::NoVramInLine(line.number, name));
        }
    }
    has_card.then_some(match (is_windows, is_desktop) {
        (true, _) => System::Windows,
        (false, true) => System::LinuxDesktop,
        (false, false) => System::LinuxHeadless,
    })
}

fn memory(line: &Line) -> Option<(u64, u64)> {
    let [used, total] = MEMORY_ROW.captures(&line.text)?;
    Some((gpu_mib(used)?, gpu_mib(total).filter(|total| *total > 0)?))
}
