//! How several models are compared.

use serde::{Deserialize, Serialize};

use crate::engine::{CachePair, Engine};

/// A column of the comparison.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::VariantArray,
)]
pub enum Column {
    Model,
    #[default]
    Size,
    BitsPerWeight,
    Cache,
    Verdict,
    Context,
    LargestContext,
    Vram,
    Ram,
    GpuLayers,
    CpuLayers,
    Speed,
    Flags,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sort {
    pub column: Column,
    pub is_descending: bool,
}

impl Sort {
    /// The order after a click on a column's title.
    pub fn toggled(self, column: Column) -> Self {
        Self {
            column,
            is_descending: column == self.column && !self.is_descending,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ComparisonChoices {
    /// Empty for the engine's useful pairs.
    pub pairs: Vec<CachePair>,
    pub sort: Sort,
}

impl ComparisonChoices {
    /// The chosen pairs that this engine has, or else its useful ones.
    pub fn pairs(&self, engine: Engine) -> Vec<CachePair> {
        let mut pairs = self.pairs.clone();
        pairs.retain(|pair| pair.k.exists_in(engine) && pair.v.exists_in(engine));
        if pairs.is_empty() {
            engine.build().useful_pairs.to_vec()
        } else {
            pairs
        }
    }
}
