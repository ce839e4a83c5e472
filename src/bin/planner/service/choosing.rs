//! The shelf's suggestions and the upgrades, worked out a step at a time and kept while their question stays.

use headroom::report::{ShelfReport, UpgradeReport};
use headroom::scenario::{Scenario, UpgradeKind};
use headroom::shelf::{BUILT_IN, DamagedShelf, Shelf, Suggesting};
use headroom::{Model, Plan};
use strum::VariantArray;

use super::answering::{Answering, Obsolete};
use crate::protocol::messages::{Part, Shelved, Upgrades};

#[derive(Default)]
pub struct Choosing {
    suggesting: Option<Suggesting>,
}

impl Choosing {
    /// Tries one more model, and tells what has been found so far.
    fn step(&mut self, scenario: &Scenario) -> Result<Shelved, DamagedShelf> {
        let suggesting = match self.suggesting.take().filter(|work| work.is_for(scenario)) {
            Some(work) => work,
            None => Suggesting::new(&Shelf::read(BUILT_IN)?, scenario)?,
        };
        let suggesting = self.suggesting.insert(suggesting);
        if !suggesting.is_complete() {
            suggesting.step()?;
        }
        Ok(Shelved {
            report: ShelfReport::of(scenario, &suggesting.found),
            problem: None,
            is_complete: suggesting.is_complete(),
        })
    }
}

#[derive(Default)]
pub struct Upgrading {
    question: Option<Scenario>,
    report: Option<UpgradeReport>,
    kinds_done: usize,
}

impl Upgrading {
    /// Looks for one more kind of upgrade, and tells what has been found so far.
    fn step(&mut self, scenario: &Scenario, model: &Model, plan: &Plan) -> Upgrades {
        let mut question = scenario.clone();
        question.comparison.sort = Default::default();
        if self.question.as_ref() != Some(&question) {
            *self = Self {
                question: Some(question),
                ..Self::default()
            };
        }
        let report = self
            .report
            .get_or_insert_with(|| UpgradeReport::new(scenario, model, plan));
        if let Some(kind) = UpgradeKind::VARIANTS.get(self.kinds_done) {
            report.look_for(*kind, scenario, model);
            self.kinds_done += 1;
        }
        Upgrades {
            report: self.report.clone(),
            is_complete: self.kinds_done == UpgradeKind::VARIANTS.len(),
        }
    }
}

pub async fn suggest(answering: &Answering<'_>) -> Result<(), Obsolete> {
    let failure = |why: String| Shelved {
        problem: Some(why),
        is_complete: true,
        ..Shelved::default()
    };
    let (question, choosing) = (&answering.question, &answering.session.choosing);
    loop {
        answering.pause().await?;
        let shelved = choosing.borrow_mut().step(&question.scenario);
        let shelved = shelved.unwrap_or_else(|why| failure(why.to_string()));
        let is_complete = shelved.is_complete;
        answering.send(Part::Shelf(shelved));
        if is_complete {
            return Ok(());
        }
    }
}

pub async fn look_for_upgrades(
    answering: &Answering<'_>,
    planned: Option<(&Model, &Plan)>,
) -> Result<(), Obsolete> {
    let (scenario, upgrading) = (&answering.question.scenario, &answering.session.upgrading);
    loop {
        answering.pause().await?;
        let upgrades = match planned {
            Some((model, plan)) => upgrading.borrow_mut().step(scenario, model, plan),
            None => Upgrades {
                report: None,
                is_complete: true,
            },
        };
        let is_complete = upgrades.is_complete;
        answering.send(Part::Upgrades(upgrades));
        if is_complete {
            return Ok(());
        }
    }
}
