//! `--measured`

use anyhow::{Context, Result, anyhow, ensure};
use headroom::launch::Parsed;
use headroom::pasted::MAX_MEASUREMENT_BYTES;
use headroom::report::Calibration;
use headroom::scenario::{LaunchFiles, Scenario};
use headroom::{Machine, Model};

use crate::{load, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "Machine")]
pub struct MeasuredOption {
    /// llama-bench's output or a server's timing lines from this machine, to correct the speeds; - is standard input
    #[arg(long, value_name = "FILE")]
    measured: Option<String>,
}

impl MeasuredOption {
    pub fn is_given(&self) -> bool {
        self.measured.is_some()
    }

    /// Corrects the scenario's machine. A server's timings are taken to be of its plan.
    pub fn correct_plan(&self, scenario: &mut Scenario, model: &Model) -> Result<()> {
        if !self.is_given() {
            return Ok(());
        }
        let plan = headroom::plan(model, &scenario.machine(), &scenario.wishes())?;
        self.correct(scenario, |text, machine| {
            Calibration::of(text, model, machine, &plan)
        })
    }

    /// The same, with timings taken to be of a command.
    pub fn correct_command(
        &self,
        scenario: &mut Scenario,
        files: &LaunchFiles,
        parsed: &Parsed,
    ) -> Result<()> {
        self.correct(scenario, |text, machine| {
            Calibration::of_command(text, files, machine, parsed)
        })
    }

    fn correct(
        &self,
        scenario: &mut Scenario,
        calibrate: impl FnOnce(&str, &Machine) -> Result<Calibration, String>,
    ) -> Result<()> {
        let Some(name) = &self.measured else {
            return Ok(());
        };
        ensure!(
            scenario.hardware.machines().len() == 1,
            "--measured is for one machine: name it with --gpu, --vram or --no-gpu"
        );
        let text = load::text(name, MAX_MEASUREMENT_BYTES)?;
        let Calibration { correction, text } = calibrate(&text, &scenario.machine())
            .map_err(|why| anyhow!(why))
            .with_context(|| name.clone())?;
        terminal::tell(&format!("measured: {text}"));
        scenario
            .hardware
            .edit_chosen(|machine| machine.correction = Some(correction));
        Ok(())
    }
}
