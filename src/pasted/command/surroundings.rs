//! What people paste around a command: prose, Markdown fences and prompts.

use std::sync::LazyLock;

use regex::{Match, Regex};

use super::lead::names_server;
use super::word::with_plain_dashes;
use crate::launch::is_flag;

/// The first words of the lines that prepare a launch, and so stay in the fixed script.
const PREPARATIONS: [&str; 9] = [
    "cd",
    "pushd",
    "set-location",
    "ulimit",
    "source",
    ".",
    "set",
    "export",
    "unset",
];

pub fn is_preparation(first_word: &str) -> bool {
    PREPARATIONS.contains(&first_word.to_ascii_lowercase().as_str())
}

/// With Unix line ends, and only what is within fences if there are any. Every line keeps its number.
pub fn plain_text(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    let is_fence = |line: &str| line.trim_start().starts_with("```");
    let mut is_kept = text.lines().filter(|line| is_fence(line)).count() < 2;
    let has_fences = !is_kept;
    // A # before the only mention of the program is root's prompt.
    let has_root_prompt = !text
        .lines()
        .any(|line| !line.trim_start().starts_with('#') && mentions_server(line));
    let is_file = text
        .lines()
        .any(|line| line.starts_with("#!") || line.starts_with('[') || line.ends_with(':'));
    let mut plain = String::new();
    for line in text.split('\n') {
        if is_fence(line) {
            is_kept ^= has_fences;
        } else if is_kept && has_root_prompt && !is_file && mentions_server(line) {
            plain += line.trim_start().trim_start_matches("# ");
        } else if is_kept {
            plain += line;
        }
        plain.push('\n');
    }
    plain
}

pub fn mentions_server(line: &str) -> bool {
    let mut words = line.split([' ', '\t', '"', '\'', '=', '>']);
    line.contains("llama serve") || words.any(names_server)
}

/// `text` after a prompt such as `me@box:~$ `, `[root@box ~]# `, `PS C:\> ` or `C:\llama>`.
pub fn without_prompt(text: &str) -> &str {
    static WINDOWS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"^(PS |[A-Z]:\\)[^>\n]*>").unwrap());
    static SIGN: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^[$%>❯➜] ").unwrap());
    static POSIX: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"^.*?([$#]| %) ").unwrap());
    let is_prompt = |found: &Match| !found.as_str().contains(" -");
    let names_host = |found: &Match| {
        let prompt = found.as_str();
        prompt.contains(['@', '~']) && !prompt.contains('=') && !prompt.starts_with('#')
    };
    let prompt = (WINDOWS.find(text).filter(is_prompt))
        .or_else(|| SIGN.find(text))
        .or_else(|| POSIX.find(text).filter(is_prompt).filter(names_host));
    text[prompt.map_or(0, |found| found.end())..].trim_start_matches([' ', '\t'])
}

/// A line that is not part of a launch. Its apostrophes must not open a quote.
pub fn is_prose(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let is_code = line.contains(['=', '$'])
        || line.trim_end().ends_with(['\\', '`', '^'])
        || words.clone().next().is_some_and(is_preparation)
        || words.any(|word| is_flag(&with_plain_dashes(word)))
        || mentions_server(line);
    !is_code
}
