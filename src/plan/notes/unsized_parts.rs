//! What in a launch Headroom cannot size. Any of it turns a "fits" into "unknown".

use crate::engine::{CacheType, Flag, Property};
use crate::launch::{Speculation, WrittenFlag};
use crate::memory::{Layout, adapter_paths};
use crate::pasted::Command;

/// Keys of `--override-kv` that change no buffer, or that the estimator reads.
const UNDERSTOOD_KEYS: [&str; 4] = [".context_length=", ".rope.", "tokenizer.", "general."];

pub struct Unsized {
    pub name: String,
    /// It may take memory off a device as well as add some, so that "does not fit" is not certain either.
    pub may_free_memory: bool,
}

pub fn unsized_parts(layout: &Layout) -> Vec<Unsized> {
    let part = |may_free_memory| {
        move |name| Unsized {
            name,
            may_free_memory,
        }
    };
    let moving = moving_parts(layout).into_iter().map(part(true));
    moving
        .chain(adding_parts(layout).into_iter().map(part(false)))
        .collect()
}

fn written(layout: &Layout, is_wanted: impl Fn(&WrittenFlag) -> bool) -> Vec<String> {
    let flags = layout.launch.kept.iter().filter(|flag| is_wanted(flag));
    flags.map(ToString::to_string).collect()
}

fn moving_parts(layout: &Layout) -> Vec<String> {
    let (launch, model) = (layout.launch, layout.main.model);
    let mut parts = written(layout, |flag| {
        flag.has(Property::MovesUnsized) || flag.known.is_none()
    });
    if !is_split_mode_sized(layout) {
        parts.extend(written(layout, |flag| flag.is(Flag::SplitMode)));
    }
    for entry in launch.metadata_overrides() {
        let is_repair = model.repairs.iter().any(|repair| repair == entry);
        if !is_repair && !UNDERSTOOD_KEYS.iter().any(|key| entry.contains(key)) {
            parts.push(format!("--override-kv {entry}"));
        }
    }
    let variables = launch.environment.iter();
    parts.extend(
        variables
            .filter(|variable| Command::changes_memory(variable))
            .cloned(),
    );
    parts
}

fn is_split_mode_sized(layout: &Layout) -> bool {
    let main = &layout.main;
    if !main.rules().knows_rare_options {
        !matches!(
            layout.launch.value_of(Flag::SplitMode),
            Some("tensor" | "row")
        )
    } else if main.placement.splits_tensors() {
        main.quirks().has_known_tensor_split
            && layout
                .contexts()
                .all(|context| context.has_plain_tensor_split())
    } else {
        layout.launch.value_of(Flag::SplitMode) != Some("row") || main.placement.gpus.is_empty()
    }
}

fn adding_parts(layout: &Layout) -> Vec<String> {
    let (launch, model) = (layout.launch, layout.main.model);
    let (speculation, quirks) = (&launch.speculation, launch.engine.quirks());
    let mut parts = written(layout, |flag| flag.has(Property::AddsUnsized));
    if !layout.main.rules().knows_rare_options {
        parts.extend(written(layout, |flag| flag.is(Flag::MoeCacheMib)));
        if launch.cache.has_turbo() {
            parts.push(format!(
                "a {} cache on {}",
                launch.cache, layout.main.backend
            ));
        }
    }
    for kind in &speculation.kinds {
        if !kind.starts_with("ngram")
            && ![Speculation::MTP, Speculation::DRAFT].contains(&kind.as_str())
        {
            parts.push(format!("--spec-type {kind}"));
        }
    }
    if launch.projector.is_some() && model.projector.is_none() {
        parts.push("--mmproj without its file".into());
    }
    for path in adapter_paths(launch).iter().skip(model.adapters.len()) {
        parts.push(format!("--lora {path} without its file"));
    }
    if speculation.draft_model.is_some() && model.draft.is_none() {
        parts.push("--model-draft without its file".into());
    } else if speculation.draft_model.is_some() && speculation.uses_mtp() && !quirks.has_mtp_files {
        parts.push(format!(
            "MTP from a separate file in the {} engine",
            launch.engine
        ));
    }
    let has_cpu_kernels = quirks.turbo.is_none_or(|fork| fork.has_cpu_kernels);
    let caches = layout.main.layer_caches();
    let mut in_ram = caches
        .iter()
        .flatten()
        .filter(|cache| !cache.device.is_gpu());
    if !has_cpu_kernels && in_ram.any(|cache| cache.k.kind == CacheType::Turbo2Tcq) {
        parts.push("a turbo2_tcq cache in RAM, which the CPU has no kernel for".into());
    }
    parts
}
