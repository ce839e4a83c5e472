//! One flag of a command.

use crate::engine::{Flag, Property};
use std::fmt::{self, Display};
use std::sync::LazyLock;

use regex::Regex;

/// A flag as a command has it: in one of its spellings, and with its values.
#[derive(Clone, Debug, PartialEq)]
pub struct WrittenFlag {
    /// `None` for one that no supported build has, such as a fork's own.
    pub known: Option<Flag>,
    pub spelling: String,
    pub values: Vec<String>,
}

impl Flag {
    /// As Headroom prints it.
    pub fn switch(self) -> WrittenFlag {
        let mut spellings = self.spec().spellings.iter();
        let short = spellings
            .find(|spelling| self.has(Property::PrintedShort) && !spelling.starts_with("--"));
        WrittenFlag::spelled(short.unwrap_or(&self.name()))
    }

    pub fn with(self, value: impl Display) -> WrittenFlag {
        self.switch().with(value)
    }
}

impl WrittenFlag {
    /// Without values.
    pub fn spelled(spelling: &str) -> Self {
        Self {
            known: Flag::find(spelling),
            spelling: spelling.into(),
            values: Vec::new(),
        }
    }

    /// In the same spelling, with this as its one value.
    pub fn with(&self, value: impl Display) -> Self {
        Self {
            values: vec![value.to_string()],
            ..self.clone()
        }
    }

    pub fn is(&self, flag: Flag) -> bool {
        self.known == Some(flag)
    }

    pub fn has(&self, property: Property) -> bool {
        self.known.is_some_and(|flag| flag.has(property))
    }

    /// The usual long spelling.
    pub fn name(&self) -> &str {
        self.known.map_or(&self.spelling, |flag| flag.name())
    }

    pub fn value(&self) -> &str {
        self.values.first().map_or("", String::as_str)
    }

    pub fn words(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.spelling).chain(&self.values)
    }

    /// For a message, which shows no key.
    pub fn shown(&self) -> String {
        if self.holds_secret() && !self.values.is_empty() {
            return format!("{} …", without_key(&self.spelling));
        }
        without_key(&self.to_string())
    }

    /// Whether its value is a key or a token, going by its name, however that is misspelt.
    pub fn holds_secret(&self) -> bool {
        const SIGNS: [&str; 7] = [
            "key",
            "token",
            "secret",
            "password",
            "code",
            "servers-json",
            "ui-config",
        ];
        let name = self.name().to_ascii_lowercase().replace('_', "-");
        !name.ends_with("tokens")
            && !self.has(Property::Path)
            && SIGNS.iter().any(|sign| name.contains(sign))
    }
}

/// Ends the text where the name of a key's flag has run into other words, as in `--port 8080--api-key KEY`.
pub(super) fn without_key(text: &str) -> String {
    static NAME: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?is)api[-_]?key(-file.*)?|hf[-_]?token").unwrap());
    match NAME.find(text) {
        Some(name) if name.end() < text.len() => format!("{}…", &text[..name.end()]),
        _ => text.into(),
    }
}

/// Nothing is quoted.
impl Display for WrittenFlag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&Vec::from_iter(self.words().map(String::as_str)).join(" "))
    }
}
