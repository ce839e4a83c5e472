//! Notes on flags that do not do what their writer probably meant, or that Headroom cannot size.

use super::unsized_parts;
use crate::diagnostic::LaunchWarning::{self, *};
use crate::engine::Flag;
use crate::launch::Override;
use crate::memory::{Layout, speculation_kinds, trained_context};
use crate::units::Tokens;

/// llama.cpp's `SPEC_VOCAB_MAX_SIZE_DIFFERENCE`.
const MAX_VOCABULARY_DIFFERENCE: u64 = 128;

/// The tokens that one slot can hold (`n_ctx_slot` in `server-context.cpp`).
pub fn slot_context(layout: &Layout) -> Tokens {
    let launch = layout.launch;
    let cap = if launch.engine.quirks().caps_slots {
        slot_cap(layout)
    } else {
        Tokens::MAX
    };
    let context = Tokens(layout.main.stream_cells).min(cap);
    let per_slot = launch.value_of(Flag::KvUnifiedPerSlot);
    match per_slot.map(str::parse::<u64>) {
        Some(Ok(tokens @ 1..)) => context.min(Tokens(tokens)),
        _ => context.min(Tokens::MAX),
    }
}

fn slot_cap(layout: &Layout) -> Tokens {
    let launch = layout.launch;
    let trained = trained_context(layout.main.model, launch);
    let number = |name| launch.value_of(name)?.parse::<f64>().ok();
    let is_lifted = launch.engine.quirks().yarn_lifts_slot_cap
        && launch.value_of(Flag::RopeScaling) == Some("yarn");
    let original = number(Flag::YarnOrigCtx)
        .filter(|length| *length > 0.0)
        .unwrap_or(trained.0 as f64);
    match number(Flag::RopeScale) {
        Some(scale) if is_lifted => Tokens((original * scale) as u64).max(trained),
        _ => trained,
    }
}

fn is_loopback(host: &str) -> bool {
    let is_address = host
        .bytes()
        .all(|byte| byte.is_ascii_digit() || byte == b'.');
    host.eq_ignore_ascii_case("localhost")
        || host.ends_with(".sock")
        || host == "::1"
        || (is_address && host.starts_with("127."))
}

/// `is_placed_by_hand` keeps a plan's own choices from being taken for mistakes.
pub fn add(notes: &mut Vec<LaunchWarning>, layout: &Layout, is_placed_by_hand: bool) {
    let (launch, model) = (layout.launch, layout.main.model);
    notes.extend(unsized_parts(layout).map(Unsized));
    let blocks = model.layers.len();
    let names = || model.header.tensors.iter().map(|tensor| &tensor.name);
    for rule in &launch.overrides {
        notes.push(match rule {
            Override::Experts(_) | Override::AllExperts if !model.has_experts() => NoExperts,
            Override::Experts(count) if *count as usize > blocks => CountsExperts(*count, blocks),
            Override::Pattern(pattern) if !names().any(|name| pattern.matches(name)) => {
                UnmatchedPattern(pattern.to_string())
            }
            _ => continue,
        });
    }
    if is_placed_by_hand && launch.gpu_layers == Some(blocks as u32) {
        notes.push(OneLayerShort(blocks));
    }
    let (shares, cards) = (launch.tensor_split.len(), layout.main.placement.gpus.len());
    if shares > 0 && shares != cards {
        notes.push(ShareCount(shares, cards));
    }
    let (cells, cap) = (Tokens(layout.main.stream_cells), slot_cap(layout));
    if cells.0 > cap.0.next_multiple_of(crate::memory::CELL_PADDING) {
        notes.push(if launch.engine.quirks().caps_slots {
            WastedContext(cells, cap)
        } else {
            UntrainedContext(cells, cap)
        });
    }

    if launch.speculation.draft_model.is_some() && speculation_kinds(model, launch).is_empty() {
        notes.push(UnusedDraft);
    }
    let mut vocabularies = layout.drafts.iter().map(|draft| draft.model.vocabulary);
    if vocabularies.any(|size| size.abs_diff(model.vocabulary) > MAX_VOCABULARY_DIFFERENCE) {
        notes.push(DraftVocabulary);
    }
    if launch.has(Flag::HfRepo) && launch.projector.is_none() && !launch.has(Flag::NoMmproj) {
        notes.push(UncountedProjector);
    }

    let host = launch.value_of(Flag::Host).unwrap_or("localhost");
    if !host.split(',').all(|address| is_loopback(address.trim()))
        && !launch.has(Flag::ApiKey)
        && !launch.has(Flag::ApiKeyFile)
    {
        notes.push(OpenServer(host.into()));
    }
    if launch.has(Flag::ApiKey) {
        notes.push(VisibleKey);
    }
    if matches!(launch.value_of(Flag::Prio), Some("1" | "2" | "3")) {
        notes.push(RaisedPriority);
    }
}
