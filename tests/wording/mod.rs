//! For snapshots of what a report says.

/// Estimates get corrected, so a snapshot of wording has no digits.
pub fn without_figures(text: &str) -> String {
    let words = text.split_inclusive([' ', '\n']).map(|word| {
        match word.starts_with(|c: char| c.is_ascii_digit()) {
            true => format!("#{}", &word[word.trim_end().len()..]),
            false => word.into(),
        }
    });
    words.collect::<String>().replace("MiB", "GiB")
}
