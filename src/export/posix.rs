//! Commands for a POSIX shell.

use super::{Job, Word, quoted_flags};

fn is_unprintable(c: char) -> bool {
    c.is_ascii_control() && c != '\n'
}

/// One word for the shell, safe in a script and at a prompt.
pub fn quote(text: &str) -> String {
    if !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_./,:+@".contains(&byte))
    {
        return text.into();
    }
    // A terminal acts on pasted control characters even inside quotes, so printf makes them.
    let mut quoted = String::new();
    for piece in text.split_inclusive(is_unprintable) {
        let printable = piece.trim_end_matches(is_unprintable);
        quoted += &shlex::try_quote(printable).unwrap_or_default();
        quoted.extend(
            piece[printable.len()..]
                .bytes()
                .map(|byte| format!("\"$(printf '\\{byte:03o}')\"")),
        );
    }
    if quoted.is_empty() {
        "''".into()
    } else {
        quoted
    }
}

pub(super) fn word(word: Word) -> String {
    match word {
        Word::Text(text) => quote(text),
        Word::InHome(rest) => format!("~/{}", quote(&rest[1..])),
    }
}

/// All that leads the flags: the variables, `verb`, `taskset` and the program.
pub(super) fn program(job: &Job, verb: &str) -> String {
    let variables = job
        .launch
        .environment
        .iter()
        .filter_map(|variable| variable.split_once('='));
    let variables: String = variables
        .map(|(name, value)| format!("{name}={} ", quote(value)))
        .collect();
    let program = job
        .leading_words()
        .into_iter()
        .map(word)
        .collect::<Vec<_>>()
        .join(" ");
    format!("{variables}{verb}{program}")
}

fn parts(job: &Job, verb: &str) -> Vec<String> {
    [
        vec![program(job, verb)],
        quoted_flags(&job.launch.flags(), word),
    ]
    .concat()
}

/// The command on one line.
pub fn posix_line(job: &Job) -> String {
    parts(job, "").join(" ")
}

pub(super) fn script(job: &Job) -> String {
    let ulimit = job
        .lock_limit_kib
        .map_or(String::new(), |kib| format!("ulimit -l {kib}\n"));
    format!(
        "#!/bin/sh\n{ulimit}{}\n",
        parts(job, "exec ").join(" \\\n  ")
    )
}
