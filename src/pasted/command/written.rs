//! How a launch was written, so that it can be written again with a few changes and nothing else.

use serde::{Deserialize, Serialize};
use yaml_rust2::Yaml;

use super::lexer::{Token, is_shell};
use crate::launch::{Syntax, powershell_literal};

/// One line of the difference between a command and its fixed form.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    /// Empty for an addition. Both are empty where only the line breaks change.
    pub removed: String,
    /// Empty for a removal.
    pub added: String,
    pub reason: String,
    /// The reason is one of the launch's faults.
    pub is_for_fault: bool,
}

impl Change {
    pub fn new(removed: &str, added: &str, reason: &str) -> Self {
        Self {
            removed: removed.to_owned(),
            added: added.to_owned(),
            reason: reason.to_owned(),
            is_for_fault: false,
        }
    }
}

/// The ways to set a variable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Style {
    /// In front of the program.
    Prefix,
    Export,
    PowerShell,
    Cmd,
    Docker,
    Systemd,
}

impl Style {
    pub fn write(self, name: &str, value: &str, syntax: Syntax) -> String {
        match self {
            Self::Prefix => format!("{name}={}", syntax.text(value)),
            Self::Export => format!("export {name}={}", syntax.text(value)),
            Self::PowerShell => format!("$env:{name} = {}", powershell_literal(value)),
            Self::Cmd => format!("set {}", syntax.text(&format!("{name}={value}"))),
            Self::Docker => format!("-e {name}={}", syntax.text(value)),
            Self::Systemd => format!("Environment={}", syntax.text(&format!("{name}={value}"))),
        }
    }

    pub fn separator(self) -> &'static str {
        match self {
            Self::Prefix | Self::Docker => " ",
            Self::Export | Self::PowerShell | Self::Cmd | Self::Systemd => "\n",
        }
    }
}

/// A part of the text before the flags.
#[derive(Clone, Debug, PartialEq)]
pub enum Piece {
    Text(String),
    Variable {
        name: String,
        text: String,
        style: Style,
    },
    /// Where an added variable goes.
    NewVariables(Style),
}

impl Piece {
    pub fn variable(name: &str, text: &str, style: Style) -> Self {
        Self::Variable {
            name: name.to_owned(),
            text: text.to_owned(),
            style,
        }
    }
}

/// The file that the command is a part of.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Frame {
    /// A script or a unit, all of which is in the head and the tail.
    #[default]
    Text,
    Yaml(YamlFrame),
    Preset(PresetFrame),
}

#[derive(Clone, Debug, PartialEq)]
pub struct YamlFrame {
    pub list_key: &'static str,
    pub command_key: &'static str,
    pub variables_key: &'static str,
    pub name: Option<String>,
    pub entry: Yaml,
    /// `NAME=value`, as written.
    pub variables: Vec<String>,
    pub is_word_list: bool,
}

/// Where a word of a preset's launch comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Source {
    Shared,
    Own,
    Router,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct PresetFrame {
    pub name: String,
    /// One for each word.
    pub sources: Vec<Source>,
    /// The lines that give this launch no flag.
    pub other_shared_lines: Vec<String>,
    pub other_own_lines: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Written {
    pub syntax: Syntax,
    pub frame: Frame,
    pub head: Vec<Piece>,
    /// Whether the head ends in the program.
    pub has_lead: bool,
    /// One for each argument.
    pub words: Vec<Token>,
    pub tail: String,
    /// The fixes that were made while reading it.
    pub fixes: Vec<Change>,
}

impl Written {
    pub fn new(syntax: Syntax) -> Self {
        Self {
            syntax,
            ..Self::default()
        }
    }

    /// What goes between this word and the one before.
    pub fn gap(&self, word: &Token) -> String {
        let line_break = match self.syntax {
            Syntax::Posix | Syntax::Systemd => " \\\n  ",
            Syntax::PowerShell => " `\n  ",
            Syntax::Cmd => " ^\n  ",
            Syntax::LlamaSwap | Syntax::LlamaSwapOnWindows | Syntax::Compose => "\n",
        };
        String::from(if word.starts_line { line_break } else { " " })
    }

    /// Only a POSIX shell takes a variable in front of the program. Flags alone get a program, so that they run.
    pub fn set_lead(&mut self, mut lead: Vec<Piece>) {
        let has_program = lead.iter().any(|it| matches!(it, Piece::NewVariables(_)));
        if is_shell(self.syntax) && !has_program {
            if !lead.is_empty() {
                lead.push(Piece::Text(" ".into()));
            }
            lead.push(Piece::NewVariables(Style::Prefix));
            lead.push(Piece::Text("llama-server".into()));
        }
        let prefix = Piece::NewVariables(Style::Prefix);
        if self.syntax != Syntax::Posix && lead.contains(&prefix) {
            lead.retain(|piece| *piece != prefix);
            match self.syntax {
                Syntax::PowerShell => self.head.push(Piece::NewVariables(Style::PowerShell)),
                Syntax::Cmd => self.head.push(Piece::NewVariables(Style::Cmd)),
                _ => {}
            }
        }
        self.has_lead = !lead.is_empty();
        self.head.extend(lead);
    }
}
