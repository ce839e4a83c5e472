//! `--measured`

use anyhow::{Context, Result, ensure};
use headroom::diagnostic::Diagnostic;
use headroom::pasted::MAX_MEASUREMENT_BYTES;
use headroom::report::Calibration;
use headroom::scenario::Scenario;

use crate::{io, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "Machine")]
pub struct MeasuredOption {
    /// llama-bench's output or a server's timing lines from this machine, to correct the speeds; - is standard input
    #[arg(long, value_name = "FILE")]
    measured: Option<String>,
}

impl MeasuredOption {
    /// Corrects the scenario's machine, if the option is given.
    pub fn correct(
        &self,
        scenario: &mut Scenario,
        calibrate: impl FnOnce(&str, &Scenario) -> Result<Calibration, Diagnostic>,
    ) -> Result<()> {
        let Some(name) = &self.measured else {
            return Ok(());
        };
        ensure!(
            scenario.hardware.machines().len() == 1,
            "--measured is for one machine: name it with --gpu, --vram or --no-gpu"
        );
        let text = io::text(name, MAX_MEASUREMENT_BYTES)?;
        let Calibration { correction, text } =
            calibrate(&text, scenario).with_context(|| name.clone())?;
        terminal::tell(&format!("measured: {text}"));
        scenario
            .hardware
            .edit_chosen(|machine| machine.correction = Some(correction));
        Ok(())
    }
}
