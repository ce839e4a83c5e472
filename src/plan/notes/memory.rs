//! Notes on the budgets.

use super::{Notes, Topic};
use crate::hardware::System;
use crate::memory::{Abort, Footprint, Layout};
use crate::plan::Verdict;

pub const SIZED_WITHOUT_FIT: &str = "This is sized with every layer on the GPU. As the command has no -ngl, llama.cpp's own --fit will move layers to RAM, or shorten an unset context, until it starts.";

pub fn add(notes: &mut Notes, layout: &Layout, footprint: &Footprint, verdict: Verdict) {
    let (launch, machine, host) = (layout.launch, layout.machine, &footprint.host);
    match verdict {
        Verdict::FromDisk => notes.add(
            Topic::Ram,
            format!("The weights exceed RAM by {}. They are mapped, so it runs, reading from disk for every token: slowly.", host.shortfall()),
        ),
        Verdict::OverRam if host.holds_start() => notes.add(
            Topic::Ram,
            format!("It starts, but a long chat fills the prompt cache ({}) and the checkpoints ({}) until RAM runs out. Lower --cache-ram and --ctx-checkpoints.", host.prompt_cache, host.checkpoints),
        ),
        Verdict::OverVram if launch.fit && launch.gpu_layers.is_none() && launch.overrides.is_empty() => notes.add(
            Topic::Offloading,
            SIZED_WITHOUT_FIT.into(),
        ),
        _ => {}
    }
    if launch.load_mode.locks() && !host.holds_start() {
        notes.add(
            Topic::Locking,
            "Never lock weights that do not fit in RAM: it can freeze the machine. Map them instead.".into(),
        );
    } else if launch.load_mode.locks() && machine.system != System::Windows {
        let text = format!(
            "Locking {} needs `ulimit -l {}` or more in the shell that starts the server.",
            host.locked,
            host.lock_limit_kib()
        );
        notes.add(Topic::Locking, text);
    }

    let gpus = &layout.main.placement.gpus;
    if footprint.abort == Abort::Maybe
        || (gpus.len() > 1 && layout.main.model.is_unsafe_to_spread(launch.engine))
    {
        let text = format!(
            "The {} engine aborts on many placements of this model, when one part of its graph has too many inputs. All on one GPU is safe.",
            launch.engine
        );
        notes.add(Topic::SeveralGpus, text);
    }
    let is_ordered = launch
        .environment
        .iter()
        .any(|variable| variable.starts_with("CUDA_DEVICE_ORDER="));
    if machine
        .gpus
        .iter()
        .any(|gpu| gpu.name != machine.gpus[0].name)
        && !is_ordered
        && machine.backend().rules().puts_fastest_first
    {
        let order: Vec<&str> = machine.gpus.iter().map(|gpu| gpu.name.as_str()).collect();
        let text = format!(
            "The command takes CUDA's order of the cards to be {}. Check that with `llama-server --list-devices`: CUDA puts the fastest first, unlike nvidia-smi.",
            order.join(", ")
        );
        notes.add(Topic::SeveralGpus, text);
    }
}
