//! A pasted command: what is wrong with it, what it needs, and the better command.

use serde::{Deserialize, Serialize};

use super::{FitRow, LaunchReport, Outcome};
use crate::export::command_line;
use crate::gguf::file_name;
use crate::launch::Launch;
use crate::model::Model;
use crate::pasted::Command;
use crate::plan::{check_launch, review};
use crate::scenario::Scenario;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BetterPlan {
    pub title: String,
    pub line: String,
    pub outcome: Outcome,
    /// It mends a fault, fits where the command does not, or is faster.
    pub is_better: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CheckReport {
    /// Why llama-server would refuse the command. The figures leave the faulty flags out.
    pub faults: Vec<String>,
    pub cautions: Vec<String>,
    /// The command on each of the scenario's machines.
    pub rows: Vec<FitRow>,
    /// The command on the chosen machine.
    pub launch: Option<LaunchReport>,
    pub better: Option<BetterPlan>,
}

impl CheckReport {
    /// Checks the scenario's command. Without a model, there are only its faults.
    pub fn of(scenario: &Scenario, model: Option<&Model>) -> Self {
        match Command::read(&scenario.command).map(|command| command.parse(scenario.launch.engine))
        {
            Ok(parsed) => match model {
                Some(model) => Self::of_launch(scenario, model, &parsed.launch, parsed.faults),
                None => Self {
                    faults: parsed.faults,
                    ..Self::default()
                },
            },
            Err(why) => Self {
                faults: vec![why],
                ..Self::default()
            },
        }
    }

    pub fn of_launch(
        scenario: &Scenario,
        model: &Model,
        launch: &Launch,
        mut faults: Vec<String>,
    ) -> Self {
        let machine = scenario.machine();
        let review = review(model, &machine, launch);
        faults.extend(review.checked.as_ref().err().map(ToString::to_string));

        let sized_file = file_name(&model.path);
        let other_file = launch
            .model
            .as_deref()
            .map(file_name)
            .filter(|name| *name != sized_file);
        let caution = other_file
            .map(|name| format!("The command names {name}. It is sized here with {sized_file}."));

        let better = review.better.ok().and_then(|better| {
            let is_better = !faults.is_empty()
                || review
                    .checked
                    .as_ref()
                    .is_ok_and(|plan| better.improves_on(plan));
            let kind = if is_better {
                "A better plan"
            } else {
                "Headroom's plan, no faster,"
            };
            Some(BetterPlan {
                title: format!("{kind} on {}", machine.name()),
                line: command_line(&scenario.job(&better, None), scenario.shell()).ok()?,
                outcome: Outcome::of(&better),
                is_better,
            })
        });
        let machines = scenario.hardware.machines().iter();
        Self {
            faults,
            cautions: caution.into_iter().collect(),
            rows: machines
                .map(|choice| {
                    FitRow::of(
                        choice,
                        &check_launch(model, &choice.machine(), launch),
                        None,
                    )
                })
                .collect(),
            launch: review
                .checked
                .ok()
                .map(|plan| LaunchReport::of(&plan, &machine)),
            better,
        }
    }
}
