//! Output: closed pipes, colour, tables, and text from files kept from acting on the terminal.

use std::io::{self, ErrorKind, IsTerminal, Write};

use comfy_table::{Cell, Color, Table, presets};
use headroom::diagnostic::Diagnostic;
use headroom::report::Grade;

/// A reader that has had enough, like `head`, is no error.
pub fn print(text: &str) -> io::Result<()> {
    match io::stdout()
        .write_all(text.as_bytes())
        .and_then(|()| io::stdout().flush())
    {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

/// A line on standard error.
pub fn tell(line: &str) {
    writeln!(io::stderr(), "{}", plain(line)).ok();
}

pub fn warn(warnings: &[Diagnostic]) {
    for warning in warnings {
        tell(&format!("warning: {warning}"));
    }
}

pub fn plain(text: &str) -> String {
    text.chars()
        .map(|c| {
            if c.is_control() {
                c.escape_default().to_string()
            } else {
                c.to_string()
            }
        })
        .collect()
}

pub fn table(titles: &[&str]) -> Table {
    let mut table = Table::new();
    table.load_preset(presets::NOTHING);
    if !titles.is_empty() {
        table.set_header(titles);
    }
    table
}

/// A cell in the colour of its grade.
pub fn graded(grade: Grade, text: &str) -> Cell {
    let wants_colour = io::stdout().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let colour = match grade {
        Grade::Well | Grade::Fairly | Grade::Fits => Color::Green,
        Grade::Slowly | Grade::Unknown => Color::Yellow,
        Grade::Barely | Grade::No => Color::Red,
    };
    if wants_colour {
        Cell::new(text).fg(colour)
    } else {
        Cell::new(text)
    }
}

pub fn render(table: &Table) -> String {
    table.trim_fmt() + "\n"
}

/// Lines that each start with `label`.
pub fn list(label: &str, lines: &[impl ToString]) -> String {
    lines
        .iter()
        .map(|line| format!("{label}: {}\n", plain(&line.to_string())))
        .collect()
}
