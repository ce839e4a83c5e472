//! What comes before llama-server's own arguments: variables, wrappers such as `taskset`, or `docker run`.

use super::container::{self, Container};
use super::lexer::Token;
use super::scope::is_name;
use super::written::{Piece, Style};
use crate::engine::{Flag, Property};
use crate::gguf::file_name;
use crate::launch::is_flag;

/// Programs that take the server's name as an argument, and do not start it.
pub const OTHER_PROGRAMS: [&str; 12] = [
    "echo",
    "printf",
    "write-host",
    "pkill",
    "killall",
    "pgrep",
    "which",
    "cmake",
    "make",
    "chmod",
    "ls",
    "grep",
];

#[derive(Debug, Default)]
pub struct Lead {
    /// The number of its words.
    pub length: usize,
    /// Whether it names llama-server, and not some other program or none.
    pub starts_server: bool,
    pub pieces: Vec<Piece>,
    /// `NAME=value`
    pub environment: Vec<String>,
    pub container: Option<Container>,
}

pub fn program_name(word: &str) -> String {
    let name = file_name(word).to_ascii_lowercase();
    name.trim_end_matches(".exe").to_owned()
}

/// The program by any path, or its container image.
pub fn names_server(word: &str) -> bool {
    let name = program_name(word);
    name == "llama-server" || name.starts_with("llama.cpp:server")
}

/// The number of words with which `words` start the server: `llama-server`, or `llama serve`.
pub fn program_length(words: &[Token]) -> Option<usize> {
    match words {
        [first, ..] if names_server(&first.value) => Some(1),
        [first, second, ..]
            if program_name(&first.value) == "llama"
                && matches!(second.value.as_str(), "serve" | "server") =>
        {
            Some(2)
        }
        _ => None,
    }
}

pub fn names_model(argv: &[String]) -> bool {
    let names_one =
        |word: &str| Flag::find(word).is_some_and(|flag| flag.has(Property::NamesModel));
    argv.iter().map(|word| name_of(word)).any(|word| {
        let preset = Flag::find(word).and_then(Flag::built_in_preset);
        names_one(word) || preset.unwrap_or_default().iter().copied().any(names_one)
    })
}

pub fn has_settings(environment: &[String]) -> bool {
    environment.iter().any(|it| it.starts_with("LLAMA_ARG_"))
}

/// The left side of `NAME=value` or `--flag=value`.
pub fn name_of(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

pub fn assignment(word: &str) -> Option<(&str, &str)> {
    word.split_once('=').filter(|(name, _)| is_name(name))
}

impl Lead {
    pub fn of(words: &[Token], gap: &dyn Fn(&Token) -> String) -> Self {
        let mut lead = Self::default();
        let Some(first) = words.first().filter(|word| !is_flag(&word.value)) else {
            return lead;
        };
        if OTHER_PROGRAMS.contains(&program_name(&first.value).as_str()) {
            lead.length = words.len();
            return lead;
        }
        let run = container::run_command(words);
        let program = (0..words.len()).find_map(|at| Some(at + program_length(&words[at..])?));
        let first_flag = words.iter().position(|word| is_flag(&word.value));
        lead.length = run.or(program).or(first_flag).unwrap_or(words.len());
        lead.starts_server = run.is_none() && program.is_some();

        let mut takes_variables = run.is_none();
        for (index, word) in words[..lead.length].iter().enumerate() {
            if index > 0 {
                lead.pieces.push(Piece::Text(gap(word)));
            }
            if let Some((name, _)) = assignment(&word.value) {
                lead.environment.push(word.value.clone());
                lead.pieces
                    .push(Piece::variable(name, &word.text, Style::Prefix));
                continue;
            }
            // sudo clears the environment, and takes variables after its own name.
            if word.value != "sudo" && std::mem::take(&mut takes_variables) {
                lead.pieces.push(Piece::NewVariables(Style::Prefix));
            }
            lead.pieces.push(Piece::Text(word.text.clone()));
        }
        if run.is_some() {
            container::read_options(&mut lead, words, gap);
        }
        lead
    }
}
