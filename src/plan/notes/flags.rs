//! Notes on flags that do not do what their writer probably meant, or that Headroom cannot size.

use super::{Notes, Topic, unsized_parts};
use crate::engine::Flag;

use crate::launch::Override;
use crate::memory::{Layout, speculation_kinds, trained_context};

use crate::units::Tokens;

/// llama.cpp's `SPEC_VOCAB_MAX_SIZE_DIFFERENCE`.
const MAX_VOCABULARY_DIFFERENCE: u64 = 128;

/// The tokens that one slot can hold (`n_ctx_slot` in `server-context.cpp`).
pub fn slot_context(layout: &Layout) -> Tokens {
    let cells = Tokens(layout.main.stream_cells);
    let cap = if layout.launch.engine.quirks().caps_slots {
        slot_cap(layout)
    } else {
        Tokens::MAX
    };
    let per_slot = layout
        .launch
        .value_of(Flag::KvUnifiedPerSlot)
        .and_then(|tokens| tokens.parse().ok());
    cells.min(cap).min(
        per_slot
            .filter(|tokens| *tokens > 0)
            .map_or(Tokens::MAX, Tokens),
    )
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
    let scaled = number(Flag::RopeScale)
        .filter(|_| is_lifted)
        .map(|scale| Tokens((original * scale) as u64));
    scaled.unwrap_or(trained).max(trained)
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
pub fn add(notes: &mut Notes, layout: &Layout, is_placed_by_hand: bool) {
    let (launch, model) = (layout.launch, layout.main.model);
    for part in unsized_parts(layout) {
        notes.add(
            Topic::Checking,
            format!(
                "Headroom does not model {}. It can change memory, and is not in these figures.",
                part.name
            ),
        );
    }
    let blocks = model.layers.len();
    for rule in &launch.overrides {
        let text = match rule {
            Override::Experts(_) | Override::AllExperts if !model.has_experts() => {
                "This model has no experts, so --n-cpu-moe and --cpu-moe move nothing.".into()
            }
            Override::Experts(count) if *count as usize > blocks => format!(
                "--n-cpu-moe {count} counts layers, not experts, and this model has {blocks} layers. It acts as --cpu-moe."
            ),
            Override::Pattern(pattern)
                if !model
                    .header
                    .tensors
                    .iter()
                    .any(|tensor| pattern.matches(&tensor.name)) =>
            {
                format!("--override-tensor {pattern} matches no tensor of this model.")
            }
            _ => continue,
        };
        notes.add(Topic::Offloading, text);
    }
    if is_placed_by_hand && launch.gpu_layers == Some(blocks as u32) {
        let text = format!(
            "-ngl {blocks} leaves the first layer in RAM, as the output counts too. All of this model is -ngl {}.",
            blocks + 1
        );
        notes.add(Topic::Offloading, text);
    }
    let (shares, cards) = (launch.tensor_split.len(), layout.main.placement.gpus.len());
    if shares > 0 && shares != cards {
        notes.add(
            Topic::SeveralGpus,
            format!("--tensor-split has {shares} shares, and the launch uses {cards} of this machine's GPUs."),
        );
    }
    let (cells, cap) = (Tokens(layout.main.stream_cells), slot_cap(layout));
    if cells.0 > cap.0.next_multiple_of(crate::memory::CELL_PADDING) {
        let effect = if launch.engine.quirks().caps_slots {
            "A chat is still cut to that, and the rest of the cache is wasted."
        } else {
            "Quality falls beyond it."
        };
        notes.add(
            Topic::Context,
            format!("The cache has {cells} tokens for a slot, and the model was trained on {cap}. {effect}"),
        );
    }

    if launch.speculation.draft_model.is_some() && speculation_kinds(model, launch).is_empty() {
        notes.add(Topic::Speculation, "Without --spec-type, llama-server loads this draft model and never uses it. Add --spec-type draft-simple.".into());
    }
    if layout
        .drafts
        .iter()
        .any(|draft| draft.model.vocabulary.abs_diff(model.vocabulary) > MAX_VOCABULARY_DIFFERENCE)
    {
        notes.add(Topic::Speculation, "The draft model has another vocabulary. llama-server loads it, and then runs without speculation. Take a draft from the model's own family.".into());
    }
    if launch.has(Flag::HfRepo) && launch.projector.is_none() && !launch.has(Flag::NoMmproj) {
        notes.add(Topic::Vision, "-hf also loads the repository's projector, if it has one. That is not counted here: add --no-mmproj, or name it with --mmproj.".into());
    }

    let host = launch.value_of(Flag::Host).unwrap_or("localhost");
    if !host.split(',').all(|address| is_loopback(address.trim()))
        && !launch.has(Flag::ApiKey)
        && !launch.has(Flag::ApiKeyFile)
    {
        notes.add(Topic::Clients, format!("--host {host} opens the server to the network, and it has no key. Add --api-key-file, or listen on 127.0.0.1."));
    }
    if launch.has(Flag::ApiKey) {
        notes.add(
            Topic::Clients,
            "--api-key shows the key to every user of the machine. Use --api-key-file.".into(),
        );
    }
    if launch
        .value_of(Flag::Prio)
        .is_some_and(|priority| matches!(priority, "1" | "2" | "3"))
    {
        notes.add(
            Topic::Threads,
            "A raised --prio needs root or CAP_SYS_NICE; without it, it does nothing.".into(),
        );
    }
}
