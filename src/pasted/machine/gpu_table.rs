//! The table of `nvidia-smi`: a row with a card's name, then a row with its memory.

use super::FoundGpu;
use super::gpus::Listings;
use super::notes::Notes;
use super::text::{Line, contains_any, gpu_mib, integer};
use crate::hardware::System;

struct NameRow<'a> {
    index: u64,
    name: &'a str,
    drives_display: bool,
    has_windows_driver: bool,
}

/// Adds the cards, and returns the system that the table shows.
pub(super) fn read(lines: &[Line], listings: &mut Listings, notes: &mut Notes) -> Option<System> {
    let (mut has_card, mut is_desktop, mut is_windows) = (false, false, false);
    for (at, line) in lines.iter().enumerate() {
        is_windows |= is_wsl_banner(line);
        let Some(row) = name_row(line) else { continue };
        let name = line.as_printed(row.name);
        let Some((used_mib, total_mib)) = lines.get(at + 1).and_then(memory) else {
            if let Some(gpu) = FoundGpu::integrated_from_smi(&name) {
                listings.add_numbered(row.index, gpu);
                continue;
            }
            notes.add(format!(
                "No memory follows {name} on line {}. Paste the output of `llama-server \
                 --list-devices`.",
                line.number
            ));
            continue;
        };
        listings.add_numbered(
            row.index,
            FoundGpu {
                drives_display: Some(row.drives_display),
                ..FoundGpu::from_smi(name, total_mib, Some(used_mib))
            },
        );
        has_card = true;
        is_desktop |= row.drives_display;
        is_windows |= row.has_windows_driver;
    }
    has_card.then_some(match (is_windows, is_desktop) {
        (true, _) => System::Windows,
        (false, true) => System::LinuxDesktop,
        (false, false) => System::LinuxHeadless,
    })
}

/// "| 0 nvidia geforce rtx 3090 off | 00000000:41:00.0 off | n/a |"
fn name_row(line: &Line) -> Option<NameRow<'_>> {
    let mut cells = line
        .text
        .split('|')
        .map(str::trim)
        .filter(|cell| !cell.is_empty());
    let (index, rest) = cells.next()?.split_once(' ')?;
    let (name, mode) = rest.rsplit_once(' ')?;
    let (bus_id, display) = cells.next()?.split_once(' ')?;
    (bus_id.matches(':').count() == 2).then_some(NameRow {
        index: integer(index)?,
        name,
        drives_display: display == "on",
        has_windows_driver: contains_any(mode, &["wddm", "tcc", "mcdm"]),
    })
}

/// The used and total of "| 30% 43c p8 20w / 350w | 4225mib / 24576mib | 0% default |".
fn memory(line: &Line) -> Option<(u64, u64)> {
    line.text
        .split('|')
        .filter(|cell| cell.contains("mib"))
        .find_map(|cell| {
            let (used, total) = cell.split_once('/')?;
            Some((gpu_mib(used)?, gpu_mib(total).filter(|total| *total > 0)?))
        })
}

/// Under WSL2 a Linux nvidia-smi talks to the Windows driver, which has another version.
fn is_wsl_banner(line: &Line) -> bool {
    let word_after = |label| line.text.split_once(label)?.1.split(' ').next();
    let versions = word_after("nvidia-smi ").zip(word_after("driver version: "));
    versions.is_some_and(|(tool, driver)| tool != driver)
}
