//! A pasted command: from a POSIX shell, PowerShell, cmd, a systemd unit or a llama-swap file.

mod llama_swap;
mod share;
mod text;

use crate::engine::Engine;
use crate::engine::flags::FlagSpec;
use crate::gguf::file_name;
use crate::launch::{Launch, Parsed};

pub const MAX_COMMAND_BYTES: usize = 32 << 10;
/// Variables that change what llama.cpp allocates, or where.
const MEMORY_VARIABLES: [&str; 4] = [
    "LLAMA_ARG_",
    "LLAMA_ATTN_",
    "TURBO_",
    "GGML_CUDA_ENABLE_UNIFIED",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// `NAME=value`
    pub environment: Vec<String>,
    pub argv: Vec<String>,
}

/// The program by any path, after a prompt or `ExecStart=`, or its container image.
fn is_program(word: &str) -> bool {
    let name = file_name(word.rsplit(['=', '>']).next().unwrap_or(word)).to_ascii_lowercase();
    name.trim_end_matches(".exe") == "llama-server" || name.starts_with("llama.cpp:server")
}

fn names_program(line: &str) -> bool {
    line.split([' ', '"', '\'']).any(is_program)
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-')
        && word
            .trim_start_matches('-')
            .starts_with(|c: char| c.is_ascii_alphabetic())
}

fn has_flags(line: &str) -> bool {
    line.split(' ').any(is_flag)
}

fn variable(word: &str) -> Option<&str> {
    let assignment = word
        .trim_start_matches("$env:")
        .trim_start_matches("Environment=")
        .trim_end_matches(';');
    let (name, _) = assignment.split_once('=')?;
    let is_name = name
        .bytes()
        .all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    (is_name && name.starts_with(|c: char| c.is_ascii_uppercase())).then_some(assignment)
}

fn over_limit() -> String {
    format!(
        "The command is over the limit of {} KiB.",
        MAX_COMMAND_BYTES >> 10
    )
}

impl Command {
    pub fn read(text: &str) -> Result<Self, String> {
        if text.len() > MAX_COMMAND_BYTES {
            return Err(over_limit());
        }
        let text = text::plain(text);
        let lines = text::logical_lines(&llama_swap::first_command(&text)?.unwrap_or(text));
        let found = lines
            .iter()
            .position(|line| names_program(line) && has_flags(line));
        let found = found.or_else(|| lines.iter().position(|line| has_flags(line)));
        let found = found.ok_or("No llama-server flags were found. Paste the whole command.")?;
        let all = text::words(&lines[found]).ok_or("A quote in the command is never closed.")?;
        let earlier = lines[..found]
            .iter()
            .filter_map(|line| text::words(&line.replace(" = ", "=")));
        Ok(Self::of_words(&earlier.flatten().collect::<Vec<_>>(), &all))
    }

    /// Drops what leads the program, such as `taskset`, and what follows it, such as a pipe.
    pub fn of_words(earlier: &[String], all: &[String]) -> Self {
        let leads = !all.first().is_some_and(|word| is_flag(word));
        let program = (0..all.len())
            .find(|index| starts_arguments(all, *index))
            .filter(|_| leads);
        let start = program
            .map(|index| index + 1)
            .or_else(|| all.iter().position(|word| is_flag(word)))
            .unwrap_or(0);
        let before = earlier.iter().chain(&all[..start]);
        let end = (start..all.len())
            .find(|index| ends_arguments(all, *index))
            .unwrap_or(all.len());
        Self {
            environment: before
                .filter_map(|word| variable(word))
                .map(Into::into)
                .collect(),
            argv: all[start..end].into(),
        }
    }

    pub fn parse(&self, engine: Engine) -> Parsed {
        let mut parsed = Launch::parse(engine, &self.argv);
        parsed.launch.environment = self.environment.clone();
        parsed
    }

    pub fn changes_memory(variable: &str) -> bool {
        MEMORY_VARIABLES
            .iter()
            .any(|prefix| variable.starts_with(prefix))
    }
}

/// A container is often named after the program that it runs.
fn starts_arguments(words: &[String], index: usize) -> bool {
    is_program(&words[index])
        && !words[..=index]
            .iter()
            .rev()
            .take(2)
            .any(|word| word.starts_with("--name"))
}

/// A pipe or a redirection. The quotes are gone, so a flag's value is told from those by its place.
fn ends_arguments(words: &[String], index: usize) -> bool {
    let takes_value =
        |flag: &String| FlagSpec::find_in_any_build(flag).is_some_and(|spec| spec.values > 0);
    words[index]
        .trim_start_matches(['1', '2', '*'])
        .starts_with(['|', '>', '&', ';'])
        && !words[..index].last().is_some_and(takes_value)
}
