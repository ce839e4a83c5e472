//! A link's text is lines of words, so spaces and line breaks within a word are escaped.

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

const SPECIAL: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b'#');

pub fn escape(text: &str) -> String {
    utf8_percent_encode(text, SPECIAL).to_string()
}

pub fn unescape(word: &str) -> String {
    percent_decode_str(word).decode_utf8_lossy().into_owned()
}

/// `[0, 1, 2, 5]` as `0-2,5`.
pub fn write_runs(numbers: &[u16]) -> String {
    let write = |run: &[u16]| match run {
        [first, .., last] => format!("{first}-{last}"),
        _ => run[0].to_string(),
    };
    let runs = numbers.chunk_by(|a, b| a.checked_add(1) == Some(*b));
    runs.map(write).collect::<Vec<_>>().join(",")
}

pub fn read_runs(text: &str) -> impl Iterator<Item = Option<std::ops::RangeInclusive<u16>>> {
    text.split(',').map(|run| {
        let (first, last) = run.split_once('-').unwrap_or((run, run));
        Some(first.parse().ok()?..=last.parse().ok()?)
    })
}
