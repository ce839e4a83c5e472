//! `lscpu -e` and `lscpu -p`: a row for each logical CPU. Their headers are never translated.

use super::PasteError;
use super::notes::Notes;
use super::text::{Line, integer};
use super::topology::{Cpu, Topology};
use crate::hardware::MAX_CPUS;

const COLUMN_NAMES: &str = "cpu core socket node cluster book drawer cache online configured \
    address polarization bogomips mhz maxmhz minmhz scalmhz% modelname microcode";

const MOST_COLUMNS: usize = 32;
const HIGHEST_MHZ: u64 = 100_000;

struct Header<'a> {
    columns: Vec<&'a str>,
    separator: char,
}

enum Row {
    Online(Cpu),
    Offline,
    Damaged,
}

/// The table that says most, of those that are whole.
pub(super) fn read(lines: &[Line], notes: &mut Notes) -> Result<Option<Topology>, PasteError> {
    let mut best: Option<Topology> = None;
    for (index, line) in lines.iter().enumerate() {
        let Some(header) = Header::read(line) else {
            continue;
        };
        if !header.columns.contains(&"core") {
            notes.add("The lscpu table has no CORE column. Paste the output of `lscpu -e`.");
            continue;
        }
        let Some(table) = read_rows(&header, &lines[index + 1..], notes)? else {
            continue;
        };
        if best
            .as_ref()
            .is_none_or(|best| table.has_clocks() && !best.has_clocks())
        {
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
    let mut table = Topology {
        cpus: Vec::new(),
        rows: 0,
    };
    for (index, line) in lines.iter().enumerate() {
        let row = match header.row(line)? {
            Some(row) => row,
            None if header.resumes_after(&lines[index..]) => Row::Damaged,
            None => break,
        };
        table.rows += 1;
        match row {
            Row::Offline => {}
            Row::Online(cpu) => match table.cpus.binary_search_by_key(&cpu.id, |cpu| cpu.id) {
                Err(place) => table.cpus.insert(place, cpu),
                Ok(_) => return Ok(refuse(line, "repeats a CPU", notes)),
            },
            Row::Damaged => {
                return Ok(refuse(
                    line,
                    "is cut short or does not fit the header",
                    notes,
                ));
            }
        }
    }
    if table.cpus.is_empty() {
        notes.add("The lscpu table has a header but no online CPU. Paste all of `lscpu -e`.");
        return Ok(None);
    }
    Ok(Some(table))
}

fn refuse(line: &Line, fault: &str, notes: &mut Notes) -> Option<Topology> {
    notes.add(format!(
        "Line {} {fault}, so the CPU table is not used. Paste all of `lscpu -e`.",
        line.number
    ));
    None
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
        (is_header && (2..=MOST_COLUMNS).contains(&names().count())).then(|| Self {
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
        let Some(id) = self.cell(&cells, "cpu").and_then(integer) else {
            return Ok(None);
        };
        // A lone number is `nproc`; a card's name is nvidia-smi's CSV with an index.
        if cells.len() == 1
            || (self.separator == ',' && line.text.contains(", ") && cells[1].len() > 8)
        {
            return Ok(None);
        }
        if id >= MAX_CPUS.into() {
            return Err(PasteError::TooManyCpus);
        }
        let core = self.cell(&cells, "core");
        if matches!(core, Some("-" | "")) || matches!(self.cell(&cells, "online"), Some("no" | "n"))
        {
            return Ok(Some(Row::Offline));
        }
        let Some(core) = core.and_then(integer).filter(|_| self.fits(&cells)) else {
            return Ok(Some(Row::Damaged));
        };
        let number = |name| self.cell(&cells, name).and_then(integer);
        let whole_mhz = self
            .cell(&cells, "maxmhz")
            .and_then(|mhz| mhz.split(['.', ',']).next());
        Ok(Some(Row::Online(Cpu {
            id: id as u32,
            core,
            socket: number("socket"),
            node: number("node")
                .and_then(|node| node.try_into().ok())
                .unwrap_or(0),
            l1: self.cache(&cells, "l1d"),
            l2: self.cache(&cells, "l2"),
            max_mhz: whole_mhz
                .and_then(integer)
                .filter(|mhz| (1..HIGHEST_MHZ).contains(mhz)),
        })))
    }

    /// Whether the first of `lines`, which is no row, is a hole in the table and not its end.
    fn resumes_after(&self, lines: &[Line]) -> bool {
        let [hole, next, ..] = lines else {
            return false;
        };
        Header::read(hole).is_none() && matches!(self.row(next), Ok(Some(Row::Online(_))))
    }

    /// A model name has spaces in it, and `lscpu -p` leaves out the caches that a CPU lacks.
    fn fits(&self, cells: &[&str]) -> bool {
        match self.columns.get(cells.len()) {
            Some(missing) => self.separator == ',' && missing.starts_with('l'),
            None => cells.len() == self.columns.len() || self.columns.last() == Some(&"modelname"),
        }
    }

    fn cell<'c>(&self, cells: &[&'c str], name: &str) -> Option<&'c str> {
        cells
            .get(self.columns.iter().position(|column| *column == name)?)
            .copied()
    }

    /// An id from a column of its own or from "l1d:l1i:l2:l3". A cell may lack its last level;
    /// if it lacks more, there is no telling which.
    fn cache(&self, cells: &[&str], level: &str) -> Option<u64> {
        self.columns.iter().zip(cells).find_map(|(column, cell)| {
            let place = column.split(':').position(|name| name == level)?;
            let is_whole = cell.split(':').count() + 1 >= column.split(':').count();
            cell.split(':')
                .nth(place)
                .filter(|_| is_whole)
                .and_then(integer)
        })
    }
}
