//! A command for PowerShell.

use super::{Job, Word, quoted_flags};

fn quote(text: &str) -> String {
    if !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
    {
        return text.into();
    }
    literal(text)
}

fn literal(text: &str) -> String {
    let mut quoted = String::from("'");
    for c in text.chars() {
        // PowerShell ends a string at a typographic quote too.
        quoted.extend(std::iter::repeat_n(
            c,
            if matches!(c, '\'' | '\u{2018}'..='\u{201b}') {
                2
            } else {
                1
            },
        ));
    }
    quoted + "'"
}

fn word(word: Word) -> String {
    match word {
        Word::Text(text) => quote(text),
        Word::InHome(rest) => format!("($HOME + {})", literal(rest)),
    }
}

pub(super) fn line(job: &Job) -> Result<String, String> {
    command(job, "; ", " ")
}

pub(super) fn script(job: &Job) -> Result<String, String> {
    Ok(command(job, "\n", " `\n  ")? + "\n")
}

fn command(job: &Job, after_variable: &str, between_flags: &str) -> Result<String, String> {
    // Even in quotes, this word makes PowerShell pass the rest of the command unquoted.
    if job.launch.argv().iter().any(|word| word == "--%") {
        return Err(
            "PowerShell cannot pass the word --%. Rename it, or use another export.".into(),
        );
    }
    let variables = job
        .launch
        .environment
        .iter()
        .filter_map(|variable| variable.split_once('='));
    let variables: String = variables
        .map(|(name, value)| format!("$env:{name} = {}{after_variable}", literal(value)))
        .collect();
    let flags = quoted_flags(&job.launch.flags(), word).join(between_flags);
    Ok(format!(
        "{variables}& {}{between_flags}{flags}",
        word(Word::path(&job.program))
    ))
}
