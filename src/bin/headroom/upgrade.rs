//! `headroom upgrade`

use anyhow::Result;
use headroom::report::{MachineLabel, UpgradeReport, UpgradeRow};
use headroom::scenario::{UpgradeKind, read_speed};
use serde_json::json;
use strum::VariantArray;

use crate::answer::Answer;
use crate::options::{MachineOptions, ModelOptions, WishOptions};
use crate::terminal;
use crate::this_machine::ThisMachine;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelOptions,
    /// The tokens per second to reach [default: 10 or, if it has those, half as many again as it has]
    #[arg(long, value_name = "N", value_parser = read_speed)]
    min_speed: Option<f64>,
    #[command(flatten)]
    pub machine: MachineOptions,
    #[command(flatten)]
    wishes: WishOptions,
}

fn figures(row: &UpgradeRow) -> serde_json::Value {
    let machine = MachineLabel::of(&row.machine);
    json!({
        "kind": row.kind,
        "change": row.change,
        "machine": machine.name,
        "ram_mib": row.machine.ram.whole_mib(),
        "tokens_per_second": row.tokens_per_second,
    })
}

pub fn run(args: &Args) -> Result<Answer> {
    let mut scenario = args.wishes.scenario(&args.machine)?;
    let mut warnings = Vec::new();
    if !args.machine.names_gpus() {
        warnings = ThisMachine::read(None)?.move_here(&mut scenario, &args.machine)?;
        terminal::warn(&warnings);
    }
    scenario.comparison.target_speed = args.min_speed;
    let model = args.model.load(&scenario.launch)?.model;
    let plan = headroom::plan(&model, &scenario.machine(), &scenario.wishes())?;
    let mut report = UpgradeReport::new(&scenario, &model, &plan);
    let mut table = terminal::table(&[]);
    for kind in UpgradeKind::VARIANTS {
        report.look_for(*kind, &scenario, &model);
    }
    for row in &report.rows {
        table.add_row([&row.change, &row.speed, &row.outcome.placement]);
    }
    let findings = report
        .lack()
        .map_or_else(|| terminal::render(&table), |lack| format!("{lack}\n"));
    let rows: Vec<_> = report.rows.iter().map(figures).collect();
    let json = json!({"target": report.target, "reached": report.is_reached, "rows": rows});
    let text = format!("{}\n{findings}", terminal::plain(&report.lead));
    let mut answer = Answer::new(text, json, report.lack().is_none())?;
    answer.add_warnings(&warnings);
    Ok(answer)
}
