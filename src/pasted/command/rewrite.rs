//! Writes a command again in its own form, with some of its settings changed.

use std::ops::Range;

use yaml_rust2::yaml::Hash;
use yaml_rust2::{Yaml, YamlEmitter};

use super::Command;
use super::lead::{assignment, name_of};
use super::lexer::Token;
use super::written::{Change, Frame, Piece, PresetFrame, Source, Written, YamlFrame};
use crate::engine::Flag;
use crate::launch::{Origin, PresetEntry, Word, WrittenFlag};

#[derive(Clone, Debug, PartialEq)]
pub struct Edit {
    pub kind: EditKind,
    pub reason: String,
    pub is_for_fault: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum EditKind {
    /// Puts these flags, which may be none, instead of a setting.
    Replace {
        origin: Origin,
        flags: Vec<WrittenFlag>,
    },
    AddFlag(WrittenFlag),
    /// `NAME=value`
    AddVariable(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Rewritten {
    pub text: String,
    pub changes: Vec<Change>,
}

/// The command as far as it has been edited.
struct Draft {
    written: Written,
    /// For each of the old words, the words that now replace it.
    slots: Vec<Vec<Token>>,
    added: Vec<Token>,
    has_new_variables: bool,
}

impl Command {
    pub fn rewritten(&self, edits: &[Edit]) -> Rewritten {
        let words = self.written.words.iter();
        let mut draft = Draft {
            written: self.written.clone(),
            slots: words.map(|word| vec![word.clone()]).collect(),
            added: Vec::new(),
            has_new_variables: false,
        };
        let mut changes = self.written.fixes.clone();
        for edit in edits {
            let [removed, added] = match &edit.kind {
                EditKind::Replace { origin, flags } => match origin {
                    Origin::Words(range) => draft.replace_words(range.clone(), flags),
                    Origin::Variable(name) => draft.replace_variable(name, flags),
                },
                EditKind::AddFlag(flag) => {
                    [String::new(), draft.add_flags(std::slice::from_ref(flag))]
                }
                EditKind::AddVariable(entry) => [String::new(), draft.add_variable(entry)],
            };
            changes.push(Change {
                is_for_fault: edit.is_for_fault,
                ..Change::new(&removed, &added, &edit.reason)
            });
        }
        Rewritten {
            text: draft.text(),
            changes,
        }
    }
}

fn joined(words: &[Token]) -> String {
    let texts = words.iter().map(|word| word.text.as_str());
    Vec::from_iter(texts.filter(|text| !text.is_empty())).join(" ")
}

/// The value with which the variable `name` gives these flags.
fn value_for_variable(name: &str, flags: &[WrittenFlag]) -> Option<String> {
    let [flag] = flags else { return None };
    let known = flag.known?;
    let value = match (flag.values.first(), known.spec().negates) {
        (Some(value), _) => value,
        (None, None) => "1",
        (None, Some(_)) => "0",
    };
    (Flag::of_variable(name) == Some(known.positive())).then(|| value.to_owned())
}

impl Draft {
    /// A word that is among the `old` ones is kept as it was written, with its variables.
    fn tokens(&self, flags: &[WrittenFlag], old: &[Token], starts_line: bool) -> Vec<Token> {
        let mut tokens = Vec::new();
        for flag in flags {
            if matches!(self.written.frame, Frame::Preset(_)) {
                let entry = PresetEntry::of_flag(flag);
                tokens.push(Token::new("", &format!("{} = {}", entry.key, entry.value)));
                continue;
            }
            for (index, (value, word)) in flag.words().zip(Word::all_of(flag)).enumerate() {
                let text = match (self.as_written(value, old), &self.written.frame) {
                    (Some(text), _) => text,
                    (None, Frame::Yaml(frame)) if frame.is_word_list => value.replace('$', "$$"),
                    (None, _) => self.written.syntax.word(word),
                };
                tokens.push(Token {
                    value: value.clone(),
                    text,
                    starts_line: starts_line && index == 0,
                });
            }
        }
        tokens
    }

    fn as_written(&self, value: &str, old: &[Token]) -> Option<String> {
        old.iter().find_map(|word| {
            let (name, joined_value) = word.value.split_once('=').unwrap_or_default();
            if word.value == value {
                Some(word.text.clone())
            } else if joined_value == value && !value.is_empty() {
                Some(word.text.strip_prefix(name)?.strip_prefix('=')?.to_owned())
            } else {
                None
            }
        })
    }

    fn replace_words(&mut self, range: Range<usize>, flags: &[WrittenFlag]) -> [String; 2] {
        let old = self.written.words[range.clone()].to_vec();
        let new = self.tokens(flags, &old, old[0].starts_line);
        let difference = [joined(&old), joined(&new)];
        // A preset's other models keep the value that they share.
        let is_shared = matches!(&self.written.frame, Frame::Preset(frame) if frame.sources[range.start] == Source::Shared);
        if is_shared && flags.len() == 1 && flags[0].spelling == old[0].value {
            self.added.extend(new);
        } else if is_shared && flags.is_empty() && old.len() == 1 {
            let text = format!("{} = false", old[0].value.trim_start_matches('-'));
            self.added.push(Token::new("", &text));
            return [String::new(), text];
        } else {
            self.slots[range.clone()].fill(Vec::new());
            self.slots[range.start] = new;
        }
        difference
    }

    fn add_flags(&mut self, flags: &[WrittenFlag]) -> String {
        let has_lines = self.written.words.iter().any(|word| word.starts_line);
        let new = self.tokens(flags, &[], has_lines);
        let text = joined(&new);
        self.added.extend(new);
        text
    }

    /// Gives the variable its new value. If no value has the effect of these flags, they replace the variable.
    fn replace_variable(&mut self, variable: &str, flags: &[WrittenFlag]) -> [String; 2] {
        let value = value_for_variable(variable, flags);
        let (mut removed, mut added) = (String::new(), String::new());
        for piece in &mut self.written.head {
            if let Piece::Variable { name, text, style } = piece
                && name == variable
            {
                if let Some(value) = &value {
                    added = style.write(name, value, self.written.syntax);
                }
                removed = std::mem::replace(text, added.clone());
            }
        }
        if let Frame::Yaml(frame) = &mut self.written.frame {
            let entries = frame.variables.iter_mut();
            for entry in entries.filter(|entry| name_of(entry) == variable) {
                if let Some(value) = &value {
                    added = format!("{variable}={value}");
                }
                removed = std::mem::replace(entry, added.clone());
                self.has_new_variables = true;
            }
        }
        if added.is_empty() {
            added = self.add_flags(flags);
        }
        [removed, added]
    }

    fn add_variable(&mut self, entry: &str) -> String {
        let (name, value) = assignment(entry).unwrap_or((entry, ""));
        let mut head = self.written.head.iter().enumerate().rev();
        let slot = head.find_map(|(index, piece)| match piece {
            Piece::NewVariables(style) => Some((index, *style)),
            _ => None,
        });
        match (slot, &mut self.written.frame) {
            (Some((index, style)), _) => {
                let text = style.write(name, value, self.written.syntax);
                let piece = Piece::Text(format!("{text}{}", style.separator()));
                self.written.head.insert(index, piece);
                text
            }
            (None, Frame::Yaml(frame)) => {
                frame.variables.push(entry.to_owned());
                self.has_new_variables = true;
                entry.to_owned()
            }
            // A model of the router has the router's environment.
            (None, _) => {
                self.written.tail +=
                    &format!("; Start the router with {entry} in its environment.\n");
                entry.to_owned()
            }
        }
    }

    fn words(&self) -> impl Iterator<Item = &Token> {
        self.slots.iter().flatten().chain(&self.added)
    }

    fn head_texts(&self) -> impl Iterator<Item = &str> {
        self.written.head.iter().map(|piece| match piece {
            Piece::Text(text) | Piece::Variable { text, .. } => text,
            Piece::NewVariables(_) => "",
        })
    }

    fn command_text(&self) -> String {
        let mut text: String = self.head_texts().collect();
        for (index, word) in self.words().enumerate() {
            if index > 0 || self.written.has_lead {
                text += &self.written.gap(word);
            }
            text += &word.text;
        }
        text.trim_start().to_owned() + &self.written.tail
    }

    fn text(&self) -> String {
        match &self.written.frame {
            Frame::Text => self.command_text(),
            Frame::Yaml(frame) => self.yaml_text(frame),
            Frame::Preset(frame) => self.preset_text(frame),
        }
    }

    fn yaml_text(&self, frame: &YamlFrame) -> String {
        let string = |text: &str| Yaml::String(text.to_owned());
        let mut entry = frame.entry.clone().into_hash().unwrap_or_default();
        let command = if frame.is_word_list {
            let lead = self.head_texts().filter(|text| !text.trim().is_empty());
            let words = self.words().map(|word| word.text.as_str());
            Yaml::Array(lead.chain(words).map(string).collect())
        } else {
            string(&(self.command_text() + "\n"))
        };
        if command != Yaml::Array(Vec::new()) {
            entry.replace(string(frame.command_key), command);
        }
        if self.has_new_variables {
            let variables = frame.variables.iter().filter(|entry| !entry.is_empty());
            let pair = |entry: &String| {
                assignment(entry).map(|(name, value)| (string(name), string(value)))
            };
            let node = match &frame.entry[frame.variables_key] {
                Yaml::Hash(_) => Yaml::Hash(variables.filter_map(pair).collect()),
                _ => Yaml::Array(variables.map(|entry| string(entry)).collect()),
            };
            entry.replace(string(frame.variables_key), node);
        }
        let mut root = Yaml::Hash(entry);
        for key in frame.name.iter().flat_map(|name| [name, frame.list_key]) {
            root = Yaml::Hash(Hash::from_iter([(string(key), root)]));
        }
        let mut text = String::new();
        let mut emitter = YamlEmitter::new(&mut text);
        emitter.multiline_strings(true);
        emitter
            .dump(&root)
            .expect("writing to a string cannot fail");
        text.trim_start_matches("---\n").to_owned()
    }

    fn preset_text(&self, frame: &PresetFrame) -> String {
        let lines = |wanted: Source, others: &[String], added: &[Token]| {
            let slots = self.slots.iter().zip(&frame.sources);
            let slots = slots.filter(|(_, source)| **source == wanted);
            let words = slots.flat_map(|(slot, _)| slot).chain(added);
            let lines = others.iter().chain(words.map(|word| &word.text));
            let lines = lines.filter(|line| !line.is_empty());
            lines.map(|line| format!("{line}\n")).collect::<String>()
        };
        let shared = lines(Source::Shared, &frame.other_shared_lines, &[]);
        let own = lines(Source::Own, &frame.other_own_lines, &self.added);
        let mut text = self.written.tail.clone();
        if !shared.is_empty() {
            text += &format!("[*]\n{shared}\n");
        }
        format!("{text}[{}]\n{}", frame.name, own.trim_end())
    }
}
