//! The launch of a systemd unit.

use std::sync::LazyLock;

use regex::Regex;

use super::Command;
use super::lead::assignment;
use super::lexer::Lexer;
use super::scope::Scope;
use super::shell::Script;
use super::written::{Piece, Style};
use crate::diagnostic::{TextProblem, TextWarning};
use crate::launch::Syntax;

/// One `Key=value`, with the lines that continue it.
struct Directive {
    line: usize,
    text: String,
}

impl Directive {
    /// `None` for a section's header, a comment, or a key without a value.
    fn setting(&self) -> Option<(&str, &str)> {
        let (key, value) = self.text.split_once('=')?;
        (!value.trim().is_empty()).then_some((key.trim(), value))
    }
}

pub fn is_unit(text: &str) -> bool {
    static START: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?m)^[ \t]*ExecStart[ \t]*(=|$)").unwrap());
    START.is_match(text)
}

fn directives(text: &str) -> Vec<Directive> {
    let mut found: Vec<Directive> = Vec::new();
    let mut is_continued = false;
    for (index, line) in text.lines().enumerate() {
        match found.last_mut() {
            // A line of flags belongs to the line before even without a backslash, so that the lexer can report it.
            Some(last) if is_continued || line.trim_start().starts_with('-') => {
                last.text += &format!("\n{line}")
            }
            _ => found.push(Directive {
                line: index + 1,
                text: line.to_owned(),
            }),
        }
        if !line.trim().is_empty() && !line.trim_start().starts_with(['#', ';']) {
            is_continued = line.trim_end().ends_with('\\');
        }
    }
    found
}

pub fn read(text: &str) -> Result<Vec<Command>, TextProblem> {
    let mut script = Script::new(Syntax::Systemd);
    let (mut variables, mut warnings) = (Vec::new(), Vec::new());
    // The lines that the fixed unit repeats, and each `ExecStart` with its index among them.
    let (mut lines, mut starts) = (Vec::new(), Vec::new());
    let mut has_section = false;
    let directives = directives(text);
    for directive in &directives {
        match directive.setting() {
            Some(("Environment", list)) => {
                let mut lexer = Lexer::new(list, Syntax::Systemd, directive.line);
                let statement = lexer.next_statement(&Scope::default())?.unwrap_or_default();
                for word in &statement.words {
                    if let Some((name, value)) = assignment(&word.value) {
                        script.export(name, value);
                        let text = format!("Environment={}", word.text);
                        variables.push(Piece::variable(name, &text, Style::Systemd));
                        variables.push(Piece::Text("\n".into()));
                    }
                }
                continue;
            }
            Some(("EnvironmentFile", file)) => {
                warnings.push(TextWarning::UnseenFile(file.trim().into()))
            }
            Some(("ExecStart", line)) => starts.push((lines.len(), line, directive.line)),
            // What is above the first section is the prompt that printed the unit.
            None if directive.text.starts_with('[')
                && directive.text.trim_end().ends_with(']')
                && !has_section
                && starts.is_empty() =>
            {
                has_section = true;
                lines.clear();
            }
            _ => {}
        }
        lines.push(format!("{}\n", directive.text));
    }

    let mut commands = Vec::new();
    for (index, line, line_number) in starts {
        for mut command in script.clone().read(line, line_number)? {
            if command.written.syntax == Syntax::Systemd {
                let mut head = vec![Piece::Text(lines[..index].concat())];
                head.extend(variables.iter().cloned());
                head.push(Piece::NewVariables(Style::Systemd));
                head.push(Piece::Text("ExecStart=".into()));
                command.written.head.splice(0..0, head);
                command.written.tail += format!("\n{}", lines[index + 1..].concat()).trim_end();
            }
            command.warnings.extend(warnings.iter().cloned());
            commands.push(command);
        }
        if commands.len() > super::MAX_LAUNCHES {
            return Err(TextProblem::TooManyLaunches(super::MAX_LAUNCHES));
        }
    }
    Ok(commands)
}
