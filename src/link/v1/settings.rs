//! Lines of `S name value`.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;

use super::text::{escape, unescape};
use crate::diagnostic::{Diagnostic, LinkError, ValueProblem};
use crate::pasted::MAX_COMMAND_BYTES;
use crate::scenario::fields::{Read, optional, text_of};

/// The longest value is a command, and escaping makes three characters of one.
const MAX_LINE_BYTES: usize = 3 * MAX_COMMAND_BYTES + 16;
const QUOTED_CHARACTERS: usize = 40;

#[derive(Default)]
pub struct Writer(pub String);

impl Writer {
    /// An empty value means the same as a missing one.
    pub fn put(&mut self, name: &str, value: impl Display) {
        let value = value.to_string();
        if !value.is_empty() {
            self.put_even_if_empty(name, &value);
        }
    }

    pub fn put_even_if_empty(&mut self, name: &str, value: &str) {
        self.0 += &format!("S {name} {}\n", escape(value));
    }

    pub fn put_some(&mut self, name: &str, value: Option<impl Display>) {
        self.put(name, text_of(value));
    }

    pub fn switch(&mut self, name: &str, is_on: bool) {
        self.put_some(name, is_on.then_some(1));
    }
}

pub struct Reader {
    values: HashMap<String, String>,
    /// One for each value that cannot be read, and has its default instead.
    pub problems: Vec<Diagnostic>,
}

impl Reader {
    /// Settings that nobody asks for, such as a later version's, are ignored.
    pub fn new(text: &str) -> Self {
        let lines = text.lines().filter(|line| line.len() <= MAX_LINE_BYTES);
        let settings = lines.filter_map(|line| line.strip_prefix("S ")?.split_once(' '));
        let unescaped = |(name, value): (&str, &str)| (name.into(), unescape(value));
        Self {
            values: settings.map(unescaped).collect(),
            problems: Vec::new(),
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.values.contains_key(name)
    }

    pub fn text(&self, name: &str) -> &str {
        self.values.get(name).map_or("", String::as_str)
    }

    pub fn is_on(&self, name: &str) -> bool {
        !self.text(name).is_empty()
    }

    /// `None` for a setting that is missing, empty or unreadable.
    pub fn read<T>(&mut self, name: &str, read: impl Fn(&str) -> Read<T>) -> Option<T> {
        optional(self.text(name), read).unwrap_or_else(|why| {
            let value: String = self.text(name).chars().take(QUOTED_CHARACTERS).collect();
            let problem = LinkError::BadSetting(name.into(), value, why.into()).into();
            if !self.problems.contains(&problem) {
                self.problems.push(problem);
            }
            None
        })
    }

    pub fn read_or<T>(&mut self, name: &str, default: T, read: impl Fn(&str) -> Read<T>) -> T {
        self.read(name, read).unwrap_or(default)
    }

    /// A setting that takes one of a few words.
    pub fn choice<T: FromStr>(&mut self, name: &str) -> Option<T> {
        self.read(name, |word| known(word.parse().ok()))
    }
}

/// For a setting that takes one of a few words.
pub fn known<T>(value: Option<T>) -> Read<T> {
    value.ok_or(ValueProblem::UnknownChoice.into())
}
