//! What a subcommand found.

use serde::Serialize;
use serde_json::Value;

/// The exit status.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fits = 0,
    DoesNotFit = 1,
    BadInput = 2,
}

/// Nothing is printed until it is whole, so that an error is the only output.
pub struct Answer {
    pub text: String,
    pub json: Value,
    pub status: Status,
}

impl Answer {
    pub fn new(text: String, json: impl Serialize, fits: bool) -> anyhow::Result<Self> {
        Ok(Self {
            text,
            json: serde_json::to_value(json)?,
            status: if fits {
                Status::Fits
            } else {
                Status::DoesNotFit
            },
        })
    }

    /// Adds to the JSON's `warnings` what has been said on standard error.
    pub fn add_warnings(&mut self, warnings: &[String]) {
        for warning in warnings.iter().rev() {
            match self.json["warnings"].as_array_mut() {
                Some(list) => list.insert(0, warning.as_str().into()),
                None => self.json["warnings"] = vec![warning.as_str()].into(),
            }
        }
    }
}
