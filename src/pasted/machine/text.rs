//! Pasted text as clean lines, so that no reader minds spacing, line ends or letter case.

const LONGEST_NAME: usize = 80;

/// A line that is not blank, trimmed, with one space between its words.
pub(super) struct Line {
    /// Its place in the paste, from 1.
    pub number: usize,
    /// With ASCII letters in lower case.
    pub text: String,
    printed: String,
}

impl Line {
    /// The two sides of "label: value".
    pub fn field(&self) -> Option<(&str, &str)> {
        let (label, value) = self.text.split_once(':')?;
        Some((label.trim_end(), value.trim_start()))
    }

    /// The value of "label: value", if the label is this one.
    pub fn value_of(&self, label: &str) -> Option<&str> {
        self.field()
            .filter(|(found, _)| *found == label)
            .map(|(_, value)| value)
    }

    /// A name within `text`, in the letter case that it was printed in.
    pub fn as_printed(&self, name: &str) -> String {
        let start = self.text.find(name).unwrap_or(0);
        let printed = self.printed.get(start..start + name.len()).unwrap_or(name);
        printed.chars().take(LONGEST_NAME).collect()
    }
}

pub(super) fn lines(text: &str) -> Vec<Line> {
    let unix_text = text.replace("\r\n", "\n");
    let numbered = unix_text.split(['\n', '\r']).map(clean).zip(1..);
    numbered
        .filter(|(printed, _)| !printed.is_empty())
        .map(|(printed, number)| Line {
            number,
            text: printed.to_ascii_lowercase(),
            printed,
        })
        .collect()
}

pub fn clean(raw: &str) -> String {
    let mut line = String::new();
    let mut chars = raw.chars();
    while let Some(c) = chars.next() {
        match c {
            // A terminal's colour code runs to its first letter.
            '\u{1b}' => _ = chars.find(char::is_ascii_alphabetic),
            '：' => line.push(':'),
            _ if c.is_whitespace() => {
                if !line.is_empty() && !line.ends_with(' ') {
                    line.push(' ');
                }
            }
            '\u{feff}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\0'..='\u{1f}' => {}
            _ => line.push(c),
        }
    }
    line.truncate(line.trim_end().len());
    line
}

/// Digits and nothing else. A number too large to hold reads as the largest, for limits to refuse.
pub(super) fn integer(text: &str) -> Option<u64> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits.then(|| text.parse().unwrap_or(u64::MAX))
}

/// "24576 mib", "24576mib" or "24576", up to what a GPU could have.
pub(super) fn gpu_mib(text: &str) -> Option<u64> {
    const MOST_MIB: u64 = 4 << 20;
    integer(text.trim().trim_end_matches("mib").trim_end()).filter(|mib| *mib <= MOST_MIB)
}

pub(super) fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

pub(super) fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}
