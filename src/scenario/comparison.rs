//! What a model is chosen for, and how several are compared.

use serde::{Deserialize, Serialize};

use super::fields::Read;
use super::{Scenario, Selection};
use crate::diagnostic::ValueProblem;
use crate::engine::{CachePair, Engine};
use crate::plan::{Change, Demands, Preference, Use};
use crate::units::parse_decimal;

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
    Placement,
    LargestContextOnGpu,
    Loss,
    Score,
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
    /// Empty for the pairs that are recommended for the llama.cpp build.
    pub pairs: Vec<CachePair>,
    pub sort: Sort,
    pub purpose: Use,
    pub preference: Preference,
    /// The tokens per second that a pick must reach. `None` is [`Use::least_speed`].
    pub min_speed: Option<f64>,
    /// The same for an upgrade. `None` is the minimum speed or, if that is reached, 1.5 times the present one.
    pub target_speed: Option<f64>,
    /// The row of the comparison that last set the files and the cache types.
    pub taken: Option<Choice>,
    /// That row was the pick, so the next pick replaces it.
    pub follows_pick: bool,
    /// The open model was taken from the suggestions, and has their sampling.
    pub is_suggestion: bool,
}

/// A row of the comparison, as what it sets.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Choice {
    pub selection: Selection,
    pub cache: CachePair,
}

/// Reads tokens per second, with or without their unit.
pub fn read_speed(text: &str) -> Read<f64> {
    const UNITS: [&str; 7] = [
        "tokens per second",
        "tokens/s",
        "tok/sec",
        "tok/s",
        "tk/s",
        "t/s",
        "tps",
    ];
    let text = text.trim().to_lowercase();
    let number = UNITS.iter().find_map(|unit| text.strip_suffix(unit));
    match parse_decimal(number.unwrap_or(&text).trim()) {
        Ok(speed @ 0.0..=100_000.0) => Ok(speed),
        _ => Err(ValueProblem::NotSpeed.into()),
    }
}

impl Scenario {
    pub fn demands(&self) -> Demands {
        let goal = self.launch.goal.unwrap_or_default();
        Demands {
            context: self.launch.given_context().unwrap_or(goal.least_context()),
            goal,
            min_speed: self
                .comparison
                .min_speed
                .unwrap_or(self.comparison.purpose.least_speed()),
            purpose: self.comparison.purpose,
            preference: self.comparison.preference,
        }
    }

    pub fn set_use(&mut self, purpose: Use) {
        // The pick brought its projector for vision alone.
        if self.comparison.purpose == Use::Vision && self.follows_pick() {
            self.selection.projector = None;
        }
        self.comparison.purpose = purpose;
        self.launch.goal = Some(purpose.goal());
    }

    /// The cache types, if it was a row of the comparison that set them.
    pub fn taken_cache(&self) -> Option<CachePair> {
        let pair = self.comparison.taken?.cache;
        let current = (self.launch.cache_type_k, self.launch.cache_type_v);
        (current == (Some(pair.k), Some(pair.v))).then_some(pair)
    }

    /// Whether the commands are the pick's, and the user has not changed its file or cache types since.
    pub fn follows_pick(&self) -> bool {
        let model = self.comparison.taken.map(|taken| taken.selection.model);
        let has_its_file = model == Some(self.selection.model);
        self.comparison.follows_pick && has_its_file && self.taken_cache().is_some()
    }

    /// The user's click on a row.
    pub fn take(&mut self, choice: Choice, is_pick: bool) {
        self.select(choice.selection);
        self.apply(Change::Cache(choice.cache));
        self.comparison.taken = Some(choice);
        self.comparison.follows_pick = is_pick;
    }

    /// Takes a new pick, but never in place of a file or cache types that the user has chosen.
    pub fn follow(&mut self, pick: Choice) {
        let has_own_cache = self.launch.sets_cache_type() && self.taken_cache().is_none();
        let keeps_projector =
            pick.selection.projector.is_some() || self.selection.projector.is_none();
        match self.selection.model {
            None if has_own_cache => self.selection = pick.selection,
            None => self.take(pick, true),
            Some(_) if self.follows_pick() && keeps_projector => self.take(pick, true),
            Some(_) => {}
        }
    }

    /// Cache types that came with a row do not carry over to other files.
    pub fn forget_choice(&mut self) {
        if self.taken_cache().is_some() {
            (self.launch.cache_type_k, self.launch.cache_type_v) = (None, None);
        }
        (self.comparison.taken, self.comparison.follows_pick) = (None, false);
    }
}

impl ComparisonChoices {
    /// The chosen pairs that this build has, or else those that are recommended for it.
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
