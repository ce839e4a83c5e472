//! `headroom plan`

use anyhow::{Context, Result, anyhow};
use headroom::export::{
    DEFAULT_PROGRAM, Format, Job, download_command, launch_from_hub, posix_line,
};
use headroom::plan::{advise, largest_context};
use headroom::report::plan_json;
use headroom::{Machine, Wishes};

use crate::load::{self, Loaded};
use crate::options::{MachineOptions, ModelOptions, WishOptions};
use crate::{Answer, report, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelOptions,
    /// Print the launch as sh, powershell, systemd, llama-swap, preset, claude-code, opencode, pi or build
    #[arg(long, value_name = "FORMAT", value_parser = |key: &str| Format::from_key(key).ok_or("see --help for the formats"))]
    export: Option<Format>,
    #[command(flatten)]
    machine: MachineOptions,
    #[command(flatten)]
    wishes: WishOptions,
}

pub fn run(args: &Args) -> Result<Answer> {
    let wishes = args.wishes.wishes(args.machine.engine)?;
    let loaded = load::with_companions(&args.model, &wishes)?;
    match (args.machine.named()?, args.export) {
        (machine, Some(format)) => {
            let machine = machine
                .context("--export is for one machine: name it with --gpu, --vram or --no-gpu")?;
            let plan = headroom::plan(&loaded.model, &machine, &wishes)?;
            let text = format
                .write(&Job::new(&plan, DEFAULT_PROGRAM, None), &machine)
                .map_err(|why| anyhow!(why))?;
            plan.warnings()
                .for_each(|warning| terminal::tell(&format!("warning: {warning}")));
            let mut json = plan_json(&plan);
            json["export"] = text.as_str().into();
            Ok(Answer {
                text,
                json,
                fits: plan.verdict.fits(),
            })
        }
        (Some(machine), None) => for_one(&loaded, &machine, &wishes),
        (None, None) => {
            let machines = args.machine.usual();
            let plans = machines
                .iter()
                .map(|machine| headroom::plan(&loaded.model, machine, &wishes));
            let plans = plans.collect::<Result<Vec<_>, _>>()?;
            let mut answer = report::several(&loaded.model, &machines, &plans);
            answer
                .text
                .extend(download(&loaded).map(|line| format!("\n# Download\n{line}\n")));
            for (machine, plan) in machines.iter().zip(&plans) {
                answer.text += &format!("\n# {}\n{}\n", machine.name(), report::command(plan));
            }
            Ok(answer)
        }
    }
}

pub fn download(loaded: &Loaded) -> Option<String> {
    let model = loaded.origin.as_ref()?;
    let projector = loaded
        .projector_origin
        .iter()
        .filter(|file| file.repository == model.repository);
    Some(download_command(
        &std::iter::once(model).chain(projector).collect::<Vec<_>>(),
        "",
    ))
}

fn for_one(loaded: &Loaded, machine: &Machine, wishes: &Wishes) -> Result<Answer> {
    let model = &loaded.model;
    let plan = headroom::plan(model, machine, wishes)?;
    let largest = largest_context(model, machine, wishes);
    let advice: Vec<String> = advise(model, machine, wishes, &plan)
        .into_iter()
        .map(|advice| advice.text)
        .collect();

    let mut text = report::details(model, machine, &plan);
    text.extend(largest.map(|tokens| {
        format!("The cache and all attention stay on the GPU up to {tokens} tokens.\n")
    }));
    text += &terminal::list("advice", advice.iter().map(String::as_str));
    let mut json = plan_json(&plan);
    json["largest_context"] = largest.map(|tokens| tokens.0).into();
    json["advice"] = advice.into();
    if let Some((origin, download)) = loaded.origin.as_ref().zip(download(loaded)) {
        let job = launch_from_hub(
            &Job::new(&plan, DEFAULT_PROGRAM, None),
            origin,
            loaded.projector_origin.as_ref(),
        );
        text += &format!(
            "\n# Let llama-server fetch it:\n{}\n\n# Or download it, and then:\n{download}",
            posix_line(&job)
        );
        json["download"] = download.into();
        json["hub_argv"] = job.launch.argv().into();
    }
    text += &format!("\n{}\n", report::command(&plan));
    Ok(Answer {
        text,
        json,
        fits: plan.verdict.fits(),
    })
}
