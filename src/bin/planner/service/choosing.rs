//! The shelf's suggestions and the upgrades, worked out a step at a time and kept while their question stays.

use gloo::net::http::Request;
use headroom::Model;
use headroom::report::{ShelfReport, UpgradeReport};
use headroom::scenario::{Scenario, UpgradeKind};
use headroom::shelf::{DamagedShelf, Shelf, Suggesting};
use strum::VariantArray;

use super::messages::{Shelved, Upgrades};

pub async fn fetch_shelf(url: &str) -> Result<Shelf, String> {
    let unreachable = || {
        "The shelf of models could not be loaded. Check your connection, and open Choose again."
            .to_string()
    };
    let response = Request::get(url)
        .send()
        .await
        .ok()
        .filter(|response| response.ok());
    let text = response
        .ok_or_else(unreachable)?
        .text()
        .await
        .map_err(|_| unreachable())?;
    Shelf::read(&text).map_err(|_| unreachable())
}

#[derive(Default)]
pub struct Choosing {
    pub shelf: Option<Shelf>,
    suggesting: Option<Suggesting>,
}

impl Choosing {
    /// Tries one more model, and tells what has been found so far.
    pub fn step(&mut self, scenario: &Scenario) -> Result<Shelved, DamagedShelf> {
        let suggesting = match self.suggesting.take().filter(|work| work.is_for(scenario)) {
            Some(work) => work,
            None => Suggesting::new(self.shelf.as_ref().ok_or(DamagedShelf)?, scenario)?,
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
    pub fn step(&mut self, scenario: &Scenario, model: &Model, plan: &headroom::Plan) -> Upgrades {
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
