//! Several models by several cache types, on one machine.

use super::{Plan, Refusal, Wishes, largest_context, plan};
use crate::engine::CachePair;
use crate::hardware::Machine;
use crate::model::{Model, Summary};
use crate::units::Tokens;

/// Tokens per second: a little faster than people read.
pub const USABLE_DECODE: f64 = 10.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub path: String,
    /// The file's name without its part number and extension.
    pub name: String,
    pub summary: Summary,
    pub cache: CachePair,
    pub plan: Result<Plan, Refusal>,
    pub largest_context: Option<Tokens>,
}

/// One model's rows, one for each pair.
pub fn compare(model: &Model, machine: &Machine, wishes: &Wishes, pairs: &[CachePair]) -> Vec<Row> {
    let summary = model.summary();
    let row = |cache: &CachePair| {
        let wishes = wishes.with_cache(*cache);
        Row {
            path: model.path.clone(),
            name: model.stem().into(),
            summary: summary.clone(),
            cache: *cache,
            plan: plan(model, machine, &wishes),
            largest_context: largest_context(model, machine, &wishes),
        }
    };
    pairs.iter().map(row).collect()
}

/// How good a pick is. The fields are compared in this order.
#[derive(PartialEq, PartialOrd)]
struct Rank {
    is_usable: bool,
    reach: Tokens,
    /// The weights' bits, the kind of placement, and the cache's bits. Speed alone ranks what is too slow to use.
    quality: Option<[f64; 3]>,
    decode: f64,
}

impl Rank {
    fn of(row: &Row, wanted: Tokens) -> Option<Self> {
        let plan = row.plan.as_ref().ok().filter(|plan| plan.verdict.fits())?;
        let decode = plan.speeds[0].decode;
        let is_usable = decode >= USABLE_DECODE;
        let cache_bits = row.cache.bits_per_value(plan.launch.engine);
        let quality = [
            row.summary.bits_per_weight,
            -f64::from(plan.tier as u8),
            cache_bits,
        ];
        Some(Self {
            is_usable,
            reach: plan.context.min(wanted),
            quality: is_usable.then_some(quality),
            decode,
        })
    }
}

/// The row with the most bits per weight that reaches the wanted context at a usable speed; failing that, the nearest.
pub fn best_pick(rows: &[Row], wanted: Tokens) -> Option<usize> {
    let mut best: Option<(usize, Rank)> = None;
    for (index, row) in rows.iter().enumerate() {
        if let Some(rank) = Rank::of(row, wanted)
            && best.as_ref().is_none_or(|(_, other)| rank > *other)
        {
            best = Some((index, rank));
        }
    }
    best.map(|(index, _)| index)
}

/// For each model that fits at all, the plan with its best pair.
pub fn best_of_each_model(rows: &[Row], wanted: Tokens) -> Vec<&Plan> {
    let models = rows.chunk_by(|a, b| a.path == b.path);
    models
        .filter_map(|rows| rows[best_pick(rows, wanted)?].plan.as_ref().ok())
        .collect()
}
