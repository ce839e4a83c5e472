//! The batch and the ubatch as one setting, as the page and its links have them.

use std::fmt;
use std::str::FromStr;

use super::fields::count_in;
use crate::diagnostic::Diagnostic;
use crate::plan::Wishes;

const MAX_BATCH: u32 = 1 << 16;

/// `--batch-size` and `--ubatch-size`, written as `2048/512`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    pub logical: u32,
    pub physical: u32,
}

impl Default for Batch {
    fn default() -> Self {
        Self {
            logical: 2048,
            physical: 512,
        }
    }
}

impl fmt::Display for Batch {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.logical, self.physical)
    }
}

impl FromStr for Batch {
    type Err = Diagnostic;
    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let (logical, physical) = text.split_once('/').unwrap_or((text, text));
        Ok(Self {
            logical: count_in(logical, 1..=MAX_BATCH)?,
            physical: count_in(physical, 1..=MAX_BATCH)?,
        })
    }
}

impl Batch {
    pub fn of(wishes: &Wishes) -> Option<Self> {
        Some(Self {
            logical: wishes.batch?,
            physical: wishes.ubatch?,
        })
    }

    /// `None` leaves both to the planner.
    pub fn set(wishes: &mut Wishes, batch: Option<Self>) {
        (wishes.batch, wishes.ubatch) = batch.map(|batch| (batch.logical, batch.physical)).unzip();
    }
}
