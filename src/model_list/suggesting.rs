//! Chooses among all files of the model list.
//!
//! To tune a launch for each would take seconds. So each first gets a plan without tuning, and only those that come out
//! on top are tuned, until all that are offered have been.

use rayon::prelude::*;
use strum::VariantArray;

use super::{DamagedModelList, ListedFile, ListedModel, ModelList};
use crate::hardware::Machine;
use crate::plan::{
    Candidate, Demands, Picker, Plan, Preference, Row, Use, Wishes, next_more_precise,
};
use crate::scenario::{Library, Local, Scenario, Selection, Subject};
use crate::units::Bytes;

const MOST_SUGGESTIONS: usize = 4;

/// All that the rows depend on.
#[derive(Clone, Debug, PartialEq)]
struct Question {
    machine: Machine,
    wishes: Wishes,
    /// Which rows are tuned depends on it, but not on the preference.
    demands: Demands,
    local: Local,
}

/// A file of the model list that the machine's memory could hold.
pub struct TriedFile {
    pub name: String,
    pub released: String,
    pub repository: String,
    pub quantization: String,
    /// With its projector, if the use needs one.
    pub subject: Subject,
    is_tuned: bool,
}

impl Question {
    fn of(scenario: &Scenario) -> Self {
        let mut scenario = scenario.clone();
        scenario.forget_choice();
        Self {
            machine: scenario.machine(),
            // MTP was asked of the model that is open, and not of these.
            wishes: Wishes {
                uses_mtp: false,
                takes_recommended_sampling: true,
                ..scenario.wishes_for_use()
            },
            demands: Demands {
                preference: Preference::Balanced,
                ..scenario.demands()
            },
            local: scenario.local.clone(),
        }
    }

    fn subject(
        &self,
        listed: &ListedModel,
        file: &ListedFile,
    ) -> Result<Subject, DamagedModelList> {
        let projector = match self.demands.purpose {
            Use::Vision => listed.projector.as_ref(),
            // An app fetches and loads it, whatever the use.
            _ => listed
                .projector
                .as_ref()
                .filter(|_| self.wishes.app.is_some()),
        };
        let items = [file].into_iter().chain(projector).map(ListedFile::item);
        let library = Library::of(items.collect::<Result<_, _>>()?);
        let selection = Selection {
            projector: projector.map(|_| 1),
            ..Selection::default()
        };
        library
            .subject(selection, &self.local)
            .ok_or(DamagedModelList)
    }

    fn row(&self, subject: &Subject, wishes: &Wishes) -> Row {
        Row::new(&subject.model, &self.machine, wishes, self.demands.purpose)
    }

    /// Of all that tuning chooses, only MTP changes a speed enough to reorder the files.
    fn untuned_row(&self, subject: &Subject) -> Row {
        let mut wishes = Wishes {
            skips_tuning: true,
            ..self.wishes.clone()
        };
        let plain = self.row(subject, &wishes);
        wishes.uses_mtp =
            wishes.goal.is_some() && wishes.may_try_mtp(&subject.model, &self.machine);
        let speed = |row: &Row| row.fitting_plan().map(Plan::speed_of_each_chat);
        let drafting = wishes.uses_mtp.then(|| self.row(subject, &wishes));
        drafting
            .filter(|row| speed(row) > speed(&plain))
            .unwrap_or(plain)
    }

    fn try_model(&self, listed: &ListedModel) -> Result<Vec<(TriedFile, Row)>, DamagedModelList> {
        let cards = self
            .machine
            .gpus
            .iter()
            .filter(|gpu| gpu.sharing().is_none());
        let memory = self.machine.ram + cards.map(|gpu| gpu.total).sum::<Bytes>();
        let mut tried = Vec::new();
        for file in &listed.files {
            let subject = self.subject(listed, file)?;
            if subject.model.weight_bytes() > memory {
                break;
            }
            let row = self.untuned_row(&subject);
            let file = TriedFile {
                name: listed.name.clone(),
                released: listed.released.to_string(),
                repository: listed.repository.clone(),
                quantization: file.quantization.clone(),
                subject,
                is_tuned: false,
            };
            tried.push((file, row));
        }
        Ok(tried)
    }
}

/// The work is done in steps, so that the page can drop the rest.
pub struct Suggestions {
    question: Question,
    pub demands: Demands,
    waiting: Vec<ListedModel>,
    /// The rows of this round of tuning.
    to_tune: Vec<usize>,
    pub files: Vec<TriedFile>,
    /// One for each file.
    pub rows: Vec<Row>,
}

impl Suggestions {
    pub fn new(model_list: ModelList, scenario: &Scenario) -> Self {
        let (question, mut waiting) = (Question::of(scenario), model_list.models);
        waiting.retain(|listed| listed.uses.contains(&question.demands.purpose));
        Self {
            question,
            demands: scenario.demands(),
            waiting,
            to_tune: Vec::new(),
            files: Vec::new(),
            rows: Vec::new(),
        }
    }

    pub fn is_for(&self, scenario: &Scenario) -> bool {
        self.question == Question::of(scenario)
    }

    fn narrowed<'a>(&self, mut picker: Picker<'a>) -> Picker<'a> {
        picker
            .candidates
            .retain(|it| self.demands.are_met_by(it.plan));
        picker
    }

    /// Of the files that meet the demands.
    pub fn picker(&self) -> Picker<'_> {
        self.narrowed(Picker::new(self.demands, &self.rows))
    }

    pub fn picker_with_higher_limit(&self) -> Picker<'_> {
        self.narrowed(Picker::with_higher_limit(self.demands, &self.rows))
    }

    /// The pick, the other two answers, and then the next best models.
    pub fn offered(&self) -> Vec<Candidate<'_>> {
        let picker = self.picker();
        let mut offered: Vec<Candidate> = Vec::from_iter(picker.pick());
        for answer in Preference::VARIANTS
            .iter()
            .filter_map(|it| picker.answer(*it))
        {
            if offered.iter().all(|it| it.index != answer.index) {
                offered.push(answer);
            }
        }
        for other in picker.models(Preference::Balanced) {
            if offered
                .iter()
                .all(|it| it.row.quality.model != other.row.quality.model)
            {
                offered.push(other);
            }
        }
        offered.truncate(MOST_SUGGESTIONS);
        offered
    }

    /// The same model's next more precise file, if its figures are those of a tuned plan.
    pub fn more_precise(&self, row: &Row) -> Option<&Row> {
        let index = next_more_precise(&self.rows, row)?;
        self.files[index].is_tuned.then(|| &self.rows[index])
    }

    /// The rows whose figures would be shown, and that are not tuned yet.
    fn untuned_on_top(&self) -> Vec<usize> {
        let (balanced, raised) = (
            self.picker().answer(Preference::Balanced),
            self.picker_with_higher_limit(),
        );
        let with_limit = Preference::VARIANTS
            .iter()
            .filter_map(|it| raised.answer(*it));
        let mut indices = Vec::from_iter(
            self.offered()
                .into_iter()
                .chain(with_limit)
                .map(|it| it.index),
        );
        indices.extend(balanced.and_then(|it| next_more_precise(&self.rows, it.row)));
        indices.retain(|index| !self.files[*index].is_tuned);
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// Tries up to so many more models, or tunes so many files. Says whether all is done.
    pub fn step(&mut self, count: usize) -> Result<bool, DamagedModelList> {
        let question = &self.question;
        if !self.waiting.is_empty() {
            let next = Vec::from_iter(self.waiting.drain(..count.min(self.waiting.len())));
            let tried = next.par_iter().map(|listed| question.try_model(listed));
            for (file, row) in tried.collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
                self.files.push(file);
                self.rows.push(row);
            }
            return Ok(false);
        }
        if self.to_tune.is_empty() {
            self.to_tune = self.untuned_on_top();
        }
        let untuned = Vec::from_iter(self.to_tune.drain(..count.min(self.to_tune.len())));
        let in_full = |index: &usize| {
            (
                *index,
                question.row(&self.files[*index].subject, &question.wishes),
            )
        };
        for (index, row) in untuned.par_iter().map(in_full).collect::<Vec<_>>() {
            (self.rows[index], self.files[index].is_tuned) = (row, true);
        }
        Ok(untuned.is_empty())
    }
}
