//! The variables that a text sets, and `$NAME` in its forms. One that is not set stays as it was written.

use std::collections::BTreeMap;

use super::MAX_COMMAND_BYTES;
use super::lexer::Token;
use crate::launch::Syntax;

/// For `${A:-${B:-...}}`.
const MAX_NESTING: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Scope {
    /// By name in upper case, as Windows ignores the case.
    values: BTreeMap<String, String>,
    arrays: BTreeMap<String, Vec<Token>>,
}

/// What a `$...` stands for, and its length in the text.
pub struct Expansion {
    pub value: String,
    pub length: usize,
}

fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

pub fn is_name(text: &str) -> bool {
    text.starts_with(|c: char| !c.is_ascii_digit()) && text.chars().all(is_name_character)
}

/// The length of `text` through the bracket that closes its first character.
fn bracketed_length(text: &str, open: char, close: char) -> Option<usize> {
    let mut depth = 0;
    for (at, c) in text.char_indices().take_while(|(_, c)| *c != '\n') {
        depth += i32::from(c == open) - i32::from(c == close);
        if depth == 0 {
            return Some(at + c.len_utf8());
        }
    }
    None
}

fn key(name: &str) -> String {
    let name = name.to_ascii_uppercase();
    name.trim_start_matches("ENV:")
        .trim_start_matches("ENV.")
        .to_owned()
}

impl Scope {
    pub fn set(&mut self, name: &str, value: &str) {
        self.values.insert(key(name), value.to_owned());
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        let key = key(name);
        match self.values.get(&key) {
            None if key == "HOME" || key == "USERPROFILE" => Some("~"),
            value => value.map(String::as_str),
        }
    }

    pub fn array_mut(&mut self, name: &str) -> &mut Vec<Token> {
        self.arrays.entry(key(name)).or_default()
    }

    /// The words of `"${NAME[@]}"`, `@name` or `$name`.
    pub fn array(&self, written: &str) -> Option<&[Token]> {
        let name = written.trim_matches('"').strip_prefix(['$', '@'])?;
        let name = name
            .trim_start_matches('{')
            .trim_end_matches(['}', ']', '@', '*', '[']);
        self.arrays.get(&key(name)).map(Vec::as_slice)
    }

    /// The expansion that `text` starts with, if it starts with one.
    pub fn expansion(&self, text: &str, syntax: Syntax) -> Option<Expansion> {
        self.nested_expansion(text, syntax, 0)
    }

    /// `text` with all its variables expanded.
    pub fn expand(&self, text: &str, syntax: Syntax) -> String {
        self.expand_nested(text, syntax, 0)
    }

    fn expand_nested(&self, mut text: &str, syntax: Syntax, depth: usize) -> String {
        let mut expanded = String::new();
        while let Some(c) = text.chars().next()
            && expanded.len() <= MAX_COMMAND_BYTES
        {
            if let Some(expansion) = self.nested_expansion(text, syntax, depth) {
                expanded += &expansion.value;
                text = &text[expansion.length..];
            } else {
                expanded.push(c);
                text = &text[c.len_utf8()..];
            }
        }
        expanded
    }

    fn nested_expansion(&self, text: &str, syntax: Syntax, depth: usize) -> Option<Expansion> {
        let found = |value: Option<&str>, length: usize| {
            Some(Expansion {
                value: value.unwrap_or(&text[..length]).to_owned(),
                length,
            })
        };
        match (syntax, text.as_bytes()) {
            (Syntax::Systemd | Syntax::Compose, [b'$', b'$', ..]) => found(Some("$"), 2),
            (Syntax::Systemd | Syntax::Cmd, [b'%', b'%', ..]) => found(Some("%"), 2),
            (Syntax::Systemd, [b'%', b'h', ..]) => found(Some("~"), 2),
            (Syntax::Cmd, [b'%', ..]) => {
                let (name, _) = text[1..]
                    .split_once('%')
                    .filter(|(name, _)| is_name(name))?;
                found(self.get(name), name.len() + 2)
            }
            (Syntax::Cmd, _) => None,
            (_, [b'$', b'{', ..]) => {
                let length = 1 + bracketed_length(&text[1..], '{', '}')?;
                let inside = &text[2..length - 1];
                found(self.braced(inside, syntax, depth).as_deref(), length)
            }
            (Syntax::LlamaSwap | Syntax::LlamaSwapOnWindows, _) => None,
            (_, [b'$', b'(', ..]) => {
                let length = 1 + bracketed_length(&text[1..], '(', ')')?;
                found(printed_character(&text[..length]).as_deref(), length)
            }
            (_, [b'$', ..]) => {
                let has_drive = text
                    .get(..5)
                    .is_some_and(|start| start.eq_ignore_ascii_case("$env:"));
                let start = if has_drive { 5 } else { 1 };
                let name = text[start..].split(|c| !is_name_character(c)).next()?;
                found(self.get(name), start + name.len())
            }
            _ => None,
        }
    }

    /// What is between the braces of `${NAME:-default}` and similar forms.
    fn braced(&self, inside: &str, syntax: Syntax, depth: usize) -> Option<String> {
        if let Some(value) = self.get(inside) {
            return Some(value.to_owned());
        }
        let (name, rest) = inside.split_at(inside.find(|c| !is_name_character(c))?);
        let value = self
            .get(name)
            .filter(|value| !(value.is_empty() && rest.starts_with(':')));
        let (operator, operand) = rest.trim_start_matches(':').split_at_checked(1)?;
        match (operator, value) {
            ("-" | "=" | "?", Some(value)) => Some(value.to_owned()),
            ("+", None) => Some(String::new()),
            ("-" | "=" | "+", _) if depth < MAX_NESTING => {
                Some(self.expand_nested(operand.trim_matches(['"', '\'']), syntax, depth + 1))
            }
            _ => None,
        }
    }
}

/// `$(printf '\033')`, which is how Headroom's own commands hold a control character.
fn printed_character(substitution: &str) -> Option<String> {
    let octal = substitution
        .strip_prefix("$(printf '\\")?
        .strip_suffix("')")?;
    Some(char::from(u8::from_str_radix(octal, 8).ok()?).into())
}
