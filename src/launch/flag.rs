use std::fmt::Display;

use crate::engine::flags::FlagSpec;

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
}
