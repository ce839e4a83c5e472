//! A pasted command: from a POSIX shell, PowerShell, cmd, a systemd unit or a llama-swap file.

use super::{Launch, Parsed};
use crate::engine::Engine;
use crate::engine::flags::FlagSpec;
use crate::gguf::file_name;

pub const MAX_COMMAND_BYTES: usize = 32 << 10;
/// Stands in for a Windows path's backslash while the words are split by POSIX rules.
const BACKSLASH: &str = "\u{e000}";
const SECRET_FLAGS: [&str; 4] = ["--api-key", "--hf-token", "--connect-code", "--mcp-servers-json"];
/// Their values have slashes and are no paths.
const PATHLESS_FLAGS: [&str; 4] = ["--override-tensor", "--tensor-split", "--hf-repo", "--alias"];
/// Variables that change what llama.cpp allocates, or where.
const MEMORY_VARIABLES: [&str; 4] = ["LLAMA_ARG_", "LLAMA_ATTN_", "TURBO_", "GGML_CUDA_ENABLE_UNIFIED"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// `NAME=value`
    pub environment: Vec<String>,
    pub argv: Vec<String>,
}

fn is_program(word: &str) -> bool {
    let name = file_name(word.rsplit('=').next().unwrap_or(word)).to_ascii_lowercase();
    matches!(name.trim_end_matches(".exe"), "llama-server")
}

fn is_flag(word: &str) -> bool {
    word.starts_with('-') && word.trim_start_matches('-').starts_with(|c: char| c.is_ascii_alphabetic())
}

fn variable(word: &str) -> Option<&str> {
    let assignment = word.trim_start_matches("$env:").trim_end_matches(';');
    let (name, _) = assignment.split_once('=')?;
    let is_name = name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
    (is_name && name.starts_with(|c: char| c.is_ascii_uppercase())).then_some(assignment)
}

/// Undoes what web pages and word processors do to a command.
fn plain_characters(text: &str) -> String {
    let mut plain = String::new();
    for c in text.chars() {
        match c {
            '\u{201c}' | '\u{201d}' => plain.push('"'),
            '\u{2018}' | '\u{2019}' => plain.push('\''),
            '\u{2013}' | '\u{2014}' if plain.is_empty() || plain.ends_with([' ', '\n']) => plain.push_str("--"),
            '\u{feff}' | '\u{200b}' | '\r' => {}
            _ if c.is_whitespace() && c != '\n' => plain.push(' '),
            _ => plain.push(c),
        }
    }
    plain
}

/// Joins continued lines, and lines of flags, so that each entry is one command.
fn logical_lines(text: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    let mut continues = false;
    for line in text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with("```")) {
        if line.starts_with('#') && (continues || !line.contains("llama-server -")) {
            continue;
        }
        let line = line.trim_start_matches("# ").trim_start_matches("> ");
        let stripped = line.strip_suffix(['\\', '`', '^']);
        match lines.last_mut() {
            Some(last) if continues || is_flag(line) || line.starts_with("${") => *last += " ",
            _ => lines.push(String::new()),
        }
        if let Some(last) = lines.last_mut() {
            *last += stripped.unwrap_or(line);
        }
        continues = stripped.is_some();
    }
    lines
}

fn words(line: &str) -> Option<Vec<String>> {
    // llama-swap's YAML may quote the whole command.
    let line = line.strip_prefix("cmd:").map_or(line, |rest| {
        let unquote = |quote| rest.trim().strip_prefix(quote)?.strip_suffix(quote);
        unquote('"').or_else(|| unquote('\'')).unwrap_or(rest)
    });
    let is_windows = [":\\", " .\\", ".exe"].iter().any(|sign| line.contains(sign)) || line.starts_with(".\\");
    let line = if is_windows { line.replace('\\', BACKSLASH) } else { line.into() };
    Some(shlex::split(&line)?.iter().map(|word| word.replace(BACKSLASH, "\\")).collect())
}

impl Command {
    pub fn read(text: &str) -> Result<Self, String> {
        if text.len() > MAX_COMMAND_BYTES {
            return Err(format!("The command is over the limit of {} KiB.", MAX_COMMAND_BYTES >> 10));
        }
        let lines = logical_lines(&plain_characters(text));
        let has_flags = |line: &String| line.split(' ').any(is_flag);
        let names_program = |line: &String| line.split([' ', '"', '\'', '>']).any(is_program);
        let found = lines.iter().position(|line| names_program(line) && has_flags(line));
        let found = found.or_else(|| lines.iter().position(has_flags));
        let found = found.ok_or("No llama-server flags were found. Paste the whole command.")?;
        let all = words(&lines[found]).ok_or("A quote in the command is never closed.")?;
        let earlier = lines[..found].iter().filter_map(|line| words(&line.replace(" = ", "=")));
        Ok(Self::of_words(&earlier.flatten().collect::<Vec<_>>(), &all))
    }

    /// Drops what leads the program, such as `taskset`, and what follows it, such as a pipe.
    pub fn of_words(earlier: &[String], all: &[String]) -> Self {
        let leads = !all.first().is_some_and(|word| is_flag(word));
        let program = all.iter().position(|word| word.rsplit('>').next().is_some_and(is_program)).filter(|_| leads);
        let start = program.map(|index| index + 1).or_else(|| all.iter().position(|word| is_flag(word))).unwrap_or(0);
        let before = earlier.iter().chain(&all[..start]);
        let ends = |word: &String| word.trim_start_matches(['1', '2']).starts_with(['|', '>', '&', ';']);
        Self {
            environment: before.filter_map(|word| variable(word)).map(Into::into).collect(),
            argv: all[start..].iter().take_while(|word| !ends(word)).cloned().collect(),
        }
    }

    pub fn parse(&self, engine: Engine) -> Parsed {
        let mut parsed = Launch::parse(engine, &self.argv);
        parsed.launch.environment = self.environment.clone();
        parsed
    }

    pub fn changes_memory(variable: &str) -> bool {
        MEMORY_VARIABLES.iter().any(|prefix| variable.starts_with(prefix))
    }

    /// The command without keys, tokens and folders, fit for a link.
    pub fn shareable(&self) -> String {
        let is_public = |variable: &&String| {
            let hides = ["KEY", "TOKEN", "/", "\\"].iter().any(|sign| variable.contains(sign));
            !hides && (Self::changes_memory(variable) || variable.starts_with("CUDA_"))
        };
        let mut shared: Vec<&str> = self.environment.iter().filter(is_public).map(String::as_str).collect();
        shared.push("llama-server");
        let mut flag = "";
        for word in &self.argv {
            let spelling = word.split('=').next().unwrap_or(word).replace('_', "-");
            let spec = FlagSpec::find_in_any_build(&spelling);
            shared.push(match spec {
                Some(spec) if SECRET_FLAGS.contains(&spec.name) => spec.name,
                None if SECRET_FLAGS.contains(&flag) => "REMOVED",
                None if PATHLESS_FLAGS.contains(&flag) => word,
                _ => file_name(word.trim_end_matches(['/', '\\'])),
            });
            flag = spec.map_or("", |spec| spec.name);
        }
        shlex::try_join(shared).unwrap_or_default()
    }
}
