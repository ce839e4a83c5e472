//! Takes words and numbers out of a line, whatever timestamp or container prefix comes before them.

use std::sync::OnceLock;

use regex::Regex;

use crate::units::Bytes;

/// No GPU has more memory than this.
pub(super) const MAX_GPU_MIB: u64 = 4 << 20;

/// A regex that is compiled only when a line contains its keyword, to keep the tool's start-up short.
pub(super) struct Pattern {
    keyword: &'static str,
    source: &'static str,
    regex: OnceLock<Regex>,
}

impl Pattern {
    pub const fn new(keyword: &'static str, source: &'static str) -> Self {
        Self {
            keyword,
            source,
            regex: OnceLock::new(),
        }
    }

    /// The capture groups of the first match. A group that did not match is empty.
    pub fn captures<'a, const N: usize>(&self, text: &'a str) -> Option<[&'a str; N]> {
        if !text.contains(self.keyword) {
            return None;
        }
        let compile = || Regex::new(self.source).expect("the pattern is a valid regex");
        let groups = self.regex.get_or_init(compile).captures(text)?;
        Some(std::array::from_fn(|index| {
            groups.get(index + 1).map_or("", |group| group.as_str())
        }))
    }

    pub fn is_match(&self, text: &str) -> bool {
        self.captures::<0>(text).is_some()
    }
}

pub(super) fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

pub(super) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

/// The cell of a table's row that is in the column with this name.
pub(super) fn cell<'a>(columns: &[&str], cells: &[&'a str], name: &str) -> Option<&'a str> {
    let index = columns.iter().position(|column| *column == name)?;
    cells.get(index).copied()
}

pub(super) fn after<'a>(line: &'a str, label: &str) -> Option<&'a str> {
    Some(line.split_once(label)?.1.trim_start())
}

/// Digits only. A number that overflows becomes `u64::MAX`, so that the caller's limit refuses it.
pub(super) fn integer(text: &str) -> Option<u64> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits.then(|| text.parse().unwrap_or(u64::MAX))
}

/// The number that a text starts with. `printf` follows the locale, so the decimal mark may be a comma.
pub(super) fn number(text: &str) -> Option<f64> {
    let digits = text.split(|c| !matches!(c, '0'..='9' | '.' | ',')).next()?;
    let digits = digits.trim_end_matches(['.', ',']).replace(',', ".");
    digits.parse().ok().filter(|value: &f64| value.is_finite())
}

pub(super) fn number_after(line: &str, label: &str) -> Option<f64> {
    number(after(line, label)?)
}

pub(super) fn count_after(line: &str, label: &str) -> Option<u32> {
    number_after(line, label).map(|count| count as u32)
}

/// Keeps the fraction, as llama.cpp prints hundredths of a MiB.
pub(super) fn mib(count: f64) -> Bytes {
    Bytes((count * Bytes::mib(1).0 as f64).round() as u64)
}

pub(super) fn mib_after(line: &str, label: &str) -> Option<Bytes> {
    number_after(line, label).map(mib)
}

/// "24576 mib", "24576mib" or "24576", up to what a GPU could have.
pub(super) fn gpu_mib(text: &str) -> Option<u64> {
    integer(text.trim().trim_end_matches("mib").trim_end()).filter(|mib| *mib <= MAX_GPU_MIB)
}
