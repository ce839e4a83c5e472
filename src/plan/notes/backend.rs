//! Notes on the back end, and on a GPU that shares the RAM.

use super::{Notes, Topic};
use crate::backend::Overflow;
use crate::hardware::{Machine, Sharing, System};
use crate::memory::{Footprint, Layout};
use crate::plan::Verdict;
use crate::plan::gpu_limit::limit_for;

pub fn add(notes: &mut Notes, layout: &Layout, footprint: &Footprint, verdict: Verdict) {
    let (machine, main) = (layout.machine, &layout.main);
    let backend = machine.backend();
    if main.placement.gpus.is_empty() {
        return;
    }
    if !main.is_verified() {
        let text = format!(
            "The figures for {backend} with the {} engine are unverified: they are read from llama.cpp's source and \
             not compared with a run, so the margin is wider.",
            main.engine
        );
        notes.add(Topic::UnverifiedBackend, text);
    }
    add_overflow(notes, machine, verdict);
    if let Some(sharing) = machine.sharing() {
        add_shared_ram(notes, machine, sharing, footprint, verdict);
    }
    if let Some(largest) = main.rules().largest_tensor
        && main
            .model
            .weights
            .iter()
            .any(|weight| weight.size > largest)
    {
        let text = format!(
            "{backend} leaves tensors over {largest} on the CPU, and this file has such tensors."
        );
        notes.add(Topic::Backends, text);
    }
    let are_mixed = machine
        .gpus
        .iter()
        .any(|gpu| gpu.name != machine.gpus[0].name);
    if (are_mixed || machine.unused_device.is_some()) && !main.rules().puts_fastest_first {
        let gpus = machine.gpus.iter().zip(&footprint.gpus);
        let names: Vec<String> = gpus
            .map(|(gpu, used)| format!("{} to be the {}", used.name, gpu.name))
            .collect();
        let text = format!(
            "The command takes {}. Check that with `llama-server --list-devices`.",
            names.join(", and ")
        );
        notes.add(Topic::SeveralGpus, text);
    }
}

fn add_overflow(notes: &mut Notes, machine: &Machine, verdict: Verdict) {
    let backend = machine.backend();
    let spills = |who: &str| {
        format!(
            "When VRAM runs out, {who} spills into system memory and slows down rather than failing. If it is much \
             slower than expected, raise the reserve."
        )
    };
    match backend.rules().overflow {
        Overflow::FailsToCompute if verdict == Verdict::OverVram => notes.add(
            Topic::Macs,
            format!("Over its limit, {backend} still loads the model, and then fails with \"Insufficient Memory\"."),
        ),
        _ if machine.sharing().is_some() => {}
        _ if machine.system == System::Windows => notes.add(Topic::Hardware, spills("Windows")),
        Overflow::Spills => notes.add(Topic::Backends, spills(&format!("the {backend} driver"))),
        _ => {}
    }
}

fn add_shared_ram(
    notes: &mut Notes,
    machine: &Machine,
    sharing: Sharing,
    footprint: &Footprint,
    verdict: Verdict,
) {
    let (gpu, ram) = (&machine.gpus[0], machine.ram);
    let topic = if sharing == Sharing::WorkingSet {
        Topic::Macs
    } else {
        Topic::SharedRam
    };
    let mut text = format!(
        "The GPU shares the machine's {ram} of RAM, of which {} is left to the system.",
        machine.system_share()
    );
    if gpu.has_usual_limit && sharing != Sharing::Whole {
        text += &format!(" Its limit is taken to be the usual {}", gpu.total);
        let newer = sharing.usual_limit(ram, System::MacOs26);
        text += &if newer > gpu.total {
            format!("; macOS 26 gives it {newer}.")
        } else {
            ".".into()
        };
    }
    if !footprint.host.holds_start() {
        text += " The RAM itself is too small, so moving weights to the CPU frees nothing.";
    }
    notes.add(topic, text);

    if verdict == Verdict::OverVram
        && let Some(limit) = limit_for(machine, footprint)
        && let Some(way) = sharing.way_to_raise(limit, machine.system)
    {
        notes.add(
            topic,
            format!("It fits once the GPU's limit is {limit}: {way}."),
        );
    }
}
