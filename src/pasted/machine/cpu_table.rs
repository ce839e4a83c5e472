//! `lscpu -e` and `lscpu -p`: a row for each logical CPU. Their headers are never translated.

use super::notes::Notes;
use super::topology::{Cpu, Topology};
use crate::diagnostic::{MachineWarning, PasteError};
use crate::hardware::MAX_CPUS;
use crate::pasted::fields::{cell, integer};
use crate::pasted::text::Line;

const COLUMN_NAMES: &str = "cpu core socket node cluster book drawer cache online configured \
    address polarization bogomips mhz maxmhz minmhz scalmhz% modelname microcode";

const MAX_COLUMNS: usize = 32;
const MAX_MHZ: u64 = 100_000;

struct Header<'a> {
    columns: Vec<&'a str>,
    separator: char,
}

enum Row {
    Online(Cpu),
    Offline,
    Damaged,
}

/// The first complete table, or a later one if only that has clocks.
pub(super) fn read(lines: &[Line], notes: &mut Notes) -> Result<Option<Topology>, PasteError> {
    let mut best: Option<Topology> = None;
    for (index, line) in lines.iter().enumerate() {
        let Some(header) = Header::read(line) else {
            continue;
        };
        if !header.columns.contains(&"core") {
            notes.add(MachineWarning::NoCoreColumn);
            continue;
        }
        let Some(table) = read_rows(&header, &lines[index + 1..], notes)? else {
            continue;
        };
        let is_better_than = |best: &Topology| table.has_clocks() && !best.has_clocks();
        if best.as_ref().is_none_or(is_better_than) {
            best = Some(table);
        }
    }
    Ok(best)
}

fn read_rows(
    header: &Header,
    lines: &[Line],
    notes: &mut Notes,
) -> Result<Option<Topology>, PasteError> {
    let mut table = Topology::default();
    for (index, line) in lines.iter().enumerate() {
        let row = match header.row(line)? {
            Some(row) => row,
            None if header.resumes_after(&lines[index..]) => Row::Damaged,
            None => break,
        };
        table.rows += 1;
        let fault = match row {
            Row::Offline => continue,
            Row::Damaged => MachineWarning::DamagedCpuRow(line.number),
            Row::Online(cpu) => match table.cpus.binary_search_by_key(&cpu.id, |cpu| cpu.id) {
                Ok(_) => MachineWarning::RepeatedCpu(line.number),
                Err(position) => {
                    table.cpus.insert(position, cpu);
                    continue;
                }
            },
        };
        notes.add(fault);
        return Ok(None);
    }
    if table.cpus.is_empty() {
        notes.add(MachineWarning::NoOnlineCpu);
        return Ok(None);
    }
    Ok(Some(table))
}

impl<'a> Header<'a> {
    fn read(line: &'a Line) -> Option<Self> {
        let text = line.text.trim_start_matches(['#', ' ']);
        let separator = if text.contains(',') { ',' } else { ' ' };
        let is_column = |name: &str| {
            let is_cache = matches!(name.as_bytes(), [b'l', b'1'..=b'4', ..]);
            name.is_empty() || is_cache || COLUMN_NAMES.split(' ').any(|known| known == name)
        };
        let names = || text.split(separator).map(str::trim);
        let is_header = names().all(is_column) && names().any(|name| name == "cpu");
        (is_header && (2..=MAX_COLUMNS).contains(&names().count())).then(|| Self {
            columns: names().collect(),
            separator,
        })
    }

    /// `None` where the table has ended.
    fn row(&self, line: &Line) -> Result<Option<Row>, PasteError> {
        if line.text.chars().all(|c| ".… ".contains(c)) {
            return Ok(Some(Row::Damaged));
        }
        let cells: Vec<&str> = line.text.split(self.separator).map(str::trim).collect();
        let cell = |name| cell(&self.columns, &cells, name);
        let number = |name| cell(name).and_then(integer);
        let Some(id) = number("cpu") else {
            return Ok(None);
        };
        // A lone number is `nproc`; a card's name is nvidia-smi's CSV with an index.
        if cells.len() == 1
            || (self.separator == ',' && line.text.contains(", ") && cells[1].len() > 8)
        {
            return Ok(None);
        }
        if id >= MAX_CPUS.into() {
            return Err(PasteError::TooManyCpus(MAX_CPUS));
        }
        if matches!(cell("core"), Some("-" | "")) || matches!(cell("online"), Some("no" | "n")) {
            return Ok(Some(Row::Offline));
        }
        let (Some(core), true) = (number("core"), self.fits(&cells)) else {
            return Ok(Some(Row::Damaged));
        };
        let whole_mhz = cell("maxmhz").and_then(|mhz| mhz.split(['.', ',']).next());
        let max_mhz = whole_mhz.and_then(integer);
        Ok(Some(Row::Online(Cpu {
            id: id as u32,
            core,
            socket: number("socket"),
            node: number("node").unwrap_or(0).try_into().unwrap_or(0),
            l1: self.cache(&cells, "l1d"),
            l2: self.cache(&cells, "l2"),
            max_mhz: max_mhz.filter(|mhz| (1..MAX_MHZ).contains(mhz)),
        })))
    }

    /// Whether the first of `lines`, which is not a row, is a gap in the table and not its end.
    fn resumes_after(&self, lines: &[Line]) -> bool {
        let [gap, next, ..] = lines else {
            return false;
        };
        Header::read(gap).is_none() && matches!(self.row(next), Ok(Some(Row::Online(_))))
    }

    /// A model name has spaces in it, and `lscpu -p` leaves out the caches that a CPU lacks.
    fn fits(&self, cells: &[&str]) -> bool {
        match self.columns.get(cells.len()) {
            Some(missing) => self.separator == ',' && missing.starts_with('l'),
            None => cells.len() == self.columns.len() || self.columns.last() == Some(&"modelname"),
        }
    }

    /// An id from a column of its own or from "l1d:l1i:l2:l3". A cell may lack its last level;
    /// if it lacks more, there is no telling which.
    fn cache(&self, cells: &[&str], level: &str) -> Option<u64> {
        self.columns.iter().zip(cells).find_map(|(column, cell)| {
            let index = column.split(':').position(|name| name == level)?;
            if cell.split(':').count() + 1 < column.split(':').count() {
                return None;
            }
            integer(cell.split(':').nth(index)?)
        })
    }
}
