//! `headroom check`

use anyhow::{Context, Result, anyhow, bail};
use headroom::gguf::ShardName;
use headroom::launch::Launch;
use headroom::pasted::Command;
use headroom::plan::check_launch;
use headroom::report::{CheckReport, LaunchReport};

use crate::answer::Answer;
use crate::options::MachineOptions;
use crate::{load, print};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    machine: MachineOptions,
    /// llama-server's flags, or a whole command
    #[arg(last = true, required = true, value_name = "LLAMA_SERVER_FLAGS")]
    words: Vec<String>,
}

fn command(words: &[String]) -> Result<Command> {
    match words {
        [whole] if whole.contains(char::is_whitespace) => {
            Command::read(whole).map_err(|why| anyhow!(why))
        }
        _ => Ok(Command::of_words(&[], words)),
    }
}

fn model_name(launch: &Launch) -> Option<String> {
    let from_hub =
        launch
            .value_of("--hf-repo")
            .map(|repository| match launch.value_of("--hf-file") {
                Some(file) => format!(
                    "{}/resolve/main/{file}",
                    repository.split(':').next().unwrap_or(repository)
                ),
                None => repository.into(),
            });
    from_hub
        .or(launch.value_of("--model-url").map(Into::into))
        .or(launch.model.clone())
}

pub fn run(args: &Args) -> Result<Answer> {
    let parsed = command(&args.words)?.parse(args.machine.engine);
    if !parsed.faults.is_empty() {
        bail!(parsed.faults.join(" "));
    }
    let launch = parsed.launch;
    if let Some(shard) = launch
        .model
        .as_deref()
        .and_then(ShardName::parse)
        .filter(|shard| shard.number > 1)
    {
        bail!(
            "llama-server loads a split model only by its first part. Write -m {}",
            shard.part(1)
        );
    }
    let name =
        model_name(&launch).context("the flags name no model: add -m FILE or -hf owner/repo")?;
    let model = load::subject(
        &name,
        launch.projector.as_deref(),
        launch.speculation.draft_model.as_deref(),
    )?
    .model;

    let scenario = args.machine.scenario()?;
    let report = CheckReport::of_launch(&scenario, &model, &launch, Vec::new());
    if !args.machine.names_gpus() {
        let mut launches = Vec::new();
        for machine in scenario
            .hardware
            .machines()
            .iter()
            .map(|choice| choice.machine())
        {
            launches.push(LaunchReport::of(
                &check_launch(&model, &machine, &launch)?,
                &machine,
            ));
        }
        return print::several(&model, &report.rows, &launches);
    }
    let checked = report.launch.with_context(|| report.faults.join(" "))?;
    let mut text = print::launch(&model, &checked);
    if let Some(better) = report.better.filter(|better| better.is_better) {
        let outcome = better.outcome;
        text += &format!(
            "\n# A better plan ({}; {}):\n{}\n",
            outcome.verdict.key(),
            outcome.placement,
            better.line
        );
    }
    Answer::new(text, &checked.figures, checked.figures.fits)
}
