//! One flag of a command.

use std::fmt::{self, Display};

use crate::engine::flags::FlagSpec;

/// The flags whose value is a local file or folder.
const PATH_FLAGS: &[&str] = &[
    "--model",
    "--mmproj",
    "--model-draft",
    "--model-vocoder",
    "--lora",
    "--control-vector",
    "--api-key-file",
    "--ssl-key-file",
    "--ssl-cert-file",
    "--chat-template-file",
    "--grammar-file",
    "--json-schema-file",
    "--ui-config-file",
    "--mcp-servers-config",
    "--lookup-cache-static",
    "--lookup-cache-dynamic",
    "--log-file",
    "--log-prompts-dir",
    "--slot-save-path",
    "--media-path",
    "--path",
    "--models-dir",
    "--models-preset",
];

/// One flag of a command, with its values.
#[derive(Clone, Debug, PartialEq)]
pub struct Flag {
    /// The usual long spelling.
    pub name: String,
    pub spelling: String,
    pub values: Vec<String>,
}

impl Flag {
    pub fn switch(spelling: &str) -> Self {
        let name = FlagSpec::find_in_any_build(spelling).map_or(spelling, |spec| spec.name);
        Self {
            name: name.into(),
            spelling: spelling.into(),
            values: Vec::new(),
        }
    }

    pub fn with(spelling: &str, value: &dyn Display) -> Self {
        Self {
            values: vec![value.to_string()],
            ..Self::switch(spelling)
        }
    }

    pub fn value(&self) -> &str {
        self.values.first().map_or("", String::as_str)
    }

    pub fn words(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.spelling).chain(&self.values)
    }

    pub fn is_path(&self) -> bool {
        PATH_FLAGS.contains(&self.name.as_str())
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
        let name = self.name.to_ascii_lowercase().replace('_', "-");
        !name.ends_with("tokens") && !self.is_path() && SIGNS.iter().any(|sign| name.contains(sign))
    }
}

/// For a message: nothing is quoted.
impl Display for Flag {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.spelling)?;
        self.values
            .iter()
            .try_for_each(|value| write!(f, " {value}"))
    }
}
