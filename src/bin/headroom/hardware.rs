//! `headroom hardware`

use std::io::Read;
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use headroom::pasted::{FoundMachine, MAX_PASTE_BYTES, PASTE_COMMAND, read_paste};
use headroom::report::HardwareFigures;
use headroom::scenario::{CpuChoice, Hardware, Scenario};

use crate::answer::Answer;
use crate::options::MachineOptions;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// Output of lscpu, nvidia-smi, free and the like, or - for standard input [default: this machine]
    file: Option<String>,
}

pub fn this_machine() -> Result<FoundMachine> {
    let output = Command::new("sh")
        .args(["-c", PASTE_COMMAND])
        .stdin(Stdio::null())
        .stderr(Stdio::null())
        .output();
    let report = output
        .map_err(anyhow::Error::from)
        .and_then(|output| Ok(read_paste(&String::from_utf8_lossy(&output.stdout))?));
    report.context("cannot read this machine, which takes Linux")
}

/// Puts the scenario on this machine, with what is free on it now, and the options on top.
pub fn move_here(
    scenario: &mut Scenario,
    options: &MachineOptions,
    found: &FoundMachine,
) -> Result<()> {
    let mut choice = options.choice()?;
    if !options.names_gpus() {
        choice.system = options.system.or(found.system).unwrap_or_default();
        let specs = found.specs();
        choice.gpus = match std::env::var("CUDA_VISIBLE_DEVICES") {
            Ok(list) => {
                let visible = list
                    .split(',')
                    .map_while(|index| index.trim().parse::<usize>().ok());
                visible
                    .filter_map(|index| specs.get(index).cloned())
                    .collect()
            }
            Err(_) => specs,
        };
        if found.gpus.len() > 1 {
            // nvidia-smi's order, which CUDA follows only on request.
            scenario
                .launch
                .environment
                .push("CUDA_DEVICE_ORDER=PCI_BUS_ID".into());
        }
    }
    choice.ram = options
        .ram
        .or(found.ram_available)
        .or(found.ram_total)
        .unwrap_or(choice.ram);
    choice.cpu = CpuChoice::of_paste(found).unwrap_or_default();
    scenario.hardware = Hardware::new(vec![choice], 0);
    Ok(())
}

fn read(name: &str) -> Result<FoundMachine> {
    let source: Box<dyn Read> = if name == "-" {
        Box::new(std::io::stdin())
    } else {
        Box::new(std::fs::File::open(name)?)
    };
    let mut text = String::new();
    // PowerShell's > writes UTF-16.
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    let decoder = decoder
        .encoding(Some(encoding_rs::UTF_8))
        .bom_override(true)
        .build(source);
    decoder
        .take(MAX_PASTE_BYTES as u64 + 1)
        .read_to_string(&mut text)?;
    Ok(read_paste(&text)?)
}

pub fn run(args: &Args) -> Result<Answer> {
    let report = match &args.file {
        Some(name) => read(name).with_context(|| name.clone())?,
        None => this_machine()?,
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
        let used = gpu
            .used_mib
            .map_or(String::new(), |used| format!(", {used} MiB in use"));
        add(
            "GPU",
            Some(format!("{}, {} MiB{used}", gpu.name, gpu.total_mib)),
        );
    }
    let notes = terminal::list("note", report.notes.iter().map(String::as_str));
    Answer::new(
        terminal::render(&table) + &notes,
        HardwareFigures::of(&report),
        true,
    )
}
