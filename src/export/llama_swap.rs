//! llama-swap's YAML. It splits `cmd` like a shell, after it has expanded `${...}` and dropped `#` lines.

use super::{Job, Word, quoted_flags};

/// llama-swap sets the port, forwards to loopback, and holds the keys.
const ITS_OWN_FLAGS: [&str; 4] = ["--port", "--host", "--api-key", "--api-key-file"];

fn word(word: Word) -> String {
    // Closing and opening the quotes keeps a macro from forming, and a line from starting with # or ending with \.
    let quote = |text: &str| {
        format!(
            "'{}'",
            text.replace('\'', "'\"'\"'")
                .replace('$', "$''")
                .replace('\n', "''\n''")
        )
    };
    let is_plain = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_./,:+".contains(&byte))
    };
    match word {
        Word::Text(text) if !text.is_empty() && is_plain(text) => text.into(),
        Word::Text(text) => quote(text),
        Word::InHome(rest) => format!("\"${{env.HOME}}\"{}", quote(rest)),
    }
}

fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}

fn yaml_string(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if needs_escape(c) => format!("\\u{:04x}", c as u32),
        _ => c.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

fn entry(job: &Job, id: &str) -> String {
    let mut flags = job.launch.flags();
    flags.retain(|flag| !ITS_OWN_FLAGS.contains(&flag.name.as_str()));
    let program = job
        .leading_words()
        .into_iter()
        .map(word)
        .collect::<Vec<_>>()
        .join(" ");
    let lines = [
        vec![program + " --port ${PORT}"],
        quoted_flags(&flags, word),
    ]
    .concat();
    let cmd = match lines.iter().any(|line| line.contains(needs_escape)) {
        true => yaml_string(&lines.join(" ")),
        false => format!("|\n      {}", lines.join("\n      ")),
    };
    let variables: Vec<String> = job
        .launch
        .environment
        .iter()
        .map(|variable| yaml_string(variable))
        .collect();
    let env = if variables.is_empty() {
        String::new()
    } else {
        format!("    env: [{}]\n", variables.join(", "))
    };
    format!("  {}:\n    cmd: {cmd}\n{env}", yaml_string(id))
}

/// One file for all the jobs. Equal names get a number, as a repeated key would hide a model.
pub fn llama_swap_fleet(jobs: &[Job]) -> String {
    let mut ids: Vec<String> = Vec::new();
    for job in jobs {
        let numbered = (2..).map(|number| format!("{}-{number}", job.name));
        ids.extend(
            std::iter::once(job.name.clone())
                .chain(numbered)
                .find(|id| !ids.contains(id)),
        );
    }
    let entries: String = jobs
        .iter()
        .zip(&ids)
        .map(|(job, id)| entry(job, id))
        .collect();
    format!(
        "models:{}\n{entries}",
        if jobs.is_empty() { " {}" } else { "" }
    )
}
