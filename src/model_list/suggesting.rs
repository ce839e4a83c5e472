//! Goes down the model list until a few models meet the demands.

use super::{DamagedModelList, ListedFile, ListedModel, ModelList};
use crate::hardware::Machine;
use crate::plan::{Demands, Row, Wishes, plan};
use crate::scenario::{Library, Local, Scenario, Selection, Subject, Use};
use crate::units::{Bytes, Tokens};

const MOST_SUGGESTIONS: usize = 4;
/// In the model list's order, a model counts as half its size for each such span of its age.
pub const HALF_LIFE_MONTHS: f64 = 6.0;

/// A model that meets the demands, with the files that were tried.
#[derive(Clone, Debug)]
pub struct Suggested {
    pub listed: ListedModel,
    /// One for each of the model's first files.
    pub rows: Vec<Row>,
    pub best: usize,
    /// The best file, with its projector if the use needs one.
    pub subject: Subject,
}

/// All that the suggestions depend on.
#[derive(Clone, Debug, PartialEq)]
struct Question {
    machine: Machine,
    wishes: Wishes,
    demands: Demands,
    purpose: Use,
    local: Local,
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
                ..scenario.wishes()
            },
            demands: scenario.demands(),
            purpose: scenario.comparison.purpose,
            local: scenario.local.clone(),
        }
    }

    fn subject(
        &self,
        listed: &ListedModel,
        file: &ListedFile,
    ) -> Result<Subject, DamagedModelList> {
        let projector = match self.purpose {
            Use::Vision => listed.projector.as_ref(),
            _ => None,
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

    fn try_model(&self, listed: &ListedModel) -> Result<Option<Suggested>, DamagedModelList> {
        let memory =
            self.machine.ram + self.machine.gpus.iter().map(|gpu| gpu.total).sum::<Bytes>();
        let (mut rows, mut subjects) = (Vec::new(), Vec::new());
        for file in &listed.files {
            let subject = self.subject(listed, file)?;
            if subject.model.weight_bytes() > memory {
                break;
            }
            let Ok(planned) = plan(&subject.model, &self.machine, &self.wishes) else {
                break;
            };
            let is_met = self.demands.are_met_by(&planned);
            rows.push(Row::new(&subject.model, planned.launch.cache, Ok(planned)));
            subjects.push(subject);
            // A larger file is no faster, and needs no less.
            if !is_met {
                break;
            }
        }
        let is_met = |index: &usize| {
            rows[*index]
                .fitting_plan()
                .is_some_and(|plan| self.demands.are_met_by(plan))
        };
        let best = self.demands.best_pick(&rows).filter(is_met);
        Ok(best.map(|best| Suggested {
            listed: listed.clone(),
            best,
            subject: subjects.swap_remove(best),
            rows,
        }))
    }
}

/// The work is done a model at a time, so that the page can show each and drop the rest.
pub struct Suggesting {
    question: Question,
    /// The next one to try is the last.
    waiting: Vec<ListedModel>,
    pub found: Vec<Suggested>,
}

/// The fields are compared in this order.
struct Precedence {
    reach: Tokens,
    /// The logarithm of its parameters, as they count at its age.
    size: f64,
}

impl Suggesting {
    pub fn new(model_list: &ModelList, scenario: &Scenario) -> Result<Self, DamagedModelList> {
        let question = Question::of(scenario);
        let mut waiting = Vec::new();
        for listed in &model_list.models {
            if !listed.uses.contains(&question.purpose) {
                continue;
            }
            let item = listed.files[0].item()?;
            let summary = item.model().ok_or(DamagedModelList)?.summary();
            let precedence = Precedence {
                reach: summary.trained_context.min(question.demands.context),
                size: (summary.parameters as f64).log2()
                    + listed.month().ok_or(DamagedModelList)? / HALF_LIFE_MONTHS,
            };
            waiting.push((precedence, listed.clone()));
        }
        waiting.sort_by(|(a, _), (b, _)| a.reach.cmp(&b.reach).then(a.size.total_cmp(&b.size)));
        Ok(Self {
            question,
            waiting: waiting.into_iter().map(|(_, listed)| listed).collect(),
            found: Vec::new(),
        })
    }

    pub fn is_for(&self, scenario: &Scenario) -> bool {
        self.question == Question::of(scenario)
    }

    pub fn is_complete(&self) -> bool {
        self.waiting.is_empty() || self.found.len() == MOST_SUGGESTIONS
    }

    /// Tries one more model.
    pub fn step(&mut self) -> Result<(), DamagedModelList> {
        if let Some(listed) = self.waiting.pop() {
            self.found.extend(self.question.try_model(&listed)?);
        }
        Ok(())
    }
}
