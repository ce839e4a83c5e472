//! `headroom check`

use anyhow::{Context, Result, anyhow, bail};
use headroom::gguf::ShardName;
use headroom::launch::Launch;
use headroom::pasted::Command;
use headroom::plan::{check_launch, review};
use headroom::report::plan_json;

use crate::options::MachineOptions;
use crate::{Answer, load, report};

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
    let model = load::model(
        &name,
        launch.projector.as_deref(),
        launch.speculation.draft_model.as_deref(),
    )?
    .model;

    let Some(machine) = args.machine.named()? else {
        let machines = args.machine.usual();
        let plans = machines
            .iter()
            .map(|machine| check_launch(&model, machine, &launch));
        return Ok(report::several(
            &model,
            &machines,
            &plans.collect::<Result<Vec<_>, _>>()?,
        ));
    };
    let review = review(&model, &machine, &launch);
    let plan = review.checked?;
    let mut text = report::details(&model, &machine, &plan);
    if let Some(better) = review
        .better
        .ok()
        .filter(|better| better.improves_on(&plan))
    {
        let placement = better.placement_in_words(&model);
        text += &format!(
            "\n# A better plan ({}; {placement}):\n{}\n",
            better.verdict.key(),
            report::command(&better)
        );
    }
    Ok(Answer {
        text,
        json: plan_json(&plan),
        fits: plan.verdict.fits(),
    })
}
