//! The RAM, from `/proc/meminfo` or `free`.

use super::notes::Notes;
use crate::diagnostic::MachineWarning;
use crate::pasted::fields::{Pattern, has_digit, integer};
use crate::pasted::text::{Line, values};
use crate::units::Bytes;

const MAX_BYTES: u64 = 1 << 50;

/// A total with no unit is read in the one that gives between 2 and 900 GiB. What falls between,
/// such as 1007, is as likely a small virtual machine as a large server.
const AMBIGUOUS_TOTALS: std::ops::Range<u64> = 900..1900;

const BINARY_UNITS: [&str; 4] = ["bytes", "KiB", "MiB", "GiB"];

#[derive(Clone, Copy)]
pub(super) struct Ram {
    pub total: Bytes,
    pub available: Option<Bytes>,
}

impl Ram {
    pub fn of_total(total: Bytes) -> Self {
        Self {
            total,
            available: None,
        }
    }
}

/// What the command line of `free` says about its numbers.
#[derive(Clone, Copy)]
struct Unit {
    base: u64,
    power: u32,
}

impl Unit {
    const fn binary(power: u32) -> Self {
        Self { base: 1024, power }
    }
}

pub(super) fn read(
    lines: &[Line],
    rocminfo_total: Option<Bytes>,
    notes: &mut Notes,
) -> Option<Ram> {
    let ram = meminfo(lines)
        .or_else(|| super::windows::ram(lines))
        .or_else(|| free(lines, notes))
        .or(rocminfo_total.map(Ram::of_total))?;
    if !(1 << 20..=MAX_BYTES).contains(&ram.total.0) {
        notes.add(MachineWarning::ImplausibleRam);
        return None;
    }
    Some(Ram {
        available: ram.available.filter(|available| available.0 <= ram.total.0),
        ..ram
    })
}

fn meminfo(lines: &[Line]) -> Option<Ram> {
    let size = |label| {
        let kib = values(lines, label).next()?.strip_suffix("kb")?;
        Some(Bytes(integer(kib.trim_end())?) * 1024)
    };
    Some(Ram {
        total: size("memtotal")?,
        available: size("memavailable"),
    })
}

fn free(lines: &[Line], notes: &mut Notes) -> Option<Ram> {
    let (index, cells) = (0..lines.len()).find_map(|at| Some((at, memory_row(lines, at)?)))?;
    let stated = lines[..index].iter().rev().find_map(stated_unit);
    let unit = match (stated, integer(cells[0])) {
        (Some(unit), _) => unit,
        (None, Some(total)) => inferred_unit(total, notes)?,
        (None, None) => Unit::binary(0),
    };
    if unit.power >= 3 || integer(cells[0]).is_none() {
        notes.add(MachineWarning::RoundedRam);
    }
    // Before 2014 the last column was "cached".
    let has_available =
        cells.len() >= 6 && !(index > 0 && lines[index - 1].text.ends_with("cached"));
    let available = if has_available {
        size(cells.last()?, unit)
    } else {
        None
    };
    Some(Ram {
        total: size(cells[0], unit)?,
        available,
    })
}

/// The row of five or more sizes; swap has three. Its label may be translated if a header is above.
fn memory_row(lines: &[Line], index: usize) -> Option<Vec<&str>> {
    let (label, value) = lines[index].field()?;
    let is_header = |line: &Line| !has_digit(&line.text) && line.text.split(' ').count() >= 5;
    let is_labelled = label == "mem" || (index > 0 && is_header(&lines[index - 1]));
    let cells: Vec<&str> = value.split(' ').take(8).collect();
    let is_size = |cell: &&str| size(cell, Unit::binary(0)).is_some();
    let is_row = is_labelled && !has_digit(label) && (5..=7).contains(&cells.len());
    (is_row && cells.iter().all(is_size)).then_some(cells)
}

/// The unit of a command line such as "$ free -m".
fn stated_unit(line: &Line) -> Option<Unit> {
    // Without options, the word has to be a whole command, as it is also a column of the header.
    static COMMAND: Pattern = Pattern::new(
        "free",
        r"free ?(-[^;&|]*)|(?:^|[;&|]|[$#%>] ?)free ?(?:$|[;&|])",
    );
    let [options] = COMMAND.captures(&line.text)?;
    let mut unit = Unit::binary(1);
    for option in options.split(' ').filter_map(|word| word.strip_prefix('-')) {
        let letters = match option.strip_prefix('-') {
            Some("si" | "kilo" | "mega" | "giga") => {
                unit.base = 1000;
                &option[1..2]
            }
            Some("bytes" | "kibi" | "mebi" | "gibi") => &option[1..2],
            Some("tera" | "tebi" | "peta" | "pebi") => return None,
            Some(_) => "",
            None => option,
        };
        if let Some(power) = letters.chars().rev().find_map(|letter| "bkmg".find(letter)) {
            unit.power = power as u32;
        }
    }
    Some(unit)
}

fn inferred_unit(total: u64, notes: &mut Notes) -> Option<Unit> {
    let (mut gib, mut power) = (total, 3);
    while gib >= AMBIGUOUS_TOTALS.end && power > 0 {
        gib /= 1024;
        power -= 1;
    }
    let name = BINARY_UNITS[power];
    if AMBIGUOUS_TOTALS.contains(&gib) && power > 0 {
        let smaller = BINARY_UNITS[power - 1];
        notes.add(MachineWarning::AmbiguousRamUnit(total, smaller, name));
        return None;
    }
    notes.add(MachineWarning::AssumedRamUnit(total, name));
    Some(Unit::binary(power as u32))
}

/// "7556" in `unit`, or "15gi", "3,2gi" and "0b" in their own.
fn size(cell: &str, unit: Unit) -> Option<Bytes> {
    static WITH_UNIT: Pattern = Pattern::new("", r"^(\d+)(?:[.,](\d)\d*)?([bkmgt])(i?)[a-z]*$");
    if let Some(count) = integer(cell) {
        return Some(Bytes(count) * unit.base.pow(unit.power));
    }
    let [whole, tenths, letter, binary] = WITH_UNIT.captures(cell)?;
    let base = if binary.is_empty() { unit.base } else { 1024 };
    let scale = base.pow("bkmgt".find(letter)? as u32);
    Some(Bytes(integer(whole)?) * scale + Bytes(integer(tenths).unwrap_or(0) * scale / 10))
}
