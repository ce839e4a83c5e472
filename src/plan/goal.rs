//! What a plan can be tuned for.

use serde::{Deserialize, Serialize};

/// The use whose typical turn a plan makes as short as it can.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
#[serde(rename_all = "lowercase")]
pub enum Goal {
    /// 500 tokens in and 500 out, with a quarter of the context already filled.
    #[default]
    Chat,
    /// 8,000 tokens in and 500 out, with half of the context already filled.
    Agent,
}
