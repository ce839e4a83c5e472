//! The values of flags, read as `common/arg.cpp` reads them.

use super::{ALL_LAYERS, Devices, MAX_GPUS};
use crate::backend::DeviceName;
use crate::diagnostic::ValueProblem;
use crate::engine::{CacheType, Engine};

const SPECULATION_KINDS: [&str; 8] = [
    "draft-simple",
    "draft-eagle3",
    "draft-mtp",
    "ngram-simple",
    "ngram-map-k",
    "ngram-map-k4v",
    "ngram-mod",
    "ngram-cache",
];
const BLOCK_DRAFTERS: [&str; 4] = [
    "draft-dflash",
    "draft-dspark",
    "draft-dflash2",
    "draft-lilicorr",
];

/// `std::stoi` stops at the first other character, so `32k` would silently be 32.
pub(super) fn count(text: &str, min: u32, max: u32) -> Result<u32, ValueProblem> {
    match text.trim().parse() {
        Ok(number) if (min..=max).contains(&number) => Ok(number),
        _ => Err(ValueProblem::NotDigits(min, max)),
    }
}

/// The items of a list, trimmed, and without the empty ones.
pub(super) fn comma_separated(list: &str) -> impl Iterator<Item = &str> {
    let items = list.split(',').map(str::trim);
    items.filter(|item| !item.is_empty())
}

pub(super) fn layers(text: &str) -> Result<Option<u32>, ValueProblem> {
    match text {
        "auto" | "-1" => Ok(None),
        "all" | "-2" => Ok(Some(ALL_LAYERS)),
        _ => count(text, 0, i32::MAX as u32).map(Some),
    }
}

pub(super) fn truth(text: &str) -> Result<bool, ValueProblem> {
    match text {
        "on" | "enabled" | "true" | "1" => Ok(true),
        "off" | "disabled" | "false" | "0" => Ok(false),
        _ => Err(ValueProblem::NotOnOrOff),
    }
}

pub fn cache_type(text: &str, engine: Engine) -> Result<CacheType, ValueProblem> {
    let find = |engine| CacheType::of(engine).find(|kind| kind.name() == text);
    if let Some(kind) = find(engine) {
        return Ok(kind);
    }
    let elsewhere = Engine::ALL
        .into_iter()
        .find_map(|other| Some((find(other)?, other)));
    Err(match elsewhere {
        Some((kind, other)) => ValueProblem::CacheTypeOfOtherBuild(engine, kind, other),
        None => ValueProblem::UnknownCacheType(engine),
    })
}

pub(super) fn devices(text: &str) -> Result<Devices, ValueProblem> {
    if text == "none" {
        return Ok(Devices::Listed(Vec::new()));
    }
    let names = text.split(',').take(MAX_GPUS);
    let gpus: Option<_> = names.map(DeviceName::parse).collect();
    gpus.map(Devices::Listed).ok_or(ValueProblem::NotDevices)
}

pub(super) fn shares(text: &str) -> Result<Vec<String>, ValueProblem> {
    let mut shares: Vec<String> = text.split([',', '/']).map(Into::into).collect();
    shares.retain(|share| !share.is_empty());
    let is_share = |share: &String| matches!(share.parse::<f32>(), Ok(0.0..1e9));
    if !(1..=MAX_GPUS).contains(&shares.len()) || !shares.iter().all(is_share) {
        return Err(ValueProblem::NotShares);
    }
    Ok(shares)
}

pub(super) fn speculation_kinds(text: &str, engine: Engine) -> Result<Vec<String>, ValueProblem> {
    let mut known = SPECULATION_KINDS.to_vec();
    if engine.quirks().has_block_drafters {
        known.extend(BLOCK_DRAFTERS);
    }
    let mut kinds: Vec<String> = text.split(',').map(Into::into).collect();
    kinds.retain(|kind| kind != "none");
    if engine.build().is_fork || kinds.iter().all(|kind| known.contains(&kind.as_str())) {
        Ok(kinds)
    } else {
        Err(ValueProblem::NotOneOf([vec!["none"], known].concat()))
    }
}
