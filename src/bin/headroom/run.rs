//! `headroom run`

use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use headroom::Model;
use headroom::export::{DEFAULT_PROGRAM, posix_line};
use headroom::report::{Commands, Figures, LaunchReport};
use serde::Serialize;

use crate::answer::Answer;
use crate::options::{MachineOptions, ModelOptions, WishOptions};
use crate::{hardware, print, terminal};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelOptions,
    /// Print the command instead, and exit 0 or 1 by the fit
    #[arg(long)]
    dry_run: bool,
    /// Start even if the plan does not fit
    #[arg(long)]
    force: bool,
    /// The llama-server to start
    #[arg(long, value_name = "PATH", env = "LLAMA_SERVER", default_value = DEFAULT_PROGRAM)]
    llama_server: String,
    #[command(flatten)]
    machine: MachineOptions,
    #[command(flatten)]
    wishes: WishOptions,
}

#[derive(Serialize)]
struct NotStarted<'a> {
    #[serde(flatten)]
    figures: Figures,
    command: &'a str,
}

fn require_whole_files(model: &Model) -> Result<()> {
    let projector = model
        .projector
        .iter()
        .map(|projector| (&projector.path, &projector.header));
    let draft = model.draft.iter().map(|draft| (&draft.path, &draft.header));
    for (path, header) in std::iter::once((&model.path, &model.header))
        .chain(projector)
        .chain(draft)
    {
        ensure!(
            std::path::Path::new(path).exists(),
            "{path} is no local file. Download it first."
        );
        ensure!(
            header.missing.is_zero(),
            "{path} is incomplete: {} is missing. Let the download finish.",
            header.missing
        );
    }
    Ok(())
}

pub fn run(args: &Args) -> Result<Answer> {
    let mut scenario = args.wishes.scenario(&args.machine)?;
    let loaded = args.model.load(&scenario.launch)?;
    let program = &args.llama_server;
    let ready = (which::which(program))
        .map_err(|_| {
            anyhow!("{program} is not found, or not executable. Name it with --llama-server PATH.")
        })
        .and_then(|_| {
            if loaded.origin.is_some() {
                Ok(())
            } else {
                require_whole_files(&loaded.model)
            }
        });
    match ready {
        Err(error) if args.dry_run => terminal::tell(&format!("warning: {error}")),
        ready => ready?,
    }

    let found = hardware::this_machine()?;
    hardware::move_here(&mut scenario, &args.machine, &found)?;
    scenario.local.program = Some(program.clone());
    let machine = scenario.machine();
    if machine.gpus.is_empty() && !found.gpus.is_empty() {
        // Left visible, a GPU would take part even at -ngl 0.
        scenario
            .launch
            .environment
            .push("CUDA_VISIBLE_DEVICES=".into());
    }
    let plan = headroom::plan(&loaded.model, &machine, &scenario.wishes())?;
    let job = scenario.job(&plan, scenario.pinning().as_ref());
    let job = Commands::fetching_job(&job, &loaded).unwrap_or(job);
    let report = LaunchReport::of(&plan, &machine);
    print::launch(&loaded.model, &report)
        .lines()
        .for_each(terminal::tell);

    let (line, fits) = (posix_line(&job), plan.verdict.fits());
    if args.dry_run || !(fits || args.force) {
        if !args.dry_run {
            terminal::tell(
                "It does not fit, so it is not started. --force starts it all the same.",
            );
        }
        let figures = Figures {
            argv: job.launch.argv(),
            ..report.figures
        };
        return Answer::new(
            format!("{line}\n"),
            NotStarted {
                figures,
                command: &line,
            },
            fits,
        );
    }
    terminal::tell(&line);
    let taskset = job.cpu_list.iter().flat_map(|list| ["taskset", "-c", list]);
    let words: Vec<&str> = taskset.chain([program.as_str()]).collect();
    let mut command = Command::new(words[0]);
    command.args(&words[1..]).args(job.launch.argv());
    command.envs(
        job.launch
            .environment
            .iter()
            .filter_map(|variable| variable.split_once('=')),
    );
    Err(replace_with(command)).with_context(|| format!("cannot start {}", words[0]))
}

/// Returns only if that fails.
#[cfg(unix)]
fn replace_with(mut command: Command) -> std::io::Error {
    std::os::unix::process::CommandExt::exec(&mut command)
}

#[cfg(not(unix))]
fn replace_with(_: Command) -> std::io::Error {
    std::io::ErrorKind::Unsupported.into()
}
