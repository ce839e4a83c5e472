//! The launches of a script or a command line, for a POSIX shell, PowerShell or cmd.

use std::sync::LazyLock;

use regex::Regex;

use super::lead::{Lead, assignment, has_settings, name_of, names_model};
use super::lexer::{Lexer, Statement, Target, Token, values};
use super::scope::Scope;
use super::surroundings::{is_preparation, mentions_server};
use super::written::{Piece, Style, Written};
use super::{Command, MAX_COMMAND_BYTES, MAX_LAUNCHES, MAX_TEXT_BYTES};
use crate::diagnostic::{BreakKind, TextProblem, TextWarning};
use crate::engine::{Flag, Property};
use crate::launch::{Syntax, is_flag, variable};

/// A script passes on its own arguments with these. They are not in the text, so they are ignored.
const PASSED_ARGUMENTS: [&str; 7] = ["\"$@\"", "$@", "$*", "\"${@}\"", "@args", "$args", "%*"];

/// Recognises the shell by something that only its scripts have.
pub fn syntax_of(text: &str) -> Syntax {
    static POWERSHELL: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?im)\S +`\s*$|^\s*(& |ps .*>)|\$env:|; & ").unwrap());
    static CMD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?im)\S +\^\s*$|^\s*(@echo|set .*=|.:\\[^ \n]*>)|%userprofile%").unwrap()
    });
    let has_posix_continuation = text.lines().any(|line| line.trim().ends_with(" \\"));
    if POWERSHELL.is_match(text) {
        Syntax::PowerShell
    } else if CMD.is_match(text) {
        Syntax::Cmd
    } else if is_for_windows(text) && !has_posix_continuation {
        Syntax::PowerShell
    } else {
        Syntax::Posix
    }
}

/// Whether it has a word such as `C:\models`, `.\models` or `llama-server.exe`.
pub fn is_for_windows(text: &str) -> bool {
    static WINDOWS_WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(^|[ \n"'=])([A-Za-z]:\\|\.\\[A-Za-z])|(?i:\.exe)([ \n"'=]|$)|USERPROFILE"#)
            .unwrap()
    });
    WINDOWS_WORD.is_match(text)
}

/// Whether llama.cpp or a GPU's driver reads a variable of this name.
fn is_for_server(name: &str) -> bool {
    static PREFIX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(LLAMA_(ARG_|API_KEY|ATTN_)|(CUDA|HIP|ROCR)_VISIBLE_DEVICES|CUDA_DEVICE_ORDER|(GGML|HSA|ONEAPI|ZE|TURBO)_)").unwrap()
    });
    PREFIX.is_match(name)
}

/// What the statements so far have set up.
#[derive(Clone, Default)]
pub struct Script {
    pub syntax: Syntax,
    pub scope: Scope,
    /// `NAME=value`
    pub exported: Vec<String>,
    /// Variables for llama.cpp that were set and never exported.
    unexported: Vec<String>,
    exports_all: bool,
    preamble: Vec<Piece>,
    warnings: Vec<TextWarning>,
}

/// A statement that may be a launch.
struct Candidate {
    command: Command,
    starts_server: bool,
}

impl Script {
    pub fn new(syntax: Syntax) -> Self {
        Self {
            syntax,
            ..Self::default()
        }
    }

    pub fn export(&mut self, name: &str, value: &str) {
        self.scope.set(name, value);
        self.unexported.retain(|other| other != name);
        self.exported.push(format!("{name}={value}"));
    }

    /// The launches of `text`, whose first line has the number `first_line`.
    pub fn read(mut self, text: &str, first_line: usize) -> Result<Vec<Command>, TextProblem> {
        if let Some(line) = text.lines().next()
            && (line.starts_with("#!") || line.starts_with("@echo"))
        {
            self.preamble.push(Piece::Text(format!("{line}\n")));
        }
        let mut lexer = Lexer::new(text, self.syntax, first_line);
        let (mut candidates, mut size) = (Vec::new(), 0);
        while let Some(statement) = lexer.next_statement(&self.scope)? {
            let lengths = statement.words.iter().map(|word| word.value.len());
            size += lengths.sum::<usize>();
            if size > 2 * MAX_TEXT_BYTES {
                return Err(TextProblem::LongCommand(MAX_COMMAND_BYTES));
            }
            if self.prepare(&statement) {
                continue;
            }
            if let Some(inner) = inner_script(&statement.words) {
                candidates.extend(self.read_inner(&statement, inner)?);
            } else {
                candidates.extend(self.candidate(statement));
            }
            if candidates.len() > MAX_LAUNCHES {
                return Err(TextProblem::TooManyLaunches(MAX_LAUNCHES));
            }
        }
        // A file of variables is a launch by itself.
        let value = |name| variable(&self.exported, name).or(self.scope.get(name));
        let model = value("LLAMA_ARG_MODEL").or(value("LLAMA_ARG_HF_REPO"));
        if candidates.is_empty() && model.is_some() {
            self.unexported.clear();
            let words = vec![Token::of_value("llama-server", self.syntax)];
            candidates.extend(self.candidate(Statement::of(words)));
        }
        let mut commands = launches_among(candidates);
        let is_counted = |name: &str| {
            let mut environments = commands.iter().map(|command| &command.environment);
            environments.any(|environment| variable(environment, name).is_some())
        };
        if let Some(name) = mentioned_variables(text).find(|name| !is_counted(name)) {
            let warning = TextWarning::UncountedVariable(name.into());
            for command in &mut commands {
                command.warnings.push(warning.clone());
            }
        }
        Ok(commands)
    }

    /// The launch of words that a shell has already split.
    pub fn read_words(&self, words: Vec<Token>) -> Option<Command> {
        Some(self.candidate(Statement::of(words))?.command)
    }

    /// The script of `sh -c '...'`, in the environment of what leads it.
    fn read_inner(&self, statement: &Statement, text: &str) -> Result<Vec<Candidate>, TextProblem> {
        let before_script = &statement.words[..statement.words.len() - 1];
        let lead = Lead::of(before_script, &|_| " ".into());
        let outer = match lead.container {
            None => &self.exported[..],
            Some(_) => &[],
        };
        let script = Self::in_environment(outer.iter().chain(&lead.environment));
        let found = script.read(text, 1)?.into_iter().map(|mut command| {
            command.run_in(lead.container.clone());
            Candidate {
                command,
                starts_server: true,
            }
        });
        Ok(found.collect())
    }

    /// A POSIX script that gets these `NAME=value` from outside. The fixed script exports them itself.
    pub fn in_environment<'a>(environment: impl Iterator<Item = &'a String>) -> Self {
        let mut script = Self::new(Syntax::Posix);
        for (name, value) in environment.filter_map(|entry| assignment(entry)) {
            let text = Style::Export.write(name, value, Syntax::Posix);
            script.set_as_written(name, value, &text, Style::Export);
        }
        script
    }

    fn set_as_written(&mut self, name: &str, value: &str, text: &str, style: Style) {
        self.export(name, value);
        self.preamble
            .extend([Piece::variable(name, text, style), Piece::Text("\n".into())]);
    }

    /// Takes in a statement that sets a variable or changes the folder. Returns whether it was one.
    fn prepare(&mut self, statement: &Statement) -> bool {
        let words = &statement.words;
        let joined = |words: &[Token], part: fn(&Token) -> &str| {
            words.iter().map(part).collect::<Vec<_>>().join(" ")
        };
        let text = joined(words, |word| &word.text);
        let verb = words.first().map_or("", |word| &word.value);
        let verb = verb.to_ascii_lowercase();
        match &statement.target {
            Some(Target::Array { name, appends }) => {
                let array = self.scope.array_mut(name);
                array.truncate(if *appends { MAX_COMMAND_BYTES } else { 0 });
                array.extend_from_slice(words);
            }
            Some(Target::Variable(target)) => {
                let value = joined(words, |word| &word.value);
                let text = format!("${target} = {text}");
                if let Some((_, name)) = target.split_once(':') {
                    let name = name.to_ascii_uppercase();
                    self.set_as_written(&name, &value, &text, Style::PowerShell);
                } else {
                    self.scope.set(target, &value);
                    self.preamble.push(Piece::Text(text + "\n"));
                }
            }
            None if verb == "set" && self.syntax == Syntax::Cmd => {
                if let Some((name, value)) = assignment(&joined(&words[1..], |word| &word.value)) {
                    self.set_as_written(&name.to_ascii_uppercase(), value, &text, Style::Cmd);
                }
            }
            None if verb == "export" => words[1..].iter().for_each(|word| self.export_word(word)),
            None if ["declare", "typeset", "local", "readonly"].contains(&verb.as_str()) => {
                let is_export =
                    |word: &Token| word.value.starts_with('-') && word.value.contains('x');
                if words.iter().any(is_export) {
                    words[1..].iter().for_each(|word| self.export_word(word));
                } else {
                    words[1..].iter().for_each(|word| self.assign(word));
                }
            }
            None if words.iter().all(|word| assignment(&word.value).is_some()) => {
                words.iter().for_each(|word| self.assign(word))
            }
            None if is_preparation(&verb) => {
                let has_word = |wanted: &str| words.iter().any(|word| word.value == wanted);
                match verb.as_str() {
                    "unset" => self.exported.retain(|entry| !has_word(name_of(entry))),
                    "set" => self.exports_all |= has_word("-a") || has_word("allexport"),
                    "source" | "." if text.contains("env") && !text.contains("activate") => {
                        let file = joined(&words[1..], |word| &word.value);
                        self.warnings.push(TextWarning::UnseenFile(file));
                    }
                    _ => {}
                }
                self.preamble.push(Piece::Text(text + "\n"));
            }
            None => return false,
        }
        true
    }

    fn export_word(&mut self, word: &Token) {
        let known = self.scope.get(&word.value).map(str::to_owned);
        let pair =
            assignment(&word.value).or(known.as_deref().map(|value| (word.value.as_str(), value)));
        if let Some((name, value)) = pair {
            self.set_as_written(name, value, &format!("export {}", word.text), Style::Export);
        }
    }

    /// `NAME=value` on a line of its own reaches no program. For llama.cpp's variables, it was meant to.
    fn assign(&mut self, word: &Token) {
        let Some((name, value)) = assignment(&word.value) else {
            return;
        };
        let is_exported = self.exports_all
            || (variable(&self.exported, name).is_some()
                && !self.unexported.iter().any(|other| other == name));
        if is_exported {
            self.set_as_written(name, value, &word.text, Style::Export);
        } else if is_for_server(name) {
            self.set_as_written(name, value, &format!("export {}", word.text), Style::Export);
            self.unexported.push(name.to_owned());
        } else {
            self.scope.set(name, value);
            self.preamble.push(Piece::Text(format!("{}\n", word.text)));
        }
    }

    fn candidate(&self, statement: Statement) -> Option<Candidate> {
        let mut written = Written::new(self.syntax);
        let lead = Lead::of(&statement.words, &|word| written.gap(word));
        let (passed, arguments): (Vec<Token>, Vec<Token>) = statement.words[lead.length..]
            .iter()
            .cloned()
            .partition(|word| PASSED_ARGUMENTS.contains(&word.text.as_str()));
        let is_known = |word: &Token| Flag::find(name_of(&word.value)).is_some();
        let is_query = arguments.len() == 1
            && Flag::find(&arguments[0].value).is_some_and(|flag| flag.has(Property::Exits));
        let has_no_lead =
            lead.length == 0 && arguments.first().is_some_and(|word| is_flag(&word.value));
        let has_known_flag = lead.container.is_none() && arguments.iter().any(is_known);
        if is_query || !(lead.starts_server || has_no_lead || has_known_flag) {
            return None;
        }

        let is_passed_on = |entry: &&String| match &lead.container {
            Some(container) => container.inherited.iter().any(|it| it == name_of(entry)),
            None => true,
        };
        let exported = self.exported.iter().filter(is_passed_on);
        written.head.clone_from(&self.preamble);
        if matches!(self.syntax, Syntax::Posix | Syntax::PowerShell) {
            for comment in &statement.comments {
                written.head.push(Piece::Text(format!("{comment}\n")));
            }
        }
        written.set_lead(lead.pieces);
        for word in passed.iter().map(|word| &word.text).chain(&statement.tail) {
            written.tail += &format!(" {word}");
        }
        let mut command = Command {
            environment: exported.chain(&lead.environment).cloned().collect(),
            argv: values(&arguments),
            warnings: self.warnings.clone(),
            written,
            ..Command::default()
        };
        command.written.words = arguments;

        if lead.container.is_none() {
            for name in &self.unexported {
                let warning = TextWarning::NotExported(name.clone());
                command.warn_and_fix(&format!("{name}=…"), &format!("export {name}=…"), warning);
            }
        }
        for [before, after] in &statement.fixes {
            let warning = TextWarning::Misread(before.clone(), after.clone());
            command.warn_and_fix(before, after, warning);
        }
        // Flags without a program are a list, not a script.
        if let Some(first) = statement.breaks.first()
            && lead.length > 0
        {
            let lost = statement.words.get(first.words).map_or("", |it| &it.value);
            let warning = TextWarning::CutShort(first.line, first.kind, lost.into());
            command.warn_and_fix("", "", warning);
            let arguments = first.words.saturating_sub(lead.length);
            command.cut_at = Some(match first.kind {
                // After an escaped space, llama-server gets an argument that it refuses.
                BreakKind::SpaceAfterContinuation(_) => 0,
                _ => arguments.min(command.argv.len()),
            });
        }
        command.run_in(lead.container);
        Some(Candidate {
            command,
            starts_server: lead.starts_server,
        })
    }
}

/// Each `LLAMA_ARG_` name outside the comments, to warn about one that is set in a way that is not understood.
fn mentioned_variables(text: &str) -> impl Iterator<Item = &str> {
    let lines = text
        .lines()
        .filter(|line| !line.trim_start().starts_with('#') && !line.contains("unset "));
    let words = lines.flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'));
    words.filter(|word| word.starts_with("LLAMA_ARG_"))
}

/// The last word of `sh -c '...'`, if that starts the server.
fn inner_script(words: &[Token]) -> Option<&str> {
    let [.., option, script] = words else {
        return None;
    };
    let is_script =
        option.value.starts_with('-') && option.value.ends_with('c') && script.value.contains(' ');
    (is_script && mentions_server(&script.value)).then_some(&script.value)
}

/// If the text has a real launch, a sentence that only mentions the program or a flag does not count as one.
fn launches_among(mut candidates: Vec<Candidate>) -> Vec<Command> {
    let has_model = |Candidate { command, .. }: &Candidate| {
        names_model(&command.argv) || has_settings(&command.environment)
    };
    let is_real = |found: &Candidate| found.starts_server && has_model(found);
    if candidates.iter().any(is_real) {
        candidates.retain(is_real);
    } else if candidates.iter().any(has_model) {
        candidates.retain(has_model);
    } else {
        candidates.retain(|found| found.command.argv.iter().any(|word| is_flag(word)));
        candidates.sort_by_key(|found| !found.starts_server);
        candidates.truncate(1);
    }
    let mut commands: Vec<Command> = candidates.into_iter().map(|found| found.command).collect();
    commands.dedup_by(|a, b| a.argv == b.argv && a.environment == b.environment);
    commands
}
