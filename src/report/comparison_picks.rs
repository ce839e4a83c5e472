//! What a comparison recommends: the three answers, and a file of each model.

use serde::{Deserialize, Serialize};

use super::Comparison;
use super::pick::{Answers, higher_limit, reason, score_in_words, speed_in_words};
use crate::plan::{Candidate, Picker, Row, Use, next_more_precise};
use crate::scenario::Choice;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pick {
    pub title: String,
    pub reason: String,
    pub choice: Choice,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Picks {
    /// For the user's preference.
    pub pick: Option<Pick>,
    /// For the other preferences, where they differ.
    pub others: Vec<Pick>,
    /// If there are several models: a file of each, the best first.
    pub ranking: Vec<Pick>,
    /// Why there is no pick.
    pub lack: Option<String>,
    /// What raising the limit of a GPU on shared RAM would change.
    pub higher_limit: Option<String>,
}

impl Comparison {
    pub fn rows(&self) -> &[Row] {
        &self.rows
    }

    pub(super) fn picker(&self) -> Picker<'_> {
        Picker::new(self.demands, &self.rows)
    }

    pub fn best(&self) -> Option<usize> {
        self.picker().pick().map(|it| it.index)
    }

    fn lack(&self) -> &'static str {
        match self.demands.purpose {
            _ if self.rows.iter().all(|row| row.fitting_plan().is_none()) => {
                "Nothing here fits. Try a shorter context."
            }
            Use::Vision => {
                "No model here both fits and has a projector. Its mmproj file has to be named after it, or be in a folder with that model alone."
            }
            Use::Autocomplete => {
                "No model here both fits and is named as one that fills in code, as Qwen2.5-Coder is."
            }
            Use::Embedding => "No model here both fits and makes embeddings.",
            Use::Chat | Use::Coding => "No model here both fits and chats.",
        }
    }

    pub fn picks(&self) -> Picks {
        let (picker, names) = (self.picker(), self.names());
        let (answers, ranking) = (Answers::of(&picker), picker.ranking());
        let pick = ranking.first().copied();
        let best = pick.map(|it| it.index);
        let has_several_models = ranking.len() > 1;
        let file = |it: &Candidate| format!("{} with {}.", names[it.index], it.row.cache);
        let answer = |it: Candidate| {
            let next = next_more_precise(&self.rows, it.row);
            let next = next.map(|index| &self.rows[self.best_of(self.file_of(index), best)]);
            let mut reason = reason(&it, next, &self.demands);
            if has_several_models {
                reason = format!("{} {reason}", score_in_words(&it.row.quality));
            }
            Pick {
                title: format!(
                    "{}: {}",
                    answers.label(it.index).unwrap_or_default(),
                    file(&it)
                ),
                reason,
                choice: self.choice(it.index),
            }
        };
        let ranked = |it: &Candidate| Pick {
            title: file(it),
            reason: format!(
                "{} This file has {}, and gives {}.",
                score_in_words(&it.row.quality),
                it.row.quality.loss().in_words(),
                speed_in_words(it.plan)
            ),
            choice: self.choice(it.index),
        };
        let mut others = Vec::from_iter(answers.0.iter().filter_map(|(it, _)| picker.answer(*it)));
        others.retain(|it| Some(it.index) != best);
        others.dedup_by_key(|it| it.index);
        let raised = Picker::with_higher_limit(self.demands, &self.rows);
        Picks {
            pick: pick.map(answer),
            others: others.into_iter().map(answer).collect(),
            ranking: if has_several_models {
                ranking.iter().map(ranked).collect()
            } else {
                Vec::new()
            },
            lack: pick.is_none().then(|| self.lack().into()),
            higher_limit: higher_limit(&picker, &raised, &self.hardware),
        }
    }
}
