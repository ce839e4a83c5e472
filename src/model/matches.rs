//! Remembers which tensors a pattern matches. A plan lays one model out many times, with the same `-ot` patterns.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use super::Model;

/// Several commands' worth. Beyond that, all are forgotten.
const MOST_PATTERNS: usize = 512;

#[derive(Clone, Debug, Default)]
pub(super) struct Matches(Arc<Mutex<HashMap<String, Arc<[usize]>>>>);

/// Two models are equal whatever this cache holds.
impl PartialEq for Matches {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Model {
    /// The indices of the tensors whose names `matches` accepts. It must depend on `pattern` alone.
    pub(crate) fn tensors_matching(
        &self,
        pattern: String,
        matches: impl Fn(&str) -> bool,
    ) -> Arc<[usize]> {
        let mut known = self
            .matches
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if known.len() >= MOST_PATTERNS {
            known.clear();
        }
        let tensors = &self.header.tensors;
        let find = || {
            (0..tensors.len())
                .filter(|index| matches(&tensors[*index].name))
                .collect()
        };
        known.entry(pattern).or_insert_with(find).clone()
    }
}
