//! What in a launch Headroom cannot size. Any of it turns a "fits" into "unknown".

use crate::diagnostic::UnsizedPart;
use crate::engine::{CacheType, Flag, Property};
use crate::launch::{Speculation, WrittenFlag, changes_memory};
use crate::memory::{Layout, adapter_paths};

/// Keys of `--override-kv` that change no buffer, or that the estimator reads.
const UNDERSTOOD_KEYS: [&str; 4] = [".context_length=", ".rope.", "tokenizer.", "general."];

pub fn unsized_parts(layout: &Layout) -> impl Iterator<Item = UnsizedPart> {
    moving_parts(layout).into_iter().chain(adding_parts(layout))
}

fn written(layout: &Layout, is_wanted: impl Fn(&WrittenFlag) -> bool) -> Vec<UnsizedPart> {
    let flags = layout.launch.kept.iter().filter(|flag| is_wanted(flag));
    flags
        .map(WrittenFlag::shown)
        .map(UnsizedPart::Setting)
        .collect()
}

/// These may take memory off a device as well as add some, so that "does not fit" is not certain either.
pub fn moving_parts(layout: &Layout) -> Vec<UnsizedPart> {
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
            parts.push(UnsizedPart::Setting(
                Flag::OverrideKv.with(entry).to_string(),
            ));
        }
    }
    for entry in launch.environment.iter().filter(|it| changes_memory(it)) {
        let name = entry.split('=').next().unwrap_or(entry);
        let is_secret = WrittenFlag::spelled(name).holds_secret();
        let shown = if is_secret { name } else { entry };
        parts.push(UnsizedPart::Setting(shown.into()));
    }
    parts
}

fn is_split_mode_sized(layout: &Layout) -> bool {
    let main = &layout.main;
    let mode = layout.launch.value_of(Flag::SplitMode);
    if !main.rules().knows_rare_options {
        !matches!(mode, Some("tensor" | "row"))
    } else if main.placement.splits_tensors() {
        main.quirks().has_known_tensor_split
            && layout
                .contexts()
                .all(|context| context.has_plain_tensor_split())
    } else {
        mode != Some("row") || main.placement.gpus.is_empty()
    }
}

fn adding_parts(layout: &Layout) -> Vec<UnsizedPart> {
    let (launch, model) = (layout.launch, layout.main.model);
    let (speculation, quirks) = (&launch.speculation, launch.engine.quirks());
    let mut parts = written(layout, |flag| flag.has(Property::AddsUnsized));
    if !layout.main.rules().knows_rare_options {
        parts.extend(written(layout, |flag| flag.is(Flag::MoeCacheMib)));
        if launch.cache.has_turbo() {
            parts.push(UnsizedPart::TurboCache(launch.cache, layout.main.backend));
        }
    }
    for kind in &speculation.kinds {
        if !kind.starts_with("ngram")
            && ![Speculation::MTP, Speculation::DRAFT].contains(&kind.as_str())
        {
            parts.push(UnsizedPart::Setting(Flag::SpecType.with(kind).to_string()));
        }
    }
    if launch.projector.is_some() && model.projector.is_none() {
        parts.push(UnsizedPart::WithoutFile(Flag::Mmproj.to_string()));
    }
    for path in adapter_paths(launch).iter().skip(model.adapters.len()) {
        parts.push(UnsizedPart::WithoutFile(Flag::Lora.with(path).to_string()));
    }
    if speculation.draft_model.is_some() && model.draft.is_none() {
        parts.push(UnsizedPart::WithoutFile(Flag::ModelDraft.to_string()));
    } else if speculation.draft_model.is_some() && speculation.uses_mtp() && !quirks.has_mtp_files {
        parts.push(UnsizedPart::MtpFile(launch.engine));
    }
    let has_cpu_kernels = quirks.turbo.is_none_or(|fork| fork.has_cpu_kernels);
    let caches = layout.main.layer_caches();
    let mut in_ram = caches
        .iter()
        .flatten()
        .filter(|cache| !cache.device.is_gpu());
    if !has_cpu_kernels && in_ram.any(|cache| cache.k.kind == CacheType::Turbo2Tcq) {
        parts.push(UnsizedPart::TurboCacheInRam);
    }
    parts
}
