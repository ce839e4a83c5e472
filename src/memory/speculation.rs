//! Which kinds of speculative decoding a launch runs, and how many tokens they draft.

use crate::engine::Flag;
use crate::launch::{Launch, Speculation};
use crate::model::{Model, Role};

/// Each n-gram kind, the flag for its draft length, and that flag's default (`common_speculative_n_max`).
const NGRAM_LENGTHS: [(&str, Flag, u64); 4] = [
    ("ngram-simple", Flag::SpecNgramSimpleSizeM, 48),
    ("ngram-map-k", Flag::SpecNgramMapKSizeM, 48),
    ("ngram-map-k4v", Flag::SpecNgramMapK4vSizeM, 48),
    ("ngram-mod", Flag::SpecNgramModNMax, 64),
];
const NGRAM_CACHE_LENGTH: u64 = 8;

/// The values of `--spec-type`, or else the one that llama.cpp infers from the draft's file.
pub fn kinds<'a>(model: &Model, launch: &'a Launch) -> Vec<&'a str> {
    let mut kinds: Vec<&str> = launch
        .speculation
        .kinds
        .iter()
        .map(String::as_str)
        .collect();

    let last_draft_block = draft_model(model, launch).and_then(|draft| draft.layers.last());
    let is_mtp_file = last_draft_block.is_some_and(|block| block.has(Role::MtpProjection));
    if kinds.is_empty() && is_mtp_file && launch.engine.quirks().has_mtp_files {
        kinds.push(Speculation::MTP);
    }
    kinds
}

pub fn uses_mtp(model: &Model, launch: &Launch) -> bool {
    kinds(model, launch).contains(&Speculation::MTP)
}

/// The model of `--model-draft`, if its file is at hand.
pub fn draft_model<'a>(model: &'a Model, launch: &Launch) -> Option<&'a Model> {
    launch
        .speculation
        .draft_model
        .as_ref()
        .and(model.draft.as_deref())
}

/// The longest draft of any kind. The main context checks it in one ubatch, with logits for each token.
pub fn longest_draft(model: &Model, launch: &Launch) -> u64 {
    let length = |kind: &str| match NGRAM_LENGTHS.iter().find(|(name, ..)| *name == kind) {
        Some((_, flag, default)) => {
            let given = launch
                .value_of(*flag)
                .and_then(|value| value.parse::<u16>().ok());
            given.map_or(*default, u64::from)
        }
        None if kind == "ngram-cache" => NGRAM_CACHE_LENGTH,
        None => launch.speculation.length.into(),
    };
    kinds(model, launch)
        .into_iter()
        .map(length)
        .max()
        .unwrap_or(0)
}
