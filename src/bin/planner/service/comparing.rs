//! A comparison that is worked out one model at a time, and kept while its question stays the same.

use headroom::engine::CachePair;
use headroom::plan::compare;
use headroom::report::{Comparison, ComparisonFormat, ComparisonTable};
use headroom::scenario::{Library, Local, Scenario, Selection, Sort};
use headroom::{Machine, Wishes};

use super::answering::{Answering, Obsolete};
use super::session::Session;
use crate::protocol::messages::{Compared, Part, Reply};

/// How often a comparison that is still being worked out is shown.
const REDRAW_MS: f64 = 400.0;

/// All that the rows depend on.
#[derive(Default, PartialEq)]
struct Inputs {
    selections: Vec<Selection>,
    local: Local,
    machine: Machine,
    wishes: Wishes,
    pairs: Vec<CachePair>,
}

#[derive(Default)]
pub struct Comparing {
    inputs: Inputs,
    models_done: usize,
    comparison: Option<Comparison>,
}

impl Comparing {
    fn turn_to(&mut self, scenario: &Scenario, library: &Library) {
        let pairs = scenario.comparison.pairs(scenario.launch.engine);
        let candidates = library.candidates(scenario.selection);
        let inputs = Inputs {
            selections: candidates
                .iter()
                .map(|index| library.with_model(scenario.selection, *index))
                .collect(),
            local: scenario.local.clone(),
            machine: scenario.machine(),
            // Each row has its own pair, so the chosen one must not start the work again.
            wishes: scenario.wishes().with_cache(pairs[0]),
            pairs,
        };
        if inputs != self.inputs {
            *self = Self {
                inputs,
                ..Self::default()
            };
        }
        // The least speed moves the pick, and no row.
        self.comparison
            .get_or_insert_with(|| Comparison::new(scenario))
            .demands = scenario.demands();
    }

    fn table(&self, sort: Option<Sort>, most_files: usize) -> ComparisonTable {
        self.comparison
            .as_ref()
            .map(|comparison| comparison.table(sort, most_files))
            .unwrap_or_default()
    }

    fn write(&self, format: ComparisonFormat, scenario: &Scenario, library: &Library) -> String {
        let subjects = self
            .inputs
            .selections
            .iter()
            .filter_map(|selection| library.subject(*selection, &self.inputs.local));
        let models: Vec<_> = subjects.map(|subject| subject.model).collect();
        let write = |comparison: &Comparison| {
            comparison.write(format, scenario, &models, Some(scenario.comparison.sort))
        };
        self.comparison.as_ref().map(write).unwrap_or_default()
    }

    /// Compares one more model. `None` if there is none left.
    fn step(&mut self, library: &Library) -> Option<()> {
        let Inputs {
            selections,
            local,
            machine,
            wishes,
            pairs,
        } = &self.inputs;
        let selection = *selections.get(self.models_done)?;
        let model = library.subject(selection, local)?.model;
        self.comparison
            .as_mut()?
            .add(compare(&model, machine, wishes, pairs), selection);
        self.models_done += 1;
        Some(())
    }
}

pub async fn compare_all(answering: &Answering<'_>) -> Result<(), Obsolete> {
    let (question, session) = (&answering.question, answering.session);
    let (comparing, library) = (&session.comparing, &session.library);
    answering.pause().await?;
    comparing
        .borrow_mut()
        .turn_to(&question.scenario, &library.borrow());
    let mut shown_at = 0.0;
    loop {
        let is_complete = comparing.borrow_mut().step(&library.borrow()).is_none();
        if is_complete || js_sys::Date::now() - shown_at > REDRAW_MS {
            let sort = Some(question.scenario.comparison.sort);
            let table = comparing.borrow().table(sort, question.comparison_lines);
            answering.send(Part::Comparison(Compared { table, is_complete }));
            shown_at = js_sys::Date::now();
        }
        if is_complete {
            return Ok(());
        }
        answering.pause().await?;
    }
}

pub fn write(session: &Session, format: ComparisonFormat, scenario: &Scenario) -> Reply {
    let (comparing, library) = (session.comparing.borrow(), session.library.borrow());
    Reply::Written(comparing.write(format, scenario, &library))
}
