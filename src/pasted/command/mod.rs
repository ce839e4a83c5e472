//! The launches in a pasted text: a shell's command or script, `docker run`, a systemd unit, a Compose or llama-swap
//! file, or a preset of llama-server's router.

mod compose;
mod container;
mod lead;
mod lexer;
mod llama_swap;
mod preset;
mod rewrite;
mod scope;
mod share;
mod shell;
mod surroundings;
mod systemd;
mod word;
mod written;
mod yaml;

pub use rewrite::{Edit, EditKind, Rewritten};
pub use share::shareable;
pub use written::Change;

use crate::diagnostic::{TextProblem, TextWarning};
use crate::engine::Engine;
use crate::launch::{Launch, Parsed, Syntax, variable};
use container::{Container, Mount};
use lexer::Token;
use shell::Script;
use written::Written;

/// The longest text that is read.
pub const MAX_TEXT_BYTES: usize = 128 << 10;
/// The longest launch, with its variables and macros expanded.
pub const MAX_COMMAND_BYTES: usize = 32 << 10;
pub const MAX_LAUNCHES: usize = 64;

/// One launch of llama-server, as its writer meant it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Command {
    /// Its service, model or section, in a file that has those.
    pub name: Option<String>,
    /// `NAME=value`
    pub environment: Vec<String>,
    pub argv: Vec<String>,
    /// Where the shell cuts it short: the number of arguments that llama-server then gets.
    pub cut_at: Option<usize>,
    /// Where the text does not do what it seems to.
    pub warnings: Vec<TextWarning>,
    mounts: Vec<Mount>,
    written: Written,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Format {
    SystemdUnit,
    Yaml,
    Preset,
    Script(Syntax),
}

impl Format {
    fn of(text: &str) -> Self {
        if systemd::is_unit(text) {
            Self::SystemdUnit
        } else if yaml::is_yaml(text) {
            Self::Yaml
        } else if preset::is_preset(text) {
            Self::Preset
        } else {
            Self::Script(shell::syntax_of(text))
        }
    }
}

fn check_length(text: &str) -> Result<(), TextProblem> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(TextProblem::LongText(MAX_TEXT_BYTES));
    }
    Ok(())
}

impl Command {
    /// Every launch of a text, in order. There is at least one.
    pub fn read_all(text: &str) -> Result<Vec<Self>, TextProblem> {
        check_length(text)?;
        let text = surroundings::plain_text(text);
        let mut commands = match Format::of(&text) {
            Format::SystemdUnit => systemd::read(&text)?,
            Format::Yaml => yaml::read(&text)?,
            Format::Preset => preset::read(&text)?,
            Format::Script(syntax) => Script::new(syntax).read(&text, 1)?,
        };
        commands.iter_mut().for_each(Self::guard_removed_keys);
        let is_too_long = |command: &Self| {
            let words = command.argv.iter().chain(&command.environment);
            words.map(String::len).sum::<usize>() > MAX_COMMAND_BYTES
        };
        if commands.iter().any(is_too_long) {
            return Err(TextProblem::LongCommand(MAX_COMMAND_BYTES));
        }
        match commands.len() {
            0 => Err(TextProblem::NoLaunch),
            1..=MAX_LAUNCHES => Ok(commands),
            _ => Err(TextProblem::TooManyLaunches(MAX_LAUNCHES)),
        }
    }

    /// The first launch of a text.
    pub fn read(text: &str) -> Result<Self, TextProblem> {
        Ok(Self::read_all(text)?.swap_remove(0))
    }

    /// The launch of words that a shell has already split.
    pub fn of_words(words: &[String]) -> Self {
        let token = |word: &String| match lead::assignment(word) {
            Some((name, value)) => {
                Token::new(word, &format!("{name}={}", Syntax::Posix.text(value)))
            }
            None => Token::of_value(word, Syntax::Posix),
        };
        let found = Script::new(Syntax::Posix).read_words(words.iter().map(token).collect());
        found.unwrap_or_else(|| {
            let mut command = Self::default();
            for word in words {
                command.argv.push(word.clone());
                command
                    .written
                    .words
                    .push(Token::of_value(word, Syntax::Posix));
            }
            command
        })
    }

    pub fn parse(&self, engine: Engine) -> Parsed {
        Launch::parse_in(engine, &self.environment, &self.argv)
    }

    /// What really starts where the shell cuts the command short, if that still loads a model.
    pub fn as_cut(&self, engine: Engine) -> Option<Parsed> {
        let argv = &self.argv[..self.cut_at?];
        let parsed = Launch::parse_in(engine, &self.environment, argv);
        (lead::names_model(argv) && parsed.faults.is_empty()).then_some(parsed)
    }

    /// Where a container's file is on the host.
    pub fn on_host(&self, path: &str) -> Option<String> {
        let mut mounts: Vec<&Mount> = self.mounts.iter().collect();
        mounts.sort_by_key(|mount| std::cmp::Reverse(mount.container.len()));
        mounts.into_iter().find_map(|mount| {
            let rest = path.strip_prefix(mount.container.trim_end_matches('/'))?;
            let host = mount
                .host
                .replace("$(pwd)", ".")
                .replace("${PWD}", ".")
                .replace("$PWD", ".");
            (rest.is_empty() || rest.starts_with('/'))
                .then(|| format!("{}{rest}", host.trim_end_matches('/')))
        })
    }

    /// Warns about a fault of the text that was fixed while reading it.
    fn warn_and_fix(&mut self, removed: &str, added: &str, warning: TextWarning) {
        let fix = Change::new(removed, added, &warning.to_string());
        self.written.fixes.push(fix);
        self.warnings.push(warning);
    }

    fn run_in(&mut self, container: Option<Container>) {
        const GPUS: &str = "NVIDIA_VISIBLE_DEVICES";
        let Some(container) = container else { return };
        self.warnings.extend(container.warnings());
        if let Some(list) = container.gpus
            && list != "all"
            && variable(&self.environment, GPUS) != Some(&list)
        {
            self.environment.push(format!("{GPUS}={list}"));
        }
        self.mounts = container.mounts;
    }
}
