//! What a subcommand found.

use serde::Serialize;
use serde_json::Value;

/// Nothing is printed until it is whole, so that an error is the only output.
pub struct Answer {
    pub text: String,
    pub json: Value,
    pub fits: bool,
}

impl Answer {
    pub fn new(text: String, json: impl Serialize, fits: bool) -> anyhow::Result<Self> {
        Ok(Self {
            text,
            json: serde_json::to_value(json)?,
            fits,
        })
    }
}
