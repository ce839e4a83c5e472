//! A pasted text as it may go into a link: every word that is not known to be harmless becomes a placeholder.
//!
//! People share broken commands, so nothing here depends on the text being readable. Each word is judged by itself
//! and by the flag or variable before it. Punctuation and line breaks stay, and so do the text's faults.

mod known;
mod scanner;
mod values;

use std::collections::BTreeMap;

use super::written::Frame;
use super::{Command, Format, check_length, surroundings};
use crate::diagnostic::{TextProblem, TextWarning};
use crate::engine::Flag;
use crate::engine::flags::ValueType;
use crate::launch::Syntax;
use scanner::Scanner;

const PLACEHOLDER: &str = "REMOVED";
/// Each pass follows variables one step further back, as from `-c $B` to `B=$A` to `A=4096`.
const MAX_PASSES: usize = 8;

/// The text with a placeholder for each word that could be private. It fails only for a text over the size limit.
pub fn shareable(text: &str) -> Result<String, TextProblem> {
    // In a garbled text, a placeholder can change how its neighbours read. Opening the link must change nothing more.
    let mut text = text.to_owned();
    for _ in 0..MAX_PASSES {
        check_length(&text)?;
        let shared = with_placeholders(&text);
        if shared == text {
            break;
        }
        text = shared;
    }
    Ok(text)
}

fn with_placeholders(text: &str) -> String {
    let is_posix = Format::of(&surroundings::plain_text(text)) == Format::Script(Syntax::Posix);
    let mut scanner = Scanner::run(text, is_posix, BTreeMap::new());
    let mut uses = BTreeMap::new();
    for _ in 1..MAX_PASSES {
        if scanner.uses == uses {
            break;
        }
        uses = scanner.uses;
        scanner = Scanner::run(text, is_posix, uses.clone());
    }
    scanner.shared
}

/// `${API_KEY:?}` for `--api-key`. A POSIX shell refuses to start the command until that variable is set.
fn required_variable(flag: Flag) -> String {
    let name = flag.name().trim_start_matches('-').replace('-', "_");
    format!("${{{}:?}}", name.to_ascii_uppercase())
}

impl Command {
    /// Keeps a link's placeholder from becoming the server's key unnoticed.
    pub(super) fn guard_removed_keys(&mut self) {
        let is_secret = |flag: &Flag| flag.spec().value_type == ValueType::Secret;
        let is_posix = self.written.syntax == Syntax::Posix && self.written.frame == Frame::Text;
        let mut removed = Vec::new();
        for index in 1..self.argv.len() {
            let flag = Flag::find(&self.argv[index - 1]).filter(is_secret);
            match flag {
                Some(flag) if self.argv[index] == PLACEHOLDER && is_posix => {
                    let word = &mut self.written.words[index];
                    word.value = required_variable(flag);
                    word.text = format!("\"{}\"", word.value);
                    self.argv[index].clone_from(&word.value);
                }
                Some(flag) if self.argv[index] == PLACEHOLDER => removed.push(flag.name()),
                _ => {}
            }
        }
        for entry in &self.environment {
            if let Some((name, PLACEHOLDER)) = entry.split_once('=')
                && known::flag_of_variable(name).is_some_and(|flag| is_secret(&flag))
            {
                removed.push(name);
            }
        }
        let warning = |name: &str| TextWarning::RemovedKey(name.into(), PLACEHOLDER);
        self.warnings.extend(removed.into_iter().map(warning));
    }
}
