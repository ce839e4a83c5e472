//! The RAM, from `/proc/meminfo` or `free`.

use super::notes::Notes;
use super::text::{Line, has_digit, integer};
use crate::units::Bytes;

const MOST_BYTES: u64 = 1 << 50;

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

pub(super) fn read(lines: &[Line], notes: &mut Notes) -> Option<Ram> {
    let ram = meminfo(lines)
        .or_else(|| super::windows::ram(lines))
        .or_else(|| free(lines, notes))
        .or_else(|| super::other_makers::rocminfo_ram(lines).map(Ram::of_total))?;
    if !(1 << 20..=MOST_BYTES).contains(&ram.total.0) {
        notes.add(
            "The RAM total is not one that a machine can have. Paste the output of `free -m`.",
        );
        return None;
    }
    Some(Ram {
        available: ram.available.filter(|available| available.0 <= ram.total.0),
        ..ram
    })
}

fn meminfo(lines: &[Line]) -> Option<Ram> {
    let size = |label| {
        let value = lines.iter().find_map(|line| line.value_of(label))?;
        Some(Bytes(
            integer(value.strip_suffix("kb")?.trim_end())?.saturating_mul(1024),
        ))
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
        (None, None) => Unit {
            base: 1024,
            power: 0,
        },
    };
    if unit.power >= 3 || integer(cells[0]).is_none() {
        notes.add("This form of `free` rounds coarsely. `free -m` gives the exact RAM.");
    }
    // Before 2014 the last column was "cached".
    let has_available =
        cells.len() >= 6 && !(index > 0 && lines[index - 1].text.ends_with("cached"));
    let available = cells
        .last()
        .filter(|_| has_available)
        .and_then(|cell| size(cell, unit));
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
    let are_sizes = cells.iter().all(|cell| {
        size(
            cell,
            Unit {
                base: 1024,
                power: 0,
            },
        )
        .is_some()
    });
    (is_labelled && !has_digit(label) && (5..=7).contains(&cells.len()) && are_sizes)
        .then_some(cells)
}

/// The unit of a command line such as "$ free -m".
fn stated_unit(line: &Line) -> Option<Unit> {
    let command = line.text.split([';', '&', '|']).find_map(|command| {
        let (prompt, options) = command.split_once("free")?;
        let options = options.trim();
        let is_alone = prompt.is_empty() || prompt.trim_end().ends_with(['$', '#', '%', '>']);
        (options.starts_with('-') || (options.is_empty() && is_alone)).then_some(options)
    })?;
    let mut unit = Unit {
        base: 1024,
        power: 1,
    };
    for option in command.split(' ').filter_map(|word| word.strip_prefix('-')) {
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
        notes.add(format!(
            "`free` prints no unit, and its total of {total} could be {smaller} or {name}. Paste \
             it with its command line, or use `free -h`."
        ));
        return None;
    }
    notes.add(format!(
        "`free` prints no unit, so its total of {total} is read as {name}."
    ));
    Some(Unit {
        base: 1024,
        power: power as u32,
    })
}

/// "7556" in `unit`, or "15gi", "3,2gi" and "0b" in their own.
fn size(cell: &str, unit: Unit) -> Option<Bytes> {
    let number = cell.trim_end_matches(|c: char| c.is_ascii_alphabetic());
    let suffix = &cell[number.len()..];
    let Some(letter) = suffix.chars().next() else {
        return Some(Bytes(
            integer(number)?.saturating_mul(unit.base.pow(unit.power)),
        ));
    };
    let base: u64 = if suffix.contains('i') {
        1024
    } else {
        unit.base
    };
    let scale = base.pow("bkmgt".find(letter)? as u32);
    let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, "0"));
    let tenths = integer(fraction.get(..1)?)?;
    Some(Bytes(
        integer(whole)?
            .saturating_mul(scale)
            .saturating_add(tenths * scale / 10),
    ))
}
