//! Pasted text as clean lines, so that spacing, line endings and colour codes make no difference to a reader.

const LONGEST_NAME: usize = 80;

/// The lines that are not blank, each with single spaces and no control characters.
pub(super) fn clean_lines(text: &str) -> impl Iterator<Item = String> {
    let lines = text.split(['\n', '\r']).map(clean);
    lines.filter(|line| !line.is_empty())
}

fn clean(raw: &str) -> String {
    let mut line = String::new();
    let mut chars = raw.chars();
    while let Some(c) = chars.next() {
        match c {
            // A terminal's colour code ends at its first letter.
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

/// Pasted names are shown to the user, so their length is limited.
pub(super) fn shortened(name: &str) -> String {
    name.chars().take(LONGEST_NAME).collect()
}

/// A clean line, for readers that ignore letter case.
pub(super) struct Line {
    /// Counted from 1, blank lines included.
    pub number: usize,
    /// With ASCII letters in lower case.
    pub text: String,
    /// In the original letter case.
    pub printed: String,
}

impl Line {
    pub fn all(text: &str) -> Vec<Self> {
        let unix_text = text.replace("\r\n", "\n");
        let numbered = unix_text.split(['\n', '\r']).map(clean).zip(1..);
        numbered
            .filter(|(printed, _)| !printed.is_empty())
            .map(|(printed, number)| Self {
                number,
                text: printed.to_ascii_lowercase(),
                printed,
            })
            .collect()
    }

    /// The two sides of "label: value".
    pub fn field(&self) -> Option<(&str, &str)> {
        let (label, value) = self.text.split_once(':')?;
        Some((label.trim_end(), value.trim_start()))
    }

    /// The value of "label: value" or "label = value", if the label is this one.
    pub fn value_of(&self, label: &str) -> Option<&str> {
        let rest = self.text.strip_prefix(label)?.trim_start();
        Some(rest.strip_prefix([':', '='])?.trim_start())
    }

    /// A name within `text`, in the original letter case.
    pub fn as_printed(&self, name: &str) -> String {
        let start = self.text.find(name).unwrap_or(0);
        shortened(self.printed.get(start..start + name.len()).unwrap_or(name))
    }
}

/// The value of each line with this label.
pub(super) fn values<'a>(lines: &'a [Line], label: &'a str) -> impl Iterator<Item = &'a str> {
    lines.iter().filter_map(move |line| line.value_of(label))
}
