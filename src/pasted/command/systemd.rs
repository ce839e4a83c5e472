//! The launch of a systemd unit.

use super::Command;
use super::container::unseen_file;
use super::lead::assignment;
use super::lexer::Lexer;
use super::scope::Scope;
use super::shell::Script;
use super::written::{Piece, Style};
use crate::launch::Syntax;

/// One `Key=value`, with the lines that continue it.
struct Directive {
    line: usize,
    text: String,
}

impl Directive {
    fn value_of(&self, key: &str) -> Option<&str> {
        let (found, value) = self.text.split_once('=')?;
        (found.trim() == key && !value.trim().is_empty()).then_some(value)
    }
}

pub fn is_unit(text: &str) -> bool {
    text.lines().any(|line| {
        line.split('=')
            .next()
            .is_some_and(|key| key.trim() == "ExecStart")
    })
}

fn directives(text: &str) -> Vec<Directive> {
    let mut found: Vec<Directive> = Vec::new();
    let mut is_continued = false;
    for (index, line) in text.lines().enumerate() {
        match found.last_mut() {
            // The lexer reports a line of flags that the one before does not lead on to.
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

pub fn read(text: &str) -> Result<Vec<Command>, String> {
    let mut directives = directives(text);
    // What stands above the first section is the prompt that printed the unit.
    let first_section = directives.iter().position(|directive| {
        directive.text.starts_with('[') && directive.text.trim_end().ends_with(']')
    });
    let first_start = directives
        .iter()
        .position(|directive| directive.value_of("ExecStart").is_some());
    directives.drain(
        ..first_section
            .filter(|section| Some(*section) < first_start)
            .unwrap_or(0),
    );

    let mut script = Script::new(Syntax::Systemd);
    let (mut variables, mut warnings) = (Vec::new(), Vec::new());
    for directive in &directives {
        warnings.extend(
            directive
                .value_of("EnvironmentFile")
                .map(|file| unseen_file(file.trim())),
        );
        let Some(list) = directive.value_of("Environment") else {
            continue;
        };
        let statement =
            Lexer::new(list, Syntax::Systemd, directive.line).next_statement(&Scope::default())?;
        for word in statement.iter().flat_map(|statement| &statement.words) {
            if let Some((name, value)) = assignment(&word.value) {
                script.export(name, value);
                let text = format!("Environment={}", word.text);
                variables.extend([
                    Piece::variable(name, &text, Style::Systemd),
                    Piece::Text("\n".into()),
                ]);
            }
        }
    }

    let as_written = |directives: &[Directive]| {
        let others = directives
            .iter()
            .filter(|directive| directive.value_of("Environment").is_none());
        others
            .map(|directive| format!("{}\n", directive.text))
            .collect::<String>()
    };
    let mut commands = Vec::new();
    for (place, directive) in directives.iter().enumerate() {
        let Some(line) = directive.value_of("ExecStart") else {
            continue;
        };
        for mut command in script.clone().read(line, directive.line)? {
            if command.written.syntax == Syntax::Systemd {
                let mut head = vec![Piece::Text(as_written(&directives[..place]))];
                head.extend(variables.iter().cloned());
                head.extend([
                    Piece::NewVariables(Style::Systemd),
                    Piece::Text("ExecStart=".into()),
                ]);
                command.written.head.splice(0..0, head);
                command.written.tail +=
                    format!("\n{}", as_written(&directives[place + 1..])).trim_end();
            }
            command.warnings.extend(warnings.iter().cloned());
            commands.push(command);
        }
        if commands.len() > super::MAX_LAUNCHES {
            return Err(super::too_many());
        }
    }
    Ok(commands)
}
