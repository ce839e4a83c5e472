//! Finds words and figures in lines of llama.cpp's output, whatever timestamp or container's prefix leads them.

use crate::units::Bytes;

/// Each line without colour codes, and with single spaces.
pub(super) fn lines(text: &str) -> impl Iterator<Item = String> {
    let cleaned = text.split(['\n', '\r']).map(super::machine::clean_line);
    cleaned.filter(|line| !line.is_empty())
}

pub(super) fn after<'a>(line: &'a str, marker: &str) -> Option<&'a str> {
    Some(line.split_once(marker)?.1.trim_start())
}

pub(super) fn between<'a>(line: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(after(line, start)?.split_once(end)?.0.trim_end())
}

pub(super) fn last_word(text: &str) -> &str {
    text.trim_end().rsplit(' ').next().unwrap_or_default()
}

/// The number that a text starts with. `printf` follows the locale, so its decimal mark may be a comma.
pub(super) fn number(text: &str) -> Option<f64> {
    let is_part = |c: char| c.is_ascii_digit() || c == '.' || c == ',';
    let digits = text
        .split(|c| !is_part(c))
        .next()?
        .trim_end_matches(['.', ',']);
    let value: f64 = digits.replace(',', ".").parse().ok()?;
    value.is_finite().then_some(value)
}

pub(super) fn number_after(line: &str, marker: &str) -> Option<f64> {
    number(after(line, marker)?)
}

pub(super) fn count_after(line: &str, marker: &str) -> Option<u32> {
    number_after(line, marker).map(|count| count as u32)
}

/// To the byte, where llama.cpp prints hundredths of a MiB.
pub(super) fn mib(count: f64) -> Bytes {
    Bytes((count * Bytes::mib(1).0 as f64).round() as u64)
}

pub(super) fn mib_after(line: &str, marker: &str) -> Option<Bytes> {
    number_after(line, marker).map(mib)
}

/// The `gfx1200` of ROCm's `Device 0: AMD Radeon Graphics, gfx1200 (0x1200), VMM: no`.
pub(super) fn rocm_chip(banner: &str) -> Option<&str> {
    let mut words = banner.split([' ', ',', ':']);
    words.find(|word| word.starts_with("gfx"))
}
