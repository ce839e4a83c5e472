//! `headroom hardware`

use anyhow::{Context, Result};
use headroom::pasted::{MAX_PASTE_BYTES, read_paste};
use headroom::report::HardwareFigures;

use crate::answer::Answer;
use crate::this_machine::ThisMachine;
use crate::{io, terminal};

#[derive(clap::Args)]
pub struct Args {
    /// Output of lscpu, nvidia-smi, system_profiler, llama-server --list-devices and the like, or - for standard input [default: this machine]
    file: Option<String>,
}

pub fn run(args: &Args) -> Result<Answer> {
    let report = match &args.file {
        Some(name) => {
            read_paste(&io::text(name, MAX_PASTE_BYTES)?).with_context(|| name.clone())?
        }
        None => {
            let mut here = ThisMachine::read(None)?;
            here.found.notes.extend(here.failure_warning());
            here.found
        }
    };
    let pinning = report.pinning.as_ref();
    let cpu_list = pinning.and_then(|pinning| pinning.cpu_list());
    let mut table = terminal::table(&[]);
    let mut add = |label: &str, value: Option<String>| {
        value.map(|value| table.add_row([label.into(), terminal::plain(&value)]));
    };
    add("CPU", report.cpu_name.clone());
    add(
        "Extensions",
        Some(report.extensions.join(", ")).filter(|list| !list.is_empty()),
    );
    add(
        "Threads",
        pinning.map(|it| {
            format!(
                "--threads {} --threads-batch {}",
                it.threads, it.threads_batch
            )
        }),
    );
    add(
        "Pinning",
        cpu_list.as_ref().map(|list| format!("taskset -c {list}")),
    );
    add("RAM", report.ram_total.map(|total| total.to_string()));
    add(
        "RAM available",
        report.ram_available.map(|available| available.to_string()),
    );
    for gpu in &report.gpus {
        add("GPU", Some(gpu.in_words()));
    }
    let notes = terminal::list("note", &report.notes);
    Answer::new(
        terminal::render(&table) + &notes,
        HardwareFigures::of(&report),
        true,
    )
}
