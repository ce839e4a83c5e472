//! `headroom run`

use std::process::Command;

use anyhow::{Context, Result, anyhow, ensure};
use headroom::export::{DEFAULT_PROGRAM, Job, launch_from_hub, posix_line};
use headroom::pasted::FoundMachine;
use headroom::report::plan_json;
use headroom::{Machine, Model, Wishes};

use crate::options::{MachineOptions, ModelOptions, WishOptions};
use crate::{Answer, hardware, load, report, terminal};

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

/// This machine with what is free on it now, and the options on top.
pub fn machine_now(
    options: &MachineOptions,
    found: &FoundMachine,
    wishes: &mut Wishes,
) -> Result<Machine> {
    let system = options.system.or(found.system).unwrap_or_default();
    let mut machine = options.named()?.unwrap_or_else(|| {
        let visible: Vec<usize> = match std::env::var("CUDA_VISIBLE_DEVICES") {
            Ok(list) => list
                .split(',')
                .map_while(|index| index.trim().parse().ok())
                .collect(),
            Err(_) => (0..found.gpus.len()).collect(),
        };
        // nvidia-smi's order, which CUDA follows only on request.
        wishes
            .environment
            .extend((found.gpus.len() > 1).then(|| "CUDA_DEVICE_ORDER=PCI_BUS_ID".into()));
        let gpus = visible
            .iter()
            .filter_map(|index| found.gpus.get(*index))
            .map(|gpu| gpu.gpu_now(system));
        Machine {
            system,
            ..options.with_gpus(gpus.collect())
        }
    });
    machine.ram = options
        .ram
        .or(found.ram_available)
        .or(found.ram_total)
        .unwrap_or(machine.ram);
    Ok(machine)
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
    let mut wishes = args.wishes.wishes(args.machine.engine)?;
    let loaded = load::with_companions(&args.model, &wishes)?;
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
    let machine = machine_now(&args.machine, &found, &mut wishes)?;
    // Left visible, a GPU would take part even at -ngl 0.
    wishes.environment.extend(
        (machine.gpus.is_empty() && !found.gpus.is_empty()).then(|| "CUDA_VISIBLE_DEVICES=".into()),
    );
    let plan = headroom::plan(&loaded.model, &machine, &wishes)?;
    let mut job = Job::new(&plan, program, found.pinning.as_ref());
    if let Some(origin) = &loaded.origin {
        job = launch_from_hub(&job, origin, loaded.projector_origin.as_ref());
    }
    report::details(&loaded.model, &machine, &plan)
        .lines()
        .for_each(terminal::tell);

    let (line, fits) = (posix_line(&job), plan.verdict.fits());
    if args.dry_run || !(fits || args.force) {
        if !args.dry_run {
            terminal::tell(
                "It does not fit, so it is not started. --force starts it all the same.",
            );
        }
        let mut json = plan_json(&plan);
        json["argv"] = job.launch.argv().into();
        json["command"] = line.as_str().into();
        return Ok(Answer {
            text: line + "\n",
            json,
            fits,
        });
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
