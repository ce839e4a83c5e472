//! A systemd user unit.

use super::{Job, Word, quoted_flags};

/// Escapes what systemd expands: C escapes, `%` specifiers and `$` variables.
fn escaped(text: &str) -> String {
    let escape = |c: char| match c {
        '\\' | '"' => format!("\\{c}"),
        '%' | '$' => format!("{c}{c}"),
        _ if c.is_ascii_control() => format!("\\x{:02x}", c as u8),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

fn word(word: Word) -> String {
    let is_plain = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_./,:+".contains(&byte))
    };
    match word {
        Word::Text(text) if !text.is_empty() && is_plain(text) => text.into(),
        Word::Text(text) => format!("\"{}\"", escaped(text)),
        Word::InHome(rest) => format!("\"%h{}\"", escaped(rest)),
    }
}

pub(super) fn unit(job: &Job) -> String {
    // A description has specifiers, and no other escapes.
    let name = job
        .name
        .replace('%', "%%")
        .replace(|c: char| c.is_control() || c == '\\', " ");
    let affinity = job
        .cpu_list
        .as_ref()
        .map_or(String::new(), |list| format!("CPUAffinity={list}\n"));
    let memlock = job
        .lock_limit_kib
        .map_or("infinity".into(), |kib| format!("{kib}K"));
    let variables: String = job
        .launch
        .environment
        .iter()
        .map(|it| format!("{} ", word(Word::Text(it))))
        .collect();
    // env finds the program on the PATH, and keeps its name clear of ExecStart's prefixes.
    format!(
        "[Unit]\nDescription=llama-server for {name}\n\n\
         [Service]\nExecStart=/usr/bin/env {variables}{} \\\n  {}\n{affinity}LimitMEMLOCK={memlock}\nRestart=on-failure\n\n\
         [Install]\nWantedBy=default.target\n",
        word(Word::path(&job.program)),
        quoted_flags(&job.launch.flags(), word).join(" \\\n  "),
    )
}
